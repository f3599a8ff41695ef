"""A memory, and the audit records that change it."""

from collections.abc import Mapping
from datetime import datetime
from enum import StrEnum
from typing import Self

from msgspec import Struct

from sidecar.model.grounds import Anchor, Grounds, Remedy

MAX_TEXT_CHARS = 100_000
MAX_TITLE_CHARS = 200
MAX_FILES = 200
MAX_TAGS = 32
MAX_NAME_CHARS = 1_000  # A path, ref or session.
PLANNED = "planned"  # The ref of a task that was added for agents to claim.


class _Word(StrEnum):
    """Read in any case and with stray spaces, as people and models type it."""

    @classmethod
    def _missing_(cls, value: object) -> Self | None:
        word = str(value).strip().lower()
        return next((member for member in cls if word in (member, f"{member}s")), None)


class Kind(_Word):
    NOTE = "note"
    FACT = "fact"
    DECISION = "decision"
    RISK = "risk"
    PREFERENCE = "preference"
    STYLE = "style"
    TASK = "task"
    FIX = "fix"
    COMMAND = "command"
    COMMIT = "commit"
    SESSION = "session"
    CARD = "card"


# All but cards, and the record of what happened, which git and the conversations keep anyway.
WRITTEN_KINDS = frozenset(Kind) - {Kind.COMMIT, Kind.SESSION, Kind.CARD}
# From the user, these are standing rules.
RULE_KINDS = frozenset({Kind.PREFERENCE, Kind.STYLE})


class State(_Word):
    ACTIVE = "active"
    STALE = "stale"
    SUPERSEDED = "superseded"
    ARCHIVED = "archived"
    CLOSED = "closed"
    """A task that is done."""


# What recall and listings cover unless a state is asked for.
CURRENT_STATES = frozenset({State.ACTIVE, State.STALE})
EVERY_STATE = frozenset(State)


class Scope(_Word):
    PROJECT = "project"
    USER = "user"


class Source(_Word):
    """Whose word a memory is: the user's, an agent's claim, something observed, or a file's."""

    USER = "user"
    AGENT = "agent"
    EDITOR = "editor"
    SHELL = "shell"
    CONVERSATION = "conversation"
    GIT = "git"
    IMPORT = "import"
    REPOSITORY = "repository"
    """A file in the mirror that came with the repository, and has not been trusted."""
    SIDECAR = "sidecar"
    """Its own upkeep."""
    PACK = "pack"
    """A file in a pack that the user added. The memory's `origin` is the name of the pack."""


# Someone else's word. Upkeep neither fades it nor builds on it, and it retires nothing unasked.
FOREIGN_SOURCES = frozenset({Source.REPOSITORY, Source.PACK})


class Action(StrEnum):
    CREATE = "create"
    UPDATE = "update"
    FORGET = "forget"
    RETRACT = "retract"
    """Sidecar took back something that it had captured. Unlike forgetting, this blocks nothing."""


class Memory(Struct, frozen=True, kw_only=True):
    id: str
    title: str
    text: str
    kind: Kind
    state: State = State.ACTIVE
    scope: Scope = Scope.PROJECT
    source: Source
    confidence: float = 1.0
    time: datetime
    """When it happened or was said."""
    created: datetime
    """When sidecar learned it."""
    updated: datetime
    files: tuple[str, ...] = ()
    commits: tuple[str, ...] = ()
    events: tuple[str, ...] = ()
    ref: str | None = None
    """Its name in the system it was imported from."""
    session: str | None = None
    grounds: Grounds | None = None
    tags: tuple[str, ...] = ()
    pinned: bool = False
    successor: str | None = None
    """The memory that superseded it."""
    sources: tuple[str, ...] = ()
    """The memories that it was drawn from."""
    origin: str | None = None
    """The file or tool through which it came, such as `CLAUDE.md`."""
    author: str | None = None
    """The member of a team space who worded it. None for what was worded here."""
    needs: tuple[str, ...] = ()
    """The tasks that must be done before this one."""
    note: str | None = None
    """Why it is stale, or which unmerged branch it is from. Never stored."""
    strength: float | None = None
    """From 0 to 1, on this device. Never stored."""

    @property
    def titled_text(self) -> str:
        return self.text if opens_with_title(self.text, self.title) else f"{self.title}: {self.text}"

    @property
    def pack(self) -> str | None:
        return self.origin if self.source is Source.PACK else None

    @property
    def is_planned(self) -> bool:
        """Such a task is a piece of work of its own, however like another it reads."""
        return self.kind is Kind.TASK and (self.ref == PLANNED or bool(self.needs))

    @property
    def anchors(self) -> tuple[Anchor, ...]:
        return self.grounds.anchors if self.grounds else ()

    @property
    def remedy(self) -> Remedy | None:
        return self.grounds.remedy if self.grounds else None

    @property
    def repeats(self) -> int:
        return self.remedy.repeats if self.remedy else 0

    @property
    def is_suppression(self) -> bool:
        return self.remedy is not None and self.remedy.is_suppression


SYNCED = "synced"
"""Opens the reason with which a memory first comes from another device."""


class Cause(Struct, frozen=True):
    """Who made a change, why, and on which device if not on this one."""

    actor: Source
    reason: str = ""
    device: str = ""


class Revision(Struct, frozen=True, kw_only=True):
    """One audit record, with the title it gave the memory unless that has been erased."""

    id: str
    memory: str
    change: str
    """Shared by the records that were written together, and are undone together."""
    device: str
    time: datetime
    action: Action
    actor: Source
    reason: str
    """Never quotes a memory, since a record outlives erasure."""
    kind: Kind
    state: State
    title: str | None


class Filter(Struct, frozen=True, kw_only=True):
    kinds: frozenset[Kind] = frozenset(Kind)
    states: frozenset[State] = CURRENT_STATES
    source: Source | None = None
    without_packs: bool = False
    file: str | None = None
    covers: str | None = None
    """A file, which a memory must name, or name a folder of."""
    commit: str | None = None
    tag: str | None = None
    session: str | None = None
    pinned: bool | None = None
    event_start: str | None = None
    ref_start: str | None = None
    without_ref: bool = False
    title: str | None = None
    """Some part of it, in any case."""
    since: datetime | None = None
    until: datetime | None = None
    derived_states: Mapping[str, State] = {}
    """By id, what to take an active memory's state to be."""
    anchored_in_file: frozenset[str] = frozenset()
    """Ids that match `file` or `covers` though they do not list it."""


def lost_edit_ref(memory_id: str) -> str:
    """The `ref` of a memory that holds an edit to this one, which lost to another device's."""
    return f"lost-edit:{memory_id}"


def opens_with_title(text: str, title: str) -> bool:
    """Whether the title is only the start of the text, and so need not be shown beside it."""
    return " ".join(text[: 4 * MAX_TITLE_CHARS].split()).startswith(title.removesuffix("…"))
