"""What a memory mentions."""

from sidecar.model.graph import Entity, EntityType
from sidecar.model.memory import Memory
from sidecar.recall.graph.names import named_in

_MAX_NAMED = 64


def entities_of(memory: Memory) -> frozenset[Entity]:
    """From its files, anchors, commits and text. A name is given once, in its fullest spelling."""
    anchors = memory.grounds.anchors if memory.grounds else ()
    known = {
        *(Entity(EntityType.FILE, file) for file in memory.files),
        *(Entity(EntityType.FILE, anchor.file) for anchor in anchors),
        *(Entity(EntityType.SYMBOL, anchor.symbol) for anchor in anchors if anchor.symbol),
        *(Entity(EntityType.COMMIT, commit.lower()) for commit in memory.commits),
    }
    text = memory.text if memory.text.startswith(memory.title) else f"{memory.title}\n{memory.text}"
    named = named_in(text)[:_MAX_NAMED]
    every = known.union(named)
    return frozenset(
        known.union(one for one in named if not any(is_short_for(one, other) for other in every))
    )


def is_short_for(short: Entity, full: Entity) -> bool:
    """As `pool.py` is for `src/pool.py`, `total` for `Order.total`, and a hash's start for the hash."""
    if short.type is not full.type or len(short.name) >= len(full.name):
        return False
    match short.type:
        case EntityType.FILE:
            return full.name.endswith(f"/{short.name}")
        case EntityType.SYMBOL:
            return full.name.endswith(f".{short.name}")
        case EntityType.COMMIT:
            return full.name.startswith(short.name)
        case _:
            return False
