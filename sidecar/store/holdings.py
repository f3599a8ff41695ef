"""What a remote is known to hold of one lane, set against what this store has."""

from collections.abc import Collection, Iterable
from typing import Any

from msgspec import Struct

from sidecar.store.database import TEXTS, Database, as_json, insert


class Held(Struct, frozen=True):
    """A bundle that was read or written here, so that this store has all that it says, or later."""

    tag: str
    bytes: int


class Tally(Struct, frozen=True):
    """Of one bundle's records."""

    records: int
    outdated: int
    """Those whose item has changed, or that a bundle with a later name repeats."""
    expired: int
    """Those whose item is not here any more."""
    exposed: int
    """Those with the words of an item that has been erased."""


class Holdings:
    def __init__(self, database: Database, lane: str, states: str) -> None:
        """`states` is SQL for each `item` that the lane carries, with the `digest` of its present state."""
        self._database = database
        self._lane = lane
        self._tables = f"WITH states AS ({states}), held AS (FROM holdings WHERE lane = ?)"

    def progress(self) -> str | None:
        return next((text for (text,) in self._ask("SELECT progress FROM lanes WHERE lane = ?")), None)

    def save_progress(self, progress: str) -> None:
        with self._database.transaction() as cursor:
            cursor.execute("DELETE FROM lanes WHERE lane = ?", [self._lane])
            insert(cursor, "lanes", [{"lane": self._lane, "progress": progress}])

    def bundles(self) -> dict[str, Held]:
        rows = self._ask("SELECT bundle, tag, bytes FROM bundles WHERE lane = ?")
        return {bundle: Held(tag, size) for bundle, tag, size in rows}

    def add(self, bundle: str, held: Held, records: Iterable[tuple[str, int]]) -> None:
        place = {"lane": self._lane, "bundle": bundle}
        with self._database.transaction() as cursor:
            insert(cursor, "bundles", [place | {"tag": held.tag, "bytes": held.bytes}])
            insert(cursor, "holdings", [place | {"item": item, "digest": digest} for item, digest in records])

    def drop(self, bundles: Collection[str]) -> None:
        if bundles:
            with self._database.transaction() as cursor:
                for table in ("bundles", "holdings"):
                    query = f"DELETE FROM {table} WHERE lane = ? AND bundle IN {TEXTS}"
                    cursor.execute(query, [self._lane, as_json(list(bundles))])

    def lacking(self, retiring: Collection[str] = ()) -> list[str]:
        """The items whose present state the remote would lack without those bundles.

        What one of them holds is safe only in a bundle with a later name. Otherwise two devices
        could each delete one of two copies, relying on the other.
        """
        rows = self._ask(
            f"""{self._tables}
                SELECT item FROM states LEFT JOIN held USING (item, digest) GROUP BY item
                HAVING max(bundle) IS NULL OR max(bundle) IN {TEXTS}
                ORDER BY max(bundle) NULLS FIRST, item""",
            as_json(list(retiring)),
        )
        return [item for (item,) in rows]

    def tallies(self) -> dict[str, Tally]:
        """A bundle with no records has none."""
        rows = self._ask(
            f"""{self._tables}
                SELECT bundle, count(*), count(*) FILTER (present <> digest OR bundle < last),
                       count(*) FILTER (present IS NULL), count(*) FILTER (present < 0 AND digest > 0)
                FROM (SELECT bundle, held.digest, states.digest AS present,
                             max(bundle) OVER (PARTITION BY item, held.digest) AS last
                      FROM held LEFT JOIN states USING (item))
                GROUP BY bundle"""
        )
        return {bundle: Tally(*counts) for bundle, *counts in rows}

    def _ask(self, query: str, *values: object) -> list[Any]:
        with self._database.reading() as cursor:
            return cursor.execute(query, [self._lane, *values]).fetchall()


def drop_lanes(database: Database, start: str) -> None:
    with database.transaction() as cursor:
        for table in ("lanes", "bundles", "holdings"):
            cursor.execute(f"DELETE FROM {table} WHERE starts_with(lane, ?)", [start])
