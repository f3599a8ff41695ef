"""The tables of `grammar` and `vocabulary`, made ready for looking words up."""

import re
from collections.abc import Iterator
from functools import cache, lru_cache
from itertools import product

from msgspec import Struct

from sidecar.curate.pairs import grammar, vocabulary
from sidecar.curate.pairs.grammar import Tag
from sidecar.recall.terms import terms_of

Phrase = tuple[str, ...]
LONGEST_PHRASE = 4


class Sense(Struct, frozen=True):
    tag: Tag
    key: str = ""
    """Shared by the forms and synonyms of a word of content."""
    denies: bool = False


@lru_cache(maxsize=4096)
def stem(word: str) -> str:
    return "".join(terms_of(word)) if word.isascii() and word.isalpha() else word


def sense_of(phrase: Phrase) -> Sense | None:
    return _senses().get(phrase)


def key_of(word: str) -> str:
    return _synonyms().get(stem(word), stem(word))


@cache
def keys_in(words: str) -> frozenset[str]:
    return frozenset(map(key_of, words.split()))


def families_of(key: str) -> frozenset[str]:
    return _members(vocabulary.FAMILIES).get(key, frozenset())


def scopes_of(key: str) -> frozenset[str]:
    return _members(vocabulary.SCOPES).get(key, frozenset())


@cache
def _senses() -> dict[Phrase, Sense]:
    senses = {
        phrase: Sense(Tag.CONTENT, key_of("".join(phrase)))
        for table in (vocabulary.FAMILIES, vocabulary.SCOPES)
        for _, phrase in _entries(table)
    }
    senses |= {phrase: Sense(Tag.CONTENT, stem(head)) for head, phrase in _entries(vocabulary.SYNONYMS)}
    senses |= {phrase: Sense(tag) for tag, words in grammar.TAGGED.items() for phrase in _phrases(words)}
    return senses | {
        phrase: Sense(Tag.CONTENT, key_of(head), denies=True) for head, phrase in _entries(grammar.DENIALS)
    }


@cache
def _synonyms() -> dict[str, str]:
    return {stem(phrase[0]): stem(head) for head, phrase in _entries(vocabulary.SYNONYMS) if len(phrase) == 1}


@cache
def _members(table: str) -> dict[str, frozenset[str]]:
    members: dict[str, frozenset[str]] = {}
    for head, phrase in _entries(table):
        key = _senses()[phrase].key
        members[key] = members.get(key, frozenset()) | {head}
    return members


def _entries(table: str) -> Iterator[tuple[str, Phrase]]:
    _, *parts = re.split(r"^ {4}(\w[\w ]*):", table, flags=re.MULTILINE)
    for head, words in zip(parts[::2], parts[1::2], strict=True):
        yield from ((head, phrase) for phrase in _phrases(words))


def _phrases(words: str) -> Iterator[Phrase]:
    for phrase in words.split():
        yield from product(*(word.split("/") for word in phrase.split("_")))
