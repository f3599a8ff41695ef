"""What is left of forgotten text: keyed hashes, which recognise it and are no use in guessing it."""

import hashlib
from collections import defaultdict
from collections.abc import Iterable, Sequence

from sidecar.model.memory import Kind, Memory
from sidecar.store.database import Cursor, Database, as_json, insert

Tombstone = tuple[str, int]
"""A key and a hash. The key is the store's own, unless the project was linked into this one."""


def fingerprint(text: str, ref: str | None, secret: str) -> int:
    said = as_json([" ".join(text.split()), ref]).encode()
    return int.from_bytes(hashlib.blake2b(said, key=secret.encode(), digest_size=8).digest(), signed=True)


def tombstone_of(memory: Memory, secret: str) -> Tombstone:
    """Whatever it was imported as, its words are what must not return. Many commits share a message."""
    return secret, fingerprint(memory.text, memory.ref if memory.kind is Kind.COMMIT else None, secret)


class Tombstones:
    def __init__(self, database: Database) -> None:
        self._by_secret: dict[str, set[int]] = defaultdict(set)
        with database.reading() as cursor:
            self._note(cursor.execute("SELECT secret, fingerprint FROM tombstones").fetchall())

    def all(self) -> list[Tombstone]:
        return [(secret, one) for secret, hashes in self._by_secret.items() for one in hashes]

    def covers(self, memory: Memory) -> bool:
        return any(
            tombstone_of(memory, secret)[1] in hashes for secret, hashes in list(self._by_secret.items())
        )

    def add(self, cursor: Cursor, tombstones: Sequence[Tombstone]) -> None:
        insert(cursor, "tombstones", [{"secret": secret, "fingerprint": one} for secret, one in tombstones])
        self._note(tombstones)

    def _note(self, tombstones: Iterable[Tombstone]) -> None:
        for secret, one in tombstones:
            self._by_secret[secret].add(one)
