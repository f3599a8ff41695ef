"""What is left of forgotten text: keyed hashes, which recognise it for whoever has the key."""

import hashlib
from collections import defaultdict
from collections.abc import Collection, Iterable

from sidecar.model.memory import Kind, Memory
from sidecar.store.database import TEXTS, Cursor, Database, as_json, insert

Tombstone = tuple[str, int]
"""A key and a hash. The key is the store's own, unless it came through sync or a linked project."""


def fingerprint(text: str, ref: str | None, secret: str) -> int:
    said = as_json([" ".join(text.split()), ref]).encode()
    return int.from_bytes(hashlib.blake2b(said, key=secret.encode(), digest_size=8).digest(), signed=True)


def tombstone_of(memory: Memory, secret: str) -> Tombstone:
    """Whatever it was imported as, its words are what must not return. Many commits share a message."""
    return secret, fingerprint(memory.text, memory.ref if memory.kind is Kind.COMMIT else None, secret)


class Tombstones:
    def __init__(self, database: Database) -> None:
        self._database = database
        self._by_secret: dict[str, set[int]] = defaultdict(set)
        with database.reading() as cursor:
            self._note(cursor.execute("SELECT secret, fingerprint FROM tombstones").fetchall())

    def all(self) -> list[Tombstone]:
        return [(secret, one) for secret, hashes in self._by_secret.items() for one in hashes]

    def has(self, tombstone: Tombstone) -> bool:
        return tombstone[1] in self._by_secret.get(tombstone[0], ())

    def covers(self, memory: Memory) -> bool:
        return any(
            tombstone_of(memory, secret)[1] in hashes for secret, hashes in list(self._by_secret.items())
        )

    def add(self, cursor: Cursor, tombstones: Collection[tuple[str | None, Tombstone]]) -> None:
        """Each with the id of the memory that left it, if that was in this store."""
        rows = [{"memory": name, "secret": secret, "fingerprint": one} for name, (secret, one) in tombstones]
        insert(cursor, "tombstones", rows)
        self._note(tombstone for _, tombstone in tombstones)

    def left_by(self, memory_ids: Collection[str]) -> dict[str, set[Tombstone]]:
        found: dict[str, set[Tombstone]] = {name: set() for name in memory_ids}
        if memory_ids:
            with self._database.reading() as cursor:
                rows = cursor.execute(
                    f"SELECT memory, secret, fingerprint FROM tombstones WHERE memory IN {TEXTS}",
                    [as_json(list(memory_ids))],
                ).fetchall()
            for name, secret, one in rows:
                found[name].add((secret, one))
        return found

    def _note(self, tombstones: Iterable[Tombstone]) -> None:
        for secret, one in tombstones:
            self._by_secret[secret].add(one)
