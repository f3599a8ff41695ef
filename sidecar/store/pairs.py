"""Pairs of memories that may disagree: those that wait for a person, and those that a person has settled."""

from msgspec import Struct

from sidecar.store.database import Database, insert


class Pair(Struct, frozen=True):
    earlier: str
    later: str
    reason: str
    is_settled: bool

    @property
    def ids(self) -> tuple[str, str]:
        return self.earlier, self.later


class Pairs:
    """Hold the store's lock to change them."""

    def __init__(self, database: Database) -> None:
        self._database = database
        with database.reading() as cursor:
            rows = cursor.execute("SELECT earlier, later, reason, is_settled FROM pairs ORDER BY rowid")
            self._pairs = {frozenset(row[:2]): Pair(*row) for row in rows.fetchall()}

    def get(self, one: str, other: str) -> Pair | None:
        return self._pairs.get(frozenset((one, other)))

    def all(self) -> list[Pair]:
        return list(self._pairs.values())

    def settle(self, earlier: str, later: str) -> None:
        """Both stand, and are not held against each other again."""
        self.put(Pair(earlier, later, "", is_settled=True))

    def put(self, pair: Pair) -> None:
        if self.get(pair.earlier, pair.later) != pair:
            with self._database.transaction() as cursor:
                insert(cursor, "pairs", [pair])
            self._pairs[frozenset(pair.ids)] = pair
