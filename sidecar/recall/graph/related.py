"""What lies one step from a file or another entity, and how to say it in a few lines."""

from collections import Counter
from collections.abc import Collection, Iterable, Sequence

from sidecar.model.graph import SWEEPING_FILES, Entity, EntityType, LinkType, Related
from sidecar.model.memory import Memory
from sidecar.model.text import plural, shorten
from sidecar.recall.graph.entities import entities_of, is_short_for
from sidecar.recall.graph.fixing import fixed_by

MOST_OF_A_TYPE = 6
_NAME_WIDTH = 100
_HEADINGS = {
    EntityType.FILE: "Files",
    EntityType.ISSUE: "Issues",
    EntityType.SYMBOL: "Symbols",
    EntityType.PACKAGE: "Packages",
}


def related_by(memories: Iterable[Memory], own: Collection[Entity]) -> list[Related]:
    """What else the memories about something mention most. `own` are the spellings of that thing."""
    files = {entity.name for entity in own if entity.type is EntityType.FILE}
    counts: Counter[Entity] = Counter()
    fixed: set[Entity] = set()
    for memory in memories:
        if len(memory.files) < SWEEPING_FILES:
            anchors = memory.grounds.anchors if memory.grounds and files else ()
            elsewhere = {Entity(EntityType.SYMBOL, one.symbol) for one in anchors if one.file not in files}
            counts.update(sorted(entities_of(memory).difference(own, elsewhere)))
            fixed |= fixed_by(memory)
    related = []
    # A file's fellows are those that it changes with, which takes more than being named beside it.
    for shown in (one for one in _HEADINGS if not (files and one is EntityType.FILE)):
        most = [entity for entity, _ in counts.most_common() if entity.type is shown][: 2 * MOST_OF_A_TYPE]
        fullest = [entity for entity in most if not any(is_short_for(entity, other) for other in most)]
        related += [
            Related(entity, LinkType.FIXES if entity in fixed else LinkType.MENTIONS, counts[entity])
            for entity in fullest[:MOST_OF_A_TYPE]
        ]
    return related


def related_lines(related: Sequence[Related]) -> list[str]:
    """Not yet escaped."""
    lines: dict[str, list[str]] = {}
    for one in related:
        name = shorten(one.entity.name, _NAME_WIDTH)
        if one.link is LinkType.CHANGES_WITH:
            lines.setdefault("Changes with", []).append(f"{name} ({plural(one.count, 'commit')})")
        else:
            is_closed = one.link is LinkType.FIXES and one.entity.type is EntityType.ISSUE
            lines.setdefault(_HEADINGS[one.entity.type], []).append(f"{name} (fixed)" if is_closed else name)
    return [f"{heading}: {', '.join(names)}" for heading, names in lines.items()]
