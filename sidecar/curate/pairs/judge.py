"""The verdict on a pair of memories."""

from enum import StrEnum, auto

from msgspec import Struct

from sidecar.embed.encoder import Encoder
from sidecar.recall.terms import terms_of

_FILLERS = frozenset({"a", "an", "the", "is", "are", "we", "our", "now", "alway", "do"})
_DENIALS = frozenset({"never", "not", "don", "t"})
_REPLACEMENTS = frozenset({"instead", "replac", "longer"})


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
    old, new = ([term for term in terms_of(text) if term not in _FILLERS] for text in (earlier, later))
    lost, gained = set(old) - set(new), set(new) - set(old)
    if old == new:
        return Judgement(Verdict.RESTATES, "says the same")
    if lost ^ gained and lost ^ gained <= _DENIALS:
        return Judgement(Verdict.REVERSES, "one forbids what the other asks")
    if len(old) > 2 and lost == {old[-1]} and gained == {new[-1]}:
        if old[-1].isdigit() and new[-1].isdigit():
            return Judgement(Verdict.REVERSES, "a number changed")
        return Judgement(Verdict.UNSURE, "a value differs")
    if gained & _REPLACEMENTS and len(lost) < len(old) / 3:
        return Judgement(Verdict.REVERSES, "names what it replaces")
    return Judgement(Verdict.APART)
