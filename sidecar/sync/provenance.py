"""How a change reached the mirror: by hand, in someone's commit, or by git going to another version.

Git is asked only about its objects, index and logs. Files are hashed here, so no filter runs.
"""

import hashlib
import re
import time
from collections.abc import Iterable, Sequence
from enum import Enum, auto
from functools import cached_property

from msgspec import Struct

from sidecar.capture.checkout import Checkout
from sidecar.capture.commits import refs_signature
from sidecar.capture.git import git
from sidecar.capture.sources import is_under_way, read_head, stamp_of
from sidecar.sync.history import PATHS, Change, History, object_id, place_in
from sidecar.sync.landings import landings_after
from sidecar.sync.ledger import Landing, Position, Tree
from sidecar.sync.reflog import Deeds, moves_since, read_deeds, read_mark

_LOCK_IS_STALE_NS = 30 * 10**9
_INDEX_ENTRY = re.compile(rb"(\S) \d+ (\w+) 0\t([^\0]*)\0.*\n\s*mtime: (\d+):(\d+)")


class Way(Enum):
    HAND = auto()
    OWN_COMMIT = auto()
    FOREIGN = auto()
    REVISITED = auto()
    """Git only went to another branch, commit or stash."""
    UNDER_WAY = auto()
    """A merge or a rebase has yet to end."""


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
    digest = hashlib.blake2b(moves, digest_size=8).digest()
    return Position(head.commit, head.branch, digest, read_mark(checkout.root))


def read_algorithm(checkout: Checkout) -> str:
    if checkout.git_folder is None:
        return "sha1"
    named = git(checkout.root, "config", "--local", "extensions.objectformat", ok=(0, 1))
    return "sha256" if named.strip().lower() == b"sha256" else "sha1"


def blobs_of(content: bytes, algorithm: str) -> tuple[str, ...]:
    """What git may call a file, with its line ends converted or not."""
    spellings = dict.fromkeys((content.replace(b"\r\n", b"\n"), content))
    return tuple(object_id(b"blob", spelling, algorithm) for spelling in spellings)


