"""What callers may ask. MCP, LSP and the command line share these arguments by contract.

The descriptions are what an agent reads in `tools/list`, so they are short.
"""

from datetime import datetime
from typing import Annotated, Any, Literal

from msgspec import Meta, Struct

from sidecar.model.grounds import Grounds
from sidecar.model.memory import MAX_NAME_CHARS, Kind, Scope, Source, State

MAX_QUERY_CHARS = 20_000
MAX_HITS = 100

Keep = Literal["earlier", "later", "both"]
ConversationStepType = Literal["prompt", "tool", "reply", "end"]
_Ids = Annotated[tuple[str, ...], Meta(min_length=1, max_length=1000)]
_File = Annotated[str, Meta(description="A path, file name or folder")]
_Time = Annotated[str, Meta(description="A date, or an age such as 7d")]


class Caller(Struct, frozen=True, kw_only=True):
    """Who asks, and from where."""

    source: Source
    folder: str | None = None
    """The workspace or working directory."""
    project: str | None = None
    """`SIDECAR_PROJECT`, which overrides the folder."""
    agent: str = ""
    """As hooks name it, if it is known."""
    pid: int | None = None
    """Of the client, if it came through the socket."""
    connection: str = ""
    """Tells one client from all others: its own id on the socket, or an MCP session's over HTTP."""
    session: str = ""
    """As hooks name it, if an MCP call does too."""
    call_id: str = ""
    """Of an MCP call. It is the same when a forwarder sends that again."""


class Request(Struct, frozen=True, kw_only=True):
    project: Annotated[str, Meta(description="Folder, if not this one")] | None = None


class Filtered(Request, frozen=True, kw_only=True):
    kind: Kind | None = None
    file: _File | None = None
    since: _Time | None = None
    until: _Time | None = None
    state: State | None = None
    scope: Scope | None = None
    tag: str | None = None


class Recall(Filtered, frozen=True, kw_only=True):
    query: Annotated[str, Meta(description="A question, keywords or an error message")]
    limit: Annotated[int, Meta(ge=1)] = 10


class Search(Recall, frozen=True, kw_only=True):
    explain: Annotated[bool, Meta(description="Say why each hit scored as it did")] = False


class Browse(Filtered, frozen=True, kw_only=True):
    source: Source | None = None
    pinned: bool | None = None
    offset: Annotated[int, Meta(ge=0, le=10**9)] = 0
    limit: Annotated[int, Meta(ge=1, le=1000)] = 50
    excerpt: (
        Annotated[int, Meta(ge=1, le=10**6, description="Cut each text to this many characters")] | None
    ) = None


class Lookup(Filtered, frozen=True, kw_only=True):
    commit: Annotated[str, Meta(description="A commit hash or its start")] | None = None
    entity: Annotated[str, Meta(description="A symbol, package or issue id")] | None = None
    limit: Annotated[int, Meta(ge=1)] = 20


class Graph(Request, frozen=True, kw_only=True):
    name: str
    limit: Annotated[int, Meta(ge=1)] = 20


class Fetch(Request, frozen=True, kw_only=True):
    ids: _Ids


class ById(Request, frozen=True, kw_only=True):
    id: str


class Context(Request, frozen=True, kw_only=True):
    task: Annotated[str, Meta(description="What you are about to do")] | None = None
    role: Annotated[str, Meta(description="architect, reviewer, tester, or your own")] | None = None
    budget: Annotated[int, Meta(ge=1, description="Most tokens to return")] | None = None


class Preview(Context, frozen=True, kw_only=True):
    agent: str = ""


class NextBrief(Request, frozen=True, kw_only=True):
    agent: Annotated[str, Meta(description="Leave out what this agent's instruction files say")] = ""
    prompt: Annotated[str, Meta(description="Add what clearly bears on this")] = ""
    budget: Annotated[int, Meta(ge=1, description="Most tokens to return")] | None = None


class Record(Request, frozen=True, kw_only=True):
    text: Annotated[str, Meta(description="One self-contained point, with its reason")]
    title: str | None = None
    kind: Annotated[Kind, Meta(description="Left out, it is worked out")] | None = None
    files: tuple[str, ...] = ()
    tags: tuple[str, ...] = ()
    scope: Annotated[Scope, Meta(description="user: holds in every project")] = Scope.PROJECT


class Update(Request, frozen=True, kw_only=True):
    id: str
    text: str | None = None
    title: str | None = None
    kind: Kind | None = None
    files: tuple[str, ...] | None = None
    state: Annotated[State, Meta(description="closed: a task is done")] | None = None
    tags: tuple[str, ...] | None = None
    pinned: bool | None = None
    needs: tuple[str, ...] | None = None


class Edit(Update, frozen=True, kw_only=True):
    if_updated: (
        Annotated[datetime, Meta(tz=True, description="Refuse if the memory's `updated` is no longer this")]
        | None
    ) = None


class Forget(Request, frozen=True, kw_only=True):
    ids: _Ids
    erase: Annotated[bool, Meta(description="Delete for good instead of archiving")] = False


