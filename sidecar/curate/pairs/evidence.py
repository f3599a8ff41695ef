"""The signs that a conflict is real: that both texts speak of one thing, and the later of a change to it."""

from collections.abc import Iterable, Sequence

from sidecar.curate.pairs import grammar
from sidecar.curate.pairs.conflicts import Conflict, Ground, are_rivals
from sidecar.curate.pairs.grammar import Tag
from sidecar.curate.pairs.lexicon import keys_in, scopes_of
from sidecar.curate.pairs.reading import Clause, Reading, Role, Term, weight_of
from sidecar.curate.pairs.words import Form

Signs = dict[str, float]

_CHANGES = frozenset({Tag.CHANGE, Tag.NOW, Tag.GONE, Tag.REPLACE})
_SPELLINGS = frozenset({"code", "path", "identifier", "flag", "address"})
_SETTING_SHARE = 0.7
_TOPICAL = (Role.SUBJECT, Role.LIMIT, Role.PLACE)


def signs_of(conflict: Conflict, earlier: Reading, later: Reading) -> Signs:
    """Each is between 0 and 1."""
    old, new = conflict.earlier, conflict.later
    is_flip = conflict.ground in (Ground.REPLACED, Ground.DENIED)
    lost, gained = _unshared(old, later, conflict.old), _unshared(new, earlier, conflict.new)
    successors = [term for term in later.terms if not term.is_denied and term.key not in earlier.asserted]
    has_successor = is_flip and any(are_rivals(one, other) for one in conflict.old for other in successors)
    if is_flip and not new.is_denied and any(term.is_displaced for term in new.terms):
        gained = [term for term in gained if term.role is not Role.OBJECT or term.is_displaced]
    shared = [term for term in old.terms if term.key in later.keys and not _is_force(term)]
    context = [term for term in shared if term not in conflict.old]
    all_lost = [term for term in _main(earlier) if term.key not in later.keys and term not in conflict.old]
    all_gained = [term for term in _main(later) if term.key not in earlier.keys and term not in conflict.new]
    is_cued = bool(later.tags & _CHANGES)
    values = [*conflict.old, *conflict.new]
    subject = [term for term in old.terms if term.role is Role.SUBJECT and term not in conflict.old]
    denied, asserted = (gained, lost) if any(term.is_denied for term in conflict.new) else (lost, gained)
    signs = {
        conflict.ground.name.lower(): True,
        "shared": _amount(shared, 4),
        "nothing shared": not shared,
        "no context": not context and not is_flip,
        "share of earlier": weight_of(shared) / (weight_of(shared) + weight_of(lost) or 1),
        "share of later": weight_of(shared) / (weight_of(shared) + weight_of(gained) or 1),
        "nothing lost": not lost,
        "nothing gained": not gained,
        "nothing else differs": not lost and not gained,
        "one side differs": bool(lost) != bool(gained),
        "a fragment": len(shared) < 2 and (old.is_aside or new.is_aside or len(later.clauses) > 1),
        "lost and gained": bool(lost and gained),
        "same subject": bool(subject) and all(term.key in later.keys for term in subject),
        "other subject": _has(lost, Role.SUBJECT) and _has(gained, Role.SUBJECT),
        "other topic": _has(lost, *_TOPICAL) and _has(gained, *_TOPICAL),
        "other limit": _has(lost, Role.LIMIT, Role.PLACE) and _has(gained, Role.LIMIT, Role.PLACE),
        "other verb": _has(lost, Role.VERB) and _has(gained, Role.VERB),
        "other object": _has(lost, Role.OBJECT) and _has(gained, Role.OBJECT),
        "other modifier": _share_a_neighbour(lost, gained),
        "other scope": bool(_scopes(all_lost) & _scopes(all_gained)),
        "other name": any(term.is_value for term in lost) and any(term.is_value for term in gained),
        "scope gained": bool(_scopes(gained)),
        "scope lost": bool(_scopes(lost)),
        "modifier gained": any(term.after in earlier.keys for term in gained),
        "modifier lost": any(term.after in later.keys for term in lost),
        "name gained": any(term.form is Form.NAME and term.role in _TOPICAL for term in gained),
        "name lost": any(term.form is Form.NAME and term.role in _TOPICAL for term in lost),
        "label gained": any(term.form is Form.LABEL for term in gained),
        "narrowed without a cue": not is_cued and _has(gained, *_TOPICAL),
        "exception": is_flip and not is_cued and bool(gained),
        "denies more": _amount(denied, 2) if is_flip else 0,
        "asserts more": _amount(asserted, 3) if is_flip else 0,
        "denies another value": is_flip and any(term.is_value and term.is_denied for term in denied),
        "denies a value": is_flip and any(term.is_value for term in conflict.old),
        "denies only the subject": is_flip
        and all(term.role in _TOPICAL for term in conflict.old)
        and bool(lost),
        "earlier denies": is_flip and any(term.is_denied for term in conflict.old),
        "each denies": is_flip and len({term.is_denied for term in conflict.new}) > 1,
        "has a successor": has_successor,
        "under a heading": not is_flip
        and conflict.ground is not Ground.NUMBER
        and Tag.COLON in old.tags | new.tags
        and len(context) < 2
        and all(not term.families or term.families & _SPELLINGS for term in values),
        "cue": is_cued,
        "cue in the clause": bool(new.tags & _CHANGES),
        "cue for a loose match": is_cued and conflict.ground in (Ground.NAME, Ground.WORDING),
        "also": Tag.ALSO in later.tags,
        "except": Tag.EXCEPT in later.tags,
        "maybe": Tag.MAYBE in later.tags,
        "formerly": Tag.FORMERLY in new.tags,
        "earlier is an event": old.is_event,
        "later is an event": new.is_event,
        "earlier is an aside": old.is_aside,
        "later is an aside": new.is_aside,
        "earlier clause is not first": old is not earlier.clauses[0],
        "later clause is not first": new is not later.clauses[0],
        "earlier says more": _amount((term for term in all_lost if term not in lost), 10),
        "later says more": _amount((term for term in all_gained if term not in gained), 10),
        "old value is kept": not is_flip and any(term.key in later.asserted for term in conflict.old),
    }
    if not is_flip:
        is_number = conflict.ground is Ground.NUMBER
        signs |= {
            "one of many": not is_number and (old.is_sharing or new.is_sharing),
            "loose order": conflict.ground in (Ground.NAME, Ground.WORDING) and old.is_order,
            "value is the subject": all(
                term.role is Role.SUBJECT and "person" not in term.families for term in values
            ),
            "value is a limit": any(term.role is Role.LIMIT for term in values),
            "value is a place": all(term.role is Role.PLACE for term in values),
            "value is a modifier": not is_number and all(term.after for term in values),
            "value is only spelled alike": not is_number
            and all(term.families & _SPELLINGS for term in values),
            "same preposition": conflict.old[0].preposition == conflict.new[0].preposition != "",
            "other preposition": "" != conflict.old[0].preposition != conflict.new[0].preposition != ""
            and not is_cued,
            "several values": min(len(conflict.old), len(conflict.new)) > 1,
            "other values too": any(are_rivals(one, other) for one in lost for other in gained),
            "equates": Tag.BE in old.tags and not _has(old.terms, Role.VERB),
        }
    for role in Role:
        signs[f"{role.name.lower()} lost"] = _amount((term for term in lost if term.role is role), 2)
        signs[f"{role.name.lower()} gained"] = _amount((term for term in gained if term.role is role), 2)
    # A sign counts for more or less by the kind of conflict, and by whether a change is announced.
    kind = "flip" if is_flip else "loose" if conflict.ground in (Ground.NAME, Ground.WORDING) else "value"
    settings = {"": 1.0, f"{kind}: ": _SETTING_SHARE, "cued: " if is_cued else "uncued: ": _SETTING_SHARE}
    return {
        setting + name: value * share
        for name, value in signs.items()
        if value
        for setting, share in settings.items()
    }


