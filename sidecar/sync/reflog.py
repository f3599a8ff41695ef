"""What was done in this clone. Authors can be forged. The reflog, which git keeps of it alone, cannot."""

import hashlib
import re
from itertools import pairwise
from pathlib import Path

from msgspec import Struct

from sidecar.capture.git import git

_MAX_ENTRIES = 10_000
_MAX_MOVES = 200
_MARKED_ENTRIES = 5
_MADE = re.compile(r"(?:commit(?: \((?:amend|initial)\))?|revert): ")
_REPLAYED = re.compile(
    r"cherry-pick: (?!fast-forward)|commit \(cherry-pick\): "
    r"|[^:]* \((?:pick|continue|reword|edit|squash|fixup)\): "
)
_MERGED = re.compile(r"commit \(merge\): |(?:merge|pull)\b.*: Merge made by ")
_FORWARDED = re.compile(r"merge .*: Fast-forward|cherry-pick: fast-forward")
_PULLED = re.compile(r"pull\b.*: Fast-forward")
_REBASED = re.compile(r"(?:rebase|pull)\b.* \(finish\): returning to (refs/heads/\S+)")
_ONTO = re.compile(r"\(finish\): \S+ onto ([0-9a-f]+)$")


class _Entry(Struct, frozen=True):
    commit: str
    when: str
    action: str


class Deeds(Struct, frozen=True):
    """Commits, by what was done with them here."""

    made: set[str]
    replayed: set[str]
    merged: set[str]
    visited: list[str]


class Move(Struct, frozen=True):
    """A branch gained commits, as it does not by a switch or a reset."""

    old: str
    new: str
    other: str | None
    """What was merged in or rebased onto. A file that it changed was chosen even if it stayed as it was."""
    is_chosen: bool
    """False where a pull only caught up."""


def read_deeds(root: Path) -> Deeds:
    entries = _entries(root, "--exclude=refs/stash", "--all")
    made, replayed, merged = (
        {entry.commit for entry in entries if pattern.match(entry.action)}
        for pattern in (_MADE, _REPLAYED, _MERGED)
    )
    return Deeds(made, replayed, merged, list(dict.fromkeys(entry.commit for entry in entries)))


def read_mark(root: Path) -> bytes:
    """Stands for the present end of HEAD's log. A length would not, since git drops old entries."""
    return _mark_of(_entries(root, "HEAD", limit=_MARKED_ENTRIES))


def moves_since(root: Path, mark: bytes) -> list[Move]:
    """Oldest first, and none if the mark is no longer in the log."""
    entries = _entries(root, "HEAD")
    ends = (at for at in range(len(entries) + 1) if _mark_of(entries[at : at + _MARKED_ENTRIES]) == mark)
    moves = []
    for entry, before in pairwise(entries[: next(ends, 0) + 1]):
        action = entry.action
        if rebased := _REBASED.match(action):
            moves += _rebase(root, rebased[1], entry.commit)
        elif _REPLAYED.match(action) and action.startswith(("rebase", "pull")):
            continue  # The steps of a rebase count only once it has ended.
        elif any(pattern.match(action) for pattern in (_MADE, _REPLAYED, _MERGED, _FORWARDED, _PULLED)):
            other = entry.commit if _MERGED.match(action) else None
            moves.append(Move(before.commit, entry.commit, other, is_chosen=not _PULLED.match(action)))
        if len(moves) == _MAX_MOVES:
            break
    return moves[::-1]


def _rebase(root: Path, branch: str, commit: str) -> list[Move]:
    """HEAD's log does not say where the branch was, since a rebase can be started from another."""
    for new, old in pairwise(_entries(root, branch)):
        if new.commit == commit and (onto := _ONTO.search(new.action)):
            return [Move(old.commit, commit, onto[1], is_chosen=True)]
    return []


def _entries(root: Path, *refs: str, limit: int = _MAX_ENTRIES) -> list[_Entry]:
    asked = ["log", "-g", "--no-show-signature", "--date=unix", "--format=%H %gd %gs", f"--max-count={limit}"]
    # A branch may have been deleted since, and HEAD may have no commit yet.
    lines = git(root, *asked, "--ignore-missing", *refs, "--").decode(errors="replace").split("\n")
    return [_Entry(*line.split(" ", 2)) for line in lines if line]


def _mark_of(entries: list[_Entry]) -> bytes:
    return hashlib.blake2b(repr(entries).encode(), digest_size=8).digest()
