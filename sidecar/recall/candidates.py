"""The memories worth ranking for a query: the best by words, by meaning, by links and by date."""

from collections.abc import Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from datetime import datetime
from typing import Protocol

import numpy as np
from msgspec import Struct

from sidecar.embed.encoder import Encoder
from sidecar.model.memory import Filter
from sidecar.model.standings import Standings
from sidecar.recall import dates
from sidecar.recall.bm25 import Scored, Scores, bm25
from sidecar.recall.glossary import translated_terms
from sidecar.recall.graph.signal import follow_links, names_a_path, with_link
from sidecar.recall.keywords import KeywordIndex, Matches
from sidecar.recall.meaning import MeaningIndex, query_vector
from sidecar.recall.signals import Signals, Words, scales_for, speaker_in
from sidecar.recall.terms import codes_in, query_terms
from sidecar.store.catalog import Keys, Mask
from sidecar.store.memories import Store
from sidecar.store.vectors import Vector

_BY_WORDS = 50
_BY_MEANING = 60
_BY_LINKS = 20
_BY_DATE = 20
_NEAR_IN_TIME = 0.5
_PATH_WORD_WEIGHT = 0.25

ComingVector = Future[Vector | None]
# The model needs no interpreter lock, so other work goes on meanwhile. A task ends by itself in a moment.
_beside = ThreadPoolExecutor(2, "query")


class Searchable(Protocol):
    @property
    def store(self) -> Store: ...
    @property
    def keywords(self) -> KeywordIndex: ...
    @property
    def meaning(self) -> MeaningIndex | None: ...


class Search(Struct, frozen=True):
    query: str
    limit: int
    wanted: Filter = Filter()
    standings: Standings = Standings()
    now: datetime | None = None
    """Without it, no date is read in the query."""
    is_unasked: bool = False
    vector: ComingVector | None = None
    """From `embed_ahead`, with the encoder of the search."""
    explain: bool = False


class Candidates(Struct, frozen=True):
    """Those of one bank. Each array has a value for every key."""

    store: Store
    keys: Keys
    signals: Signals
    cosine: Scores
    """NaN without a vector."""
    lacks_code: Mask
    """The query names an error code, and it holds none that is named."""
    link: Scores
    matches: Matches


class Gathered(Struct, frozen=True):
    by_bank: list[Candidates]
    scales: dict[str, float]
    worth: dict[str, float]
    """Each term's share of the query."""


def gather(banks: Sequence[Searchable], search: Search, encoder: Encoder | None) -> Gathered:
    banks = [bank for bank in banks if bank.store.catalog.next_key]
    coming = (search.vector or embed_ahead(encoder, search.query)) if encoder else None
    pools, scored, topic = _by_words(banks, search)
    vector = coming.result() if coming else query_vector(encoder, topic) if encoder else None
    found = [pool.candidates(encoder, vector) for pool in pools]
    return Gathered(found, scales_for([one.signals for one in found], scored.documents), scored.worth)


def embed_ahead(encoder: Encoder, query: str) -> ComingVector | None:
    """Begin on the query's vector, unless the graph must first say which of it is a path. Does not block."""
    return None if names_a_path(query) else _beside.submit(query_vector, encoder, query)


class _Pool:
    """One bank's best by all but meaning."""

    def __init__(
        self, bank: Searchable, search: Search, matches: Matches, scores: Scores, links: Scores, words: Words
    ) -> None:
        self._bank = bank
        self._limit = search.limit
        self._codes = codes_in(search.query)
        self._matches = matches
        self._links = links[: len(scores)]
        self._words = words
        self._mask = bank.store.select(search.wanted)[: len(scores)]
        best = self._best(scores, self._mask, _BY_WORDS)
        self._keys = [best, words.replies_to(best)]
        if self._links.any():
            self._keys.append(
                self._best(with_link(scores, self._links), self._mask & (self._links > 0), _BY_LINKS)
            )
        self._nearness: Scores | None = None
        if periods := search.now and dates.periods_in(search.query, search.now):
            self._nearness = dates.nearness(bank.store.catalog.times()[: len(scores)], periods)
            near = self._mask & (self._nearness > _NEAR_IN_TIME)
            self._keys.append(self._best(scores + self._nearness / np.float32(10), near, _BY_DATE))

    def candidates(self, encoder: Encoder | None, vector: Vector | None) -> Candidates:
        meaning = self._bank.meaning
        if vector is None or meaning is None or meaning.encoder is not encoder:
            keys = self._among(self._keys)
            cosine = np.full(len(keys), np.nan, np.float32)
        else:
            closest = meaning.shortlist(vector, self._mask, max(self._limit, _BY_MEANING))
            keys = self._among([*self._keys, closest])
            cosine = meaning.cosines(vector, keys)
        signals = self._words.signals(keys)
        if not (is_missing := np.isnan(cosine)).all():
            # A memory still waiting for its vector is taken to be as close as the other candidates.
            signals["meaning"] = np.where(is_missing, cosine[~is_missing].mean(), cosine).clip(0)
        if self._nearness is not None:
            signals["date"] = self._nearness[keys] * (self._nearness[keys] > 0.01)
        lacks_code = ~self._matches.holds_any(self._codes, keys) & bool(self._codes)
        return Candidates(
            self._bank.store, keys, signals, cosine, lacks_code, self._links[keys], self._matches
        )

    def _among(self, groups: Sequence[Keys]) -> Keys:
        keys = np.array(sorted(set(np.concatenate(groups).tolist())), np.intp)
        return keys[self._mask[keys]]

    def _best(self, scores: Scores, mask: Mask, size: int) -> Keys:
        keys, size = np.flatnonzero(mask & (scores > 0)), max(size, self._limit)
        return keys[np.argpartition(scores[keys], -size)[-size:]] if len(keys) > size else keys


def _by_words(banks: Sequence[Searchable], search: Search) -> tuple[list[_Pool], Scored, str]:
    """Also returns the query without the files that the graph knows."""
    own = query_terms(search.query)
    weights = translated_terms(search.query) | own
    matches = [bank.keywords.match(list(weights)) for bank in banks]
    weights = {
        term: weight
        for term, weight in weights.items()
        if term in own or any(term in index.postings for index in matches)
    }
    scored = bm25(weights, matches)
    linked = follow_links(banks, search.query, scored.worth, search.standings)
    topic = search.query
    # A path's many rare words would drown the topic, and its links speak for it. But the floor is set
    # for whole prompts.
    if linked.topic != topic and not search.is_unasked and (rest := query_terms(linked.topic)):
        topic = linked.topic
        scored = bm25(
            weights | {term: rest.get(term, _PATH_WORD_WEIGHT * own[term]) for term in own}, matches
        )
    speaker = speaker_in([term for term, weight in own.items() if weight == 1], matches)
    pools = [
        _Pool(bank, search, index, scores, links, Words(index, scores, scored, speaker))
        for bank, index, scores, links in zip(banks, matches, scored.scores, linked.scores, strict=True)
    ]
    return pools, scored, topic
