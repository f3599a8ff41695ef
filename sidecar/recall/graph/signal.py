"""Recall's third signal: how closely each memory is linked to what the query names."""

from collections.abc import Mapping

import numpy as np

from sidecar.model.graph import Entity, EntityType
from sidecar.model.memory import Filter, Kind, State
from sidecar.model.standings import Standings
from sidecar.recall.graph.changes import companions_of
from sidecar.recall.graph.linking import SURE_ENOUGH, Indexed, Links, Strengths
from sidecar.recall.graph.names import named_in
from sidecar.recall.terms import terms_of
from sidecar.store.catalog import Mask

_MAX_NAMED = 8
# Words already find a symbol or a package, and many memories speak of one without marking it as code.
_TYPE_WEIGHTS = {EntityType.SYMBOL: 0.3, EntityType.PACKAGE: 0.3}
_DILUTION = 0.15
_HOP = 0.5
# A hop costs two queries, so it is made only from what much of the query is about.
_MIN_SHARE_FOR_HOP = 0.25
_HISTORY = Filter(kinds=frozenset({Kind.COMMIT, Kind.SESSION}), states=frozenset(State))
_HISTORY_FACTOR = 0.8


def subjects_of(query: str, worth: Mapping[str, float]) -> dict[Entity, float]:
    """What it names, each with the share of the query that its name makes up. Largest first."""
    whole = sum(worth.values()) or 1.0
    shares = {
        entity: sum(worth.get(term, 0.0) for term in set(terms_of(entity.name))) / whole
        for entity in named_in(query)
    }
    weighted = {entity: share * _TYPE_WEIGHTS.get(entity.type, 1.0) for entity, share in shares.items()}
    return dict(sorted(weighted.items(), key=lambda item: item[1], reverse=True)[:_MAX_NAMED])


def link_scores(
    bank: Indexed, subjects: Mapping[Entity, float], standings: Standings, size: int
) -> Strengths:
    """For the keys below `size`: the share of the query that each is linked to."""
    scores = np.zeros(size, np.float32)
    if not subjects or not size:
        return scores
    catalog = bank.store.catalog
    links = Links(bank, subjects, catalog.live()[:size])
    for place, (entity, share) in enumerate(subjects.items()):
        strengths = links.strengths(entity, _DILUTION)
        # The survey follows code through renames, and the index does not.
        for head in map(catalog.head, anchored_to(entity, standings)):
            if head and head.key < size and not strengths[head.key]:
                strengths[head.key] = 1.0
        _pass_to_successors(bank, strengths)
        if place == 0 and share >= _MIN_SHARE_FOR_HOP:
            own = [one.entity for one, certainty in links.spellings(entity) if certainty >= SURE_ENOUGH]
            for companion in companions_of(bank, links.mentioning(entity), own):
                _raise(strengths, companion.mentioning, _HOP * companion.strength)
        scores += share * strengths
    scores[catalog.select(_HISTORY)[:size]] *= _HISTORY_FACTOR
    return np.minimum(scores, 1, out=scores)


def anchored_to(entity: Entity, standings: Standings) -> frozenset[str]:
    """The ids of the memories whose anchors are, by now, at the entity."""
    if entity.type is EntityType.FILE:
        return standings.ids_under(entity.name)
    places = (
        standings.by_symbol.get(entity.name.rpartition(".")[2], {})
        if entity.type is EntityType.SYMBOL
        else {}
    )
    return frozenset(name for name, (_, path) in places.items() if f".{path}".endswith(f".{entity.name}"))


def _pass_to_successors(bank: Indexed, strengths: Strengths) -> None:
    catalog = bank.store.catalog
    superseded = catalog.select(Filter(states=frozenset({State.SUPERSEDED})))[: len(strengths)]
    for key in np.flatnonzero(superseded & (strengths > 0)).tolist():
        head, seen = catalog.head_at(key), {key}
        while head and head.successor and (head := catalog.head(head.successor)) and head.key not in seen:
            seen.add(head.key)
            if head.key < len(strengths):
                strengths[head.key] = max(strengths[head.key], _HOP * strengths[key])


def _raise(strengths: Strengths, where: Mask, least: float) -> None:
    strengths[where] = np.maximum(strengths[where], least)
