"""From a name to the memories that mention it, in whichever spelling."""

from collections.abc import Collection, Iterator, Sequence
from typing import Protocol

import numpy as np
from numpy.typing import NDArray

from sidecar.model.graph import Entity, EntityType
from sidecar.recall.graph.entities import is_short_for
from sidecar.recall.graph.mentions import handle_of, owner_of
from sidecar.recall.keywords import KeywordIndex
from sidecar.store.catalog import Mask
from sidecar.store.links import Mentions
from sidecar.store.memories import Store

Strengths = NDArray[np.float32]
"""From 0 to 1, by key."""

SURE_ENOUGH = 0.5
"""To be listed as mentioning something."""
_NAMESAKE = 0.5
_MEMBER = 0.7


class Indexed(Protocol):
    @property
    def store(self) -> Store: ...
    @property
    def keywords(self) -> KeywordIndex: ...


class Links:
    """What one bank's index holds on some entities, read in one query, for the keys that `live` covers."""

    def __init__(self, bank: Indexed, entities: Collection[Entity], live: Mask) -> None:
        self._size = len(live)
        self._found: list[Mentions] = []
        for one in bank.keywords.mentions({handle_of(entity) for entity in entities}):
            current = (one.keys < len(live)) & live.take(one.keys, mode="clip") if len(live) else None
            if current is not None and current.any():
                self._found.append(Mentions(one.entity, one.is_listed, one.keys[current], one.peers[current]))

    def spellings(self, entity: Entity) -> list[tuple[Mentions, float]]:
        """Each with how sure it is to mean the entity."""
        return list(_spellings(entity, [one for one in self._found if one.entity.type is entity.type]))

    def mentioning(self, entity: Entity) -> Mask:
        return self.strengths(entity) >= SURE_ENOUGH

    def strengths(self, entity: Entity, dilution: float = 0.0) -> Strengths:
        """With dilution, a memory says less of each thing the more things it mentions."""
        strengths = np.zeros(self._size, np.float32)
        for one, certainty in self.spellings(entity):
            strengths[one.keys] = np.maximum(strengths[one.keys], certainty / one.peers**dilution)
        return strengths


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
