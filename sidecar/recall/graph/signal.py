"""One of recall's signals: how closely each memory is linked to what the query names."""

import re
from collections.abc import Mapping, Sequence

import numpy as np
from msgspec import Struct

from sidecar.model.graph import Entity, EntityType
from sidecar.model.memory import EVERY_STATE, Filter, Kind, State
from sidecar.model.standings import Standings
from sidecar.recall.graph.changes import companions_of
from sidecar.recall.graph.linking import Indexed, Links, Strengths, anchored_to
from sidecar.recall.graph.names import named_in
from sidecar.recall.terms import terms_of

_MAY_BE_PATH = re.compile(r"[./\\]\w")
_LINK_WEIGHT = 0.75
_MAX_NAMED = 8
_DILUTION = 0.05
_HOP = 0.7
# A hop costs two queries, so it is made only from what much of the query is about.
_MIN_SHARE_FOR_HOP = 0.5
_MIN_SHARES = {EntityType.SYMBOL: 0.7, EntityType.PACKAGE: 0.4}
_MAX_WORDS_FOR_PACKAGES = 8
# Many memories speak of a symbol or a package without marking it as code, and words find those too.
# So a mention counts for much less than an anchor.
_MARKED_AS_CODE = 0.1
_HISTORY = Filter(kinds=frozenset({Kind.COMMIT, Kind.SESSION}), states=EVERY_STATE)
_HISTORY_FACTOR = 0.8


class Linked(Struct, frozen=True):
    scores: list[Strengths]
    """For each bank: the share of the query that each key is linked to."""
    topic: str
    """The query without the files that the graph knows."""


def follow_links(
    banks: Sequence[Indexed], query: str, worth: Mapping[str, float], standings: Standings
) -> Linked:
    shares = _shares(query, worth)
    followed = [entity for entity, share in shares.items() if _is_followed(entity, share)]
    every = [Links(bank, followed, is_hurried=True) for bank in banks]
    topic = query
    for entity in sorted(followed, key=lambda entity: len(entity.name), reverse=True):
        if entity.type is EntityType.FILE and any(links.mentioning(entity).any() for links in every):
            topic = topic.replace(entity.name, " ")
    return Linked([_scores(links, shares, standings) for links in every], topic)


def names_a_path(query: str) -> bool:
    return bool(_MAY_BE_PATH.search(query)) and any(one.type is EntityType.FILE for one in named_in(query))


def with_link(scores: Strengths, links: Strengths) -> Strengths:
    """A link closes part of the gap to 1, so a memory without one keeps its score."""
    return scores + _LINK_WEIGHT * links * (1 - scores)


def _shares(query: str, worth: Mapping[str, float]) -> dict[Entity, float]:
    """What the query names, each with how much of the query its name makes up. Largest first."""
    whole = sum(worth.values()) or 1.0
    named, words = named_in(query), query.split()
    if len(words) <= _MAX_WORDS_FOR_PACKAGES:  # Only the index can tell a package from any other word.
        named += [Entity(EntityType.PACKAGE, word.strip("`'\"?!.,:")) for word in words if word.isascii()]
    shares = {
        entity: sum(worth.get(term, 0.0) for term in set(terms_of(entity.name))) / whole for entity in named
    }
    return dict(sorted(shares.items(), key=lambda item: item[1], reverse=True)[:_MAX_NAMED])


def _is_followed(entity: Entity, share: float) -> bool:
    """A symbol or a package that is named in passing is not worth a query of the index."""
    return share >= _MIN_SHARES.get(entity.type, 0.0)


def _scores(links: Links, shares: Mapping[Entity, float], standings: Standings) -> Strengths:
    scores = np.zeros(links.size, np.float32)
    for entity, share in shares.items():
        strengths = (
            _within_a_hop(links, entity, share) if _is_followed(entity, share) else np.zeros_like(scores)
        )
        strengths[links.mask_of(anchored_to(entity, standings))] = 1.0
        if strengths.any():
            _pass_to_successors(links.bank, strengths)
            scores += share * strengths
    if scores.any():
        scores[links.bank.store.catalog.select(_HISTORY)[: links.size]] *= _HISTORY_FACTOR
    return np.minimum(scores, 1, out=scores)


def _within_a_hop(links: Links, entity: Entity, share: float) -> Strengths:
    strengths = links.strengths(entity, _DILUTION)
    if entity.type in _MIN_SHARES:
        return strengths * np.float32(_MARKED_AS_CODE)
    for companion in companions_of(links, entity) if share >= _MIN_SHARE_FOR_HOP and strengths.any() else ():
        np.maximum(strengths, companion.mentioning * (_HOP * companion.strength), out=strengths)
    return strengths


def _pass_to_successors(bank: Indexed, strengths: Strengths) -> None:
    catalog = bank.store.catalog
    superseded = catalog.select(Filter(states=frozenset({State.SUPERSEDED})))[: len(strengths)]
    for key in np.flatnonzero(superseded & (strengths > 0)).tolist():
        head, seen = catalog.head_at(key), {key}
        while head and head.successor and (head := catalog.head(head.successor)) and head.key not in seen:
            seen.add(head.key)
            if head.key < len(strengths):
                strengths[head.key] = max(strengths[head.key], _HOP * strengths[key])
