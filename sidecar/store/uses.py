"""When each memory was fetched or confirmed on this device. No audit record is made of it."""

import threading
from collections.abc import Iterable, Sequence
from datetime import datetime

from sidecar.model.times import DAY_US, to_microseconds
from sidecar.store.database import Database, insert

_USES_KEPT = 16


class Uses:
    """Safe for several threads."""

    def __init__(self, database: Database) -> None:
        self._database = database
        self._lock = threading.Lock()
        with database.reading() as cursor:
            rows = cursor.execute(
                f"SELECT memory, list(time ORDER BY time)[-{_USES_KEPT}:] FROM uses GROUP BY memory"
            ).fetchall()
        self._times: dict[str, list[int]] = dict(rows)
        self._unwritten: list[dict[str, object]] = []

    def of(self, memory_id: str) -> Sequence[int]:
        """The latest, oldest first, in microseconds."""
        return self._times.get(memory_id, ())

    def since(self, time: datetime) -> list[int]:
        """The time of every use, of whichever memory."""
        with self._database.reading() as cursor:
            rows = cursor.execute("SELECT time FROM uses WHERE time >= ?", [to_microseconds(time)]).fetchall()
        return [used for (used,) in rows]

    def add(self, memory_ids: Iterable[str], time: datetime) -> None:
        """A second use within a day says no more than the first.

        A fetch must not wait out an import, so a use during one is written with the next, if there is one.
        """
        now = to_microseconds(time)
        with self._lock:
            due = {name for name in memory_ids if all(abs(now - used) >= DAY_US for used in self.of(name))}
            for name in due:
                self._times[name] = [*self.of(name), now][-_USES_KEPT:]
            self._unwritten += [{"memory": name, "time": now} for name in due]
        if self._unwritten and not self._database.is_being_written:
            with self._database.transaction() as cursor:
                with self._lock:
                    rows, self._unwritten = self._unwritten, []
                insert(cursor, "uses", rows)
