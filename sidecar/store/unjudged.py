"""The memories whose writes were answered before they were reconciled."""

from collections import deque

from sidecar.store.catalog import Head
from sidecar.store.database import Database, Put


class Unjudged:
    """Hold the store's lock to change them. After a crash, some that were judged are judged again."""

    def __init__(self, database: Database) -> None:
        self._database = database
        with database.reading() as cursor:
            rows = cursor.execute("SELECT memory, key FROM unjudged ORDER BY key").fetchall()
        self.waiting: deque[tuple[str, int]] = deque(rows)
        """Each one's id and the key that it was written under, oldest first."""
        self.has_rows = bool(rows)

    def add(self, put: Put, head: Head) -> None:
        """In the write that stores it."""
        put("unjudged", [{"memory": head.memory, "key": head.key}])
        self.waiting.append((head.memory, head.key))
        self.has_rows = True

    def clear_rows(self) -> None:
        """Once none is waiting. It costs a write to disk, so no request does it."""
        with self._database.writing() as cursor:
            cursor.execute("DELETE FROM unjudged")
        self.has_rows = False
