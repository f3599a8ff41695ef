"""The knowledge graph's nodes and links. They are worked out from memories, and never stored."""

from enum import StrEnum

from msgspec import Struct


class EntityType(StrEnum):
    FILE = "file"
    SYMBOL = "symbol"
    PACKAGE = "package"
    COMMIT = "commit"
    ISSUE = "issue"


class Entity(Struct, frozen=True, order=True, gc=False):
    type: EntityType
    name: str
    """As fully as the memory gave it: `pool.py` or `src/pool.py`, `total` or `Order.total`."""