class Erase(Request, frozen=True, kw_only=True):
    conversation: str | None = None
    """The agent's name for it, or the id of a memory that came from it."""
    everything: bool = False
    """Of this project."""
    dry_run: bool = False


class Changes(Request, frozen=True, kw_only=True):
    memory: Annotated[str, Meta(description="Only those that touched the memory with this id")] | None = None
    all: Annotated[bool, Meta(description="Include the reading of commits and summing up of turns")] = False
    before: Annotated[datetime, Meta(tz=True, description="The `time` of the last one seen")] | None = None
    limit: Annotated[int, Meta(ge=1, le=10_000)] = 20


class Undo(Request, frozen=True, kw_only=True):
    change: str


class Settle(Request, frozen=True, kw_only=True):
    ids: tuple[str, str]
    keep: Keep


class Merge(Request, frozen=True, kw_only=True):
    ids: Annotated[tuple[str, ...], Meta(min_length=2, max_length=100)]
    text: str | None = None
    title: str | None = None


class Move(Request, frozen=True, kw_only=True):
    ids: _Ids
    scope: Scope


class Prune(Filtered, frozen=True, kw_only=True):
    confidence_below: Annotated[float, Meta(ge=0, le=1)] | None = None
    older_than: str | None = None
    stated_too: bool = False


class Retire(Request, frozen=True, kw_only=True):
    """Carries out a prune, on the very memories that were previewed."""

    ids: tuple[str, ...]
    erase: bool = False


class OtherProject(Request, frozen=True, kw_only=True):
    other: str
    """Its folder, its id or the start of that."""


class Hook(Request, frozen=True, kw_only=True):
    step: dict[str, Any]


class ConversationStep(Struct, frozen=True, kw_only=True, omit_defaults=True, forbid_unknown_fields=True):
    """A step of a program's own conversation with a model."""

    type: ConversationStepType
    text: Annotated[str, Meta(description="The prompt, or the reply that ends a turn")] = ""
    tool: Annotated[str, Meta(max_length=MAX_NAME_CHARS)] = ""
    command: Annotated[str, Meta(description="The line that a shell tool ran")] = ""
    output: str = ""
    failed: bool | None = None
    files: Annotated[tuple[str, ...], Meta(description="Those that the tool read or wrote")] = ()
    writes: bool = False
    id: Annotated[str, Meta(max_length=200, description="Tells it from a like step just before it")] = ""


class Capture(Request, frozen=True, kw_only=True):
    conversation: Annotated[str, Meta(min_length=1, max_length=200, description="Any name, kept throughout")]
    steps: Annotated[tuple[ConversationStep, ...], Meta(max_length=100)]
    agent: Annotated[str, Meta(pattern=r"^[a-z][a-z0-9-]{0,39}$")] = "program"
    trusted: Annotated[bool, Meta(description="The prompts are your own words, and can set rules")] = True


class Conversations(Request, frozen=True, kw_only=True):
    offset: Annotated[int, Meta(ge=0, le=10**9)] = 0
    limit: Annotated[int, Meta(ge=1, le=500)] = 50


class Trends(Request, frozen=True, kw_only=True):
    days: Annotated[int, Meta(ge=1, le=3660)] = 90
    utc_offset: Annotated[int, Meta(ge=-900, le=900, description="Minutes east of UTC, for midnight")] = 0


class Replay(Request, frozen=True, kw_only=True):
    steps: list[str]
    """Scrubbed and encoded, from one conversation's transcript, each later than the one before."""
    dry_run: bool = False


class Entry(Struct, frozen=True, kw_only=True, omit_defaults=True):
    """One line of an import. An exported memory has every field; other lines need only `text`."""

    text: str
    id: str | None = None
    title: str | None = None
    kind: Kind = Kind.NOTE
    state: State = State.ACTIVE
    scope: Scope = Scope.PROJECT
    source: Source = Source.IMPORT
    confidence: Annotated[float, Meta(ge=0, le=1)] = 1.0
    time: Annotated[datetime, Meta(tz=True)] | None = None
    created: Annotated[datetime, Meta(tz=True)] | None = None
    updated: Annotated[datetime, Meta(tz=True)] | None = None
    files: tuple[str, ...] = ()
    commits: tuple[str, ...] = ()
    events: tuple[str, ...] = ()
    ref: str | None = None
    session: str | None = None
    grounds: Grounds | None = None
    tags: tuple[str, ...] = ()
    pinned: bool = False
    successor: str | None = None
    sources: tuple[str, ...] = ()
    origin: str | None = None
    author: str | None = None
    needs: tuple[str, ...] = ()


class Import(Request, frozen=True, kw_only=True):
    pages: dict[Scope, list[str]]
    """Entries stay compressed until their turn, or a large import would bloat the daemon for good."""
    key: str | None = None
    """What every entry's ref starts with, if they are of a source that is followed as it changes."""
    is_whole: bool = False
    """Whether what that source said before, and does not say here, is withdrawn."""


class Entries(Request, frozen=True, kw_only=True):
    entries: list[Entry]


class Export(Request, frozen=True, kw_only=True):
    scope: Scope = Scope.PROJECT
    offset: Annotated[int, Meta(ge=0, le=10**9)] = 0
