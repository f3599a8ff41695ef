"""How relevant a memory must be to be given unasked. Being the best there is does not suffice."""

import math
from collections import Counter
from collections.abc import Mapping

from sidecar.model.memory import WRITTEN_KINDS, Kind

_MIN_KEYWORD = 0.1
_MIN_COSINE = 0.22
# Commits and conversations are about the project's everyday words, as most prompts are.
_MIN_TERMS_FOR_HISTORY = 3
_RIVALS_OF_HISTORY = 2000
_MORE_FOR_HISTORY = 0.08


class Floor:
    """For one query. It rises with the number of memories, as the best chance match does."""

    def __init__(self, weights: Mapping[str, float], kinds: Counter[Kind], *, trusts_cosine: bool) -> None:
        self.terms = [term for term, weight in weights.items() if weight == 1]
        """The query's, less its function words."""
        self._written = sum(kinds[kind] for kind in WRITTEN_KINDS)
        self._history = max(_RIVALS_OF_HISTORY, kinds.total() - self._written)
        self._trusts_cosine = trusts_cosine

    def admits(self, kind: Kind, keyword: float, terms_held: int, cosine: float | None) -> bool:
        if kind not in WRITTEN_KINDS and terms_held < _MIN_TERMS_FOR_HISTORY:
            return False
        rivals = math.log(max(2, self._written if kind in WRITTEN_KINDS else self._history))
        if cosine is None or not self._trusts_cosine:
            return terms_held >= 2 and keyword >= 0.04 + 0.03 * rivals
        both_agree = keyword >= _MIN_KEYWORD and cosine >= _MIN_COSINE
        least = (
            (0.26 if both_agree else 0.44) + 0.06 * rivals + _MORE_FOR_HISTORY * (kind not in WRITTEN_KINDS)
        )
        return keyword + cosine >= least and cosine >= _MIN_COSINE
