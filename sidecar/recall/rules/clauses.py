"""Which commands each clause of a rule forbids or asks for, and whether it does so in every case."""

import re
from collections.abc import Iterator, Sequence
from enum import Enum, auto

from msgspec import Struct
from msgspec.structs import replace

from sidecar.recall.rules.chinese import glossed
from sidecar.recall.rules.mentions import Evidence, Words, mentions_in, set_quotes_aside
from sidecar.recall.rules.programs import trade_of

_MAX_SENTENCE_CHARS = 500


class Stance(Enum):
    FORBIDS = auto()
    REQUIRES = auto()
    """"Only pnpm", which rules out its rivals."""
    ALLOWS = auto()
    CONTRASTS = auto()
    """"Not npm", which forbids only beside a clause that says what to use."""
    NAMES = auto()
    """"pnpm", which allows only beside a clause that says what not to use."""


class Clause(Struct, frozen=True):
    stance: Stance
    commands: list[Words]
    is_limited: bool = False
    """To some case, such as a folder or a time, that a command line does not show."""
    is_literal: bool = False
    """"Not pytest directly" leaves `uv run pytest` alone."""


def _pattern(source: str) -> re.Pattern[str]:
    return re.compile(source, re.IGNORECASE)


_PLACE = (
    r"(?:(?:this|the|our|my|any|all|every)(?: of)?(?: my| our| whole| entire)? (?:project|repo"
    r"|repository|codebase|monorepo|workspace|machine|team)s?)"
)
_ALWAYS = (
    rf"(?:in|on|for|across|throughout|within|inside) {_PLACE}|(?:around |in )?here|from now on|going forward"
    r"|in (?:the )?future|under (?:any|no) circumstances?|no matter what|at all(?: times| costs)?"
    r"|please|pls|ever"
    r"|now|again|for (?:any|every)thing|for any reason|anywhere|everywhere|always|period"
)
_OPENING = _pattern(
    rf"^(?:(?:{_ALWAYS}|and|but|so|also|then|ok|okay|oh|hey|btw|fyi|actually|seriously|remember(?: that| to)?"
    r"|note(?: that)?|reminder|important|critical|warning|(?:hard |house |project |team |new |one )?rules?"
    r"|conventions?|policy|one more thing|by the way|for the record|as a rule|keep in mind(?: that)?|heads up"
    r"|(?:as |like )?i (?:said|told you)|whatever you do|for the last time|make sure(?: to| you)?|absolutely"
    r"|package manager|git|tooling|just(?= use| don| never)|no(?=$)|yes|yeah|thanks)(?: |$)(?<!git (?=.)))+"
)
_ASKING = (
    r"without (?:first )?(?:asking|checking with|consulting|telling|confirming with|being (?:asked"
    r"|told))(?: me| us| to)?"
    r"(?: for permission)?(?: first)?"
    r"|without (?:my |our |the user's )?(?:explicit |express |prior )?"
    r"(?:permission|approval|confirmation|consent|ok|okay|say-so|go-ahead|sign-off)(?: first)?"
    r"|unless (?:i|we|the user) (?:explicitly |specifically )?(?:say|ask|tell|approve|confirm|request)s?"
    r"(?: so| you| it| for it)?(?: to)?|unless (?:explicitly )?(?:asked|told|instructed|requested)(?: to)?"
)
_EMPHASIS = _pattern(
    rf"(?:^| )(?:{_ALWAYS}|{_ASKING}|any ?more|any longer|directly|manually|by hand|locally|yourself"
    r"|on your own"
    r"|automatically|either|too|instead|only|exclusively|though|for me|or (?:anything|similar)"
    r"(?: else)?|etc)(?= |$)"
)
_REASON = _pattern(
    r"(?:^| )(?:because|since|cause|as (?:it|they|that|we)|so that|which|it|it's|or else|or you)(?: .*|$)"
)
_LIMIT = _pattern(
    r"(?:at least |only |but |just )?(?:in|on|at|for|if|when|whenever|while|during|inside|within|under"
    r"|until|till"
    r"|before|after|unless|except|outside|other than|apart from|with|without|where|once|today|tonight"
    r"|this (?:time|week)"
    r"|temporarily|maybe|ideally|preferably|usually|generally|normally|sometimes)\b"
    r"|.*(?:在|如果|若|当|对于|时|里|期间|环境|目录|暂时|今天|这次|尽量|最好|之前)"
)
_EXCEPTION = _pattern(
    r"(?:the )?(?:only |one )?(?:except|unless)|.*\b(?:is|are|it's|that's) (?:fine|ok|okay)\b"
)

