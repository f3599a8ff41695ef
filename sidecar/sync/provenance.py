"""How a change reached the mirror: by hand, in someone's commit, or by git going to another version.

Git is asked only about commits, the index and its logs. Files are hashed here, so no filter runs.
"""

import hashlib
import os
import re
import time
from collections.abc import Iterable, Sequence
from enum import Enum, auto
from functools import cached_property

from msgspec import Struct

from sidecar.capture.checkout import Checkout
from sidecar.capture.commits import refs_signature
from sidecar.capture.git import git
from sidecar.capture.privacy import MIRROR
from sidecar.capture.sources import read_head, stamp_of
from sidecar.sync.ledger import Position, place_of

_MAX_COMMITS = 2000
_PATHS = ("--", f":(icase){MIRROR}")
_RAW = ("diff-tree", "-r", "-z", "--raw", "--no-abbrev", "--no-renames")
_UNDER_WAY = ("MERGE_HEAD", "CHERRY_PICK_HEAD", "REVERT_HEAD", "rebase-merge", "rebase-apply")
_LOCK_IS_STALE_NS = 30 * 10**9
# Authors can be forged. The reflog, which git keeps of this clone alone, cannot.
_MADE = re.compile(r"(?:commit(?: \((?:amend|initial)\))?|revert): ")
_REPLAYED = re.compile(
    r"cherry-pick: (?!fast-forward)|[^:]* \((?:pick|continue|reword|edit|squash|fixup)\): "
)
_INDEX_ENTRY = re.compile(rb"(\S) \d+ (\w+) 0\t([^\0]*)\0.*\n\s*mtime: (\d+):(\d+)")


class Way(Enum):
    HAND = auto()
    OWN_COMMIT = auto()
    FOREIGN = auto()
    REVISITED = auto()
    """Git only went to another branch, commit or stash."""
    UNDER_WAY = auto()
    """A merge or a rebase has yet to end."""


class _Change(Struct, frozen=True):
    commit: str
    place: bytes
    old: tuple[str, ...]
    new: str
    status: str


class _Staged(Struct, frozen=True):
    blob: str
    written_ns: int
    is_sparse: bool


def git_signature(checkout: Checkout) -> object:
    """Changes whenever a `Position` may have. Starts no process."""
    folder = checkout.worktree_folder
    if folder is None or checkout.git_folder is None:
        return None
    return refs_signature(checkout.git_folder), stamp_of(folder / "logs" / "HEAD"), is_under_way(checkout)


def is_under_way(checkout: Checkout) -> bool:
    folder = checkout.worktree_folder
    return folder is not None and any(os.path.exists(os.path.join(folder, name)) for name in _UNDER_WAY)


def is_locked(checkout: Checkout) -> bool:
    """Whether git may be writing the working tree at this moment."""
    folder = checkout.worktree_folder
    lock = stamp_of(folder / "index.lock") if folder else None
    return lock is not None and abs(time.time_ns() - lock[0]) < _LOCK_IS_STALE_NS


def read_position(checkout: Checkout) -> Position:
    if (folder := checkout.worktree_folder) is None:
        return Position()
    head = read_head(checkout)
    log = stamp_of(folder / "logs" / "HEAD")
    # Without a log, another worktree's commits count too.
    refs = ["refs/stash"] if log else ["refs/stash", "refs/heads"]
    moves = git(checkout.root, "for-each-ref", *refs) + repr(log and log[1]).encode()
    return Position(head.commit, head.branch, hashlib.blake2b(moves, digest_size=8).digest())


def read_algorithm(checkout: Checkout) -> str:
    if checkout.git_folder is None:
        return "sha1"
    named = git(checkout.root, "config", "--local", "extensions.objectformat", ok=(0, 1))
    return "sha256" if named.strip().lower() == b"sha256" else "sha1"


def blobs_of(content: bytes, algorithm: str) -> tuple[str, ...]:
    """What git may call a file, with its line ends converted or not."""
    spellings = dict.fromkeys((content.replace(b"\r\n", b"\n"), content))
    return tuple(_object_id(b"blob", spelling, algorithm) for spelling in spellings)


