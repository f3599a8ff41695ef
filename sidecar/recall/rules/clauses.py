"""Which commands each clause of a rule forbids or asks for, and whether it does so in every case."""

import re
from collections.abc import Iterator, Sequence
from enum import Enum, auto

from msgspec import Struct
from msgspec.structs import replace

from sidecar.recall.rules import phrases
from sidecar.recall.rules.chinese import glossed
from sidecar.recall.rules.commands import Evidence, Words, commands_in, set_quotes_aside
from sidecar.recall.rules.programs import trade_of

_MAX_SENTENCE_CHARS = 500


class Stance(Enum):
    FORBIDS = auto()
    REQUIRES = auto()
    """As "only pnpm" does, which rules out its rivals."""
    ALLOWS = auto()
    DESCRIBES = auto()
    """As "the image uses pip" does, which lifts no earlier ban."""
    CONTRASTS = auto()
    """As "not npm" does, which forbids only beside a clause that says what to use."""
    NAMES = auto()
    """As "pnpm" does, which allows only beside a clause that says what not to use."""


class Clause(Struct, frozen=True):
    stance: Stance
    commands: list[Words]
    case: frozenset[str] = frozenset()
    """The words that limit it to some case, such as a folder or a time, that a command line does not show."""
    is_literal: bool = False
    """Whether it is about the command run directly: `pytest`, but not `uv run pytest`."""


_OPENINGS = {
    Stance.FORBIDS: phrases.NEVER,
    Stance.CONTRASTS: phrases.NOT,
    Stance.REQUIRES: phrases.ONLY,
    Stance.ALLOWS: phrases.USE,
}
_NEGATIVE = (Stance.FORBIDS, Stance.CONTRASTS)
_ROUTINE = (("git",), ("git", "commit"), ("git", "push"))
_FILLER = {"for", "to", "as", "when", "the", "our", "a", "all", "any", "anything", "new", "and", "or"}


def clauses_in(rule: str) -> list[Clause]:
    """Each forbids, requires, allows or describes."""
    text, quotes = set_quotes_aside(re.sub(r"(?s)```.*?(?:```|\Z)", "\n", rule))
    text = re.sub(r"\*\*|\ufeff", "", glossed(text).replace("’", "'"))
    clauses: list[Clause] = []
    latest: list[Clause] = []
    heading: list[str] = []
    for sentence in _sentences(text):
        parts = _parts(sentence, quotes)
        found = _sentence(parts, quotes)
        if parts and not found and phrases.EXCEPTION.match(parts[0]) and _limits(parts[0]):
            latest = _limited(latest, parts)
        clauses += latest
        label = re.match(r"((?:\S+ ){0,2}?\S+?) ?: ", sentence)
        labels = _parts(label[1], quotes) if label else []
        latest = _limited(found, heading + [part for part in labels if not _clause(part, quotes)])
        if sentence.endswith(":"):
            heading = parts
    return clauses + latest


def _sentences(text: str) -> Iterator[str]:
    # The dot of `git add .` ends no sentence.
    for sentence in re.split(r"(?<=[^\s./][.!?])\s|(?<=\s[!?])\s|(?<=\s\.)\s(?=[A-Z])|\n", text):
        sentence = " ".join(sentence.split())
        if not sentence.endswith("?") and len(sentence) <= _MAX_SENTENCE_CHARS:
            yield re.sub(r"^(?:[-*•#]+|\d+[.)]) |(?<=[^\s./])[.!]+$| ?!+$", "", sentence)


def _limited(clauses: list[Clause], case: list[str]) -> list[Clause]:
    return [replace(clause, case=clause.case.union(case)) for clause in clauses]


def _parts(sentence: str, quotes: Sequence[str]) -> list[str]:
    sentence = re.sub(r"(?i)\b(never|not|don't),? ever,", r"\1", sentence)
    pieces = re.split(r"[,;()—–]|:(?= |$)| - | -- (?=[a-z]{2})| (?=so )", sentence)
    parts: list[str] = []
    for piece in reversed(pieces):
        if not (piece := piece.strip()):
            continue
        if parts and _continues_list(parts[-1], quotes):
            piece += " or " + re.sub(r"(?i)^(?:or|nor|and) ", "", parts.pop())
        parts.append(piece)
    opened = (phrases.OPENING.sub("", part) for part in reversed(parts))
    return [piece for part in opened if part for piece in _split_at_turns(part, quotes)]


def _continues_list(part: str, quotes: Sequence[str]) -> bool:
    items = re.sub(r"(?i)^(?:or|nor|and) ", "", part)
    commands, rest = commands_in(items, quotes, Evidence.NONE)
    is_list = len(commands) + (items != part) > 1 or (bool(commands) and rest.startswith("or "))
    return is_list and not re.match(r"(?i)is|are", rest)


