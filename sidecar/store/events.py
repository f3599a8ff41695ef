"""The events, whatever their type. `steps.py` reads those of conversations."""

from collections.abc import Sequence
from datetime import datetime

import msgspec

from sidecar.model.events import Event, EventType
from sidecar.model.steps import Step
from sidecar.model.times import from_microseconds, to_microseconds
from sidecar.store.database import Cursor, Database, as_json

FROM_EDITORS = f"type IN ('{EventType.SAVE}', '{EventType.DIAGNOSTICS}')"
# Each device learns from its own events alone, and gets what the others learned as memories.
OWN = "NOT is_foreign"
_EVENT = msgspec.json.Decoder(Event)


def event_row(event: Event | Step, *, is_foreign: bool = False) -> dict[str, object]:
    time, body = to_microseconds(event.time), as_json(event)
    return {"id": event.id, "type": event.type, "time": time, "body": body, "is_foreign": is_foreign}


def as_in_a_body(text: str) -> str:
    return as_json(text)[1:-1]


class Events:
    def __init__(self, database: Database) -> None:
        self._database = database

    def count(self) -> tuple[int, datetime | None]:
        """How many happened here, and when the last one happened."""
        with self._database.reading() as cursor:
            [(events, last)] = cursor.execute(
                f"SELECT count(*), max(time) FROM events WHERE {OWN}"
            ).fetchall()
        return events, None if last is None else from_microseconds(last)

    def from_editors(self, after: datetime, limit: int) -> list[Event]:
        """The earliest."""
        with self._database.reading() as cursor:
            rows = cursor.execute(
                f"""SELECT body FROM events WHERE {FROM_EDITORS} AND {OWN} AND time > ?
                    ORDER BY time LIMIT {limit}""",
                [to_microseconds(after)],
            ).fetchall()
        return [_EVENT.decode(body) for (body,) in rows]

    def from_editors_between(self, first: datetime, last: datetime, limit: int) -> list[Event]:
        """The latest, oldest first."""
        with self._database.reading() as cursor:
            rows = cursor.execute(
                f"""SELECT body FROM events WHERE {FROM_EDITORS} AND time BETWEEN ? AND ?
                    ORDER BY time DESC, rowid DESC LIMIT {limit}""",
                [to_microseconds(first), to_microseconds(last)],
            ).fetchall()
        return [_EVENT.decode(body) for (body,) in reversed(rows)]

    def expire(self, before: datetime) -> int:
        """Returns how many. Their bytes go when the store is next scrubbed, as do those of the rest here."""
        with self._database.writing() as cursor:
            cursor.execute("DELETE FROM erased_events WHERE time < ?", [to_microseconds(before)])
            return _delete(cursor, "time < ?", [to_microseconds(before)])

    def delete_conversation(self, prefix: str) -> int:
        return self._erase("starts_with(id, ?)", prefix)

    def delete_holding(self, text: str) -> int:
        return self._erase("contains(body, ?)", as_in_a_body(text))

    def delete_all(self) -> int:
        return self.delete_holding("")

    def _erase(self, condition: str, value: object) -> int:
        with self._database.transaction() as cursor:
            return erase_events(cursor, condition, [value])


def erase_events(cursor: Cursor, condition: str, values: Sequence[object]) -> int:
    """Those that other devices may have are listed, so that they are erased there too."""
    cursor.execute(
        f"""INSERT INTO erased_events SELECT DISTINCT id, time FROM events
            WHERE id IN (SELECT item FROM holdings) AND {condition}""",
        values,
    )
    return _delete(cursor, condition, values)


def _delete(cursor: Cursor, condition: str, values: Sequence[object]) -> int:
    [(deleted,)] = cursor.execute(f"DELETE FROM events WHERE {condition}", values).fetchall()
    return int(deleted)
