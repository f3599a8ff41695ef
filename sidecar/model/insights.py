"""What the service answers when a person looks into the memories, and not only at them."""

from datetime import date, datetime
from typing import Literal

from msgspec import Struct

from sidecar.model.memory import Kind, Memory, Revision, State
from sidecar.model.results import Change, Check, Doubt


class Element(Struct, frozen=True, kw_only=True, omit_defaults=True):
    """Markdown as a tree, so that a page is built from it and never parses stored text as HTML."""

    tag: str
    """p, h1 to h6, ul, ol, li, blockquote, pre, code, em, strong, s, a, br, hr, or one of a table's."""
    children: "list[Element | str]" = []
    href: str | None = None
    """Always http, https or mailto."""
    language: str | None = None
    """Of a `pre`. A fix's is `diff`."""
    start: int | None = None
    """Of an `ol`."""


class Mention(Struct, frozen=True, kw_only=True):
    """Enough of a memory to link to it."""

    id: str
    title: str
    kind: Kind
    state: State


class Version(Struct, frozen=True, kw_only=True):
    """A change to a memory, and the text that it left, unless that is unchanged or erased."""

    change: Change
    text: str | None


class Detail(Struct, frozen=True, kw_only=True):
    """A memory and all that is tied to it."""

    memory: Memory
    body: list[Element]
    """Its text, without an opening line that is only the title."""
    sources: list[Mention]
    needs: list[Mention]
    successor: Mention | None
    supersedes: list[Mention]
    conversation: str | None
    """The id of the one that it came from, while that can be replayed."""
    history: list[Version]
    """Newest first, and 50 at most."""


class SyncConflict(Struct, frozen=True, kw_only=True):
    """Something shared that cannot be taken in until someone mends it."""

    message: str


class Review(Struct, frozen=True, kw_only=True):
    """What waits for a person's word."""

    contradictions: list[Doubt]
    """The latest 100."""
    contradictions_total: int
    stale: list[Memory]
    """The latest 100."""
    stale_total: int
    conflicts: list[SyncConflict]


class Conversation(Struct, frozen=True, kw_only=True):
    id: str
    agent: str
    title: str
    """The start of its first prompt."""
    start: datetime
    end: datetime
    prompts: int
    steps: int


class Conversations(Struct, frozen=True, kw_only=True):
    conversations: list[Conversation]
    """The last to be active first. Those whose steps have expired are not here."""
    total: int


class Moment(Struct, frozen=True, kw_only=True, omit_defaults=True):
    """One thing that happened during a conversation."""

    time: datetime
    type: Literal["prompt", "reply", "tool", "save", "errors", "cleared", "commit", "notice"]
    """`errors` is a file's new list of them, and `cleared` that list becoming empty."""
    text: str = ""
    """The words, a tool's command, a commit's subject, or errors a line each."""
    tool: str = ""
    output: str = ""
    """The errors of a command that failed."""
    failed: bool = False
    files: tuple[str, ...] = ()
    writes: bool = False
    subagent: str = ""
    memories: tuple[Mention, ...] = ()
    """Those that came of it."""


class Timeline(Struct, frozen=True, kw_only=True):
    conversation: Conversation
    moments: list[Moment]
    """Oldest first."""
    omitted: int
    """Earlier steps, past the limit of 5,000."""
    summary: Mention | None


class Day(Struct, frozen=True, kw_only=True):
    date: date
    learned: dict[Kind, int]
    total: int
    """At its end, of the memories that are still stored, in any state."""
    used: int
    """How many were fetched or confirmed."""


class Trends(Struct, frozen=True, kw_only=True):
    days: list[Day]
    """Oldest first, ending today."""


class Health(Struct, frozen=True, kw_only=True):
    tools: list[Check]
    """One for each connected agent or editor."""
    agents: list[str]
    """The names for which a brief can be asked."""


class News(Struct, frozen=True, kw_only=True):
    """What has changed since the last news. The first is empty, and says that the watch has begun."""

    revisions: list[Revision]
    """The latest 100, oldest first."""
    total: int
    board: bool = False
    """Whether the agents, leases or signals have changed."""
    removed: bool = False
    """The project is gone, and no more will follow. To ask about its folder again would make it anew."""
