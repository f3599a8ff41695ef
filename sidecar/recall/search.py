"""Ranking: keyword, meaning and graph scores, fused by value.

Fusing by rank scores worse than keywords alone on code. All scores here are on a fixed scale,
so hits from different scopes compare, and a poor best hit can be told from a good one.
"""

import math
from collections import Counter
from collections.abc import Mapping, Sequence
from statistics import fmean
from typing import Protocol, TypeVar

import numpy as np
from msgspec import Struct

from sidecar.embed.encoder import Encoder
from sidecar.model.focus import Focus
from sidecar.model.memory import WRITTEN_KINDS, Filter, Kind, Memory, State
from sidecar.model.results import Hit
from sidecar.model.standings import Standings
from sidecar.recall.floor import Floor
from sidecar.recall.graph.signal import follow_links
from sidecar.recall.keywords import KeywordIndex, Matches, Scores, bm25, count_documents
from sidecar.recall.meaning import MeaningIndex
from sidecar.recall.summary import summarize
from sidecar.recall.terms import query_terms
from sidecar.store.catalog import Head, Mask
from sidecar.store.memories import Store
from sidecar.store.vectors import Vector

_KEYWORD_SHORTLIST = 50
_MEANING_SHORTLIST = 80
_LINKED_SHORTLIST = 20
_LINK_WEIGHT = 0.75
_PATH_WORD_WEIGHT = 0.25
_STALE_FACTOR = 0.6
_LIFTABLE = 15
_FILE_LIFT = 0.5
_ERROR_LIFT = 0.8
_REPEAT_LIFT = 0.05
_REPEATS_COUNTED = 4
# A hit below both is marked weak.
_STRONG_KEYWORD = 0.25
_STRONG_COSINE = 0.3

_Score = TypeVar("_Score", float, Scores)


class Searchable(Protocol):
    @property
    def store(self) -> Store: ...
    @property
    def keywords(self) -> KeywordIndex: ...
    @property
    def meaning(self) -> MeaningIndex | None: ...


class _Candidate(Struct, frozen=True):
    store: Store
    key: int
    score: float
    weak: bool
    head: Head
    keyword: float
    cosine: float | None


def search(
    banks: Sequence[Searchable],
    query: str,
    wanted: Filter,
    limit: int,
    encoder: Encoder | None,
    standings: Standings = Standings(),
    focus: Focus = Focus(),
    *,
    is_unasked: bool = False,
) -> list[Hit]:
    """The best hits, best first. Without an encoder, by keyword alone."""
    weights = query_terms(query)
    matches = [bank.keywords.match(list(weights)) for bank in banks]
    scores, worth = bm25(weights, matches)
    linked = follow_links(banks, query, worth, standings)
    topic = query
    # A path's many rare words would drown the topic, and its links speak for it. But the floor is set
    # for whole prompts.
    if linked.topic != query and not is_unasked and (rest := query_terms(linked.topic)):
        topic = linked.topic
        lighter = {term: rest.get(term, _PATH_WORD_WEIGHT * weight) for term, weight in weights.items()}
        scores, _ = bm25(lighter, matches)
    vector = encoder.encode_query(topic) if encoder else None
    weight = _meaning_weight(count_documents(matches)) if encoder else 0.0
    floor = None
    if is_unasked:
        kinds = sum((bank.store.catalog.count_kinds() for bank in banks), Counter[Kind]())
        floor = Floor(weights, kinds, trusts_cosine=encoder is not None and encoder.can_read(query))
    candidates: list[_Candidate] = []
    for bank, keyword_scores, links, matched in zip(banks, scores, linked.scores, matches, strict=True):
        own = vector if (meaning := bank.meaning) and meaning.encoder is encoder else None
        found = _candidates(bank, keyword_scores, links[: len(keyword_scores)], own, weight, wanted, limit)
        candidates += _above(floor, found, matched) if floor else found
    candidates.sort(key=lambda candidate: (candidate.score, candidate.head.time), reverse=True)
    # What a memory is about shows only once it is read, so a few more are read than are asked for.
    hits = _hits(candidates[: limit + (_LIFTABLE if focus.files else 0)], worth, standings, focus)
    return hits[:limit]


def _meaning_weight(memories: int) -> float:
    """Among few memories every word looks rare, so a chance match says little and meaning counts for more."""
    ratio = 0.25 + 5 / math.sqrt(memories)
    return ratio / (1 + ratio)


