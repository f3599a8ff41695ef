"""What the service answers. In JSON these are the results of the commands."""

from datetime import datetime
from enum import StrEnum

from msgspec import Struct

from sidecar.model.graph import Related
from sidecar.model.memory import Kind, Memory, Revision, Scope, Source, State


class Reason(Struct, frozen=True, kw_only=True):
    """Part of why a hit scored as it did. The points of a hit's reasons add up to its score."""

    signal: str
    label: str
    points: float


class Hit(Struct, frozen=True, kw_only=True):
    id: str
    title: str
    summary: str
    kind: Kind
    state: State
    score: float
    """From 0 to 1. It orders one query's hits; `weak` says whether the best is any good."""
    weak: bool
    """Neither its words nor its meaning are close to the query."""
    scope: Scope
    source: Source
    time: datetime
    files: tuple[str, ...]
    ref: str | None
    origin: str | None
    author: str | None
    pinned: bool
    note: str | None
    repeats: int
    """How often a fix was made again."""
    why: tuple[Reason, ...] = ()
    """Only if it was asked for. Largest first."""
    matched: tuple[str, ...] = ()
    """With `why`: the words of its title and summary that the query has, as they are written there."""


class Recalled(Struct, frozen=True, kw_only=True):
    hits: list[Hit]
    notices: list[str]
    """Why the answer may be incomplete."""


class Listed(Struct, frozen=True, kw_only=True):
    memories: list[Memory]
    total: int
    notices: list[str]
    related: list[Related] = []
    """What is linked to the file or entity that was asked about."""


class Fetched(Struct, frozen=True, kw_only=True):
    memories: list[Memory]
    missing: list[str]


class Page(Struct, frozen=True, kw_only=True):
    """A memory written out for a person."""

    id: str
    title: str
    markdown: str


class Paused(Struct, frozen=True, kw_only=True):
    paused: bool


class Revisions(Struct, frozen=True, kw_only=True):
    revisions: list[Revision]


class Written(Struct, frozen=True, kw_only=True):
    id: str
    title: str
    kind: Kind
    state: State
    scope: Scope
    changed: bool
    """False if the store already said this."""
    redacted: bool
    superseded: dict[str, str] = {}
    """The titles of the memories that it reverses, by id."""
    in_doubt: list[str] = []
    """Those with which it waits for review."""
    tasks: list[str] = []
    """Those picked out of its text."""


class Forgotten(Struct, frozen=True, kw_only=True):
    ids: list[str]
    erased: bool
    notices: list[str]
    """What erasing cannot reach."""


class Change(Struct, frozen=True, kw_only=True):
    id: str
    time: datetime
    actor: Source
    reason: str
    scope: Scope
    revisions: list[Revision]
    """The first of them, if there are very many."""
    total: int


class Changes(Struct, frozen=True, kw_only=True):
    changes: list[Change]


class Undone(Struct, frozen=True, kw_only=True):
    change: str
    restored: list[str]
    left: list[str]
    """Changed again since, or erased."""


class Doubt(Struct, frozen=True, kw_only=True):
    earlier: Memory
    later: Memory
    reason: str


class Doubts(Struct, frozen=True, kw_only=True):
    pairs: list[Doubt]


class Prunable(Struct, frozen=True, kw_only=True):
    ids: list[str]
    memories: list[Memory]
    """The weakest of them."""
    spared: int
    """Those that match, but are pinned or the user's own word."""


class Consolidated(Struct):
    episodes: int = 0
    facts: int = 0
    procedures: int = 0
    cards: int = 0
    faded: int = 0
    expired_events: int = 0


class KnownProject(Struct, frozen=True, kw_only=True):
    id: str
    folders: list[str]
    missing: list[str]
    """Those of its folders that are gone."""
    remote: str | None
    memories: int
    bytes: int
    is_current: bool


class KnownProjects(Struct, frozen=True, kw_only=True):
    projects: list[KnownProject]


class Brief(Struct, frozen=True, kw_only=True):
    text: str
    ids: list[str]
    tokens: int
    omitted: int
    notices: list[str] = []


class Rule(Struct, frozen=True):
    line: str
    bans: list[list[str]]


class Answer(Struct, frozen=True, kw_only=True):
    """To a hook, which judges its command against the rules itself, as it must without the daemon."""

    context: str = ""
    rules: list[Rule] = []
    refuses: bool = False
    refusal: str = ""
    problem: str = ""


class Captured(Struct, frozen=True, kw_only=True):
    conversation: str
    """The id under which it can be replayed."""
    accepted: int
    """The steps that wait on disk to be learned from: none while capture is paused, or of a private turn."""


class Served(Struct, frozen=True, kw_only=True):
    """Where the daemon answers HTTP."""

    url: str
    """The viewer's, with the token."""
    api: str
    mcp: str
    token: str
    url_for_once: str
    """For a command line, which other users can read."""


class Imported(Struct, frozen=True, kw_only=True):
    imported: int = 0
    known: int = 0
    forgotten: int = 0
    """Left out because they were erased earlier."""
    updated: int = 0
    withdrawn: int = 0


class Replayed(Struct, frozen=True, kw_only=True):
    conversations: int = 0
    """Those that had something new."""
    known: int = 0
    """Those that hooks or an earlier import had told in full."""
    memories: int = 0
    unreadable: int = 0
    """Lines."""
    notices: list[str] = []


class ExportPage(Struct, frozen=True, kw_only=True):
    memories: list[Memory]
    next_offset: int | None


class ModelState(StrEnum):
    LOADING = "loading"
    DOWNLOADING = "downloading"
    READY = "ready"
    UNAVAILABLE = "unavailable"
    OFF = "off"


class ModelStatus(Struct, frozen=True, kw_only=True):
    name: str
    state: ModelState
    problem: str | None = None
    downloaded_bytes: int = 0
    total_bytes: int = 0
    next: "ModelStatus | None" = None
    """The model that the settings now name, until it has loaded and taken this one's place."""

    @property
    def is_switching(self) -> bool:
        return self.next is not None and self.next.state in (ModelState.LOADING, ModelState.DOWNLOADING)


class ProjectStatus(Struct, frozen=True, kw_only=True):
    id: str | None
    """None until something is stored, for a folder with no commit or remote."""
    root: str
    events: int = 0
    last_event: datetime | None = None
    excluded: bool = False
    spaces: list[str] = []
    """`personal`, `team`, both or neither."""


class Work(Struct, frozen=True, kw_only=True):
    """Unfinished work, by kind."""

    events: int = 0
    steps: int = 0
    commits: int = 0
    contradictions: int = 0
    staleness: int = 0
    model: int = 0
    vectors: int = 0
    index: int = 0
    erasure: int = 0
    mirror: int = 0
    sync: int = 0


class Status(Struct, frozen=True, kw_only=True):
    pid: int
    memories: int
    """Active and stale ones, in this project and the user scope."""
    pending: int
    work: Work
    without_vectors: int
    """Not part of `pending` while the model cannot be had."""
    kinds: dict[Kind, int]
    project: ProjectStatus | None
    model: ModelStatus
    paused: bool
    version: str
    home: str
    problems: list[str]
    in_doubt: int = 0
    """Pairs that wait for `sidecar review`."""
    dropped: list[str] = []
    """What came too fast to be kept, and how much of it."""


class Check(Struct, frozen=True, kw_only=True):
    name: str
    ok: bool
    detail: str
    essential: bool = True
    """False if sidecar works without it, only less well."""
