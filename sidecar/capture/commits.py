"""Commits as memories, whichever tool made them."""

import os
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from datetime import datetime
from pathlib import Path

from sidecar.capture.git import git
from sidecar.capture.privacy import MIRROR, is_private
from sidecar.client.redaction import redact
from sidecar.model.errors import InvalidInput
from sidecar.model.ids import commit_memory_id
from sidecar.model.memory import MAX_FILES, MAX_NAME_CHARS, Kind, Source
from sidecar.model.requests import Entry
from sidecar.model.times import parse_time

_MAX_MESSAGE_CHARS = 20_000
# Neither a message nor a path can be empty or hold a NUL, so two NULs before a hash start a commit.
_FORMAT = "--format=%x00%x00%H %at %P%n%B"
_COMMIT_START = re.compile(r"\0\0(?=[0-9a-f]{40,64} )")
_TRAILER = re.compile(r"^(?:[A-Za-z-]+-by|Change-Id): .*\n?", re.IGNORECASE | re.MULTILINE)
_BARE_MERGE = re.compile(r"Merge (?:branch|remote-tracking branch|tag|commit) [^\n]*")


def refs_signature(git_folder: Path) -> frozenset[tuple[str, int, int]]:
    """Changes whenever a branch or a worktree's HEAD moves. Cheap enough to take at every request.

    Git replaces a ref by renaming a new file over it, so its inode and its folder's time change.
    """
    signature: set[tuple[str, int, int]] = set()
    folders = [f"{git_folder}/refs/heads", f"{git_folder}/reftable"]
    files = [f"{git_folder}/HEAD", f"{git_folder}/packed-refs"]
    with suppress(OSError):
        files += [f"{worktree.path}/HEAD" for worktree in os.scandir(f"{git_folder}/worktrees")]
    while folders:
        try:
            entries = list(os.scandir(folder := folders.pop()))
        except OSError:
            continue
        files.append(folder)
        signature.update((entry.path, entry.inode(), 0) for entry in entries)
        folders += [entry.path for entry in entries if entry.is_dir(follow_symlinks=False)]
    for file in files:
        try:
            status = os.stat(file)
        except OSError:
            continue
        signature.add((file, status.st_ino, status.st_mtime_ns))
    return frozenset(signature)


def read_tips(clone: Path) -> list[str]:
    """The commit at each local branch and at each worktree's HEAD."""
    branches = git(clone, "for-each-ref", "--format=%(objectname)", "refs/heads").decode().split()
    worktrees = git(clone, "worktree", "list", "--porcelain").decode(errors="replace")
    heads = re.findall(r"^HEAD (?!0+$)([0-9a-f]+)$", worktrees, re.MULTILINE)
    return sorted({*branches, *heads})


def read_lost(clone: Path, tips: Sequence[str], seen: Sequence[str], limit: int) -> list[str]:
    """The commits that `seen` reach and `tips` no longer do: amended, rebased, squashed or dropped."""
    asked = "\n".join([*seen, *(f"^{tip}" for tip in tips)]).encode()
    options = ["--ignore-missing", "--stdin", f"--max-count={limit}"]
    return git(clone, "rev-list", *options, stdin=asked).decode().split() if seen else []


def read_commits(
    clone: Path, tips: Sequence[str], seen: Sequence[str], limit: int, exclude: Sequence[str]
) -> Iterator[Entry]:
    """The latest commits that `tips` reach and `seen` do not, oldest first."""
    if not tips:
        return
    log = git(
        clone,
        "log",
        "--ignore-missing",  # A tip seen earlier may have been collected since.
        "--stdin",
        "--root",
        f"--max-count={limit}",
        _FORMAT,
        "--encoding=UTF-8",
        "-z",
        "--name-only",
        "--no-renames",
        "--no-show-signature",
        "--no-color",
        "--diff-merges=first-parent",
        stdin="\n".join([*tips, *(f"^{tip}" for tip in seen)]).encode(),
    )
    for commit in reversed(_COMMIT_START.split(log.decode(errors="replace"))[1:]):
        header, _, rest = commit.partition("\n")
        sha, authored, parents = header.split(" ", 2)
        message, *paths = rest.split("\0")
        # Redacted before it is cut, or half a secret could go unrecognised.
        message = _TRAILER.sub("", redact(message))[:_MAX_MESSAGE_CHARS].strip()
        if " " in parents and _BARE_MERGE.fullmatch(message):
            continue
        paths = [path for path in paths if not path.lstrip("\n").startswith(f"{MIRROR}/")]
        files = [
            path.lstrip("\n") for path in paths[: MAX_FILES * 2] if 0 < len(path.strip()) <= MAX_NAME_CHARS
        ]
        yield Entry(
            id=commit_memory_id(sha),
            title=message.partition("\n")[0],
            text=message or "(no message)",
            kind=Kind.COMMIT,
            source=Source.GIT,
            time=_time(authored),
            files=tuple(file for file in files if not is_private(file, exclude))[:MAX_FILES],
            commits=(sha,),
            ref=sha,
        )


def _time(seconds: str) -> datetime | None:
    try:
        return parse_time(seconds.zfill(9)) if seconds else None
    except InvalidInput:
        return None
