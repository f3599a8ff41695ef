"""How agents that work side by side keep out of each other's way: leases, signals and tasks."""

from datetime import datetime
from typing import Annotated, Literal

from msgspec import Meta, Struct

from sidecar.model.memory import MAX_FILES, Memory
from sidecar.model.requests import Request

USER = "user"
"""The name of the person, in a terminal or the viewer."""
EVERYONE = "all"
LEASE_MINUTES = 30
SIGNAL_MINUTES = 60
MAX_MINUTES = 24 * 60
MAX_NOTE_CHARS = 1_000  # A signal, or the reason for a lease.

Moment = Annotated[datetime, Meta(tz=True)]
Minutes = Annotated[int, Meta(ge=1, le=MAX_MINUTES)]


class Coordinate(Request, frozen=True, kw_only=True):
    action: Literal["status", "lease", "release", "signal", "add", "claim", "close"]
    files: Annotated[tuple[str, ...], Meta(max_length=MAX_FILES)] = ()
    text: str = ""
    id: str | None = None
    needs: tuple[str, ...] = ()
    to: str | None = None
    minutes: Minutes | None = None
    name: Annotated[str, Meta(description="Your own, optional")] | None = None


class KeyedCoordinate(Coordinate, frozen=True, kw_only=True):
    key: Annotated[str, Meta(max_length=200, description="The same again makes a claim a repeat")] = ""
    force: Annotated[bool, Meta(description="Release what another holds")] = False


class Agent(Struct, frozen=True, kw_only=True):
    name: str
    aliases: list[str]
    folder: str
    """The working tree in which it was last seen."""
    seen: datetime


class Lease(Struct, frozen=True, kw_only=True):
    """On a file, on a folder with all that is beneath it, or on a task."""

    file: str | None = None
    task: str | None = None
    holder: str
    reason: str
    taken: Moment
    expires: Moment


class Signal(Struct, frozen=True, kw_only=True):
    id: str
    sender: str
    to: str
    text: str
    sent: Moment
    expires: Moment
    heard_by: tuple[str, ...] = ()


class Task(Struct, frozen=True, kw_only=True):
    """One that is open."""

    id: str
    title: str
    status: Literal["ready", "claimed", "waiting"]
    holder: str | None
    awaits: list[str]
    """Those of its needs that are not met."""


class Board(Struct, frozen=True, kw_only=True):
    agents: list[Agent]
    leases: list[Lease]
    signals: list[Signal]
    tasks: list[Task]
    """In the order in which they are handed out."""
    problems: list[str]


class Coordinated(Struct, frozen=True, kw_only=True):
    name: str
    """The caller's."""
    ok: bool = True
    """False if another's lease is in the way, or the task is not ready, or none is."""
    leases: list[Lease] = []
    """Those that were taken, renewed or released. Unless `ok`, those in the way."""
    task: Memory | None = None
    """The one that was added, claimed or closed."""
    open_tasks: int | None = None
    """After a claim. With none left, there is no use in claiming again."""
    sent: Signal | None = None
    board: Board | None = None
    signals: list[Signal] = []
    """For the caller, who is given each once."""
    notices: list[str] = []