def _candidates(
    bank: Searchable,
    keyword_scores: Scores,
    links: Scores,
    vector: Vector | None,
    weight: float,
    wanted: Filter,
    limit: int,
) -> list[_Candidate]:
    mask = bank.store.select(wanted)[: len(keyword_scores)]
    keys = _best(keyword_scores, mask, max(limit, _KEYWORD_SHORTLIST))
    keys |= _best(_with_link(keyword_scores, links), mask & (links > 0), max(limit, _LINKED_SHORTLIST))
    cosines: dict[int, float] = {}
    if vector is not None and bank.meaning is not None:
        keys |= set(bank.meaning.shortlist(vector, mask, max(limit, _MEANING_SHORTLIST)).tolist())
        cosines = bank.meaning.file.cosines(vector, keys) if keys else {}
    # A memory still waiting for its vector is taken to be as close as the other candidates.
    usual_cosine = fmean(cosines.values()) if cosines else 0.0
    candidates = []
    for key in sorted(keys):
        head = bank.store.catalog.head_at(key)
        keyword, link = float(keyword_scores[key]), float(links[key])
        score = (1 - weight) * keyword + weight * max(0.0, cosines.get(key, usual_cosine))
        score = _with_link(score, link)
        if head is not None and score > 0:
            weak = max(keyword, link) < _STRONG_KEYWORD and cosines.get(key, 0.0) < _STRONG_COSINE
            score *= _STALE_FACTOR if _state_of(head, wanted) is State.STALE else 1.0
            candidates.append(_Candidate(bank.store, key, score, weak, head, keyword, cosines.get(key)))
    return candidates


def _with_link(score: _Score, link: _Score) -> _Score:
    """A link closes part of the gap to 1, so a memory without one keeps its score."""
    return score + _LINK_WEIGHT * link * (1 - score)


def _above(floor: Floor, candidates: Sequence[_Candidate], matches: Matches) -> list[_Candidate]:
    """Of the commits and conversations, the best alone."""
    held = np.zeros(len(matches.lengths), np.int32)
    for term in filter(matches.postings.__contains__, floor.terms):
        held[matches.postings[term][0]] += 1
    above = [c for c in candidates if floor.admits(c.head.kind, c.keyword, int(held[c.key]), c.cosine)]
    history = sorted((c for c in above if c.head.kind not in WRITTEN_KINDS), key=lambda c: c.score)
    return [candidate for candidate in above if candidate.head.kind in WRITTEN_KINDS] + history[-1:]


def _state_of(head: Head, wanted: Filter) -> State:
    return wanted.derived_states.get(head.memory, head.state) if head.state is State.ACTIVE else head.state


def _lifted(score: float, memory: Memory, standings: Standings, focus: Focus) -> float:
    """Enough to decide between close matches, and never so much that a poor one beats a good one."""
    near = [
        freshness
        for file, freshness in focus.files.items()
        if file in memory.files or memory.id in standings.by_file.get(file, ())
    ]
    repeats = min(memory.repeats, _REPEATS_COUNTED)
    lift = (
        _FILE_LIFT * max(near, default=0) + _ERROR_LIFT * (memory.id in focus.fixes) + _REPEAT_LIFT * repeats
    )
    # The odds are raised, which keeps a score under 1.
    return score * (1 + lift) / (1 + score * lift)


def _best(scores: Scores, mask: Mask, size: int) -> set[int]:
    keys = np.flatnonzero(mask & (scores > 0))
    if len(keys) > size:
        keys = keys[np.argpartition(scores[keys], -size)[-size:]]
    return set(keys.tolist())


def _hits(
    candidates: Sequence[_Candidate], worth: Mapping[str, float], standings: Standings, focus: Focus
) -> list[Hit]:
    memories = {
        (store, key): standings.apply(memory)
        for store in {candidate.store for candidate in candidates}
        for key, memory in store.read(candidate.key for candidate in candidates if candidate.store is store)
    }
    hits = [
        Hit(
            id=memory.id,
            title=memory.title,
            summary=summarize(memory, worth),
            kind=memory.kind,
            state=memory.state,
            score=round(_lifted(candidate.score, memory, standings, focus), 4),
            weak=candidate.weak,
            scope=memory.scope,
            source=memory.source,
            time=memory.time,
            files=memory.files,
            ref=memory.ref,
            origin=memory.origin,
            pinned=memory.pinned,
            note=memory.note,
            repeats=memory.repeats,
        )
        for candidate in candidates
        if (memory := memories.get((candidate.store, candidate.key)))
    ]
    return sorted(hits, key=lambda hit: hit.score, reverse=True)
