"""Telling new memories from those that a store already has, or has forgotten."""

import hashlib
from collections import Counter
from collections.abc import Container, Iterable, Sequence
from enum import Enum, auto

import msgspec
from msgspec.structs import replace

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
        identities = [_identity(memory) for memory in giving_way(memories)]
        held = [(_identity(twin), twin) for twin in store.get(twins)]
        coming = set(identities)
        unlike = [twin for identity, twin in held if identity not in coming]
        self._identities.update(identity for identity, _ in held)
        self._identities.update(map(_identity, _as_first_said(store, unlike)))
        stored = {memory.id: memory for memory in store.get(memory.id for memory in memories)}
        new = []
        for memory, identity in zip(giving_way(memories), identities, strict=True):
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
    twins = {twin.id: twin for twin in store.get(store.twins_of(memory))}
    same = [twin for twin in twins.values() if _said(twin) == _said(memory)] or [
        twin for twin in _as_first_said(store, twins.values()) if _said(twin) == _said(memory)
    ]
    return twins[same[0].id] if same else None


def _as_first_said(store: Store, memories: Iterable[Memory]) -> list[Memory]:
    """An heir may take the kind of what it reversed, and the request that made it may then be sent again."""
    by_id = {memory.id: memory for memory in memories}
    replaced = store.audit.kinds_replaced(by_id) if by_id else []
    return [replace(by_id[memory_id], kind=kind) for memory_id, kind in replaced]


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
