"""A version is a short hash for each part of a memory. It shows what changed, and holds no words."""

import hashlib
from collections.abc import Callable, Container

import msgspec
from msgspec.structs import replace

from sidecar.model.grounds import Grounds
from sidecar.model.memory import Memory
from sidecar.model.times import to_microseconds

_WIDTH = 4
_PARTS: dict[str, Callable[[Memory], object]] = {
    "words": lambda memory: (memory.title, memory.text),
    "kind": lambda memory: memory.kind,
    "state": lambda memory: (memory.state, memory.successor),
    "tags": lambda memory: memory.tags,
    "pinned": lambda memory: memory.pinned,
    "files": lambda memory: memory.files,
    "time": lambda memory: to_microseconds(memory.time),
    "source": lambda memory: memory.source,
    "links": lambda memory: (memory.ref or None, memory.sources, *memory.needs),
    "grounds": lambda memory: (
        memory.grounds.anchors if memory.grounds else (),
        memory.remedy and replace(memory.remedy, repeats=0),
    ),
    "standing": lambda memory: (float(memory.confidence), memory.commits),
}
_FIELDS = {
    "words": ("title", "text"),
    "state": ("state", "successor"),
    "links": ("ref", "sources", "needs"),
    "standing": ("confidence", "commits"),
}
_SPANS = {part: slice(at * _WIDTH, (at + 1) * _WIDTH) for at, part in enumerate(_PARTS)}
_UNSTATED = bytes(_WIDTH)

# These move when a fix is repeated or committed. They are written along with a change, and are never one.
PASSENGERS = frozenset({"standing"})
WORDING = frozenset({"words", "kind"})


def version_of(memory: Memory, unstated: Container[str] = ()) -> bytes:
    return b"".join(
        _UNSTATED
        if part in unstated
        else hashlib.blake2b(msgspec.msgpack.encode((part, read(memory))), digest_size=_WIDTH).digest()
        for part, read in _PARTS.items()
    )


def changed_parts(old: bytes, new: bytes) -> set[str]:
    """Leaving a part unstated does not change it."""
    if old == new:
        return set()
    return {part for part, span in _SPANS.items() if new[span] not in (old[span], _UNSTATED)}


def is_same(old: bytes, new: bytes) -> bool:
    return changed_parts(old, new) <= PASSENGERS


def blend(version: bytes, other: bytes, parts: Container[str]) -> bytes:
    return b"".join((other if part in parts else version)[span] for part, span in _SPANS.items())


def parts_within(past: bytes, version: bytes) -> set[str]:
    return {part for part, span in _SPANS.items() if version[span] in past}


def remembering(past: bytes, version: bytes) -> bytes:
    return past + b"".join(version[span] for span in _SPANS.values() if version[span] not in past)


def with_parts(memory: Memory, other: Memory, parts: set[str]) -> Memory:
    """The branch that it was made on and its count of repeats are this device's, and stay."""
    names = [name for part in parts - {"grounds"} for name in _FIELDS.get(part, (part,))]
    memory = replace(memory, **{name: getattr(other, name) for name in names})
    if "words" in parts:
        memory = replace(memory, author=other.author)
    if "grounds" not in parts:
        return memory
    grounds = replace(
        memory.grounds or Grounds(),
        anchors=other.grounds.anchors if other.grounds else (),
        remedy=other.remedy and replace(other.remedy, repeats=memory.repeats),
    )
    return replace(memory, grounds=None if grounds == Grounds() else grounds)
