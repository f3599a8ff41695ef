"""Memories as text for a model to read: compact, with ids, inside one wrapper that they cannot close."""

import re
from collections.abc import Mapping, Sequence
from datetime import datetime

from msgspec.structs import replace

from sidecar.model.memory import Kind, Memory, Scope, Source, State, opens_with_title
from sidecar.model.results import Hit, Written
from sidecar.model.text import shorten, visible
from sidecar.model.times import age
from sidecar.recall.summary import FULL_WIDTH, TITLE_WIDTH, headline, summarize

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
    Source.PACK: "from a pack",
}
_FILES_SHOWN = 2
# Ten, in their wrapper, come to under 2,400 characters.
_CHARS_PER_HIT = 235
_USUAL_HITS = 10
_AGE_CHARS = 9
_WEAK = ", weak match"
_DASH = " — "


def with_summaries(
    hits: Sequence[Hit], memories: Mapping[str, Memory], worth: Mapping[str, float]
) -> list[Hit]:
    """Short memories leave their room to long ones."""
    labelled = sum(
        len("".join(_around_age(hit, _files_of(hit)))) + _AGE_CHARS + len(_WEAK) * hit.weak for hit in hits
    )
    wanted = [len(memories[hit.id].titled_text) + len(_DASH) for hit in hits]
    room = min(FULL_WIDTH, _fair_share(wanted, _room_for(hits) - labelled) - len(_DASH))
    return [replace(hit, summary=summarize(memories[hit.id], worth, room)) for hit in hits]


def hit_lines(hits: Sequence[Hit], now: datetime) -> list[str]:
    """Their summaries were made to fit, but unusually long labels can cost a line its files, or its end."""
    lines = [hit_line(hit, now) for hit in hits]
    most = _fair_share(list(map(len, lines)), _room_for(hits))
    lines = [
        line if len(line) <= most else hit_line(replace(hit, files=()), now)
        for hit, line in zip(hits, lines, strict=True)
    ]
    return [line if len(line) <= most else f"{line[: most - 1]}…" for line in lines]


def hit_line(hit: Hit, now: datetime) -> str:
    before, after = _around_age(hit, _words(hit, hit.summary))
    return f"{before}{age(hit.time, now)}{_WEAK * hit.weak}{after}"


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
        "Needs": memory.needs,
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
    if memory.source is Source.PACK and memory.origin:
        return f"from the pack {memory.origin}"
    is_named = memory.origin and memory.source is not Source.REPOSITORY
    said = _SOURCES[memory.source]
    if memory.author:
        said = (
            f"from teammate {memory.author}"
            if memory.source is Source.USER
            else f"{said}, shared by {memory.author}"
        )
    return said + (f" via {memory.origin}" if is_named else "")


def _words(memory: Memory | Hit, summary: str) -> str:
    return _DASH.join(filter(None, headline(shorten(memory.title, TITLE_WIDTH), summary))) + _files_of(memory)


def _files_of(memory: Memory | Hit) -> str:
    files = some_files(memory.files, whole=memory.kind in (Kind.DECISION, Kind.RISK))
    return f" [{files}]" if files else ""


def _room_for(hits: Sequence[Hit]) -> int:
    return _CHARS_PER_HIT * max(_USUAL_HITS, len(hits))


def _fair_share(wanted: Sequence[int], room: int) -> int:
    """The most that any may have, if those that want less are to have it all."""
    for served, least in enumerate(sorted(wanted)):
        if least > (share := room // (len(wanted) - served)):
            return share
        room -= least
    return max(wanted, default=0) + room


def _around_age(memory: Memory | Hit, words: str) -> tuple[str, str]:
    return escape(f"- {memory.id} ({', '.join(_lasting_labels(memory))}, "), escape(f") {words}")
