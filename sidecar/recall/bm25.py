"""BM25 over several indexes, scored as one collection."""

import math
from collections.abc import Mapping, Sequence

import numpy as np
from msgspec import Struct
from numpy.typing import NDArray

from sidecar.recall.keywords import Matches
from sidecar.store.postings import ONCE

K1 = 1.2
B = 0.75
_FEWEST_DOCUMENTS = 4

Scores = NDArray[np.float32]


class Scored(Struct, frozen=True):
    scores: list[Scores]
    """For each index, by key: a share of the most that the query could earn, so between 0 and 1."""
    rarity: dict[str, float]
    """Of each term, from 0 to 1 for one that a single memory holds."""
    worth: dict[str, float]
    """Each term's share of the query."""
    documents: int


def bm25(weights: Mapping[str, float], indexes: Sequence[Matches]) -> Scored:
    documents = max(1, sum(int(np.count_nonzero(index.lengths)) for index in indexes))
    average_length = max(1.0, sum(int(index.lengths.sum()) for index in indexes) / documents)
    # A term that no memory holds counts as the rarest one that some memory does.
    rarity = {
        term: _idf(max(1, sum(index.holders(term) for index in indexes)), documents) / _idf(1, documents)
        for term in weights
    }
    most = sum(weight * rarity[term] for term, weight in weights.items()) or 1.0
    worth = {term: weight * rarity[term] / most for term, weight in weights.items()}
    return Scored([_scores(index, worth, average_length) for index in indexes], rarity, worth, documents)


def _idf(holders: int, documents: int) -> float:
    # Or a word that the only two memories share would count for next to nothing.
    return math.log(1 + (max(documents, _FEWEST_DOCUMENTS) - holders + 0.5) / (holders + 0.5))


def _scores(index: Matches, worth: Mapping[str, float], average_length: float) -> Scores:
    scores = np.zeros(len(index.lengths), np.float32)
    if index.postings:
        damping = index.lengths.astype(np.float32) * (K1 * B / average_length) + K1 * (1 - B)
        for term, (keys, tallies) in index.postings.items():
            counts = (tallies // ONCE).astype(np.float32)
            np.add.at(scores, keys, counts * worth[term] / (counts + damping.take(keys)))
    return scores
