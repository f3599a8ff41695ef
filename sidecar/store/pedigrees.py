"""The pedigree of each memory that has been synced. All of a store's spaces share them."""

from collections.abc import Collection, Mapping

import msgspec

from sidecar.model.pedigree import Pedigree
from sidecar.store.database import TEXTS, Cursor, Database, as_json, insert

_PEDIGREE = msgspec.json.Decoder(Pedigree)


def states_of_memories(*, is_team: bool) -> str:
    """SQL for `Holdings`."""
    return f"SELECT memory AS item, digest FROM pedigrees WHERE {'is_common' if is_team else 'true'}"


class Pedigrees:
    def __init__(self, database: Database) -> None:
        self._database = database

    def of(self, memory_ids: Collection[str]) -> dict[str, Pedigree]:
        with self._database.reading() as cursor:
            query = f"SELECT memory, body FROM pedigrees WHERE memory IN {TEXTS}"
            rows = cursor.execute(query, [as_json(list(memory_ids))]).fetchall()
        return {memory_id: _PEDIGREE.decode(body) for memory_id, body in rows}

    def forgotten(self) -> set[str]:
        return self._memories("is_forgotten")

    def cleared(self) -> set[str]:
        """Those that have lost earlier versions to an erasure since their pedigree was put."""
        return self._memories("was_cleared")

    def put(self, cursor: Cursor, pedigrees: Mapping[str, Pedigree]) -> None:
        cursor.execute(f"DELETE FROM pedigrees WHERE memory IN {TEXTS}", [as_json(list(pedigrees))])
        rows = [
            {
                "memory": memory_id,
                "digest": pedigree.digest,
                "is_common": pedigree.is_common,
                "is_forgotten": pedigree.is_forgotten,
                "was_cleared": False,
                "body": as_json(pedigree),
            }
            for memory_id, pedigree in pedigrees.items()
        ]
        insert(cursor, "pedigrees", rows)

    def _memories(self, flag: str) -> set[str]:
        with self._database.reading() as cursor:
            return {
                name for (name,) in cursor.execute(f"SELECT memory FROM pedigrees WHERE {flag}").fetchall()
            }
