"""Whether a later text can be folded into an earlier one with nothing lost."""

from sidecar.curate.pairs.conflicts import are_rivals, swapped_terms
from sidecar.curate.pairs.grammar import Tag
from sidecar.curate.pairs.lexicon import key_of, scopes_of
from sidecar.curate.pairs.reading import Clause, Reading, Role

_QUALIFYING = frozenset({Tag.MAYBE, Tag.FORMERLY, Tag.EXCEPT, Tag.ONCE, Tag.UNLESS})


def restates(earlier: Reading, later: Reading) -> bool:
    denied = earlier.keys - earlier.asserted
    is_flipped = earlier.opening_denies != later.opening_denies and Tag.UNLESS in earlier.tags & later.tags
    return (
        bool(later.clauses)
        and not is_flipped
        and all(any(_repeats(old, new, denied) for old in earlier.clauses) for new in later.clauses)
    )


def adds_nothing(earlier: Reading, later: Reading) -> bool:
    """However alike they seem, a name, number or scope that only one has is worth keeping."""
    odd = [
        term
        for one, other in ((earlier, later), (later, earlier))
        for term in one.terms
        if term.key not in other.keys
    ]
    is_telling = any((term.is_value or scopes_of(term.key)) and not term.is_denied for term in odd)
    # The same words in another order may say the opposite: "the proxy calls the mailer".
    is_shuffled = not odd and earlier.opening != later.opening and earlier.tags == later.tags
    is_turned = earlier.opening_denies != later.opening_denies or later.tags & {Tag.CHANGE, Tag.GONE, Tag.NOW}
    return not (
        is_telling or is_shuffled or is_turned or (earlier.tags ^ later.tags) & {*_QUALIFYING, Tag.CONDITION}
    )


def _repeats(old: Clause, new: Clause, denied: frozenset[str]) -> bool:
    """A term left out makes the claim wider, unless it only names what was given up."""
    idle = {key_of("require"), key_of("code")}
    said, again = (
        {(term.key, term.is_denied): term for term in clause.terms if term.key not in idle}
        for clause in (old, new)
    )
    again = {key: term for key, term in again.items() if not (term.is_displaced and term.key in denied)}
    if new.is_denied:
        said.pop((key_of("allow"), True), None)
        again.pop((key_of("allow"), True), None)
    if not again or again.keys() - said.keys() or (old.tags ^ new.tags) & _QUALIFYING:
        return False
    if any(not term.is_displaced for key, term in said.items() if key not in again):
        return False
    # "Need not" and "must not" differ.
    if old.is_denied and len({any(term.key in idle for term in clause.terms) for clause in (old, new)}) > 1:
        return False
    links = [{term.preposition for term in clause.terms} & {"before", "after"} for clause in (old, new)]
    if links[0] != links[1] or swapped_terms(old, new):
        return False
    if any({said[key].preposition, term.preposition} == {"to", "from"} for key, term in again.items()):
        return False
    moves = {(said[key].role, term.role) for key, term in again.items()}
    if (
        old.is_passive == new.is_passive
        and {(Role.SUBJECT, Role.OBJECT), (Role.OBJECT, Role.SUBJECT)} <= moves
    ):
        return False
    orders = [
        [
            key
            for key in terms
            if key in again and sum(are_rivals(terms[key], one) for one in again.values()) > 1
        ]
        for terms in (said, again)
    ]
    return orders[0] == orders[1]
