"""Telling which conversation a request goes on with, and what in it is new.

A model's API is stateless, so a request names no conversation. After each reply its turn waits, and the
first request whose history holds that prompt and that reply takes it. Taking it keeps apart even two
conversations that begin alike.
"""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass, field
from itertools import count

from sidecar.sdk.wrappers.history import Call, Entry, History, Prompt, Reply, Said

_MAX_WAITING = 1000
_CHARS_COMPARED = 200


@dataclass
class Turn:
    """From a prompt to the last reply to it."""

    conversation: str
    is_prompted: bool = False
    """False if its prompt was never seen, and so may have asked for privacy."""
    is_private: bool = False
    brief: str | None = None
    calls: dict[str, Call] = field(default_factory=dict)


@dataclass(frozen=True)
class _Waiting:
    owner: Hashable
    turn: Turn
    prompts: frozenset[int]
    end: int | None
    handle: str


# No lock: a fork could copy it while held, and the collector can end a stream on any thread at any time.
_waiting: dict[int, _Waiting] = {}
_tickets = count()


def take(owner: Hashable, history: History) -> tuple[Turn | None, Sequence[Entry]]:
    """The turn that the request goes on from, if it is known, and the entries that come after it."""
    places = {mark: index for index, mark in enumerate(_marks(history.entries))}
    found = []
    for ticket, waiting in _waiting.copy().items():
        seen = places[waiting.end] + 1 if waiting.end in places else 0
        if history.follows:
            fits = waiting.handle == history.follows
        else:
            # A program may drop its oldest messages, but another conversation has other ones.
            fits = seen > 0 and _prompts(history.entries[:seen]) <= waiting.prompts
        if fits and waiting.owner == owner:
            found.append((seen, ticket))
    for seen, ticket in sorted(found, reverse=True):
        if taken := _waiting.pop(ticket, None):
            return taken.turn, history.entries[seen:]
    return None, history.entries


def leave(owner: Hashable, turn: Turn, history: History, reply: Reply) -> None:
    """Without a whole reply it waits where the request ended, so that a retry has nothing new."""
    entries, handle = list(history.entries), history.follows
    if reply.is_whole:
        # The first call, since a program may put each result straight after its call.
        entries += reply.calls[:1] or ([Said(reply.text)] if reply.text else [])
        handle = handle if history.is_thread else reply.id
    end = _marks(entries)[-1] if entries else None
    ticket = next(_tickets)
    _waiting[ticket] = _Waiting(owner, turn, _prompts(entries), end, handle)
    _waiting.pop(ticket - _MAX_WAITING, None)


def _marks(entries: Sequence[Entry]) -> list[int]:
    """Each stands for an entry and the prompt of its turn."""
    marks, prompt = [], ""
    for entry in entries:
        if isinstance(entry, Prompt):
            prompt = own = entry.text
        elif isinstance(entry, Said):
            own = "".join(entry.text.split())[-_CHARS_COMPARED:]
        else:
            own = entry.id
        marks.append(hash((prompt, type(entry), own)))
    return marks


def _prompts(entries: Sequence[Entry]) -> frozenset[int]:
    return frozenset(hash(entry.text) for entry in entries if isinstance(entry, Prompt))
