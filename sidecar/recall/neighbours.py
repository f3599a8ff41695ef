"""The memories that share most words with a text. Cheaper than a search, since nothing is embedded."""

import numpy as np

from sidecar.model.memory import Filter, Memory
from sidecar.recall.keywords import bm25
from sidecar.recall.search import Searchable
from sidecar.recall.terms import query_terms

_CHARS_READ = 2000


def neighbours(bank: Searchable, text: str, wanted: Filter, limit: int) -> list[Memory]:
    """Closest first."""
    among = bank.store.select(wanted)
    if not among.any():
        return []
    weights = query_terms(text[:_CHARS_READ])
    [scores], _ = bm25(weights, [bank.keywords.match(list(weights))])
    keys = np.flatnonzero(among[: len(scores)] & (scores[: len(among)] > 0))[::-1]
    best = keys[np.argsort(-scores[keys], kind="stable")[:limit]]
    return [memory for _, memory in bank.store.read(best.tolist())]
