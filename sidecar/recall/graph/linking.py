"""From a name to the memories that mention it, in whichever spelling."""

from collections.abc import Collection, Iterable, Iterator, Sequence
from typing import Protocol

import numpy as np
from numpy.typing import NDArray

from sidecar.model.graph import Entity, EntityType
from sidecar.model.standings import Standings
from sidecar.recall.graph.entities import is_short_for
from sidecar.recall.graph.mentions import handle_of, owner_of
from sidecar.recall.keywords import KeywordIndex
from sidecar.store.catalog import Mask
from sidecar.store.memories import Store
from sidecar.store.mentions import Mentions

Strengths = NDArray[np.float32]
"""From 0 to 1, by key."""

# A memory that says `pool.py`, where two files have that name, is listed for both. With three, for none.
_SURE_ENOUGH = 0.5
_NAMESAKE = 0.5
_MEMBER = 0.7


class Indexed(Protocol):
    @property
    def store(self) -> Store: ...
    @property
    def keywords(self) -> KeywordIndex: ...


class Links:
    """What one bank's index holds on some entities, read in one query. It covers the keys below `size`."""

    def __init__(
        self,
        bank: Indexed,
        entities: Collection[Entity],
        size: int | None = None,
        *,
        is_hurried: bool = False,
    ) -> None:
        live = bank.store.catalog.live()[:size]
        self.bank = bank
        self.size = len(live)
        self._is_hurried = is_hurried
        self._found: list[Mentions] = []
        handles = {handle_of(entity) for entity in entities if self.size}
        for one in bank.keywords.mentions(handles, is_hurried=is_hurried):
            if (current := (one.keys < self.size) & live.take(one.keys, mode="clip")).any():
                self._found.append(Mentions(one.entity, one.is_listed, one.keys[current], one.peers[current]))

    def on(self, entities: Collection[Entity]) -> "Links":
        """The same keys' links to other entities."""
        return Links(self.bank, entities, self.size, is_hurried=self._is_hurried)

    def spellings(self, entity: Entity) -> list[tuple[Mentions, float]]:
        """Each with how sure it is to mean the entity."""
        return list(_spellings(entity, [one for one in self._found if one.entity.type is entity.type]))

    def mentioning(self, entity: Entity) -> Mask:
        return self.strengths(entity) >= _SURE_ENOUGH

    def meanings(self, entity: Entity) -> set[Entity]:
        return {one.entity for one, certainty in self.spellings(entity) if certainty >= _SURE_ENOUGH}

    def mask_of(self, memory_ids: Iterable[str]) -> Mask:
        mask = np.zeros(self.size, np.bool_)
        heads = map(self.bank.store.catalog.head, memory_ids)
        mask[[head.key for head in heads if head and head.key < self.size]] = True
        return mask

    def strengths(self, entity: Entity, dilution: float = 0.0) -> Strengths:
        """With dilution, a memory says less of each thing the more things it mentions."""
        strengths = np.zeros(self.size, np.float32)
        for one, certainty in self.spellings(entity):
            strengths[one.keys] = np.maximum(strengths[one.keys], certainty / one.peers**dilution)
        return strengths


def anchored_to(entity: Entity, standings: Standings) -> frozenset[str]:
    """The ids whose anchors are there by now. The survey follows code through renames; the index does not."""
    if entity.type is EntityType.FILE:
        return standings.ids_under(entity.name)
    if entity.type is not EntityType.SYMBOL:
        return frozenset()
    places = standings.by_symbol.get(entity.name.rpartition(".")[2], {})
    return frozenset(name for name, (_, path) in places.items() if f".{path}".endswith(f".{entity.name}"))


def _spellings(entity: Entity, found: Sequence[Mentions]) -> Iterator[tuple[Mentions, float]]:
    asked = _folded(entity)
    names = [_folded(one.entity) for one in found]
    listed = {name for name, one in zip(names, found, strict=True) if one.is_listed}
    fuller = {name for name in names if name == asked or is_short_for(asked, name)}
    shorter = {name for name in names if is_short_for(name, asked)}
    others = set(names) - fuller - shorter
    # A path from a traceback ends in the path that a memory lists.
    within = None if fuller & listed else max(shorter & listed, key=lambda one: len(one.name), default=None)
    for name, one in zip(names, found, strict=True):
        if name in fuller:
            is_namesake = name != asked and asked in listed and one.is_listed
            yield one, _NAMESAKE if is_namesake else 1.0
        elif name == within:
            yield one, 1.0
        elif name in shorter and not one.is_listed:
            rivals = (others | shorter) & listed if asked.type is EntityType.FILE else others
            yield (
                one,
                1 / (1 + sum(name == rival or is_short_for(name, rival) for rival in rivals - {within})),
            )
        elif (owner := owner_of(name)) and (owner == asked or is_short_for(asked, owner)):
            yield one, _MEMBER


def _folded(entity: Entity) -> Entity:
    return Entity(entity.type, entity.name.lower())
