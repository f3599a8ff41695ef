"""How relevant a memory must be to be given unasked. Being the best there is does not suffice."""

import math
from collections import Counter
from collections.abc import Callable

import numpy as np

from sidecar.model.language import without_common_words
from sidecar.model.memory import WRITTEN_KINDS, Kind
from sidecar.recall.candidates import Candidates
from sidecar.recall.glossary import translated_terms
from sidecar.recall.terms import telling_terms

# The log-odds that a hit answers its query and is not the best match for an unrelated one.
_PER_COSINE = 13.3
_PER_KEYWORD = 4.3
_PER_LOG_TERM = 1.0
_PER_LOG_RIVAL = -0.75
_AT_NOTHING = -3.3
_FEWEST_RIVALS = 60
_MOST_FOR_ONE_WORD = 2
# Commits and conversations are about the project's everyday words, as most prompts are.
_MIN_TERMS_FOR_HISTORY = 3
_FEWEST_RIVALS_OF_HISTORY = 2000
_LESS_FOR_HISTORY = 0.5


class Floor:
    """For one query. It rises with the number of memories, as the best chance match does."""

    def __init__(self, query: str, kinds: Counter[Kind], *, trusts_cosine: bool) -> None:
        own = telling_terms(without_common_words(query))
        # Counted apart, or a Chinese word and its English would be two.
        self._wordings = own, {term for term in own if term.isascii()} | translated_terms(query).keys()
        self._written = sum(kinds[kind] for kind in WRITTEN_KINDS)
        self._history = max(_FEWEST_RIVALS_OF_HISTORY, kinds.total() - self._written)
        self._trusts_cosine = trusts_cosine

    def over(self, candidates: Candidates) -> Callable[[int, Kind], bool]:
        """Whether the candidate in a place clears it, given its kind."""
        terms, holds = candidates.matches.postings, candidates.matches.tallies(candidates.keys) > 0
        held = np.maximum(
            *(holds[[term in wording for term in terms]].sum(axis=0) for wording in self._wordings)
        )
        keyword, cosine = (
            candidates.signals["words"],
            np.where(candidates.lacks_code, np.nan, candidates.cosine),
        )
        # "Fix it" is about none of the many memories that say "fix".
        own = self._wordings[0]
        is_vague = len(own) == 1 and candidates.matches.holders(min(own)) > _MOST_FOR_ONE_WORD
        return lambda place, kind: (
            not is_vague and self._admits(kind, keyword[place], held[place], cosine[place])
        )

    def _admits(self, kind: Kind, keyword: float, terms_held: int, cosine: float) -> bool:
        is_history = kind not in WRITTEN_KINDS
        if is_history and terms_held < _MIN_TERMS_FOR_HISTORY:
            return False
        rivals = self._history if is_history else self._written
        if math.isnan(cosine) or not self._trusts_cosine:
            return terms_held >= 2 and keyword >= 0.04 + 0.03 * math.log(max(2, rivals))
        evidence = _PER_COSINE * cosine + _PER_KEYWORD * keyword + _PER_LOG_TERM * math.log1p(terms_held)
        chance = _PER_LOG_RIVAL * math.log(max(_FEWEST_RIVALS, rivals))
        return evidence + chance + _AT_NOTHING > _LESS_FOR_HISTORY * is_history
