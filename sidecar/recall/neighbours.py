"""The memories that share most words with a text. Cheaper than a search, since nothing is embedded."""

import numpy as np

from sidecar.model.memory import Filter, Memory
from sidecar.recall.bm25 import bm25
from sidecar.recall.candidates import Searchable
from sidecar.recall.terms import query_terms
from sidecar.store.catalog import Mask

_CHARS_READ = 2000
# Less is one common word, or only words such as "the".
_LEAST_SCORE = 0.02


def neighbours(
    bank: Searchable, text: str, wanted: Filter, limit: int, within: Mask | None = None
) -> list[Memory]:
    """Closest first."""
    among = bank.store.select(wanted)
    among = among if within is None else among[: len(within)] & within
    if not among.any():
        return []
    weights = query_terms(text[:_CHARS_READ])
    [scores] = bm25(weights, [bank.keywords.match(list(weights))]).scores
    keys = np.flatnonzero(among[: len(scores)] & (scores[: len(among)] >= _LEAST_SCORE))[::-1]
    best = keys[np.argsort(-scores[keys], kind="stable")[:limit]]
    return [memory for _, memory in bank.store.read(best.tolist())]
