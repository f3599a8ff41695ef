"""Memories as text for a model to read: compact, with ids, inside one wrapper that they cannot close."""

import re
from collections.abc import Sequence
from datetime import datetime

from sidecar.model.memory import Kind, Memory, Scope, Source, State, opens_with_title
from sidecar.model.results import Hit, Written
from sidecar.model.text import shorten, visible
from sidecar.model.times import age
from sidecar.recall.summary import headline, summarize

# Other tags are left alone, because memories hold code and an agent must be able to copy it.
_OWN_TAG = re.compile(r"<(?=[\s/]{0,20}(?:sidecar|memory[\s>]|system))", re.IGNORECASE)
_SOURCES = {
    Source.USER: "from the user",
    Source.AGENT: "an agent's claim",
    Source.EDITOR: "seen in the editor",
    Source.SHELL: "seen in a shell",
    Source.CONVERSATION: "from a conversation",
    Source.GIT: "from git",
    Source.IMPORT: "imported",
    Source.REPOSITORY: "from the repository",
    Source.SIDECAR: "gathered by sidecar",
}
_FILES_SHOWN = 2


def hit_line(hit: Hit, now: datetime) -> str:
    before, after = _around_age(hit, _words(hit, hit.summary))
    return f"{before}{age(hit.time, now)}{', weak match' if hit.weak else ''}{after}"


def memory_line(memory: Memory, now: datetime, words: str = "") -> str:
    """`words` take the place of its summary and files."""
    return age(memory.time, now).join(around_age(memory, words))


def around_age(memory: Memory, words: str = "") -> tuple[str, str]:
    """A memory's line on each side of its age, which a hook fills in when it reads the snapshot."""
    return _around_age(memory, words or _words(memory, summarize(memory, {})))


def full_text(memory: Memory, now: datetime) -> str:
    lines = [f"({', '.join(labels(memory, now))}, {memory.time:%Y-%m-%d})"]
    lines += [f"{name}: {values}" for name, values in particulars(memory)]
    if not opens_with_title(memory.text, memory.title):
        lines.append(f"Title: {memory.title}")
    body = escape("\n".join([*lines, memory.text]))
    return f'<memory id="{memory.id}">\n{body}\n</memory>'


def particulars(memory: Memory) -> list[tuple[str, str]]:
    named = {
        "Files": memory.files,
        "Commit": memory.commits,
        "Tags": memory.tags,
        "Superseded by": [memory.successor] if memory.successor else [],
        "Drawn from": memory.sources,
    }
    return [(name, ", ".join(values)) for name, values in named.items() if values]


def consequences(written: Written) -> list[str]:
    """What else a write did, as sentences."""
    told = (
        ("It may contradict {}; both are kept until `sidecar review`.", written.in_doubt),
        ("Tasks picked out of it: {}.", written.tasks),
    )
    retired = [
        f'It supersedes {name}, "{escape(shorten(title, 100))}". If that holds too, make it active again.'
        for name, title in written.superseded.items()
    ]
    return retired + [sentence.format(", ".join(ids)) for sentence, ids in told if ids]


def labels(memory: Memory | Hit, now: datetime) -> list[str]:
    return [*_lasting_labels(memory), age(memory.time, now)]


def standing_of(memory: Memory | Hit) -> str:
    """Such as "stale: parse was removed from a.py", or nothing for a memory that simply holds."""
    return ": ".join(filter(None, [None if memory.state is State.ACTIVE else memory.state, memory.note]))


def some_files(files: Sequence[str], *, whole: bool = False) -> str:
    more = f" +{len(files) - _FILES_SHOWN}" if len(files) > _FILES_SHOWN else ""
    names = (
        shorten(file, 60) if whole and len(file) <= 60 else shorten(file.rsplit("/", 1)[-1], 30)
        for file in files[:_FILES_SHOWN]
    )
    return ", ".join(names) + more


def escape(text: str) -> str:
    return _OWN_TAG.sub("&lt;", visible(text))


def _lasting_labels(memory: Memory | Hit) -> list[str]:
    return [
        memory.kind,
        *([standing] if (standing := standing_of(memory)) else []),
        _source_of(memory),
        *(["pinned"] if memory.pinned else []),
        *([f"made {repeats + 1} times"] if (repeats := memory.repeats) else []),
        *(["all projects"] if memory.scope is Scope.USER else []),
    ]


def _source_of(memory: Memory | Hit) -> str:
    is_named = memory.origin and memory.source is not Source.REPOSITORY
    return _SOURCES[memory.source] + (f" via {memory.origin}" if is_named else "")


def _words(memory: Memory | Hit, summary: str) -> str:
    words = " — ".join(filter(None, headline(shorten(memory.title, 150), summary)))
    files = some_files(memory.files, whole=memory.kind in (Kind.DECISION, Kind.RISK))
    return f"{words} [{files}]" if files else words


def _around_age(memory: Memory | Hit, words: str) -> tuple[str, str]:
    return escape(f"- {memory.id} ({', '.join(_lasting_labels(memory))}, "), escape(f") {words}")
