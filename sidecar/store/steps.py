"""Reading the events that are steps of conversations."""

import msgspec

from sidecar.model.steps import Step, StepType
from sidecar.store.database import Database, as_json

_STEP = msgspec.json.Decoder(Step)


class Steps:
    """Each method gives the latest ones, oldest first."""

    def __init__(self, database: Database) -> None:
        self._database = database

    def of_conversation(self, prefix: str, limit: int) -> list[Step]:
        return self._latest("starts_with(id, ?)", prefix, limit)

    def runs_of(self, job: str, limit: int) -> list[Step]:
        # A search of the text is many times faster than parsing each event.
        return self._latest(
            f"type = '{StepType.AFTER_TOOL}' AND contains(body, ?)", f'"job":{as_json(job)}', limit
        )

    def that_made(self, memory_id: str, limit: int) -> list[Step]:
        named = self._latest("contains(body, ?) AND contains(body, '\"memories\":[')", memory_id, limit)
        return [step for step in named if memory_id in step.memories]

    def _latest(self, condition: str, value: str, limit: int) -> list[Step]:
        with self._database.reading() as cursor:
            rows = cursor.execute(
                f"SELECT body FROM events WHERE {condition} ORDER BY rowid DESC LIMIT {limit}", [value]
            ).fetchall()
        return [_STEP.decode(body) for (body,) in reversed(rows)]