class Provenance:
    """For one look at one working tree: it keeps what git has said."""

    def __init__(self, checkout: Checkout, record: Tree, now: Position, tips: Sequence[str]) -> None:
        self.has_moved = record.position != now
        self.history = History(checkout.root)
        self._checkout = checkout
        self._earlier = record.position
        self._waiting = record.landings
        self._now = now
        self._tips = tips
        self.is_under_way = is_under_way(checkout)
        self._spans: dict[tuple[str, str], tuple[list[Change], list[Change]]] = {}

    @cached_property
    def landed(self) -> dict[bytes, Landing]:
        """By place, those that HEAD holds and that have not been dealt with."""
        if self.is_under_way:
            return {}
        return {
            place: landing
            for place, landing in self._landings.items()
            if landing.new not in self._left and self._head.get(place, "") == landing.blob
        }

    @property
    def waiting(self) -> dict[bytes, Landing]:
        return {place: landing for place, landing in self._landings.items() if landing.new in self._left}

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
        # Even if the file differs from the commit: a stash may have been merged into what was pulled.
        if landing := self.landed.get(place):
            is_own = self._is_own_landing(place, landing)
        elif (place, committed) in self._news and not self.is_under_way:
            is_own = committed in self._own_blobs and committed not in self._foreign_blobs
            is_own = is_own and not self._has_strangers(place, self._unseen_changes)
        else:
            is_own = None
        if is_own is False:
            return Way.FOREIGN
        if is_own and committed in names:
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
        if landing := self.landed.get(place):
            return Way.OWN_COMMIT if self._is_own_landing(place, landing) else Way.FOREIGN
        if commit := self._deletions.get(place):
            is_own = commit in self._deeds.made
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
        pulled = (landing.rivals[0] for landing in self.landed.values())
        return not (self._replaced.isdisjoint(blobs) and set(blobs).isdisjoint(pulled))

    def is_elsewhere(self, place: bytes) -> bool:
        """Whether only another branch or a stash has the file. A copy here would stand in git's way."""
        return self._now.commit is not None and place not in self._head and place in self._away

    def unmerged_changes(self, place: bytes) -> list[Change]:
        """Other people's, that HEAD lacks. A squash or a patch can blend them in and leave no trace."""
        if self._checkout.git_folder is None:
            return []
        return [
            change for change in self._strangers if change.place == place and change.commit in self._unmerged
        ]

    def _is_own_landing(self, place: bytes, landing: Landing) -> bool:
        """Git blends both sides, so one change by someone else makes the result theirs, unless it lost."""
        if landing.blob and any(change.new == landing.blob for change in self._strangers):
            return False
        if landing.blob == landing.rivals[0] and landing.blob in self._own_blobs:
            return True
        changes, merges = self._span(landing.old, landing.new)
        # Without a change, the one that counts lies beyond the commits that are searched.
        return any(change.place == place for change in changes) and not (
            self._has_strangers(place, changes + self._unseen_changes)
            or any(merge.place == place and not self._follows(merge) for merge in merges)
        )

    def _follows(self, merge: Change) -> bool:
        """Whether commits led from the parent's version to the merge's, which otherwise overruled it."""
        steps = [change for change in self._recent if change.place == merge.place]
        reached = set(merge.old)
        while more := {step.new for step in steps if not reached.isdisjoint(step.old)} - reached:
            reached |= more
        return merge.new in reached

    def _has_strangers(self, place: bytes, changes: Iterable[Change]) -> bool:
        return any(change.place == place and not self._is_own_commit(change.commit) for change in changes)

    def _is_own_commit(self, commit: str) -> bool:
        deeds = self._deeds
        return commit in deeds.made or commit in deeds.merged or commit in self._own_replays

    def _lacking(self, commits: Iterable[str]) -> set[str]:
        return set(self.history.commits([*commits, self._now.commit and f"^{self._now.commit}"]))

    def _span(self, old: str, new: str) -> tuple[list[Change], list[Change]]:
        """Of the commits that only one of the two has, and by parent of other people's merges among them."""
        if (old, new) not in self._spans:
            history, span = self.history, [f"{old}...{new}"]
            merges = set(history.commits(span, "--merges")) - self._deeds.merged - self._deeds.made
            self._spans[old, new] = (
                history.changes(history.commits(span)),
                history.changes(merges, by_parent=True),
            )
        return self._spans[old, new]

    @cached_property
    def _landings(self) -> dict[bytes, Landing]:
        mark = self._earlier.mark
        moves = moves_since(self._checkout.root, mark) if mark and mark != self._now.mark else []
        return landings_after(self._waiting, moves, self.history)

    @cached_property
    def _unmerged(self) -> set[str]:
        return self._lacking(change.commit for change in self._strangers)

    @cached_property
    def _left(self) -> set[str]:
        """Includes the commit of each landing that HEAD does not descend from."""
        return self._lacking(landing.new for landing in self._landings.values())

    @cached_property
    def _own_replays(self) -> set[str]:
        """Copies of commits made here, unless someone else's commit looks the same."""
        labels = self.history.labels({change.commit for change in self._recent})
        own = {label for commit, label in labels.items() if commit in self._deeds.made}
        own -= {labels.get(change.commit) for change in self._strangers}
        return {commit for commit in self._deeds.replayed if labels.get(commit) in own}

    @cached_property
    def _head(self) -> dict[bytes, str]:
        return self.history.tree_of(self._now.commit)

    @cached_property
    def _index(self) -> dict[bytes, _Staged]:
        listed = git(self._checkout.root, "ls-files", "-z", "-t", "--stage", "--debug", *PATHS)
        return {
            place_in(path): _Staged(blob.decode(), int(seconds) * 10**9 + int(nanoseconds), tag == b"S")
            for tag, blob, path, seconds, nanoseconds in _INDEX_ENTRY.findall(listed)
        }

    @cached_property
    def _is_squashing(self) -> bool:
        folder = self._checkout.worktree_folder
        return folder is not None and (folder / "SQUASH_MSG").exists()

    @cached_property
    def _unseen(self) -> set[str]:
        return set(self.history.commits([self._now.commit, *(f"^{tip}" for tip in self._tips)]))

    @cached_property
    def _unseen_changes(self) -> list[Change]:
        return self.history.changes(self._unseen)

    @cached_property
    def _news(self) -> set[tuple[bytes, str]]:
        return {(change.place, change.new) for change in self._unseen_changes}

    @cached_property
    def _replaced(self) -> set[str]:
        return {blob for change in self._unseen_changes for blob in change.old}

    @cached_property
    def _deletions(self) -> dict[bytes, str]:
        commits = self.history.commits(
            [self._now.commit, self._earlier.commit and f"^{self._earlier.commit}"]
        )
        changes = reversed(self.history.changes(commits))
        return {change.place: change.commit for change in changes if change.status.startswith("D")}

    @cached_property
    def _deeds(self) -> Deeds:
        return read_deeds(self._checkout.root)

    @cached_property
    def _recent(self) -> list[Change]:
        return self.history.changes(
            self.history.commits([*self._deeds.visited, "FETCH_HEAD"], "--exclude=refs/stash", "--all")
        )

    @cached_property
    def _strangers(self) -> list[Change]:
        here = self._deeds.made | self._deeds.replayed | self._deeds.merged
        return [change for change in self._recent if change.commit not in here]

    @cached_property
    def _foreign(self) -> list[Change]:
        """With the merges made here that may hold their words."""
        places, merged = {change.place for change in self._strangers}, self._deeds.merged
        return self._strangers + [c for c in self._recent if c.commit in merged and c.place in places]

    @cached_property
    def _own_blobs(self) -> set[str]:
        return {change.new for change in self._recent if change.commit in self._deeds.made}

    @cached_property
    def _foreign_blobs(self) -> set[str]:
        return {change.new for change in self._foreign}

    @cached_property
    def _places(self) -> tuple[set[bytes], set[bytes]]:
        added = (
            change for change in self._recent if change.status == "A" and change.commit in self._deeds.made
        )
        return {change.place for change in added}, {change.place for change in self._foreign}

    @cached_property
    def _stashed(self) -> list[Change]:
        """A stash keeps staged and untracked files in its later parents."""
        asked = ["log", "-g", "--no-show-signature", "--format=%P", "--ignore-missing", "--glob=refs/stas[h]"]
        stashes = git(self._checkout.root, *asked).decode().splitlines()
        return self.history.changes([parent for stash in stashes for parent in stash.split()[1:]])

    @cached_property
    def _ever_held(self) -> set[bytes]:
        return {*self.history.tree_of(self._earlier.commit), *(c.place for c in self._recent + self._stashed)}

    @cached_property
    def _away(self) -> set[bytes]:
        commits = self.history.commits([f"^{self._now.commit}"], "--branches", "--remotes")
        return {change.place for change in self.history.changes(commits) + self._stashed}
