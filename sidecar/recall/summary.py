"""The short form of a memory: enough for an agent to decide whether to fetch it."""

from collections.abc import Mapping

from sidecar.model.memory import Kind, Memory, opens_with_title
from sidecar.model.sessions import Label
from sidecar.model.text import diff_in, shorten, width
from sidecar.recall.passage import best_passage

# Of a title and its summary. With labels, that comes to about 80 tokens.
FULL_WIDTH = 250
TITLE_WIDTH = 120
_MIN_WIDTH = 60
_MAX_PARTS = 20
_MIN_PART_WIDTH = 60


def summarize(memory: Memory, worth: Mapping[str, float], with_title: int = FULL_WIDTH) -> str:
    """The passage that holds most of the query's worth, or else the opening one.

    It leaves out an opening line that is the title, unless that is all the text there is.
    """
    room = max(_MIN_WIDTH, with_title - min(width(memory.title), TITLE_WIDTH))
    body = memory.text
    rest = body.removeprefix(memory.title)
    if memory.kind is Kind.FIX and (edit := _edit_in(body)):
        body = edit
    elif rest[:1].isspace() and _ends_thought(memory.title, rest):
        body = rest.strip()
    elif opens_with_title(body, memory.title):
        room = max(room, with_title)  # It is shown in place of the title.
    start = best_passage(body, worth, room) if worth and width(body) > room else 0
    return shorten(f"…{body[start : start + room * 8].lstrip()}" if start else body, room)


def where_work_stopped(summary: Memory, max_width: int) -> str:
    """A conversation's summary on one line, each part cut alike. Its decisions are memories of their own."""
    lines = [line for line in summary.text[:10_000].split("\n") if line.strip()]
    lines = [line for line in lines if not line.startswith(f"{Label.DECISION}: ")][:_MAX_PARTS]
    share = max_width
    while share > _MIN_PART_WIDTH and sum(min(width(line), share) + 3 for line in lines) > max_width:
        share = share * 9 // 10
    return shorten(" | ".join(shorten(line, share) for line in lines), max_width)


def headline(title: str, summary: str) -> tuple[str, str]:
    """A title and summary to show together, without saying the same words twice."""
    if opens_with_title(summary, title):
        return summary, ""
    return title, summary


def _edit_in(text: str) -> str:
    """The lines that a diff in the text adds or, failing that, those that it removes."""
    diff = diff_in(text)
    for sign, verb in (("+", "Now"), ("-", "Removed")):
        if lines := [line[1:].strip() for line in diff if line.startswith(sign) and line[1:].strip()]:
            return f"{verb}: {' '.join(lines)}"
    return ""


def _ends_thought(title: str, rest: str) -> bool:
    return rest.startswith("\n") or title.endswith((".", "!", "?"))
