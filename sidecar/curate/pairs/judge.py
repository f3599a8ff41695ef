"""The verdict on a pair of memories. `bench.pairs.train` fits the weights of the signs."""

import json
import math
from collections.abc import Iterator, Mapping
from enum import StrEnum, auto
from functools import cache
from pathlib import Path

from msgspec import Struct

from sidecar.curate.pairs.conflicts import Conflict, are_rivals, conflicts_between
from sidecar.curate.pairs.evidence import Signs, overlap_of, signs_of
from sidecar.curate.pairs.reading import MAX_CHARS, Reading, read
from sidecar.curate.pairs.restatement import restates
from sidecar.curate.pairs.words import Form
from sidecar.embed.encoder import Encoder

WEIGHTS_FILE = Path(__file__).with_name("weights.json")
_SURE = 0.8
_DOUBTFUL = 0.3
_LEAST_OVERLAP = 0.4
_SURE_OVERLAP = 0.6
_FEW_CLAUSES = 5
_MAX_CLAUSES = 6
_FIRM_GROUNDS = frozenset({"number", "rival", "denied", "replaced", "order"})
# With one of these a person decides, however the rest add up.
_WARNINGS = frozenset({"also", "maybe", "except", "other scope", "old value is kept", "under a heading"})
_CAVEATS = _WARNINGS | {
    *("no context", "one of many", "value is the subject", "value is a limit", "value is only spelled alike"),
    *(
        "several values",
        "earlier is an event",
        "later is an event",
        "earlier is an aside",
        "later is an aside",
    ),
    *("earlier says more", "later says more", "formerly", "other preposition"),
}


class Verdict(StrEnum):
    APART = auto()
    RESTATES = auto()
    REVERSES = auto()
    UNSURE = auto()


class Judgement(Struct, frozen=True):
    verdict: Verdict
    reason: str = ""
    """A fixed phrase. It never quotes a memory, because the history outlives erasure."""


def judge(earlier: str, later: str, encoder: Encoder | None) -> Judgement:
    """The verdict rests on the words alone, and so is the same with any encoder or none."""
    old, new = read(earlier[:MAX_CHARS]), read(later[:MAX_CHARS])
    is_whole = max(len(earlier), len(later)) <= MAX_CHARS
    if earlier.split() == later.split() or (is_whole and restates(old, new)):
        return Judgement(Verdict.RESTATES, "says the same")
    scored = [(_bounded_chance(signs), conflict) for conflict, signs in candidates(old, new)]
    chance, conflict = max(scored, key=lambda one: one[0], default=(0.0, None))
    if not conflict or chance < _DOUBTFUL or (conflict.earlier.is_event and conflict.later.is_event):
        return Judgement(Verdict.APART)
    # Among the many clauses of two long texts, some pair will seem to conflict by chance.
    overlap = overlap_of(conflict, old, new)
    is_long = len(old.clauses) + len(new.clauses) > _FEW_CLAUSES
    if overlap < (_SURE_OVERLAP if is_long else _LEAST_OVERLAP):
        return Judgement(Verdict.APART)
    if chance < _SURE or overlap < _SURE_OVERLAP or conflict.earlier.is_event or conflict.earlier.is_aside:
        return Judgement(Verdict.UNSURE, conflict.ground.value)
    if not is_whole or _says_more(old, new, conflict):
        return Judgement(Verdict.UNSURE, "contradicts only a part")
    return Judgement(Verdict.REVERSES, conflict.ground.value)


def candidates(earlier: Reading, later: Reading) -> Iterator[tuple[Conflict, Signs]]:
    """Members of a series never conflict, and nor do texts with no term in common."""
    pairs = ((earlier, later), (later, earlier))
    if earlier.keys.isdisjoint(later.keys) or all(
        any(term.form is Form.LABEL and term.key not in other.keys for term in one.terms)
        for one, other in pairs
    ):
        return
    for old in earlier.clauses[:_MAX_CLAUSES]:
        for new in later.clauses[:_MAX_CLAUSES]:
            for conflict in conflicts_between(earlier, later, old, new):
                yield conflict, signs_of(conflict, earlier, later)


def chance_of(signs: Signs, weights: Mapping[str, float]) -> float:
    return 1 / (1 + math.exp(-sum(weights.get(name, 0) * value for name, value in signs.items())))


def _bounded_chance(signs: Signs) -> float:
    """Texts that differ in one value or one denial, and in nothing else, need no weighing."""
    if "nothing else differs" in signs and signs.keys() & _FIRM_GROUNDS and not signs.keys() & _CAVEATS:
        return 1.0
    chance = chance_of(signs, _weights())
    is_loose = "cue in the clause" not in signs and (
        "wording" in signs or ("name" in signs and "nothing else differs" not in signs)
    )
    return min(chance, _DOUBTFUL) if is_loose or signs.keys() & _WARNINGS else chance


def _says_more(earlier: Reading, later: Reading, conflict: Conflict) -> bool:
    """Whether retiring the earlier would lose a claim that the later leaves alone."""
    for clause in earlier.clauses:
        left = [
            term
            for term in clause.terms
            if term.key not in later.keys and not term.is_denied and term not in conflict.old
        ]
        if clause is conflict.earlier:
            if any(
                term.form is not Form.NUMBER and are_rivals(term, one)
                for term in left
                for one in conflict.old
            ):
                return True
        elif (
            not clause.is_aside and len(left) > 1 and (clause.is_order or any(term.is_value for term in left))
        ):
            return True
    return False


@cache
def _weights() -> dict[str, float]:
    return dict(json.loads(WEIGHTS_FILE.read_bytes()))
