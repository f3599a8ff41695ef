"""Memories as text for a model to read: compact, with ids, inside one wrapper that they cannot close."""

import re
from collections.abc import Iterable, Sequence
from datetime import datetime

from sidecar.model.memory import Memory, Scope, Source, State, opens_with_title
from sidecar.model.results import Hit
from sidecar.model.text import shorten, visible
from sidecar.model.times import age
from sidecar.recall.summary import headline, summarize

# Other tags are left alone, because memories hold code and an agent must be able to copy it.
_OWN_TAG = re.compile(r"<(?=[\s/]{0,20}(?:sidecar|memory[\s>]|system))", re.IGNORECASE)
_SOURCES = {
    Source.USER: "from the user",
    Source.AGENT: "an agent's claim",
    Source.EDITOR: "seen in the editor",
    Source.GIT: "from git",
    Source.IMPORT: "imported",
}
_FILES_SHOWN = 2


def wrap(lines: Iterable[str]) -> str:
    return "\n".join(["<sidecar-memory>", *lines, "</sidecar-memory>"])


def hit_line(hit: Hit, now: datetime) -> str:
    return _line(hit, hit.summary, now, ["weak match"] if hit.weak else [])


def memory_line(memory: Memory, now: datetime) -> str:
    return _line(memory, summarize(memory, {}), now, [])


def full_text(memory: Memory, now: datetime) -> str:
    lines = [f"({', '.join(labels(memory, now))}, {memory.time:%Y-%m-%d})"]
    if memory.files:
        lines.append(f"Files: {', '.join(memory.files)}")
    if memory.commits:
        lines.append(f"Commit: {', '.join(memory.commits)}")
    if not opens_with_title(memory.text, memory.title):
        lines.append(f"Title: {memory.title}")
    body = escape("\n".join([*lines, memory.text]))
    return f'<memory id="{memory.id}">\n{body}\n</memory>'


def labels(memory: Memory | Hit, now: datetime) -> list[str]:
    return [
        memory.kind,
        *([standing] if (standing := standing_of(memory)) else []),
        _SOURCES[memory.source],
        *([f"made {repeats + 1} times"] if (repeats := memory.repeats) else []),
        *(["all projects"] if memory.scope is Scope.USER else []),
        age(memory.time, now),
    ]


def standing_of(memory: Memory | Hit) -> str:
    """Such as "stale: parse was removed from a.py", or nothing for a memory that simply holds."""
    return ": ".join(filter(None, [None if memory.state is State.ACTIVE else memory.state, memory.note]))


def some_files(files: Sequence[str]) -> str:
    more = f" +{len(files) - _FILES_SHOWN}" if len(files) > _FILES_SHOWN else ""
    return ", ".join(shorten(file.rsplit("/", 1)[-1], 30) for file in files[:_FILES_SHOWN]) + more


def escape(text: str) -> str:
    return _OWN_TAG.sub("&lt;", visible(text))


def _line(memory: Memory | Hit, summary: str, now: datetime, extra: list[str]) -> str:
    words = " — ".join(filter(None, headline(shorten(memory.title, 150), summary)))
    files = f" [{some_files(memory.files)}]" if memory.files else ""
    return escape(f"- {memory.id} ({', '.join(labels(memory, now) + extra)}) {words}{files}")
