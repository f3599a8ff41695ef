"""What git's commits did to the mirror's files."""

import hashlib
import os
from collections.abc import Iterable
from pathlib import Path

from msgspec import Struct

from sidecar.capture.git import git
from sidecar.capture.privacy import MIRROR
from sidecar.sync.folder import MAX_FILE_BYTES
from sidecar.sync.ledger import place_of

PATHS = ("--", f":(icase){MIRROR}")
_MAX_COMMITS = 2000
_RAW = ("diff-tree", "-r", "-z", "--raw", "--no-abbrev", "--no-renames")


class Change(Struct, frozen=True):
    """A blob is empty where there is no file."""

    commit: str
    place: bytes
    old: tuple[str, ...]
    new: str
    status: str


class History:
    def __init__(self, root: Path) -> None:
        self.root = root

    def commits(self, revisions: Iterable[str | None], *options: str) -> list[str]:
        """Newest first."""
        asked = ["rev-list", "--ignore-missing", f"--max-count={_MAX_COMMITS}", *options, "--stdin"]
        given = "".join(f"{revision}\n" for revision in revisions if revision)
        return git(self.root, *asked, stdin=given.encode()).decode().split()

    def changes(self, commits: Iterable[str], *, by_parent: bool = False) -> list[Change]:
        """Unless by parent, a merge changes only the files that differ from all its parents."""
        given = "".join(f"{commit}\n" for commit in commits).encode()
        asked = [*_RAW, "--root", "-m" if by_parent else "-c", "--stdin", *PATHS]
        return _parse(git(self.root, *asked, stdin=given)) if given else []

    def between(self, old: str, new: str) -> list[Change]:
        # An earlier commit may have been collected since.
        return _parse(git(self.root, *_RAW, old, new, *PATHS, ok=(0, 128)))

    def tree_of(self, commit: str | None) -> dict[bytes, str]:
        if commit is None:
            return {}
        nothing = object_id(b"tree", b"", "sha1" if len(commit) == 40 else "sha256")
        return {change.place: change.new for change in self.between(nothing, commit)}

    def labels(self, commits: Iterable[str]) -> dict[str, str]:
        """The date, author and subject of each, which a copy of it keeps."""
        asked = ["log", "--no-walk", "--no-show-signature", "--format=%H %at %ae %s", "--stdin"]
        listed = git(self.root, *asked, stdin="\n".join(commits).encode()).decode(errors="replace")
        return dict(line.partition(" ")[::2] for line in listed.split("\n") if line)

    def content_of(self, blob: str) -> bytes:
        """Empty if there is none, or if it is too large for a mirror."""
        size = git(self.root, "cat-file", "-s", blob, ok=(0, 128)) if blob else b""
        return git(self.root, "cat-file", "blob", blob) if size and int(size) <= MAX_FILE_BYTES else b""


def _parse(raw: bytes) -> list[Change]:
    changes, commit, words = [], "", iter(raw.split(b"\0"))
    for word in words:
        if word.startswith(b":"):
            *fields, new, status = (field if field.strip("0") else "" for field in word.decode().split())
            old = tuple(fields[(len(fields) + 1) // 2 :])
            changes.append(Change(commit, place_in(next(words)), old, new, status))
        else:
            commit = word.decode().strip()
    return changes


def place_in(path: bytes) -> bytes:
    return place_of(os.fsdecode(path).partition("/")[2])


def object_id(kind: bytes, content: bytes, algorithm: str) -> str:
    framed = b"%b %d\0%b" % (kind, len(content), content)
    return hashlib.new(algorithm, framed, usedforsecurity=False).hexdigest()
