"""The kind of a text that was recorded without one, and the tasks in it."""

import re

import numpy as np

from sidecar.capture.extraction.classifier import KINDS, Weights, likeliest_kind
from sidecar.capture.extraction.features import features_of
from sidecar.capture.extraction.sentences import BULLET, pieces_of
from sidecar.capture.extraction.vocabulary import simplified
from sidecar.model.memory import Kind

_CHARS_READ = 8000
_MOST_PIECES = 40
_MOST_TASKS = 20
# Being worth keeping is not in question here, so less is asked than of a prompt.
_LIKELY = 0.3
_LIKELY_TASK = 0.55
_SURE_TASK = 0.7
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


def classify(text: str) -> tuple[Kind, list[str]]:
    """Its kind, and the tasks in it. A text that is one task and no more has that kind, and none in it."""
    text = _TICKED.sub("", text[:_CHARS_READ])
    pieces = pieces_of(text)[:_MOST_PIECES]
    lines, weights = text.splitlines(), Weights.shipped()
    tasks: list[str] = []
    said = []
    for piece, features in zip(pieces, features_of(pieces), strict=True):
        chances, words = weights.chances(features, None), simplified(piece.text)
        line = lines[piece.line] if piece.line < len(lines) else ""
        bullet, marked = BULLET.match(line), _MARKED.match(words)
        is_listed = bullet and ("[ ]" in bullet[0] or _TASKS_HEADING.fullmatch(piece.heading))
        if _TASKS_HEADING.fullmatch(piece.text):
            continue
        if is_listed and bullet:
            tasks.append(line[bullet.end() :].strip())
        elif marked or _OWED.search(words) or chances[KINDS.index(Kind.TASK)] >= _SURE_TASK:
            tasks.append(piece.text[marked.end() if marked else 0 :].strip())
        else:
            said.append(chances)
    tasks = [task for task in dict.fromkeys(tasks) if task][:_MOST_TASKS]
    if len(tasks) == 1 and (not said or _MARKED.match(simplified(text.lstrip()))):
        return Kind.TASK, []
    if not said:
        return Kind.NOTE, tasks
    if label := _LABEL.match(text.lstrip()):
        return Kind(_LABELLED.get(label[1].lower(), label[1])), tasks
    if _FIX.search(simplified(" ".join(text.split()))):
        return Kind.FIX, tasks
    # A rule somewhere in a long note does not make a rule of all of it.
    chances = max(said[:2], key=sum) if len(said) <= 3 else np.mean(said, axis=0)
    kind = likeliest_kind(chances)
    is_likely = not tasks and chances.sum() >= _LIKELY_TASK if kind is Kind.TASK else chances.sum() >= _LIKELY
    return kind if is_likely else Kind.NOTE, tasks
