"""What a project's mirrors were like when they were last level. It holds hashes, and no memory's words."""

import hashlib
import os
import unicodedata
from pathlib import Path

import msgspec
from msgspec import Struct

from sidecar.model.errors import StoreError
from sidecar.model.memory import Source

LEDGER = "mirror.msgpack"
DELETION = b"deletion"
"""Stands for the version of a file that is gone."""


class Claim(Struct, frozen=True, array_like=True):
    """What an inherited file says of itself, which holds only while the repository is trusted."""

    source: Source
    pinned: bool


class Account(Struct, array_like=True, gc=False):
    """Of one memory. All but `place` and `past` are versions."""

    clock: int = 0
    current: bytes = b""
    """The memory as of that clock."""
    level: bytes = b""
    """The memory when a file last said all of it. Empty if none ever has."""
    file: bytes = b""
    """That file, which may leave things out or have them another way."""
    past: bytes = b""
    """Each part that it has ever had."""
    place: bytes = b""
    is_deleted: bool = False
    claim: Claim | None = None
    inherited: bytes = b""
    """The memory as the repository last worded it."""
    refused: bytes = b""
    """A change that came through git, and waits for trust."""
    refused_parts: tuple[str, ...] = ()


class Seen(Struct, frozen=True, array_like=True, gc=False):
    """A memory's file in one working tree."""

    place: bytes = b""
    blobs: tuple[str, ...] = ()
    version: bytes = b""


class Position(Struct, frozen=True):
    commit: str | None = None
    branch: str | None = None
    moves: bytes = b""
    """Changes with every commit, switch and stash, even if HEAD ends where it began."""
    mark: bytes = b""
    """How far HEAD's log went."""


class Landing(Struct, frozen=True, array_like=True):
    """What a merge, rebase, cherry-pick, revert, commit or pull made of one file."""

    old: str
    new: str
    """The branch's commits before and after."""
    blob: str
    rivals: tuple[str, ...]
    """The blobs that it won over, the branch's own first. A blob is empty where there is no file."""
    is_chosen: bool
    is_contested: bool
    """Whether what was merged in, or rebased onto, had changed the file."""


class Tree(Struct):
    root: bytes
    clone: bytes
    """Shared by the worktrees of a clone, and kept when that is moved."""
    worktree: bytes
    """Git's name for a linked worktree."""
    is_on: bool = False
    position: Position = Position()
    seen: dict[str, Seen] = {}
    landings: dict[bytes, Landing] = {}
    """By place, those that wait: their branch was left before they were seen, or the mirror is off."""


class Ledger(Struct):
    is_trusted: bool = False
    trees: list[Tree] = []
    accounts: dict[str, Account] = {}
    names: dict[bytes, str] = {}
    """By place, the memories of files that state no id."""
    tips: list[str] = []
    """Commits whose changes have been taken up, the latest last."""


def place_of(path: str) -> bytes:
    """Stands for a path in the mirror, however a file system spells it."""
    return hashlib.blake2b(os.fsencode(unicodedata.normalize("NFC", path).lower()), digest_size=8).digest()


def read_ledger(path: Path) -> Ledger:
    try:
        return msgspec.msgpack.decode(path.read_bytes(), type=Ledger)
    except FileNotFoundError:
        return Ledger()
    except (msgspec.DecodeError, UnicodeError):
        raise StoreError(f"{path} is damaged; delete it, then run `sidecar mirror on` again") from None
