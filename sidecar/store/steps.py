"""Reading the events that are steps of conversations."""

from datetime import datetime

import msgspec

from sidecar.model.steps import SUMMARIZED_AT, Step, StepType
from sidecar.model.times import from_microseconds, to_microseconds
from sidecar.store.database import Database, as_json
from sidecar.store.events import FROM_EDITORS, OWN, as_in_a_body

_STEP = msgspec.json.Decoder(Step)


class Outline(msgspec.Struct, frozen=True):
    prefix: str
    start: datetime
    end: datetime
    steps: int
    prompts: int
    opening: Step
    """Its first prompt, or else its first step."""


class Steps:
    """Each method gives the latest ones, oldest first."""

    def __init__(self, database: Database) -> None:
        self._database = database

    def of_conversation(self, prefix: str, limit: int) -> list[Step]:
        return self._latest("starts_with(id, ?)", prefix, limit)

    def runs_of(self, job: str, limit: int) -> list[Step]:
        # A search of the text is many times faster than parsing each event.
        return self._latest(
            f"{OWN} AND type = '{StepType.AFTER_TOOL}' AND contains(body, ?)", f'"job":{as_json(job)}', limit
        )

    def that_made(self, memory_id: str, limit: int) -> list[Step]:
        named = self._latest("contains(body, ?) AND contains(body, '\"memories\":[')", memory_id, limit)
        return [step for step in named if memory_id in step.memories]

    def holding(self, text: str, limit: int) -> list[Step]:
        return self._latest(f"NOT {FROM_EDITORS} AND contains(body, ?)", as_in_a_body(text), limit)

    def that_say_or_run(self, limit: int) -> list[Step]:
        """Prompts, closing messages, and runs of the project's commands."""
        said = f"type IN ('{StepType.PROMPT}', '{StepType.STOP}')"
        return self._latest(
            f"{OWN} AND ({said} OR (NOT {FROM_EDITORS} AND contains(body, ?)))", '"job":', limit
        )

    def unfinished(self, after: datetime, before: datetime) -> list[str]:
        """The conversations whose last step, made between these times, did not end a turn."""
        ends = ", ".join(f"'{step_type}'" for step_type in SUMMARIZED_AT)
        with self._database.reading() as cursor:
            rows = cursor.execute(
                f"""SELECT arg_max(body, rowid) ->> 'session' FROM events
                    WHERE NOT {FROM_EDITORS} AND {OWN} AND time > ? GROUP BY left(id, length(id) // 2)
                    HAVING max(time) <= ? AND arg_max(type, rowid) NOT IN ({ends})""",
                [to_microseconds(after), to_microseconds(before)],
            ).fetchall()
        return [name for (name,) in rows]

    def outlines(self, start_of_id: str, offset: int, limit: int) -> tuple[list[Outline], int]:
        """Of the conversations in which something was said or done, last active first, and their number."""
        is_prompt = f"type = '{StepType.PROMPT}'"
        with self._database.reading() as cursor:
            rows = cursor.execute(
                f"""SELECT left(id, length(id) // 2) AS prefix, min(time), max(time) AS last, count(*),
                           count(*) FILTER ({is_prompt}),
                           coalesce(min(rowid) FILTER ({is_prompt}), min(rowid))
                    FROM events WHERE NOT {FROM_EDITORS} AND starts_with(id, ?) GROUP BY prefix
                    HAVING bool_or({is_prompt} OR type = '{StepType.AFTER_TOOL}')
                    ORDER BY last DESC, prefix""",
                [start_of_id],
            ).fetchall()
            page = rows[offset : offset + limit]
            bodies = dict(
                cursor.execute(
                    "SELECT rowid, body FROM events WHERE rowid IN (SELECT unnest(?::JSON::BIGINT[]))",
                    [as_json([row[-1] for row in page])],
                ).fetchall()
            )
        return [
            Outline(
                prefix,
                from_microseconds(start),
                from_microseconds(end),
                steps,
                prompts,
                _STEP.decode(bodies[row]),
            )
            for prefix, start, end, steps, prompts, row in page
            if row in bodies
        ], len(rows)

    def _latest(self, condition: str, value: str, limit: int) -> list[Step]:
        with self._database.reading() as cursor:
            rows = cursor.execute(
                f"SELECT body FROM events WHERE {condition} ORDER BY rowid DESC LIMIT {limit}", [value]
            ).fetchall()
        return [_STEP.decode(body) for (body,) in reversed(rows)]