_SUBJECT = (
    rf"(?:(?:we|you|i|{_PLACE}|agents?|let's)(?:'re|'ve|'ll| are| have| has| is| will)? )?(?:all |now "
    r"|also )?"
)
_VERB = (
    r"(?P<verb>(?:use|uses|using|pass|passing|add|do|touch|try|(?P<run>run|running|execute|call|invoke|type))"
    r"(?: or (?:use|run|suggest))? )"
)
_NEVER = (
    r"(?:(?:(?:we|you|agents?) )?(?:(?:should |must |will )?never|don'?t|do not|must not|mustn't"
    r"|should not|shouldn't"
    r"|may not|no longer|stop|quit)|(?:i|we) (?:don'?t|do not|never) (?:ever )?want (?:you )?to(?: see)?"
    r"|you(?:'re| are) (?:not allowed|forbidden) to|under no circumstances?(?: should you)?|no(?: more)?)"
)
_STANCES = [
    (Stance.FORBIDS, _pattern(rf"{_NEVER} (?:ever |directly |manually |just |automatically )*{_VERB}?")),
    (Stance.CONTRASTS, _pattern(rf"(?:not|instead of|rather than|in place of) (?:with )?{_VERB}?")),
    (
        Stance.REQUIRES,
        _pattern(
            rf"{_SUBJECT}(?:(?:must |should )?(?:only|always|exclusively) {_VERB}?|(?:must use|uses? only) )"
        ),
    ),
    (
        Stance.ALLOWS,
        _pattern(
            rf"{_SUBJECT}(?:(?:can|may|should|must|feel free to|(?:it's|it is) (?:now )?(?:ok|okay"
            r"|fine) to|allowed to)"
            rf"(?: now)? {_VERB.replace('?P<verb>', '').replace('?P<run>', '')}?|{_VERB}|stick (?:to|with) "
            r"|(?:(?:switch|mov|migrat|chang|revert|go|went)\w* (?:back |over )?(?:from \S+ )?|back )"
            r"(?:back )?(?:to|on) "
            r"|(?:install|manage|add|format|lint|run) (?:\w+ ){0,2}(?:with|via|through|using) |on )"
        ),
    ),
]
# "The docs site uses yarn", and "for the docs use yarn".
_SOMEWHERE = _pattern(
    r"(?!.*(?:\b(?:not|never|no|if|when|why|nobody|to)|n't)\b)(?:\S+ ){1,6}?(?:uses?|switched to) "
)
_IS_BANNED = _pattern(
    r"(?:(?:is|are) (?:strictly |now )?(?:banned|forbidden|prohibited|disallowed|off[ -]limits|(?:not"
    r"|never) (?:allowed|permitted))"
    r"|(?:isn't|aren't) (?:allowed|permitted)|(?:must|should) (?:not|never) be (?:used|run))(?: |$)"
)
_IS_ALLOWED = _pattern(
    r"(?:is|are) (?:now |also )?(?:fine|ok|okay|allowed|permitted|back|no longer (?:banned|forbidden)|"
    r"(?:our|the) package manager)(?: |$)"
    r"|can use"
)
_TURN = _pattern(
    r" (?=(?:and |but |so )?(?:not|never|no|don'?t|do not|instead of|rather than|(?:always |only "
    r"|just )?use) )"
)


def clauses_in(rule: str) -> list[Clause]:
    """Each forbids, requires or allows."""
    text, quotes = set_quotes_aside(re.sub(r"(?s)```.*?(?:```|\Z)", "\n", rule))
    text = re.sub(r"\*\*|\ufeff", "", glossed(text).replace("’", "'"))
    clauses: list[Clause] = []
    latest = 0
    is_under_heading = False
    for sentence in re.split(r"(?<=[^\s./][.!?])\s+|(?<=\s[.!?])\s+(?=[A-Z])|\n", text):
        sentence = re.sub(r"^(?:[-*•#]+|\d+[.)]) |(?<=[^\s./])[.!]+$| ?!+$", "", " ".join(sentence.split()))
        if sentence.endswith("?") or len(sentence) > _MAX_SENTENCE_CHARS:
            continue
        parts = _parts(sentence, quotes)
        found = _sentence(parts, quotes)
        if parts and not found and _EXCEPTION.match(parts[0]) and _limits(parts[0]):
            clauses[latest:] = [replace(clause, is_limited=True) for clause in clauses[latest:]]
        latest = len(clauses)
        clauses += [replace(clause, is_limited=True) if is_under_heading else clause for clause in found]
        if sentence.endswith(":"):
            is_under_heading = bool(parts)
    return clauses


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
    opened = (_OPENING.sub("", part) for part in reversed(parts))
    return [piece for part in opened if part for piece in _split_at_turns(part, quotes)]


