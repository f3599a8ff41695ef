"""Recognising transcripts, and telling which were held in a project."""

import os
import re
from contextlib import suppress
from pathlib import Path

from sidecar.capture.checkout import Checkout, find_checkout, is_catch_all
from sidecar.capture.transcripts import claude_code, codex, gemini
from sidecar.capture.transcripts.records import Header, Reader, Records
from sidecar.client.hooks.agents.fields import is_full_path
from sidecar.client.reading import read_at_most

_READERS: tuple[Reader, ...] = (claude_code, codex, gemini)
_OPENING_LINES = 200
_OPENING_CHARS = 64 * 2**20
# Where agents make worktrees, which are mostly gone by the time that a transcript is read.
_WORKTREE = re.compile(r".*?[/\\](?:\.claude[/\\]|\.gemini[/\\]|\.)worktrees[/\\][^/\\]+")


def is_transcript(path: Path) -> bool:
    try:
        return path.is_file() and recognise(path) is not None
    except OSError:
        return False


def find_transcripts(root: Path) -> list[Path]:
    """Those begun in the project, in any of its worktrees or folders. Oldest first."""
    checkout, found = find_checkout(root), []
    if is_catch_all(checkout.root):
        return []
    for path in (path for reader in _READERS for path in reader.usual_files()):
        with suppress(OSError):
            if path.is_file() and (known := recognise(path)):
                header = known[1]
                if not header.is_subagents and top_of(header.folder, checkout):
                    found.append((header.time, path))
    return [path for _, path in sorted(found)]


def recognise(path: Path) -> tuple[Reader, Header] | None:
    for record in Records(path).opening(_OPENING_LINES, _OPENING_CHARS):
        for reader in _READERS:
            if header := reader.header_in(record, path):
                return reader, header
    return None


def top_of(folder: str, checkout: Checkout) -> Path | None:
    """The top of the project's working tree in which the folder lies or lay. None if it is elsewhere."""
    if not is_full_path(folder):
        return None
    place, found = Path(os.path.realpath(folder)), find_checkout(Path(folder))
    if found.git_folder is None:
        tops = _worktrees_of(checkout.git_folder) if checkout.git_folder else [checkout.root]
        return next(filter(place.is_relative_to, tops), None)
    if found.git_folder != checkout.git_folder:
        return None
    removed = _WORKTREE.match(str(place))
    return Path(removed[0]) if removed and found.root in Path(removed[0]).parents else found.root


def _worktrees_of(git_folder: Path) -> list[Path]:
    """Git lists one that was deleted, until it is pruned."""
    pointers = git_folder.glob("worktrees/*/gitdir")
    return [(each.parent / os.fsdecode(read_at_most(each)).strip()).resolve().parent for each in pointers]
