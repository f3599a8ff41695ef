"""The cases that must not hang on fitted weights: plain reversals, and plain lists of which both are true."""

from sidecar.curate.pairs import grammar
from sidecar.curate.pairs.evidence import Signs
from sidecar.curate.pairs.grammar import Tag
from sidecar.curate.pairs.lexicon import keys_in, scopes_of
from sidecar.curate.pairs.likeness import CUES
from sidecar.curate.pairs.reading import Reading, Role
from sidecar.curate.pairs.words import Form

_FIRM_GROUNDS = frozenset({"number", "rival", "denied", "replaced", "order"})
_HEDGES = frozenset(
    {"also", "maybe", "except", "formerly", "other scope", "under a heading", "earlier is an event"}
)
_CAVEATS = _HEDGES | {
    *("old value is kept", "no context", "one of many", "several values", "other preposition"),
    *("value is only spelled alike", "value is the subject", "value is a limit", "later is an event"),
    *("earlier says more", "later says more", "earlier is an aside", "later is an aside"),
}
_BARE_MEASURES = frozenset({"", "version"})


def plainly_differ(earlier: Reading, later: Reading, signs: Signs) -> bool:
    """In one value or one denial and nothing else, or in what the later says it has replaced."""
    if "nothing else differs" in signs and signs.keys() & _FIRM_GROUNDS and not signs.keys() & _CAVEATS:
        return True
    if signs.keys() & _HEDGES or Tag.UNLESS in earlier.tags ^ later.tags:
        return False
    gained = [term for term in later.terms if term.key in later.opening and term.key not in earlier.keys]
    has_no_other_subject = len(gained) <= 1 and not any(
        scopes_of(term.key) and not term.families for term in gained
    )
    is_about_it = not any(term.role in (Role.SUBJECT, Role.LIMIT) and not term.is_value for term in gained)
    is_one_slot = "numbers in one place" in signs or ("number" not in signs and "same preposition" in signs)
    return (
        ("only flipped" in signs and Tag.CONDITION not in earlier.tags ^ later.tags)
        or ("displaces it" in signs and has_no_other_subject and is_about_it)
        or ("cued new end" in signs and is_one_slot and not later.clauses[0].is_order)
    )


def may_both_hold(earlier: Reading, later: Reading, signs: Signs) -> bool:
    """To support one thing is not to refuse another, unless the later says that something has changed."""
    if signs.keys() & {"other scope", "maybe", "formerly"}:
        return True
    if "flipped" in signs or later.tags & (CUES - {Tag.NOW}):
        return False
    numbers = [term for term in earlier.terms if term.form is Form.NUMBER and term.key not in later.keys]
    is_amount = any(
        term.families - _BARE_MEASURES or (term.after and term.role is not Role.SUBJECT) for term in numbers
    )
    is_listing = earlier.keys & later.keys & keys_in(grammar.LISTING_VERBS) and not is_amount
    is_bound = (earlier.keys | later.keys) & keys_in("only max min")
    return bool(is_listing and not is_bound) or ("one of many" in signs and "cued" not in signs)
