"""Memories as Markdown for a person to read in an editor. Stored text stays text."""

import re
from collections.abc import Sequence
from datetime import datetime
from itertools import takewhile

from sidecar.model.memory import Memory, Source, opens_with_title
from sidecar.model.text import fenced, plural, shorten, visible
from sidecar.recall.render import labels, standing_of
from sidecar.recall.summary import headline, summarize

_FENCE = re.compile(r"(`{3,})(\w{0,20})")
_CODE_SPAN = re.compile(r"(?<![`\\])(`[^`\n]+`)(?!`)")
# Only what would become a link, an image, a tag or emphasis, because many editors show the source.
_MARKUP = re.compile(
    r"[\\`*]|<(?=[A-Za-z/!?])|\](?=[(\[:])|(?<![^\W_])_|~(?=~)|^[ \t]*[#>]|\$(?=\()", re.MULTILINE
)


def page(memory: Memory, now: datetime) -> str:
    # The rest of a captured fix's title is its first error, with which the text opens.
    title = (
        memory.title.partition(": ")[0] if memory.remedy and memory.source is Source.EDITOR else memory.title
    )
    lines = [f"# {as_text(title)}", _details(memory, now)]
    if standing := standing_of(memory):
        lines.append(f"> {as_text(standing[0].upper() + standing[1:])}")
    body = (
        memory.text.removeprefix(memory.title).strip()
        if memory.text.startswith(f"{memory.title}\n")
        else memory.text
    )
    if body != memory.title:
        lines.append(_body(body))
    facts = [f"Files: {', '.join(memory.files)}"] if memory.files else []
    facts += [f"Commit: {', '.join(sha[:10] for sha in memory.commits)}"] if memory.commits else []
    if facts:
        lines.append("\n".join(f"- {as_text(fact)}" for fact in facts))
    return "\n\n".join(lines) + "\n"


def digest(memories: Sequence[Memory], total: int, now: datetime) -> str:
    """A few lines on each, for a hover."""
    entries = []
    for memory in memories:
        title, summary = headline(shorten(memory.title, 150), summarize(memory, {}))
        words = (
            as_text(title)
            if opens_with_title(memory.text, title) and not summary
            else f"**{as_text(title)}**"
        )
        entries.append(
            "  \n".join(filter(None, [words, as_text(summary), _details(memory, now, with_standing=True)]))
        )
    more = [f"*and {plural(total - len(memories), 'more memory')}*"] if total > len(memories) else []
    return "\n\n".join(entries + more)


def as_text(text: str) -> str:
    """Spans of code stay as they are, and nothing else is markup."""
    parts = _CODE_SPAN.split(visible(text))
    parts[::2] = [_MARKUP.sub(lambda match: f"{match[0][:-1]}\\{match[0][-1]}", part) for part in parts[::2]]
    return "".join(parts)


def _details(memory: Memory, now: datetime, *, with_standing: bool = False) -> str:
    shown = [label for label in labels(memory, now) if with_standing or label != standing_of(memory)]
    return f"*{as_text(' · '.join([*shown, f'sidecar {memory.id}']))}*"


def _body(text: str) -> str:
    """Fenced code stays code. A fence that is never closed runs to the end."""
    parts: list[str] = []
    prose: list[str] = []
    lines = iter(text.split("\n"))
    for line in lines:
        if fence := _FENCE.fullmatch(line):
            code = "\n".join(takewhile(fence[1].__ne__, lines))
            parts += [_prose("\n".join(prose)), fenced(visible(code), fence[2])]
            prose = []
        else:
            prose.append(line)
    return "\n\n".join(filter(None, [*parts, _prose("\n".join(prose))]))


def _prose(text: str) -> str:
    return re.sub(r"(?<=\S)\n(?=.)", "  \n", as_text(text.strip("\n")))
