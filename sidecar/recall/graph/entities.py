"""What a memory mentions."""

from sidecar.model.graph import Entity, EntityType
from sidecar.model.memory import Memory
from sidecar.recall.graph.names import named_in

_MAX_NAMED = 64
_JOINTS = {EntityType.FILE: "/", EntityType.SYMBOL: ".", EntityType.ISSUE: ""}


def entities_of(memory: Memory) -> frozenset[Entity]:
    """From its files, anchors, commits and text. A name is given once, in its fullest spelling."""
    listed, named = listed_by(memory), _named_by(memory)[:_MAX_NAMED]
    every = listed.union(named)
    # Beside `other/repository#7`, a plain `#7` is another issue.
    return listed.union(
        one
        for one in named
        if one.type is EntityType.ISSUE or not any(is_short_for(one, other) for other in every)
    )


def listed_by(memory: Memory) -> frozenset[Entity]:
    """Those that it has apart from its text."""
    anchors = memory.anchors
    return frozenset(
        [
            *(Entity(EntityType.FILE, file) for file in memory.files),
            *(Entity(EntityType.FILE, anchor.file) for anchor in anchors),
            *(Entity(EntityType.SYMBOL, anchor.symbol) for anchor in anchors if anchor.symbol),
            *(Entity(EntityType.COMMIT, commit.lower()) for commit in memory.commits),
        ]
    )


def is_short_for(short: Entity, full: Entity) -> bool:
    """As `pool.py` is for `src/pool.py`, `total` for `Order.total`, and a hash's start for the hash."""
    if short.type is not full.type or len(short.name) >= len(full.name):
        return False
    if short.type is EntityType.COMMIT:
        return full.name.startswith(short.name)
    if short.type is EntityType.ISSUE and not short.name.startswith("#"):
        return False
    return short.type in _JOINTS and full.name.endswith(_JOINTS[short.type] + short.name)


def _named_by(memory: Memory) -> list[Entity]:
    text = memory.text if memory.text.startswith(memory.title) else f"{memory.title}\n{memory.text}"
    prose, _, diff = text.partition("```diff\n")
    # A diff is full of names that it is not about, but what it imports is telling.
    imported = [one for one in named_in(diff) if one.type is EntityType.PACKAGE] if diff else []
    return named_in(prose) + imported
