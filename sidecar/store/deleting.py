"""The rows that go with a memory that is erased or retracted. Their bytes stay until the next scrub."""

from collections.abc import Sequence

from sidecar.model.events import EventType
from sidecar.store.contents import items_of
from sidecar.store.database import Cursor, as_json
from sidecar.store.events import erase_events
from sidecar.store.versions import OF_MEMORIES


def delete_contents(cursor: Cursor, memory_ids: Sequence[str]) -> None:
    """Every version's, with the events that it cites."""
    ids = [as_json(memory_ids)]
    erase_events(
        cursor, f"id IN (SELECT unnest({items_of('events')}) FROM contents WHERE {OF_MEMORIES})", ids
    )
    cursor.execute(f"DELETE FROM contents WHERE {OF_MEMORIES}", ids)


def delete_diagnostics(cursor: Cursor, memory_ids: Sequence[str]) -> None:
    """All those of their files, since each list of a file's errors repeats those that were still there."""
    erase_events(
        cursor,
        f"""type = '{EventType.DIAGNOSTICS}' AND (body ->> 'file') IN
            (SELECT unnest({items_of("files")}) FROM contents WHERE events <> '' AND {OF_MEMORIES})""",
        [as_json(memory_ids)],
    )