class Provenance:
    """For one look at one working tree: it keeps what git has said."""

    def __init__(self, checkout: Checkout, earlier: Position, now: Position, tips: Sequence[str]) -> None:
        self.has_moved = earlier != now
        self._checkout = checkout
        self._earlier = earlier
        self._now = now
        self._tips = tips
        self.is_under_way = is_under_way(checkout)

    def of_file(self, place: bytes, blobs: Iterable[str], written_ns: int) -> Way:
        if self._checkout.git_folder is None:
            return Way.HAND
        staged, names = self._index.get(place), set(blobs)
        # A repository's attributes can make git write other bytes than it holds.
        is_checked_out = staged is not None and staged.written_ns == written_ns
        if staged and is_checked_out:
            names.add(staged.blob)
        if staged and staged.blob in names and self.is_under_way:
            return Way.UNDER_WAY
        committed = self._head.get(place)
        if (place, committed) in self._news and not self.is_under_way:
            # Even if the file differs from it: a stash may have been merged into what was pulled.
            if committed not in self._own_blobs or committed in self._foreign_blobs:
                return Way.FOREIGN
            if committed in names:
                return Way.OWN_COMMIT
        if committed in names:
            return Way.REVISITED if is_checked_out or self.has_moved else Way.HAND
        is_squashed = staged is not None and staged.blob in names and self._is_squashing
        return Way.FOREIGN if is_squashed or names & self._foreign_blobs else Way.HAND

    def of_absence(self, place: bytes) -> Way:
        if self._checkout.git_folder is None:
            return Way.HAND
        if self.is_under_way:
            return Way.UNDER_WAY
        staged = self._index.get(place)
        if place in self._head or staged:
            if staged is None and self._is_squashing:
                return Way.FOREIGN
            return Way.REVISITED if staged and staged.is_sparse else Way.HAND
        if not self.has_moved:
            return Way.HAND
        if commit := self._deletions.get(place):
            is_own = commit in self._log[0]
            if self._earlier.branch == self._now.branch or (is_own and commit in self._unseen):
                return Way.OWN_COMMIT if is_own else Way.FOREIGN
        return Way.REVISITED if place in self._ever_held else Way.HAND

    def is_own(self, place: bytes, blobs: Iterable[str]) -> bool:
        """Whether nobody else can have begun this file."""
        if self._checkout.git_folder is None:
            return True
        own, foreign = self._places
        is_untouched = place not in foreign and self._foreign_blobs.isdisjoint(blobs)
        return is_untouched and (place in own or place not in self._head)

    def was_replaced(self, blobs: Iterable[str]) -> bool:
        """Whether a new commit was made over this very content, and so knew of it."""
        return not self._replaced.isdisjoint(blobs)

    def is_elsewhere(self, place: bytes) -> bool:
        """Whether only another branch or a stash has the file. A copy here would stand in git's way."""
        return self._now.commit is not None and place not in self._head and place in self._away

    @cached_property
    def _head(self) -> dict[bytes, str]:
        return self._tree_of(self._now.commit)

    @cached_property
    def _index(self) -> dict[bytes, _Staged]:
        listed = git(self._checkout.root, "ls-files", "-z", "-t", "--stage", "--debug", *_PATHS)
        return {
            _place(path): _Staged(blob.decode(), int(seconds) * 10**9 + int(nanoseconds), tag == b"S")
            for tag, blob, path, seconds, nanoseconds in _INDEX_ENTRY.findall(listed)
        }

    @cached_property
    def _is_squashing(self) -> bool:
        folder = self._checkout.worktree_folder
        return folder is not None and (folder / "SQUASH_MSG").exists()

    @cached_property
    def _unseen(self) -> set[str]:
        return set(self._commits([self._now.commit, *(f"^{tip}" for tip in self._tips)]))

    @cached_property
    def _unseen_changes(self) -> list[_Change]:
        return self._changes(self._unseen)

    @cached_property
    def _news(self) -> set[tuple[bytes, str]]:
        return {(change.place, change.new) for change in self._unseen_changes}

    @cached_property
    def _replaced(self) -> set[str]:
        return {blob for change in self._unseen_changes for blob in change.old}

    @cached_property
    def _deletions(self) -> dict[bytes, str]:
        commits = self._commits([self._now.commit, self._earlier.commit and f"^{self._earlier.commit}"])
        changes = reversed(self._changes(commits))
        return {change.place: change.commit for change in changes if change.status.startswith("D")}

    @cached_property
    def _log(self) -> tuple[set[str], set[str], list[str]]:
        """The commits made here, those only replayed here, and all that were ever checked out."""
        asked = ["log", "-g", "--no-show-signature", "--format=%H %gs", f"--max-count={5 * _MAX_COMMITS}"]
        lines = git(self._checkout.root, *asked, "--exclude=refs/stash", "--all").decode(errors="replace")
        entries = [line.partition(" ")[::2] for line in lines.split("\n") if line]
        return (
            {commit for commit, action in entries if _MADE.match(action)},
            {commit for commit, action in entries if _REPLAYED.match(action)},
            list(dict.fromkeys(commit for commit, _ in entries)),
        )

    @cached_property
    def _recent(self) -> list[_Change]:
        return self._changes(self._commits(self._log[2], "--exclude=refs/stash", "--all"))

    @cached_property
    def _foreign(self) -> list[_Change]:
        made, replayed, _ = self._log
        return [change for change in self._recent if not (change.commit in made or change.commit in replayed)]

    @cached_property
    def _own_blobs(self) -> set[str]:
        return {change.new for change in self._recent if change.commit in self._log[0]}

    @cached_property
    def _foreign_blobs(self) -> set[str]:
        return {change.new for change in self._foreign}

    @cached_property
    def _places(self) -> tuple[set[bytes], set[bytes]]:
        added = (change for change in self._recent if change.status == "A" and change.commit in self._log[0])
        return {change.place for change in added}, {change.place for change in self._foreign}

    @cached_property
    def _stashed(self) -> list[_Change]:
        """A stash keeps staged and untracked files in its later parents."""
        asked = ["log", "-g", "--no-show-signature", "--format=%P", "--ignore-missing", "--glob=refs/stas[h]"]
        stashes = git(self._checkout.root, *asked).decode().splitlines()
        return self._changes([parent for stash in stashes for parent in stash.split()[1:]])

    @cached_property
    def _ever_held(self) -> set[bytes]:
        return {*self._tree_of(self._earlier.commit), *(c.place for c in self._recent + self._stashed)}

    @cached_property
    def _away(self) -> set[bytes]:
        commits = self._commits([f"^{self._now.commit}"], "--branches", "--remotes")
        return {change.place for change in self._changes(commits) + self._stashed}

    def _commits(self, revisions: Iterable[str | None], *options: str) -> list[str]:
        """Newest first."""
        asked = ["rev-list", "--ignore-missing", f"--max-count={_MAX_COMMITS}", *options, "--stdin"]
        given = "".join(f"{revision}\n" for revision in revisions if revision)
        return git(self._checkout.root, *asked, stdin=given.encode()).decode().split()

    def _changes(self, commits: Iterable[str]) -> list[_Change]:
        given = "".join(f"{commit}\n" for commit in commits).encode()
        asked = [*_RAW, "--root", "-c", "--stdin", *_PATHS]
        return _parse(git(self._checkout.root, *asked, stdin=given)) if given else []

    def _tree_of(self, commit: str | None) -> dict[bytes, str]:
        if commit is None:
            return {}
        nothing = _object_id(b"tree", b"", "sha1" if len(commit) == 40 else "sha256")
        # An earlier commit may have been collected since.
        raw = git(self._checkout.root, *_RAW, nothing, commit, *_PATHS, ok=(0, 128))
        return {change.place: change.new for change in _parse(raw)}


def _parse(raw: bytes) -> list[_Change]:
    changes, commit, words = [], "", iter(raw.split(b"\0"))
    for word in words:
        if word.startswith(b":"):
            *fields, new, status = word.decode().split()
            old = tuple(fields[(len(fields) + 1) // 2 :])
            changes.append(_Change(commit, _place(next(words)), old, new, status))
        else:
            commit = word.decode().strip()
    return changes


def _place(path: bytes) -> bytes:
    return place_of(os.fsdecode(path).partition("/")[2])


def _object_id(kind: bytes, content: bytes, algorithm: str) -> str:
    framed = b"%b %d\0%b" % (kind, len(content), content)
    return hashlib.new(algorithm, framed, usedforsecurity=False).hexdigest()
