"""Events as sync reads and writes them. One never changes: it is there, or erased, or has expired."""

from collections.abc import Collection, Mapping, Sequence

from sidecar.model.events import Event
from sidecar.model.steps import Step
from sidecar.store.database import TEXTS, Database, as_json, insert
from sidecar.store.events import event_row

THERE, ERASED = 1, -1
STATES_OF_EVENTS = f"""
    SELECT item, min(digest) AS digest FROM (
        SELECT id AS item, {THERE} AS digest FROM events UNION ALL SELECT id, {ERASED} FROM erased_events
    ) GROUP BY item"""
"""SQL for `Holdings`."""


def read(database: Database, ids: Collection[str]) -> dict[str, tuple[int, str | None]]:
    """Each one's time and, unless it was erased, its body."""
    with database.reading() as cursor:
        rows = cursor.execute(
            f"""SELECT id, time, body FROM (
                    SELECT id, time, body FROM events UNION ALL SELECT id, time, NULL FROM erased_events
                ) WHERE id IN {TEXTS} ORDER BY body IS NULL, time""",
            [as_json(list(ids))],
        ).fetchall()
    return {name: (time, body) for name, time, body in rows}


def add(database: Database, events: Sequence[Event | Step], erased: Mapping[str, int]) -> None:
    """From another device. `erased` has each one's time."""
    with database.transaction() as cursor:
        cursor.execute(f"DELETE FROM events WHERE id IN {TEXTS}", [as_json(list(erased))])
        insert(cursor, "erased_events", [{"id": name, "time": time} for name, time in erased.items()])
        insert(cursor, "events", [event_row(event, is_foreign=True) for event in events])
