"""English for the Chinese words of programming, since people often ask in one and commit in the other."""

import re
from functools import cache
from importlib.resources import files

from sidecar.recall.terms import terms_of

_LESS_USUAL = 0.6


def translated_terms(text: str) -> dict[str, float]:
    """The English terms for each word that is listed, with their weights in a query."""
    weights: dict[str, float] = {}
    for word in () if text.isascii() else dict.fromkeys(_pattern().findall(text)):
        for place, english in enumerate(_glossary()[word]):
            for term in terms_of(english):
                weights[term] = max(weights.get(term, 0.0), _LESS_USUAL if place else 1.0)
    return weights


def in_english(text: str) -> str:
    """Word for word, as far as they are listed."""
    return _pattern().sub(lambda word: f" {_glossary()[word[0]][0]} ", text)


@cache
def _glossary() -> dict[str, list[str]]:
    lines = files(__package__).joinpath("glossary.txt").read_text("utf-8").splitlines()
    entries = (entry for line in lines if line and not line.startswith("#") for entry in line.split("; "))
    return {word: english.split("/") for word, english in (entry.split(" ", 1) for entry in entries)}


@cache
def _pattern() -> re.Pattern[str]:
    return re.compile("|".join(sorted(_glossary(), key=len, reverse=True)))
