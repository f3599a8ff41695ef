"""The memories whose writes were answered before they were reconciled."""

from collections import deque
from collections.abc import Iterable

from sidecar.store.catalog import Head
from sidecar.store.database import Cursor, Database, insert


class Unjudged:
    """Hold the store's lock to change them. After a crash, some that were judged are judged again."""

    def __init__(self, database: Database) -> None:
        self._database = database
        with database.reading() as cursor:
            rows = cursor.execute("SELECT memory, key FROM unjudged ORDER BY key").fetchall()
        self.waiting: deque[tuple[str, int]] = deque(rows)
        """Each one's id and the key that it was written under, oldest first."""
        self.has_rows = bool(rows)

    def add(self, cursor: Cursor, heads: Iterable[Head]) -> None:
        """In the transaction that stores them."""
        rows = [(head.memory, head.key) for head in heads]
        insert(cursor, "unjudged", [{"memory": memory, "key": key} for memory, key in rows])
        self.waiting += rows
        self.has_rows = True

    def clear_rows(self) -> None:
        """Once none is waiting. It costs a write to disk, so no request does it."""
        with self._database.writing() as cursor:
            cursor.execute("DELETE FROM unjudged")
        self.has_rows = False
