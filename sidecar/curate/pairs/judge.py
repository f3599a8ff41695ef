"""The verdict on a pair of memories. It rests on their words alone, so it is the same on every machine."""

from enum import StrEnum, auto

from msgspec import Struct

from sidecar.curate.pairs.conflicts import Conflict, Ground, are_rivals, conflicts_between
from sidecar.curate.pairs.evidence import Signs, overlap_of, signs_of
from sidecar.curate.pairs.likeness import ALIKE, CUES, likeness_of, wording_of
from sidecar.curate.pairs.plainness import may_both_hold, plainly_differ
from sidecar.curate.pairs.reading import MAX_CHARS, Reading, read
from sidecar.curate.pairs.restatement import adds_nothing, restates
from sidecar.curate.pairs.scorer import Scorer, shipped
from sidecar.curate.pairs.series import are_of_a_series
from sidecar.curate.pairs.words import Form

# Log odds, set by cross-validation, which `bench.pairs.train` prints.
_SURE = 1.9
_DOUBTFUL = -1.7
_SURE_IF_ALIKE = 1.45
_SURE_IF_PLAIN = -3.0
_SURE_RESTATEMENT = 0.5
_LEAST_SHARED = 0.12
_MAX_CLAUSES = 6
_FEW_CLAUSES = 6
_LOOSE_GROUNDS = {Ground.NAME: 0.3, Ground.WORDING: 0.45}


class Verdict(StrEnum):
    APART = auto()
    RESTATES = auto()
    REVERSES = auto()
    UNSURE = auto()


class Judgement(Struct, frozen=True):
    verdict: Verdict
    reason: str = ""
    """A fixed phrase. It never quotes a memory, because the history outlives erasure."""


def judge(earlier: str, later: str, scorer: Scorer | None = None) -> Judgement:
    old, new = read(earlier[:MAX_CHARS]), read(later[:MAX_CHARS])
    is_whole = max(len(earlier), len(later)) <= MAX_CHARS
    if earlier.split() == later.split() or (is_whole and restates(old, new)):
        return Judgement(Verdict.RESTATES, "says the same")
    if (weighed := weigh(earlier, later)) is None:
        # "We use MySQL", and then "We use Postgres": for the same thing, or for another?
        are_bare_rivals = len(old.terms) == len(new.terms) == 1 and old.terms[0].form is not Form.NUMBER
        if are_bare_rivals and are_rivals(old.terms[0], new.terms[0]):
            return Judgement(Verdict.UNSURE, Ground.RIVAL.value)
        return Judgement(Verdict.APART)
    conflict, signs = weighed
    reversal, restatement = (scorer or shipped()).odds(signs)
    if restatement >= _SURE_RESTATEMENT and is_whole and adds_nothing(old, new):
        return Judgement(Verdict.RESTATES, "says the same")
    is_plain = plainly_differ(old, new, signs)
    # Among the many clauses of two long texts, some pair will seem to conflict by chance.
    is_long = len(old.clauses) + len(new.clauses) > _FEW_CLAUSES
    if reversal < (_SURE if is_long else _DOUBTFUL) and not is_plain:
        return Judgement(Verdict.APART)
    reason = conflict.ground.value if conflict else Ground.WORDING.value
    needed = _SURE_IF_PLAIN if is_plain else _SURE_IF_ALIKE if signs["words alike"] >= ALIKE else _SURE
    if reversal < needed or may_both_hold(old, new, signs):
        return Judgement(Verdict.UNSURE, reason)
    if not is_whole or is_long or _says_more(old, new, conflict):
        return Judgement(Verdict.UNSURE, "contradicts only a part")
    return Judgement(Verdict.REVERSES, reason)


def weigh(earlier: str, later: str) -> tuple[Conflict | None, Signs] | None:
    """Their likeliest conflict, and all the signs. None for texts that cannot be about one thing."""
    old, new = read(earlier[:MAX_CHARS]), read(later[:MAX_CHARS])
    shares_little = len(old.keys & new.keys) <= _LEAST_SHARED * min(len(old.keys), len(new.keys))
    if shares_little or _only_cite_alike(old, new) or are_of_a_series(old, new):
        return None
    conflicts = [
        (overlap_of(conflict, old, new), conflict)
        for one in old.clauses[:_MAX_CLAUSES]
        for other in new.clauses[:_MAX_CLAUSES]
        for conflict in conflicts_between(old, new, one, other)
    ]
    signs = likeness_of(old, new) | wording_of(earlier[:MAX_CHARS], later[:MAX_CHARS])
    if not conflicts:
        return None, signs | {"no conflict": 1}
    overlap, conflict = max(conflicts, key=lambda one: one[0] - _LOOSE_GROUNDS.get(one[1].ground, 0))
    signs |= {f"some {one.ground.name}": 1 for _, one in conflicts}
    return conflict, signs | signs_of(conflict, old, new) | {"overlap": overlap}


def _only_cite_alike(earlier: Reading, later: Reading) -> bool:
    old, new = earlier.topic, later.topic
    is_shared = any(term.key in later.keys for term in old) or any(term.key in earlier.keys for term in new)
    return not (is_shared or later.tags & CUES or any(are_rivals(one, other) for one in old for other in new))


def _says_more(earlier: Reading, later: Reading, conflict: Conflict | None) -> bool:
    """Whether retiring the earlier would lose a claim that the later leaves alone."""
    disputed, values = (conflict.earlier, conflict.old) if conflict else (earlier.clauses[0], [])
    for clause in earlier.clauses:
        left = [
            term
            for term in clause.terms
            if term.key not in later.keys and not term.is_denied and term not in values
        ]
        if clause is disputed:
            if any(term.form is not Form.NUMBER and are_rivals(term, one) for term in left for one in values):
                return True
        elif (
            not clause.is_aside and len(left) > 1 and (clause.is_order or any(term.is_value for term in left))
        ):
            return True
    return False
