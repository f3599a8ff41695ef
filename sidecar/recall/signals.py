"""What speaks for each candidate, and how much. `./dev bench ablation` fits the weights and tests each."""

from collections.abc import Mapping, Sequence

import numpy as np
from numpy.typing import NDArray

from sidecar.recall.bm25 import Scored, Scores
from sidecar.recall.keywords import Matches
from sidecar.store.catalog import Keys, Mask
from sidecar.store.postings import IN_PATHS, IN_TITLE, IS_SPEAKER

WEIGHTS = {
    "words": 2.7,  # BM25.
    "cover": 2.6,  # How much of the query it holds, however long it is.
    "title": 9.6,  # How much of its title the query accounts for.
    "paths": 2.3,  # How much of the query its paths and tags hold.
    "around": 2.3,  # What it lacks and the turns around it hold.
    "asked": 2.5,  # What it lacks and the question before it holds.
    "meaning": 6.1,
    "other speaker": -2.2,  # The query names a speaker, and this is someone else's turn.
    "date": 4.5,
}
Signals = dict[str, Scores]
"""Those of `WEIGHTS` that apply, each with a value for every candidate."""

_OF_WORDS = ("words", "cover", "paths", "around", "asked")
# A signal is measured against the best candidate's, or against these if that is poorer and may be chance.
_LEAST_BEST_WORDS = 0.2
_LEAST_BEST_MEANING = 0.3
_TYPICAL_SUM = 24
_TURNS_AROUND = np.array([[-1], [-2], [1], [2]])


class Words:
    """The signals that come of a query's words, for the keys of one index."""

    def __init__(self, matches: Matches, scores: Scores, scored: Scored, speaker: str | None) -> None:
        self._matches = matches
        self._scores = scores
        self._speaker = speaker
        self._worth = np.array([scored.worth[term] for term in matches.postings], np.float32)
        self._rarity = np.array([scored.rarity[term] for term in matches.postings], np.float32)

    def signals(self, keys: Keys) -> Signals:
        tallies, shapes = self._matches.tallies(keys), self._matches.shapes[keys]
        held = tallies > 0
        signals = {
            "words": self._scores[keys],
            "cover": self._worth @ held,
            "title": self._rarity @ (tallies & IN_TITLE > 0) / (shapes["title_length"] + 1),
            "paths": self._worth @ (tallies & IN_PATHS > 0),
        }
        if shapes["conversation"].any():
            near, is_near = self._turns_around(keys)
            added = (self._matches.tallies(near.ravel()) > 0).reshape(len(held), *near.shape) & is_near
            added &= ~held[:, None]
            signals["around"] = self._worth @ added.any(axis=1)
            signals["asked"] = self._worth @ added[:, 0] * self._matches.shapes["asks"][near[0]]
            if self._speaker in self._matches.postings:
                is_theirs = tallies[list(self._matches.postings).index(self._speaker)] & IS_SPEAKER > 0
                signals["other speaker"] = ((shapes["conversation"] > 0) & ~is_theirs).astype(np.float32)
        return signals

    def replies_to(self, keys: Keys) -> Keys:
        near, is_near = self._turns_around(keys)
        replies: Keys = near[2][is_near[2]]
        return replies

    def _turns_around(self, keys: Keys) -> tuple[Keys, Mask]:
        """A row for each of `_TURNS_AROUND`, and which of those keys are of the same conversation."""
        conversations, wanted = self._matches.shapes["conversation"], keys + _TURNS_AROUND
        near = wanted.clip(0, len(conversations) - 1)
        return near, (near == wanted) & (conversations[near] == conversations[keys]) & (
            conversations[keys] > 0
        )


def speaker_in(terms: Sequence[str], indexes: Sequence[Matches]) -> str | None:
    """The first of the terms that is mostly used to name whoever speaks a turn."""
    for index in indexes:
        for term in filter(index.postings.__contains__, terms) if index.shapes["conversation"].any() else ():
            if 2 * np.count_nonzero(index.postings[term][1] & IS_SPEAKER) > index.holders(term):
                return term
    return None


def scales_for(every: Sequence[Signals], documents: int) -> dict[str, float]:
    """What each signal is multiplied by for this query, before its weight."""

    def best(name: str) -> float:
        return max((float(signals[name].max(initial=0)) for signals in every if name in signals), default=0)

    trust = trust_in_words(documents, best("cover")) if best("meaning") else 1.0
    scales = dict.fromkeys(_OF_WORDS, trust / max(_LEAST_BEST_WORDS, best("words")))
    scales |= {"title": trust, "meaning": 1 / max(_LEAST_BEST_MEANING, best("meaning"))}
    return dict.fromkeys(WEIGHTS, 1.0) | scales


def trust_in_words(documents: int, cover: float) -> float:
    """Among few memories every word looks rare, so a match may be chance, unless it covers the query."""
    trust = (documents + 20) / (documents + 300)
    return trust + (1 - trust) * cover**3


def weighed(signals: Signals, scales: Mapping[str, float]) -> Signals:
    return {name: WEIGHTS[name] * scales[name] * values for name, values in signals.items()}


def combine(signals: Signals, scales: Mapping[str, float]) -> NDArray[np.float32]:
    """From 0, where nothing speaks for a candidate, towards 1."""
    parts = np.array(list(weighed(signals, scales).values()), np.float32)
    total = np.maximum(parts.sum(axis=0), parts.max(axis=0) / 4)
    scores: NDArray[np.float32] = np.tanh(total / _TYPICAL_SUM)
    return scores
