"""Source files as the working tree and git hold them, read with bounded work.

Nothing here asks git to compare the working tree, which would run the repository's own filters.
"""

import os
from collections.abc import Iterator
from functools import lru_cache
from itertools import islice
from pathlib import Path

from msgspec import Struct

from sidecar.capture.checkout import Checkout
from sidecar.capture.commits import refs_signature
from sidecar.capture.git import TooMuchOutput, git
from sidecar.capture.privacy import NOT_THE_MIRROR
from sidecar.model.errors import InvalidInput
from sidecar.model.text import decode_file, valid_unicode

MAX_FILE_CHARS = 1_000_000
_MAX_LISTED_FILES = 20_000
_VENDORED = frozenset({"node_modules", "venv", "target", "build", "dist", "__pycache__"})
_UNDER_WAY = ("MERGE_HEAD", "CHERRY_PICK_HEAD", "REVERT_HEAD", "rebase-merge", "rebase-apply")

Stamp = tuple[int, int, int]
"""When a file was last written or renamed, in nanoseconds, with its size and inode."""


class Head(Struct, frozen=True):
    """What is checked out."""

    branch: str | None = None
    commit: str | None = None
    is_new_branch: bool = False
    """Whether the branch has no commit of its own."""


def as_source(text: str) -> str | None:
    """With one kind of line end and no byte order mark, or None if it is binary or huge."""
    if len(text) > MAX_FILE_CHARS or "\0" in text:
        return None
    return text.removeprefix("\ufeff").replace("\r\n", "\n").replace("\r", "\n")


def read_source(path: Path) -> str | None:
    try:
        if not path.is_file() or path.stat().st_size > MAX_FILE_CHARS:
            return None
        return _decoded(path.read_bytes())
    except (OSError, ValueError):
        return None


def stamp_of(path: str | Path) -> Stamp | None:
    try:
        status = os.stat(path)
    except (OSError, ValueError):
        return None
    return max(status.st_mtime_ns, status.st_ctime_ns), status.st_size, status.st_ino


def read_committed(checkout: Checkout, commit: str, file: str) -> str | None:
    """None if the commit has no such file, or is not in this clone."""
    if checkout.git_folder is None or "\n" in file:
        return None
    name = os.fsencode(f"{commit}:{file}\n")
    try:
        found = git(
            checkout.root, "cat-file", "--batch", stdin=name, ok=(0, 128), max_bytes=MAX_FILE_CHARS + 200
        )
    except TooMuchOutput:
        return None
    header, _, content = found.partition(b"\n")
    return _decoded(content[:-1]) if header.split()[1:2] == [b"blob"] and content else None


def list_files(checkout: Checkout) -> list[str]:
    """Tracked and untracked ones, without those that git ignores."""
    if checkout.git_folder is None:
        return list(islice(_walk(checkout.root), _MAX_LISTED_FILES))
    listed = git(
        checkout.root, "ls-files", "-z", "--cached", "--others", "--exclude-standard", *NOT_THE_MIRROR
    )
    return [os.fsdecode(name) for name in listed.split(b"\0", _MAX_LISTED_FILES)[:-1]]


def last_written(checkout: Checkout) -> list[tuple[int, str]]:
    """Each file with the time of its stamp, newest first."""
    stamps = ((stamp_of(os.path.join(checkout.root, file)), file) for file in list_files(checkout))
    return sorted(((stamp[0], file) for stamp, file in stamps if stamp), reverse=True)


def commits_to(checkout: Checkout, file: str, limit: int) -> list[str]:
    """The latest commits here that changed the file."""
    if checkout.git_folder is None:
        return []
    asked = ["rev-list", f"--max-count={limit}", "HEAD", "--", f":(literal){file}"]
    return git(checkout.root, *asked, ok=(0, 128)).decode().split()


def read_head(checkout: Checkout) -> Head:
    if checkout.git_folder is None:
        return Head()
    return _read_head(checkout.root, hash(refs_signature(checkout.git_folder)))


def is_under_way(checkout: Checkout) -> bool:
    """Whether a merge, rebase, cherry-pick or revert has yet to end."""
    folder = checkout.worktree_folder
    return folder is not None and any(os.path.exists(os.path.join(folder, name)) for name in _UNDER_WAY)


def came_from_git(checkout: Checkout, file: str, text: str, *, by_editor: bool) -> bool:
    """Whether a file got this text by a switch, pull, stash or restore, or only went back to HEAD's."""
    folder = checkout.worktree_folder
    if folder is None:
        return False
    if not by_editor and (is_under_way(checkout) or (folder / "index.lock").exists()):
        return True
    committed = read_committed(checkout, "HEAD", file)
    if committed is None or committed.rstrip("\n") != text.rstrip("\n"):
        return False
    # An agent edits and commits before a language server has caught up.
    try:
        with (folder / "logs" / "HEAD").open("rb") as log:
            status = os.fstat(log.fileno())
            log.seek(max(0, status.st_size - 4096))
            action = log.read().rstrip().rpartition(b"\n")[2].partition(b"\t")[2]
        return (
            not action.startswith(b"commit") or (checkout.root / file).stat().st_mtime_ns > status.st_mtime_ns
        )
    except OSError:
        return True


@lru_cache(maxsize=32)
def _read_head(root: Path, signature: int) -> Head:
    def ask(*arguments: str) -> str:
        return valid_unicode(os.fsdecode(git(root, *arguments, ok=(0, 1)))).strip()

    branch = ask("symbolic-ref", "--quiet", "--short", "HEAD")
    commit = ask("rev-parse", "--quiet", "--verify", "HEAD")
    holders = (
        branch
        and commit
        and ask("for-each-ref", "--count=2", "--format=x", "--contains", commit, "refs/heads")
    )
    return Head(branch or None, commit or None, is_new_branch=holders.count("x") > 1)


def _decoded(content: bytes) -> str | None:
    try:
        return as_source(decode_file(content))
    except InvalidInput:
        return None


def _walk(root: Path) -> Iterator[str]:
    for folder, subfolders, files in islice(os.walk(root), _MAX_LISTED_FILES):
        subfolders[:] = [name for name in subfolders if name not in _VENDORED and not name.startswith(".")]
        yield from (Path(folder, name).relative_to(root).as_posix() for name in files)
