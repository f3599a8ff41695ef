"""The kind of a text that was recorded without one, and the tasks in it."""

import re
from collections import Counter

from sidecar.capture.extraction.classifier import KINDS, Floats, Weights, likeliest_kind
from sidecar.capture.extraction.cues import cues_in
from sidecar.capture.extraction.features import features_of
from sidecar.capture.extraction.sentences import BULLET, Piece, pieces_of
from sidecar.capture.extraction.vocabulary import simplified
from sidecar.model.memory import RULE_KINDS, Kind
from sidecar.model.text import without_code

_CHARS_READ = 8000
_MOST_PIECES = 40
_MOST_TASKS = 20
_FEW_PIECES = 3
# Being worth keeping is not in question here, so less is asked than of a prompt.
_LIKELY = 0.3
_FLAGS = re.ASCII | re.IGNORECASE

_MARKED = re.compile(
    r"(?:to-?do|fixme|action item|follow.?up|next steps?|still to do|待办|下一步)(?:\([^)]{0,40}\))?"
    r"(?:[:：]\s*| [-–—] )|(?-i:TODO|FIXME) ",
    _FLAGS,
)
_OWED = re.compile(
    r"\b(?:still (?:needs?|ha(?:s|ve)) to|(?:has|have) yet to|remains? to be)\b|还需要|还没有?来得及|尚需"
    r"|\b(?:needs? to|should|must) .{3,200}"
    r"\b(?:later|at some point|eventually|next (?:week|sprint|month))\W*$",
    _FLAGS,
)
_INTENDS = re.compile(
    r"(?:^|\b(?:we|i|someone) (?:\w+ )?)(?:(?:needs?|ha(?:s|ve)|plan|ought) to|should)\b"
    r"|\b(?:(?:remember|forget|remind me|come back) to|revisit)\b"
    r"|\blet['’]s |记得|回头|别忘",
    _FLAGS,
)
_WORK = re.compile(
    r"(?:add|implement|migrate|upgrade|investigate|look into|refactor|fix|finish|clean up) (?!\w+:)", _FLAGS
)
_TASKS_HEADING = re.compile(
    r"[#*\s]*(?:to-?dos?|tasks|action items|follow.?ups?|next steps?|remaining(?: work)?|still to do"
    r"|left to do|待办\w*|下一步|后续\w*)[*:：\s]*",
    _FLAGS,
)
_TICKED = re.compile(r"^[ \t]*[-*+] \[[xX]\].*", re.MULTILINE)
_FIX = re.compile(
    r"^(?:fix(?:ed)?|bug ?fix|solved|resolved|root cause|workaround|solution)(?::|(?<=ed) )"
    r"|\bthe (?:fix|solution|workaround|root cause) (?:is|was)\b"
    r"|\b(?:fixed|solved|resolved|worked around)(?: \S+){0,8} by\b"
    r"|[.;,] (?:fix|solution|workaround):|\b(?:fixed|fixes|solved|solves) it\b"
    r"|^修复了|解决(?:办法|方法|方案)[是：:]|根本?原?因是|后(?:问题)?解决",
    _FLAGS,
)
_LABEL = re.compile(r"(decision|decided|risk|gotcha|pitfall|warning|fact|note|command|style|rule):", _FLAGS)
_LABELLED = {
    "decided": "decision",
    "gotcha": "risk",
    "pitfall": "risk",
    "warning": "risk",
    "rule": "preference",
}
_ORDERS = frozenset({"habit", "prohibits", "always", "never", "henceforth", "likes", "should"})
# The classifier learned from prompts, and goes astray on a bare fact, so a word must back its kind.
_BACKING = {
    Kind.PREFERENCE: _ORDERS | {"must", "rule", "contrast", "only", "work"},
    Kind.STYLE: _ORDERS | {"must", "rule", "contrast", "form"},
    Kind.RISK: {"warns", "harm", "broken", "amiss"},
    Kind.COMMAND: {"command"},
    Kind.TASK: set(),
}
_STATES = (
    r"(?i)^(?!i\b)(?:\S+ ){1,7}(?:is|are|has|have|need|must|can|does|isn't|doesn't"
    r"|[a-z]{2,}[^siu\W]s) \S|[是在用为有]"
)


def classify(text: str) -> tuple[Kind, list[str]]:
    """Its kind, and the tasks in it. A text that is one task and no more has that kind, and none in it."""
    text = _TICKED.sub("", without_code(text[:_CHARS_READ]))
    pieces = [piece for piece in pieces_of(text)[:_MOST_PIECES] if not _TASKS_HEADING.fullmatch(piece.text)]
    lines, weights = text.splitlines(), Weights.shipped()
    found, said = [], []
    for piece, features in zip(pieces, features_of(pieces), strict=True):
        chances = weights.chances(features, None)
        if task := _task_in(piece, "".join(lines[piece.line : piece.line + 1]), chances):
            found.append(task)
        elif piece.can_stand:
            said.append((piece.text, chances))
    tasks = list(dict.fromkeys(found))[:_MOST_TASKS]
    if len(tasks) == 1 and (not said or _MARKED.match(simplified(text.lstrip()))):
        return Kind.TASK, []
    if label := _LABEL.match(text.lstrip()):
        return Kind(_LABELLED.get(label[1].lower(), label[1])), tasks
    if _FIX.search(simplified(" ".join(text.split()))):
        return Kind.FIX, tasks
    # A rule somewhere in a long note does not make a rule of all of it.
    votes = Counter(_kind_of(*one) for one in said)
    if len(said) <= _FEW_PIECES:
        kind = next((kind for kind in votes if kind is not Kind.NOTE), Kind.NOTE)
    else:
        kind = next((kind for kind, count in votes.items() if 2 * count > len(said)), Kind.NOTE)
    return Kind.NOTE if kind is Kind.TASK and tasks else kind, tasks


def _task_in(piece: Piece, line: str, chances: Floats) -> str:
    words, bullet = simplified(piece.text), BULLET.match(line)
    if bullet and ("[ ]" in bullet[0] or _TASKS_HEADING.fullmatch(piece.heading)):
        return line[bullet.end() :].strip()
    if marked := _MARKED.match(words):
        return piece.text[marked.end() :].strip()
    is_sure = chances[KINDS.index(Kind.TASK)] >= _LIKELY and _INTENDS.search(words)
    return piece.text if is_sure or _OWED.search(words) else ""


def _kind_of(sentence: str, chances: Floats) -> Kind:
    kind, cues = likeliest_kind(chances), cues_in(sentence)
    states = re.search(_STATES, sentence) is not None
    is_backed = kind not in _BACKING or cues & _BACKING[kind] or (kind in RULE_KINDS and not states)
    if chances.sum() >= _LIKELY and is_backed:
        return kind
    if cues & {"question", "asks", "passing"}:
        return Kind.NOTE
    if cues & _ORDERS:
        return Kind.PREFERENCE
    if _WORK.match(sentence):
        return Kind.TASK
    return Kind.FACT if states and "past" not in cues else Kind.NOTE
