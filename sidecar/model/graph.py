"""The knowledge graph's nodes and links. They are worked out from memories, and never stored."""

from datetime import datetime
from enum import StrEnum

from msgspec import Struct

from sidecar.model.memory import Kind, State

SWEEPING_FILES = 16
"""A commit of this many is a rename or a reformatting, more often than one change."""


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


class LinkType(StrEnum):
    MENTIONS = "mentions"
    FIXES = "fixes"
    SUPERSEDES = "supersedes"
    CHANGES_WITH = "changes_with"


class Related(Struct, frozen=True):
    """An entity one step from what was looked up."""

    entity: Entity
    link: LinkType
    count: int
    """The memories that say so, among those that were read."""


class Node(Struct, frozen=True, kw_only=True, omit_defaults=True):
    id: str
    type: str
    """`memory`, or the type of an entity."""
    name: str
    """A memory's is its id. It alone has the fields below."""
    title: str | None = None
    kind: Kind | None = None
    state: State | None = None
    time: datetime | None = None
    pack: str | None = None


class Link(Struct, frozen=True):
    source: str
    type: LinkType
    target: str
    count: int = 1
    """For `changes_with`, in how many of the latest commits."""


class Graph(Struct, frozen=True, kw_only=True):
    centres: list[str]
    """The ids of the nodes that the name means. There are none if nothing is known of it."""
    nodes: list[Node]
    links: list[Link]
    omitted: int
    """Memories left out by the limit."""
    notices: list[str] = []
