"""The places at which two texts disagree, if they are about the same thing."""

from collections.abc import Iterator
from enum import StrEnum

from msgspec import Struct

from sidecar.curate.pairs import grammar
from sidecar.curate.pairs.grammar import Tag
from sidecar.curate.pairs.lexicon import keys_in, scopes_of
from sidecar.curate.pairs.reading import Clause, Reading, Role, Term
from sidecar.curate.pairs.words import Form

_COUNTS = frozenset({"", "count", "version"})


class Ground(StrEnum):
    """Worded for the history."""

    REPLACED = "names what it replaces"
    DENIED = "one forbids what the other asks"
    NUMBER = "a number changed"
    RIVAL = "names another of the same kind"
    NAME = "a name changed"
    WORDING = "says something else of the same subject"
    ORDER = "the order is reversed"


class Conflict(Struct, frozen=True):
    ground: Ground
    earlier: Clause
    later: Clause
    old: list[Term]
    new: list[Term]


def conflicts_between(earlier: Reading, later: Reading, old: Clause, new: Clause) -> Iterator[Conflict]:
    """Those of one clause of each text."""
    flipped = {
        term.key
        for term in new.terms
        if term.key in earlier.keys and (term.key in earlier.asserted) != (term.key in later.asserted)
    }
    denied_old = [
        term for term in old.terms if term.key in flipped and term.is_denied != (term.key in earlier.asserted)
    ]
    denied_new = [
        term for term in new.terms if term.key in flipped and term.is_denied != (term.key in later.asserted)
    ]
    if denied_old and denied_new:
        is_replaced = any(term.is_displaced for term in denied_new) or (
            Tag.GONE in new.tags and not old.is_denied
        )
        yield Conflict(Ground.REPLACED if is_replaced else Ground.DENIED, old, new, denied_old, denied_new)
    if swapped := swapped_terms(old, new):
        yield Conflict(Ground.ORDER, old, new, *swapped)
    if old.is_denied != new.is_denied:
        return
    lost = [term for term in old.terms if term.key not in later.asserted and not term.is_displaced]
    gained = [term for term in new.terms if term.key not in earlier.asserted and not term.is_displaced]
    if old.is_denied:
        lost, gained = (
            [term for term in terms if term.form is Form.NUMBER and term.key not in other.keys]
            for terms, other in ((lost, later), (gained, earlier))
        )
    rivals = [(one, other) for one in lost for other in gained if are_rivals(one, other)]
    for ground in (Ground.NUMBER, Ground.RIVAL):
        pairs = [pair for pair in rivals if (pair[0].form is Form.NUMBER) == (ground is Ground.NUMBER)]
        if pairs:
            ones, others = (list(dict.fromkeys(side)) for side in zip(*pairs, strict=True))
            yield Conflict(ground, old, new, ones, others)
    if rivals:
        return
    names = [[term for term in terms if term.is_value and _may_be_value(term)] for terms in (lost, gained)]
    if all(names):
        yield Conflict(Ground.NAME, old, new, *names)
    elif all(phrases := [_last_phrase(terms) for terms in (lost, gained)]):
        yield Conflict(Ground.WORDING, old, new, *phrases)


def are_rivals(one: Term, other: Term) -> bool:
    if Form.LABEL in (one.form, other.form) or (one.form is Form.NUMBER) != (other.form is Form.NUMBER):
        return False
    if one.form is Form.NUMBER:
        both = one.families | other.families
        return len(both) == 1 or both <= _COUNTS or both == {"", "clock"}
    return bool(one.families & other.families)


def swapped_terms(old: Clause, new: Clause) -> tuple[list[Term], list[Term]] | None:
    """Those that have changed sides of a "before" or an "after"."""
    sides = []
    for clause in (old, new):
        word = next(
            (term.preposition for term in clause.terms if term.preposition in ("before", "after")), None
        )
        if not word:
            return None
        sides.append({term.key: (term.preposition == word) == (word == "after") for term in clause.terms})
    moved = {key for key, is_first in sides[0].items() if sides[1].get(key, is_first) != is_first}
    if len({sides[0][key] for key in moved}) < 2:
        return None
    return [term for term in old.terms if term.key in moved], [
        term for term in new.terms if term.key in moved
    ]


def _may_be_value(term: Term) -> bool:
    is_plain = term.form not in (Form.NUMBER, Form.LABEL) and term.key not in keys_in(grammar.FORCES)
    return is_plain and term.role in (Role.OBJECT, Role.PLACE) and (term.is_value or not scopes_of(term.key))


def _last_phrase(terms: list[Term]) -> list[Term]:
    """The last run of touching words in the predicate."""
    phrase: list[Term] = []
    for term in filter(_may_be_value, terms):
        if phrase and term.before == phrase[-1].key:
            phrase.append(term)
        elif not phrase or term.role is Role.OBJECT:
            phrase = [term]
    return phrase
