"""What a client can ask, written once. `client.py` makes a blocking and an async method of each.

The parameters are the fields of the daemon's request, and the daemon checks them.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Generic, TypeVar

from sidecar.model.memory import Kind, Scope, Source, State
from sidecar.model.requests import ConversationStep
from sidecar.model.results import Brief, Captured, Fetched, Forgotten, Listed, Recalled, Status, Written

_T = TypeVar("_T")


@dataclass(frozen=True)
class Operation(Generic[_T]):
    method: str
    arguments: Mapping[str, object]
    result: type[_T]


def record(
    text: str,
    *,
    title: str | None = None,
    kind: Kind | str | None = None,
    files: Sequence[str] = (),
    tags: Sequence[str] = (),
    scope: Scope | str = Scope.PROJECT,
) -> Operation[Written]:
    """Remember one self-contained point. Without a `kind`, it is worked out."""
    return Operation("record", locals(), Written)


def recall(
    query: str,
    *,
    limit: int = 10,
    explain: bool = False,
    kind: Kind | str | None = None,
    file: str | None = None,
    since: str | None = None,
    until: str | None = None,
    state: State | str | None = None,
    scope: Scope | str | None = None,
    tag: str | None = None,
) -> Operation[Recalled]:
    """Search by words and meaning. `since` and `until` take a date, or an age such as `7d`."""
    return Operation("recall", locals(), Recalled)


def fetch(ids: str | Sequence[str]) -> Operation[Fetched]:
    """Read memories in full, which counts as a use of them."""
    return Operation("fetch", locals(), Fetched)


def browse(
    *,
    offset: int = 0,
    limit: int = 50,
    source: Source | str | None = None,
    pinned: bool | None = None,
    kind: Kind | str | None = None,
    file: str | None = None,
    since: str | None = None,
    until: str | None = None,
    state: State | str | None = None,
    scope: Scope | str | None = None,
    tag: str | None = None,
) -> Operation[Listed]:
    """One page of memories, newest first."""
    return Operation("browse", locals(), Listed)


def lookup(
    *, file: str | None = None, entity: str | None = None, commit: str | None = None, limit: int = 20
) -> Operation[Listed]:
    """What is known about a file, a commit, or an entity: a symbol, package or issue id."""
    return Operation("lookup", locals(), Listed)


def update(
    id: str,
    *,
    text: str | None = None,
    title: str | None = None,
    kind: Kind | str | None = None,
    files: Sequence[str] | None = None,
    state: State | str | None = None,
    tags: Sequence[str] | None = None,
    pinned: bool | None = None,
    needs: Sequence[str] | None = None,
    if_updated: datetime | None = None,
) -> Operation[Written]:
    """Change the fields given. Raises `Conflict` if the memory's `updated` is no longer `if_updated`."""
    return Operation("update", locals(), Written)


def forget(ids: str | Sequence[str], *, erase: bool = False) -> Operation[Forgotten]:
    """Archive memories or, with `erase`, delete them for good."""
    return Operation("forget", locals(), Forgotten)


def context(
    task: str | None = None, *, role: str | None = None, budget: int | None = None
) -> Operation[Brief]:
    """A brief for a task, in `budget` tokens at most."""
    return Operation("context", locals(), Brief)


def brief(prompt: str = "", *, budget: int | None = None) -> Operation[Brief]:
    """What a new conversation is told, with what clearly bears on `prompt`. The text may be empty."""
    return Operation("brief", locals(), Brief)


def capture(
    conversation: str, steps: Sequence[ConversationStep], *, agent: str = "program", trusted: bool = True
) -> Operation[Captured]:
    """Learn from steps of a conversation. Unless they are `trusted`, its prompts set no rules."""
    return Operation("capture", locals(), Captured)


def status() -> Operation[Status]:
    """Counts, unfinished work and problems."""
    return Operation("status", {}, Status)
