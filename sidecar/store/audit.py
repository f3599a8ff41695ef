"""Reading the audit log."""

from collections.abc import Iterable, Sequence
from typing import Any

from sidecar.model.memory import Action, Kind, Revision, Source, State
from sidecar.model.times import from_microseconds
from sidecar.store.catalog import Head
from sidecar.store.database import Database, as_json

HEAD_COLUMNS = ", ".join(Head.__struct_fields__)


def head_from(memory: str, key: int, kind: str, state: str, source: str, *rest: Any) -> Head:
    return Head(memory, key, Kind(kind), State(state), Source(source), *rest)


class Audit:
    """Records come oldest first."""

    def __init__(self, database: Database) -> None:
        self._database = database

    def of_memory(self, memory_id: str) -> list[Revision]:
        return self._revisions("memory = ?", [memory_id])

    def of_change(self, prefix: str) -> list[Revision]:
        return self._revisions("starts_with(change, ?)", [prefix])

    def latest(self, changes: int, *, with_routine: bool, memory_id: str | None = None) -> list[Revision]:
        """The records of the last changes. Reading commits and summing up a turn are routine."""
        routine = (
            f"(actor = '{Source.GIT}' AND action = '{Action.CREATE}') OR actor = '{Source.CONVERSATION}'"
        )
        chosen = f"""SELECT change FROM records WHERE (? OR NOT ({routine})) AND memory = coalesce(?, memory)
                     GROUP BY change ORDER BY max(position) DESC LIMIT ?"""
        return self._revisions(f"change IN ({chosen})", [with_routine, memory_id, changes])

    def with_reason(self, reason: str) -> list[Revision]:
        return self._revisions("reason = ?", [reason])

    def last_actor(self, memory_id: str) -> Source | None:
        return next((record.actor for record in reversed(self.of_memory(memory_id))), None)

    def heads_of(self, memory_id: str) -> list[tuple[str, Head]]:
        """What each of its records said, with the change that wrote it."""
        with self._database.reading() as cursor:
            rows = cursor.execute(
                f"SELECT change, {HEAD_COLUMNS} FROM records WHERE memory = ? ORDER BY position", [memory_id]
            ).fetchall()
        return [(change, head_from(*columns)) for change, *columns in rows]

    def versions_of(self, memory_ids: Iterable[str]) -> list[Head]:
        """One head for each version of their content."""
        with self._database.reading() as cursor:
            rows = cursor.execute(
                f"""SELECT DISTINCT ON (key) {HEAD_COLUMNS} FROM records
                    WHERE memory IN (SELECT unnest(?::JSON::TEXT[]))""",
                [as_json(list(memory_ids))],
            ).fetchall()
        return [head_from(*columns) for columns in rows]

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