def overlap_of(conflict: Conflict, earlier: Reading, later: Reading) -> float:
    """The share of the texts' terms that both have, leaving out the values in dispute.

    A later text that announces a change may also tell why, so only its clause in conflict counts.
    """
    told = conflict.later.terms if conflict.later.tags & _CHANGES else [*_main(later), *conflict.later.terms]
    old = {term.key: term for term in [*_main(earlier), *conflict.earlier.terms]}
    new = {term.key: term for term in told}
    disputed = {term.key for term in [*conflict.old, *conflict.new]}
    shared = weight_of(term for key, term in old.items() if key in later.keys)
    unshared = weight_of(
        term
        for key, term in (old | new).items()
        if key not in disputed and not (key in earlier.keys and key in later.keys) and not _is_force(term)
    )
    return shared / (shared + unshared / 2 or 1)


def _unshared(clause: Clause, other: Reading, values: Sequence[Term]) -> list[Term]:
    return [
        term
        for term in clause.terms
        if term.key not in other.keys and term not in values and not _is_force(term)
    ]


def _is_force(term: Term) -> bool:
    return term.key in keys_in(grammar.FORCES)


def _main(reading: Reading) -> list[Term]:
    return [term for clause in reading.clauses if not clause.is_aside for term in clause.terms]


def _amount(terms: Iterable[Term], most: int) -> float:
    return min(weight_of(terms) / most, 1)


def _has(terms: Iterable[Term], *roles: Role) -> bool:
    return any(term.role in roles for term in terms)


def _scopes(terms: Iterable[Term]) -> set[str]:
    return {scope for term in terms for scope in scopes_of(term.key)}


def _share_a_neighbour(lost: Sequence[Term], gained: Sequence[Term]) -> bool:
    """As "read" and "write" do in "read timeout" and "write timeout"."""
    return any(
        (one.after and one.after == other.after) or (one.before and one.before == other.before)
        for one in lost
        for other in gained
        if Role.VERB not in (one.role, other.role)
    )
