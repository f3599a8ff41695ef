"""Knowledge cards: the decisions, fixes and risks that share a subject, on one page that cites them."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence

from sidecar.model.graph import EntityType
from sidecar.model.ids import derived_memory_id
from sidecar.model.memory import Kind, Memory, Source
from sidecar.model.requests import Entry
from sidecar.model.text import plural, shorten
from sidecar.recall.graph.entities import entities_of

HEADINGS = {Kind.DECISION: "Decisions", Kind.RISK: "Risks", Kind.FIX: "Fixes"}
_MIN_SOURCES = 3
_MAX_OF_A_KIND = 8
_MAX_CARDS = 100
_LINE_WIDTH = 220
# A subject gets no card of its own if this much of it is on another.
_COVERED = 2 / 3
# A capital within a sentence marks a name, such as Redis or Stripe.
_NAME = r"(?<=[a-z,] )[A-Z][a-z]+[A-Za-z0-9]+\b(?![.(/-]\w)"

_SORTS = ("tag", EntityType.FILE, "name", EntityType.PACKAGE, EntityType.ISSUE, EntityType.SYMBOL)

_Subject = tuple[str, str]
"""What sort of thing it is, and its name."""


def cards_of(memories: Sequence[Memory]) -> Iterator[Entry]:
    """The memories come newest first."""
    about = _subjects(memories)
    covered: list[set[str]] = []
    for subject in sorted(about, key=lambda one: (-len(about[one]), _SORTS.index(one[0]), one)):
        ids = {memory.id for memory in about[subject]}
        if len(ids) < _MIN_SOURCES or len(covered) == _MAX_CARDS:
            return
        if all(len(ids & other) < _COVERED * len(ids) for other in covered):
            covered.append(ids)
            yield _card(subject, about[subject])


def _subjects(memories: Sequence[Memory]) -> dict[_Subject, list[Memory]]:
    # A captured fix quotes a tool's message, whose names say nothing of its subject.
    prose = {
        memory.id: "" if memory.remedy else f"{memory.title}. {memory.text[:1000]}" for memory in memories
    }
    names = {name.lower(): name for text in prose.values() for name in re.findall(_NAME, text)}
    about: dict[_Subject, list[Memory]] = defaultdict(list)
    for memory in memories:
        subjects: set[_Subject] = {("tag", tag) for tag in memory.tags}
        subjects |= {
            ("name", names[word]) for word in re.findall(r"\w+", prose[memory.id].lower()) if word in names
        }
        for entity in entities_of(memory):
            is_its_own = not memory.remedy or entity.type in (EntityType.FILE, EntityType.PACKAGE)
            if entity.type in _SORTS and is_its_own:
                subjects.add((entity.type, entity.name))
        for subject in subjects:
            about[subject].append(memory)
    return about


def _card(subject: _Subject, memories: Sequence[Memory]) -> Entry:
    sort, name = subject
    sections, cited, counts = [], [], []
    for kind, heading in HEADINGS.items():
        if some := [memory for memory in memories if memory.kind is kind]:
            lines = list(map(line_of, some[:_MAX_OF_A_KIND]))
            sections.append("\n".join([f"{heading}:", *lines]))
            cited += some[:_MAX_OF_A_KIND]
            counts.append(plural(len(lines), kind))
    return Entry(
        id=derived_memory_id(f"card {sort} {name}"),
        title=f"{shorten(name, 120)}: {', '.join(counts)}",
        text="\n\n".join(sections),
        kind=Kind.CARD,
        source=Source.SIDECAR,
        confidence=min(memory.confidence for memory in cited),
        time=max(memory.time for memory in cited),
        files=(name,) if sort == EntityType.FILE else (),
        tags=(name,) if sort == "tag" else (),
        sources=tuple(memory.id for memory in cited),
    )


def line_of(memory: Memory) -> str:
    is_brief = len(memory.text) <= _LINE_WIDTH and memory.text.startswith(memory.title.removesuffix("…"))
    return f"- {shorten(memory.text if is_brief else memory.title, _LINE_WIDTH)} ({memory.id})"