def _continues_list(part: str, quotes: Sequence[str]) -> bool:
    items = re.sub(r"(?i)^(?:or|nor|and) ", "", part)
    commands, rest = mentions_in(items, quotes, Evidence.NONE)
    return len(commands) + (items != part) > 1 and (not _EMPHASIS.sub("", rest) or bool(_LIMIT.match(rest)))


def _split_at_turns(part: str, quotes: Sequence[str]) -> Iterator[str]:
    """ "Use pnpm not npm" has no comma."""
    start = 0
    for turn in _TURN.finditer(part):
        if _clause(before := _OPENING.sub("", part[start : turn.start()]), quotes, Evidence.USED):
            yield before
            start = turn.end()
    yield _OPENING.sub("", part[start:])


def _sentence(parts: list[str], quotes: Sequence[str]) -> list[Clause]:
    read: list[Clause | None] = []
    for part in parts:
        is_beside_command = bool(read and read[-1])
        read.append(_clause(part, quotes, Evidence.USED if is_beside_command else Evidence.NONE))
    clauses: list[Clause] = []
    for at, clause in enumerate(read):
        if clause is None:
            continue
        others = [other for other in (*read[max(at - 1, 0) : at], *read[at + 1 : at + 2]) if other]
        is_limited = clause.is_limited or any(
            _limits(part) or (index < at and _is_label(part))
            for index, part in enumerate(parts)
            if not read[index]
        )
        stance = clause.stance
        if stance is Stance.CONTRASTS:
            if all(other.stance is Stance.CONTRASTS for other in others) and not clauses:
                continue
            stance, is_limited = Stance.FORBIDS, is_limited or any(other.is_limited for other in others)
        elif stance is Stance.NAMES:
            if not any(other.stance in (Stance.FORBIDS, Stance.CONTRASTS) for other in others):
                continue
            stance = Stance.ALLOWS
        elif at and not read[at - 1] and re.match(r"(?i)no ", parts[at]):
            continue  # "The image is small, no docker" describes.
        clauses.append(replace(clause, stance=stance, is_limited=is_limited))
    return clauses


def _limits(part: str) -> bool:
    part = _EMPHASIS.sub("", _REASON.sub("", part) if not _EXCEPTION.match(part) else part).strip()
    return bool(_LIMIT.match(part) or _EXCEPTION.match(part))


def _is_label(part: str) -> bool:
    """As in "Frontend: never npm"."""
    return len(part.split()) <= 2 and len(part) <= (30 if part.isascii() else 5)


def _clause(part: str, quotes: Sequence[str], evidence: Evidence) -> Clause | None:
    is_literal = bool(re.search(r"(?i)\b(?:directly|bare|plain|raw)\b", part))
    for stance, pattern in _STANCES:
        if opening := pattern.match(part):
            given = Evidence.RUN if opening["run"] else Evidence.USED if opening["verb"] else Evidence.NONE
            if stance is not Stance.FORBIDS:
                given = max(given, evidence if stance is Stance.CONTRASTS else Evidence.USED)
            commands, rest = mentions_in(part[opening.end() :], quotes, given)
            if commands:
                is_only = stance is Stance.ALLOWS and re.match(r"(?i)(?:only|exclusively)\b", rest)
                return Clause(
                    Stance.REQUIRES if is_only else stance, commands, _narrows(rest, commands), is_literal
                )
            if stance in (Stance.FORBIDS, Stance.CONTRASTS):
                return None
    commands, rest = mentions_in(part, quotes, Evidence.NONE)
    for stance, pattern in ((Stance.FORBIDS, _IS_BANNED), (Stance.ALLOWS, _IS_ALLOWED)):
        if commands and (verdict := pattern.match(rest)):
            return Clause(stance, commands, _narrows(rest[verdict.end() :], commands))
    if commands and (not (is_limited := _narrows(rest, commands)) or _LIMIT.match(rest)):
        is_only = re.match(r"(?i)(?:only|always)\b", rest)
        return Clause(Stance.REQUIRES if is_only else Stance.NAMES, commands, is_limited)
    if opening := _SOMEWHERE.match(part):
        commands, _ = mentions_in(part[opening.end() :], quotes, Evidence.USED)
        return Clause(Stance.ALLOWS, commands, is_limited=True) if commands else None
    return None


def _narrows(rest: str, commands: list[Words]) -> bool:
    """Whether the words after the commands say anything but why, or how strongly."""
    words = _EMPHASIS.sub("", _REASON.sub("", rest)).lower().split()
    filler = {"for", "to", "as", "when", "the", "our", "a", "all", "any", "new", "and", "or"}
    return not filler.union(trade_of(commands[0][0]).purposes).issuperset(words)
