"""Reading the audit log."""

from collections.abc import Collection, Iterable, Sequence
from datetime import datetime
from typing import Any, cast

import numpy as np
from msgspec import Struct
from numpy.typing import NDArray

from sidecar.model.memory import SYNCED, Action, Cause, Kind, Revision, Source, State
from sidecar.model.times import from_microseconds, to_microseconds
from sidecar.store.catalog import Columns, Head
from sidecar.store.database import TEXTS, Database, as_json

_HEAD_COLUMNS = ", ".join(Head.__struct_fields__)


def _head_from(memory: str, key: int, kind: str, state: str, source: str, *rest: Any) -> Head:
    return Head(memory, key, Kind(kind), State(state), Source(source), *rest)


class Span(Struct, frozen=True):
    """When a change began, and how many records it has."""

    change: str
    time: datetime
    records: int


class Audit:
    """Records come oldest first."""

    def __init__(self, database: Database) -> None:
        self._database = database

    def as_columns(self) -> Columns:
        """Every record, for a catalog to start from."""
        codes = {"kind": Kind, "state": State, "source": Source, "action": Action}
        coded = ", ".join(
            f"(list_position({[str(word) for word in words]}, {name}) - 1)::UTINYINT AS {name}"
            for name, words in codes.items()
        )
        with self._database.reading() as cursor:
            columns = cursor.execute(
                f"SELECT * REPLACE ({coded}) FROM (SELECT position, action, {_HEAD_COLUMNS} FROM records)"
            ).fetchnumpy()
        # Nearly always in order already, and DuckDB would take a second copy to find that out.
        order = np.argsort(columns.pop("position"))
        return {name: cast(NDArray[Any], column)[order] for name, column in columns.items()}

    def of_memory(self, memory_id: str) -> list[Revision]:
        return self._revisions("memory = ?", [memory_id])

    def of_change(self, prefix: str) -> list[Revision]:
        return self._revisions("starts_with(change, ?)", [prefix])

    def latest(
        self, changes: int, before: datetime | None, *, with_routine: bool, memory_id: str | None = None
    ) -> list[Span]:
        """The last changes, newest first. Reading commits and summing up a turn are routine."""
        routine = (
            f"(actor = '{Source.GIT}' AND action = '{Action.CREATE}') OR actor = '{Source.CONVERSATION}'"
        )
        with self._database.reading() as cursor:
            rows = cursor.execute(
                f"""SELECT change, min(clock) AS start, count(*) FROM records GROUP BY change
                    HAVING bool_or((? OR NOT ({routine})) AND memory = coalesce(?, memory))
                       AND start < coalesce(?, start + 1)
                    ORDER BY start DESC LIMIT ?""",
                [with_routine, memory_id, before and to_microseconds(before), changes],
            ).fetchall()
        return [Span(change, from_microseconds(clock), records) for change, clock, records in rows]

    def first_of(self, changes: Sequence[str], each: int, memory_id: str | None) -> list[Revision]:
        """So many records of each change, among which is that of the memory."""
        place = "row_number() OVER (PARTITION BY change ORDER BY memory IS DISTINCT FROM ?, position)"
        chosen = f"""SELECT position FROM records WHERE change IN {TEXTS}
                     QUALIFY {place} <= ?"""
        return self._revisions(f"position IN ({chosen})", [as_json(changes), memory_id, each])

    def last_position(self) -> int:
        with self._database.reading() as cursor:
            [(position,)] = cursor.execute("SELECT coalesce(max(position), 0) FROM records").fetchall()
        return int(position)

    def between(self, after: int, last: int) -> list[Revision]:
        return self._revisions("position > ? AND position <= ?", [after, last])

    def with_reason(self, reason: str) -> list[Revision]:
        return self._revisions("reason = ?", [reason])

    def last_actor(self, memory_id: str) -> Source | None:
        return next((record.actor for record in reversed(self.of_memory(memory_id))), None)

    def kinds_replaced(self, memory_ids: Collection[str]) -> list[tuple[str, Kind]]:
        """Each kind that one of them had until sidecar gave it another."""
        with self._database.reading() as cursor:
            rows = cursor.execute(
                f"""SELECT memory, lag(kind) OVER (PARTITION BY memory ORDER BY position) AS earlier
                    FROM records WHERE memory IN {TEXTS}
                    QUALIFY actor = '{Source.SIDECAR}' AND earlier <> kind""",
                [as_json(list(memory_ids))],
            ).fetchall()
        return [(memory_id, Kind(kind)) for memory_id, kind in rows]

    def touched(self, after: int) -> list[str]:
        """The memories with a record past that position, in the order of their first."""
        return self._memories("position > ?", [after])

    def changed_by_others(self, memory_ids: Iterable[str], actor: Source) -> set[str]:
        """Those of them that have a record by anyone else."""
        return set(
            self._memories(f"actor <> ? AND memory IN {TEXTS}", [actor.value, as_json(list(memory_ids))])
        )

    def made(self, after: int, *, is_here: bool) -> list[str]:
        """Those created past that position: on this device, or else by their arrival through sync."""
        condition = f"action = '{Action.CREATE}' AND position > ? AND starts_with(reason, ?) <> ?"
        return self._memories(condition, [after, SYNCED, is_here])

    def last_worded(self, memory_ids: Collection[str]) -> dict[str, int]:
        """When the text of each last changed."""
        if not memory_ids:
            return {}
        with self._database.reading() as cursor:
            rows = cursor.execute(
                f"""SELECT memory, arg_max(updated, position) FROM (
                        SELECT memory, updated, position FROM records WHERE memory IN {TEXTS} QUALIFY
                        fingerprint IS DISTINCT FROM lag(fingerprint)
                        OVER (PARTITION BY memory ORDER BY position))
                    GROUP BY memory""",
                [as_json(list(memory_ids))],
            ).fetchall()
        return dict(rows)

    def last_causes(self, memory_ids: Collection[str]) -> dict[str, Cause]:
        with self._database.reading() as cursor:
            rows = cursor.execute(
                f"""SELECT DISTINCT ON (memory) memory, actor, reason, device FROM records
                    WHERE memory IN {TEXTS} ORDER BY memory, position DESC""",
                [as_json(list(memory_ids))],
            ).fetchall()
        return {memory: Cause(Source(actor), reason, device) for memory, actor, reason, device in rows}

    def before_fading(self, archived: Collection[str]) -> dict[str, State]:
        """For those that sidecar archived by itself, the state that they had."""
        if not archived:
            return {}
        with self._database.reading() as cursor:
            rows = cursor.execute(
                f"""SELECT memory, arg_max(state, position) FROM (
                        SELECT memory, state, position,
                               lead(actor) OVER (PARTITION BY memory ORDER BY position) AS next_actor
                        FROM records WHERE memory IN {TEXTS})
                    WHERE state <> '{State.ARCHIVED}' GROUP BY memory
                    HAVING arg_max(next_actor, position) = '{Source.SIDECAR}' """,
                [as_json(list(archived))],
            ).fetchall()
        return {memory: State(state) for memory, state in rows}

    def heads_of(self, memory_id: str) -> list[tuple[str, Head]]:
        """What each of its records said, with the change that wrote it."""
        with self._database.reading() as cursor:
            rows = cursor.execute(
                f"SELECT change, {_HEAD_COLUMNS} FROM records WHERE memory = ? ORDER BY position", [memory_id]
            ).fetchall()
        return [(change, _head_from(*columns)) for change, *columns in rows]

    def versions_of(self, memory_ids: Iterable[str]) -> list[Head]:
        """One head for each version of their content."""
        with self._database.reading() as cursor:
            rows = cursor.execute(
                f"""SELECT DISTINCT ON (key) {_HEAD_COLUMNS} FROM records
                    WHERE memory IN {TEXTS}""",
                [as_json(list(memory_ids))],
            ).fetchall()
        return [_head_from(*columns) for columns in rows]

    def _memories(self, condition: str, values: Sequence[object]) -> list[str]:
        with self._database.reading() as cursor:
            query = f"SELECT memory FROM records WHERE {condition} GROUP BY memory ORDER BY min(position)"
            return [memory for (memory,) in cursor.execute(query, values).fetchall()]

    def _revisions(self, condition: str, values: Sequence[object]) -> list[Revision]:
        with self._database.reading() as cursor:
            rows = cursor.execute(
                f"""SELECT id, memory, change, device, clock, action, actor, reason, kind, state, title
                    FROM records LEFT JOIN contents USING (key) WHERE {condition} ORDER BY position""",
                values,
            ).fetchall()
        return [
            Revision(
                id=record_id,
                memory=memory,
                change=change,
                device=device,
                time=from_microseconds(clock),
                action=Action(action),
                actor=Source(actor),
                reason=reason,
                kind=Kind(kind),
                state=State(state),
                title=title,
            )
            for record_id, memory, change, device, clock, action, actor, reason, kind, state, title in rows
        ]
