"""Mentions as the index files them: under a handle, such as a file's name, that every spelling shares."""

import threading
from collections import Counter
from collections.abc import Collection, Iterable, Iterator

import numpy as np

from sidecar.model.graph import Entity, EntityType
from sidecar.model.memory import Memory
from sidecar.recall.graph.entities import entities_of, listed_by
from sidecar.store.memories import Store
from sidecar.store.mentions import Mention, Mentions

# Raise this when a change in this package gives a stored memory other mentions: indexes are then rebuilt.
VERSION = 1
SHORT_HASH_CHARS = 7
_FAR_BEHIND = 200


class MentionTail:
    """Those of the keys that are not yet sealed.

    It reads them from the store when asked, so that neither a write nor opening a project pays for it.
    """

    def __init__(self, store: Store, first_key: int) -> None:
        self._store = store
        self._next_key = first_key
        self._lock = threading.Lock()
        self._by_handle: dict[str, list[Mention]] = {}

    @property
    def is_far_behind(self) -> bool:
        return self._store.catalog.next_key - self._next_key > _FAR_BEHIND

    def find(self, handles: Collection[str]) -> list[Mentions]:
        spellings: dict[tuple[Entity, bool], list[tuple[int, int]]] = {}
        with self._lock:
            size = len(self._store.catalog.live())  # Unlike `next_key`, this waits for a write in hand.
            for new in mentions_in(self._store.read(range(self._next_key, size))):
                self._by_handle.setdefault(new.handle, []).append(new)
            self._next_key = size
            for one in (one for handle in handles for one in self._by_handle.get(handle, ())):
                spelling = Entity(one.type, one.name), one.is_listed
                spellings.setdefault(spelling, []).append((one.key, one.peers))
        return [Mentions(*spelling, *np.array(rows, np.int32).T) for spelling, rows in spellings.items()]


def mentions_in(memories: Iterable[tuple[int, Memory]]) -> Iterator[Mention]:
    for key, memory in memories:
        entities, listed = entities_of(memory), listed_by(memory)
        peers = Counter(entity.type for entity in entities)
        for entity in entities:
            # Whoever asks about a class means its methods too.
            for handle in {handle_of(entity), handle_of(owner_of(entity) or entity)}:
                yield Mention(handle, entity.type, entity.name, entity in listed, key, peers[entity.type])


def handle_of(entity: Entity) -> str:
    name = entity.name.lower()
    match entity.type:
        case EntityType.FILE:
            return name.rpartition("/")[2]
        case EntityType.SYMBOL:
            return name.rpartition(".")[2]
        case EntityType.COMMIT:
            return name[:SHORT_HASH_CHARS]
        case EntityType.ISSUE:
            return name[max(0, name.find("#")) :]
        case EntityType.PACKAGE:
            return name


def owner_of(entity: Entity) -> Entity | None:
    """`Order`, for `Order.total`."""
    owner = entity.name.rpartition(".")[0]
    return Entity(entity.type, owner) if owner and entity.type is EntityType.SYMBOL else None
