"""What sync knows of a memory's edits. It holds none of the memory's words."""

import hashlib
from typing import Annotated

import msgspec
from msgspec import Meta, Struct

FORGOTTEN = 2**31
"""A life after which there is no other."""
Int64 = Annotated[int, Meta(ge=-(2**63), le=2**63 - 1)]
_Clock = Annotated[int, Meta(ge=0, le=2**62)]


class Stamp(Struct, frozen=True, order=True, array_like=True, gc=False):
    """One edit to one part of a memory. Of two, the greater wins."""

    clock: _Clock
    """In microseconds, and past that of every edit that its maker had seen, whatever the time said."""
    pen: str
    """New each time a daemon starts, so that a restored or copied home never writes with a used one."""
    hash: int
    """Of the value that it gave the part."""


class Pedigree(Struct, frozen=True, kw_only=True, omit_defaults=True, forbid_unknown_fields=True):
    life: Annotated[int, Meta(ge=0, le=FORGOTTEN)] = 1
    """Odd while the memory is there. It goes up by one when that is taken back, and when it returns."""
    stamps: dict[str, Stamp] = {}
    """By part."""
    seen: dict[str, _Clock] = {}
    """By pen, the clock of its last edit that has been taken into account."""
    is_common: bool = False
    """Whether a team may have it."""
    cleared: _Clock = 0
    """When its earlier versions were last deleted for quoting what was forgotten."""
    is_pruned: bool = False
    """It was forgotten alone, and what quotes it may stay."""

    @property
    def is_there(self) -> bool:
        return self.life % 2 == 1

    @property
    def is_forgotten(self) -> bool:
        return self.life == FORGOTTEN

    @property
    def digest(self) -> int:
        """Tells one state from another. It is negative for a state that has no words."""
        digest = hash_of(self, size=7) + 1
        return digest if self.is_there else -digest

    def has_seen(self, stamp: Stamp) -> bool:
        return self.seen.get(stamp.pen, -1) >= stamp.clock


def hash_of(value: object, size: int) -> int:
    """Devices compare these, so how it is made must never change."""
    packed = msgspec.msgpack.encode(value, order="sorted")
    return int.from_bytes(hashlib.blake2b(packed, digest_size=size).digest())
