"""Telling new memories from those that a store already has, or has forgotten."""

import hashlib
from collections import Counter
from collections.abc import Container, Sequence
from enum import Enum, auto

import msgspec

from sidecar.model.memory import Memory, Source
from sidecar.store.memories import Store
from sidecar.store.priority import giving_way


class Outcome(Enum):
    NEW = auto()
    KNOWN = auto()
    FORGOTTEN = auto()


class Sieve:
    """For one write of many batches: it also knows what it let through from the earlier ones."""

    def __init__(self, store: Store, restored: Container[str]) -> None:
        self.outcomes: Counter[Outcome] = Counter()
        self._store = store
        self._restored = restored
        self._identities: set[bytes] = set()
        self._passed: set[str] = set()

    def new_among(self, memories: Sequence[Memory]) -> list[Memory]:
        store = self._store
        twins = store.catalog.ids_with([store.fingerprint(memory) for memory in giving_way(memories)])
        self._identities.update(map(_identity, store.get(twins)))
        stored = {memory.id: memory for memory in store.get(memory.id for memory in memories)}
        new = []
        for memory in giving_way(memories):
            identity = _identity(memory)
            if memory.id in self._restored:
                known = memory.id in stored and not _is_newer(memory, stored[memory.id])
            else:
                known = memory.id in stored or identity in self._identities
            if known or memory.id in self._passed:
                self.outcomes[Outcome.KNOWN] += 1
            elif store.was_forgotten(memory):
                self.outcomes[Outcome.FORGOTTEN] += 1
            else:
                self.outcomes[Outcome.NEW] += 1
                self._identities.add(identity)
                self._passed.add(memory.id)
                new.append(memory)
        return new


def find_twin(store: Store, memory: Memory) -> Memory | None:
    """A stored memory that says exactly the same, whenever that was said."""
    twins = store.get(store.twins_of(memory))
    return next((twin for twin in twins if _said(twin) == _said(memory)), None)


def _said(memory: Memory) -> tuple[object, ...]:
    return memory.text, memory.title, memory.kind, memory.files, memory.ref, memory.session


def _identity(memory: Memory) -> bytes:
    # A time that merely says when it was stored does not make it another memory.
    time = None if memory.time == memory.created else memory.time
    return hashlib.blake2b(msgspec.msgpack.encode((*_said(memory), time)), digest_size=16).digest()


def _is_newer(exported: Memory, stored: Memory) -> bool:
    # A commit that was only just read from git again knows less than its exported memory.
    is_reloaded = stored.source is Source.GIT and stored.created == stored.updated > exported.created
    return is_reloaded or exported.updated > stored.updated
