"""The passage of a long text that best matches a query."""

import re
from collections.abc import Iterator, Mapping
from itertools import islice

from sidecar.model.text import width
from sidecar.recall.terms import fold

SENTENCE_END = re.compile(r"(?<=[.!?])\s+|(?<=[。！？])|\n\s*\n|\n(?=[-*] )")
_TERMS_SOUGHT = 12
_PLACES_PER_TERM = 4
_TRIES_PER_TERM = 40
# Shares of a summary: what is safe from the cut at its end, and what may come before its first match.
_SHOWN = 0.85
_LEAD = 0.3
# A text's opening says what it is about, so a later passage must hold more to be shown.
_OPENING_FACTOR = 1.2


def best_passage(text: str, worth: Mapping[str, float], max_width: int) -> int:
    """Where the passage starts that holds most of a query's worth.

    Terms are sought as the starts of words, which is ten times quicker than making terms of the text.
    """
    folded = fold(text)
    lowered = (folded if len(folded) == len(text) else text).lower()
    sought = sorted(worth, key=worth.__getitem__, reverse=True)[:_TERMS_SOUGHT]
    places = sorted(
        (place, term) for term in sought for place in islice(_places(term, lowered, text), _PLACES_PER_TERM)
    )
    best, most = 0, 0.0
    for first in (0, *(place for place, _ in places)):
        around = text[max(0, first - max_width) : first + max_width]
        chars = max_width * len(around) / max(1, width(around))
        end = first + chars * (_SHOWN - _LEAD * bool(first))
        held = sum(map(worth.__getitem__, {term for place, term in places if first <= place < end}))
        if held > most:
            best, most, lead = first, held * (1 if first else _OPENING_FACTOR), int(chars * _LEAD)
    return best and _start_before(best, text, lead)


def _places(term: str, lowered: str, text: str) -> Iterator[int]:
    # Stemming turns "query" into "queri", and "caching" into "cache".
    start, place = term[:-1] if len(term) > 3 and term[-1] in "ie" else term, -1
    for _ in range(_TRIES_PER_TERM):
        if (place := lowered.find(start, place + 1, len(text))) < 0:
            return
        after = text[place + len(start) : place + len(start) + 1]
        is_inside = place and text[place - 1].isalpha() and text[place].islower()
        if not is_inside and not (len(start) < 3 and after.islower()):
            yield place


def _start_before(place: int, text: str, lead: int) -> int:
    """That of its sentence if it is near, or else of a word."""
    earliest = max(0, place - lead)
    ends = [found.end() for found in SENTENCE_END.finditer(text, earliest, place)]
    return ends[-1] if ends else earliest and (text.find(" ", earliest, place) + 1 or earliest)
