"""Text to index terms, aware of identifiers, paths, error codes, accents and CJK.

A change that gives a text other terms must raise `documents.VERSION`.
"""

import re
import threading
import unicodedata
from collections.abc import Collection
from functools import lru_cache
from itertools import chain

import Stemmer

# Scripts that put no spaces between words, or, in Korean, none before a word's endings.
_UNSPACED = "\u0e00-\u0eff\u3005\u3040-\u30fa\u30fc-\u30ff\u3400-\u9fff\uac00-\ud7af\U00020000-\U0003134f"
# `\w` leaves out the vowel signs of Indic scripts.
_WORD = f"(?:[^\\W{_UNSPACED}]|[\u0900-\u0963\u0970-\u0dff])++"
_RUN = re.compile(f"([{_UNSPACED}]+)|({_WORD}(?:[-.]{_WORD})*+)")
_ASCII_RUN = re.compile(r"\w++(?:[-.]\w++)*+", re.ASCII)
_PART_EDGE = re.compile(r"_+|(?<=[a-z])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z]{2})|(?<=\d)(?=\D)|(?<=\D)(?=\d)")
_CODE = re.compile(r"(?<![\w-])[A-Z]{1,5}\d{3,6}(?![\w-])", re.ASCII)
_HAN = re.compile("[\u3400-\u9fff]")
_ACCENTS = re.compile("[\u0300-\u036f]")
_PLAIN_LETTERS = str.maketrans("øłđıØŁĐ", "oldiOLD")
_MAX_TERM_CHARS = 64
_MAX_QUERY_TERMS = 200
_DISTINCTIVE_TERMS = 4
_DISTINCTIVE_CHARS = 12

# Questions are full of these and memories are not, so by rarity alone they would outweigh the
# subject. They stay searchable. "Not" and "never" carry meaning and are not among them.
_FUNCTION_WORDS = """
    a about am an and any are as at be been but by can could did do does for from had has have he her here
    his how i in into is it its may me might my of on or our shall she should so some that the their there
    these they this those to us use was we were what when where which who whom whose why will with would
    you your
"""
_FUNCTION_WORD_WEIGHT = 0.25

_stemmer = Stemmer.Stemmer("english", 0)
_stemmer_lock = threading.Lock()


def terms_of(text: str) -> list[str]:
    """`getUser_id` gives its parts and the whole; CJK gives overlapping pairs of characters."""
    if text.isascii():  # Twice as quick.
        return list(chain.from_iterable(map(_word_terms, _ASCII_RUN.findall(text))))
    terms: list[str] = []
    for unspaced, word in _RUN.findall(fold(text)):
        if word:
            terms += _word_terms(word)
        else:
            terms += [unspaced[start : start + 2] for start in range(max(1, len(unspaced) - 1))]
    return terms


@lru_cache(maxsize=1024)
def path_terms(path: str) -> tuple[str, ...]:
    return tuple(terms_of(path))


def characters_of(text: str) -> list[str]:
    """A word can be one Chinese character. A query has such a term only where it stands alone."""
    return _HAN.findall(fold(text))


def query_terms(query: str) -> dict[str, float]:
    """Each distinct term with its weight. There is no query syntax, so no query is malformed."""
    distinct = list(dict.fromkeys(terms_of(query)))[:_MAX_QUERY_TERMS]
    return {term: _FUNCTION_WORD_WEIGHT if term in _function_terms() else 1.0 for term in distinct}


def telling_terms(text: str) -> frozenset[str]:
    """Those of a query, without function words."""
    return frozenset(term for term, weight in query_terms(text).items() if weight == 1)


def words_matching(text: str, terms: Collection[str]) -> tuple[str, ...]:
    """As the text spells them, and without function words."""
    sought = set(terms) - _function_terms()
    words: list[str] = []
    for unspaced, word in _RUN.findall(text):
        words += [term for term in sought if term in unspaced]
        words += [part for part in re.split(r"[-.]", word) if not sought.isdisjoint(terms_of(part))]
    return tuple(sorted(set(words)))


def codes_in(query: str) -> list[str]:
    """The whole term of each error code, such as `TS2345`. A model takes one for any other."""
    return [terms_of(code)[-1] for code in _CODE.findall(query)]


def share_held(text: str, other: str) -> float:
    """How much of a text's words, by their weight in a query, the other has too."""
    weights, held = query_terms(text), set(terms_of(other))
    return sum(weight for term, weight in weights.items() if term in held) / (sum(weights.values()) or 1)


def is_distinctive(text: str) -> bool:
    """Whether another text is unlikely to have the same words by chance."""
    telling = telling_terms(text)
    return len(telling) >= _DISTINCTIVE_TERMS or any(len(term) >= _DISTINCTIVE_CHARS for term in telling)


def fold(text: str) -> str:
    """Without accents, or the variants of a character."""
    if text.isascii():
        return text
    # In slices, because normalising a long run of combining marks takes quadratic time.
    slices = (
        unicodedata.normalize("NFKD", text[start : start + 1000]) for start in range(0, len(text), 1000)
    )
    return "".join(
        unicodedata.normalize("NFC", _ACCENTS.sub("", part).translate(_PLAIN_LETTERS)) for part in slices
    )


@lru_cache(maxsize=8192)
def _word_terms(compound: str) -> tuple[str, ...]:
    words = compound[: _MAX_TERM_CHARS * 4].replace(".", "-").split("-")
    forms = ["".join(words)] if len(words) > 1 else []
    for word in words:
        is_plain = word.isalpha() and word[1:].islower()
        parts = [word] if is_plain else [part for part in _PART_EDGE.split(word) if part]
        forms += [*parts, word] if len(parts) > 1 else parts
    folded = [form.replace("_", "").casefold()[:_MAX_TERM_CHARS] for form in forms]
    with _stemmer_lock:
        return tuple(term for term in _stemmer.stemWords(folded) if term)


@lru_cache(maxsize=1)
def _function_terms() -> frozenset[str]:
    return frozenset(terms_of(_FUNCTION_WORDS))