def _split_at_turns(part: str, quotes: Sequence[str]) -> Iterator[str]:
    """People write "use pnpm not npm" with no comma."""
    start = 0
    for turn in phrases.TURN.finditer(part):
        if _clause(before := phrases.OPENING.sub("", part[start : turn.start()]), quotes):
            yield before
            start = turn.end()
    yield phrases.OPENING.sub("", part[start:])


def _sentence(parts: list[str], quotes: Sequence[str]) -> list[Clause]:
    read: list[Clause | None] = []
    for part in parts:
        read.append(_clause(part, quotes, Evidence.CONTRASTED if read and read[-1] else Evidence.NONE))
    asides = [part for part, clause in zip(parts, read, strict=True) if not clause]
    clauses: list[Clause] = []
    for at, clause in enumerate(read):
        if clause is None:
            continue
        before = read[at - 1] if at else None
        others = [other for other in (before, *read[at + 1 : at + 2]) if other]
        if clause.stance is Stance.CONTRASTS:
            if all(other.stance is Stance.CONTRASTS for other in others) and not clauses:
                continue
            case = frozenset().union(*(other.case for other in (*others, *clauses[-1:])))
            case = case.difference(trade_of(clause.commands[0][0]).purposes)
            clause = replace(clause, stance=Stance.FORBIDS, case=clause.case | case)
        elif clause.stance is Stance.NAMES:
            if not any(other.stance in _NEGATIVE for other in others):
                continue
            clause = replace(clause, stance=Stance.ALLOWS)
        elif at and not before and _leans_on(parts[at - 1], parts[at], clause.commands[0]):
            continue
        elif re.search(r"(?i)\b(?:bare|plain|raw)\b", parts[at]) and not others:
            continue  # It may mean with no arguments, or with nothing in front.
        clauses.append(clause)
    cases = [part for part in asides if _limits(part) or phrases.HEARSAY.search(part)]
    if clauses:  # "For package management, use pnpm" is no special case.
        commands = clauses[0].commands
        cases = [part for part in cases if not re.match("(?i)to |for |when ", part) or _case(part, commands)]
    return _limited(clauses, cases)


def _leans_on(unread: str, part: str, command: Words) -> bool:
    """Whether a clause takes its sense from the one before, which was not understood.

    So it is in "the image is small, no docker", and in "the tests are red, don't push".
    """
    if command in _ROUTINE:
        return not phrases.INSISTENCE.search(part)
    is_bare_name = re.match(rf"(?i)(?:no|never) (?:§|{re.escape(command[0])})", part) and len(command) == 1
    return bool(is_bare_name) and set(unread.lower().split()).isdisjoint(trade_of(command[0]).programs)


def _limits(part: str) -> bool:
    plain = phrases.EMPHASIS.sub("", part).strip()
    return bool(
        plain and (phrases.EXCEPTION.match(part) or phrases.LIMIT.match(phrases.REASON.sub("", plain)))
    )


def _clause(part: str, quotes: Sequence[str], evidence: Evidence = Evidence.NONE) -> Clause | None:
    for stance, pattern in _OPENINGS.items():
        if not (opening := pattern.match(part)):
            continue
        given = Evidence.RUN if opening["run"] else Evidence.USED if opening["verb"] else Evidence.NONE
        given = max(given, evidence) if stance is Stance.CONTRASTS else given
        commands, rest = commands_in(part[opening.end() :], quotes, given)
        if commands:
            if stance is Stance.ALLOWS and re.match(r"(?i)(?:only|exclusively)\b", rest):
                stance = Stance.REQUIRES
            is_literal = bool(re.search(r"(?i)\b(?:directly|bare|plain|raw)\b", part))
            return Clause(stance, commands, _case((opening["what"] or "") + rest, commands), is_literal)
        if stance in _NEGATIVE:
            return None
    commands, rest = commands_in(part, quotes, Evidence.NONE)
    if commands:
        for stance, pattern in ((Stance.FORBIDS, phrases.IS_BANNED), (Stance.ALLOWS, phrases.IS_ALLOWED)):
            if verdict := pattern.match(rest):
                return Clause(stance, commands, _case(rest[verdict.end() :], commands))
        if not (case := _case(rest, commands)) or phrases.LIMIT.match(rest):
            is_only = re.match(r"(?i)(?:only|always)\b", rest)
            return Clause(Stance.REQUIRES if is_only else Stance.NAMES, commands, case)
    if opening := phrases.SOMEWHERE.match(part):
        commands, _ = commands_in(part[opening.end() :], quotes, Evidence.USED)
        stance = Stance.DESCRIBES if opening["describes"] else Stance.ALLOWS
        return Clause(stance, commands, frozenset({opening[0]})) if commands else None
    return None


def _case(rest: str, commands: list[Words]) -> frozenset[str]:
    """The words after the commands, but for those that say why, how strongly, or what they are all for."""
    words = phrases.EMPHASIS.sub("", phrases.REASON.sub("", rest)).lower().split()
    return frozenset(words).difference(_FILLER, trade_of(commands[0][0]).purposes)
