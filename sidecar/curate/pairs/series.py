"""Texts whose numbers name different things, as those of tickets, runs and items do. They never conflict."""

import re

from sidecar.curate.pairs import grammar
from sidecar.curate.pairs.grammar import Tag
from sidecar.curate.pairs.lexicon import keys_in
from sidecar.curate.pairs.reading import Reading, Term
from sidecar.curate.pairs.words import Form


def are_of_a_series(earlier: Reading, later: Reading) -> bool:
    lost, gained = (
        [term for term in one.terms if term.key not in other.keys]
        for one, other in ((earlier, later), (later, earlier))
    )
    if all(any(term.form is Form.LABEL for term in terms) for terms in (lost, gained)):
        return True
    # As `node7` and `node8` do, unless it comes last, where a value stands.
    names = [
        {
            re.sub(r"\d+", "#", term.key)
            for term in terms
            if term.form is Form.NAME and term.key in one.opening[:-1]
        }
        for terms, one in ((lost, earlier), (gained, later))
    ]
    if any("#" in name for name in names[0] & names[1]):
        return True
    differ_in_numbers = bool(lost + gained) and all(
        term.form in (Form.NUMBER, Form.LABEL) for term in lost + gained
    )
    is_announced = bool(later.tags & {Tag.NOW, Tag.CHANGE, Tag.INSTEAD})
    return differ_in_numbers and not is_announced and not any(_measures(term, earlier) for term in lost)


def _measures(number: Term, text: Reading) -> bool:
    """Whether anything says what it is a value of: a unit, a noun that it counts, a measure or "is"."""
    if number.form is Form.LABEL:
        return False
    is_named = bool(text.keys & keys_in(grammar.MEASURES)) or Tag.BE in text.tags
    is_item = any(term.form is Form.LABEL for term in text.terms)
    return (
        number.families != {""}
        or bool((number.after or number.preposition) and not is_item)
        or (is_named and bool(not is_item or number.before))
    )
