"""Finding the working tree that a folder belongs to, without starting a process."""

import os
from collections.abc import Iterable
from functools import cache

from sidecar.client.reading import read_at_most


def find_root(folder: str) -> tuple[str, str | None]:
    """The top of the working tree and the folder that all its worktrees share. Outside git, the folder."""
    folder = candidate = os.path.realpath(folder)
    home = _home()
    # A repository of dotfiles in the home folder does not make everything under it one project.
    while candidate == folder or candidate not in (home, os.path.dirname(candidate)):
        if git_folder := _git_folder(candidate):
            return candidate, git_folder
        if candidate == os.path.dirname(candidate):
            break
        candidate = os.path.dirname(candidate)
    return folder, None


def clone_of(root: str, git_folder: str | None) -> str:
    """What stands for a clone in a project's hints. `git init` does not change it."""
    if git_folder is None:
        return root
    return os.path.dirname(git_folder) if os.path.basename(git_folder) == ".git" else git_folder


def stamp_of_clone(git_folder: str | None) -> str:
    """Survives a move, and differs for a repository made anew in the same place."""
    if git_folder is None:
        return ""
    try:
        # Git writes this file once. Inode numbers alone are soon used again.
        status = os.stat(os.path.join(git_folder, "description"))
    except OSError:
        return ""
    return f"{status.st_ino}-{status.st_mtime_ns}"


def is_catch_all(folder: str) -> bool:
    """Where a program starts when it has no workspace: the home folder, or the top of a disk."""
    return folder in (os.path.dirname(folder), _home())


def is_excluded(folder: str, excluded: Iterable[str]) -> bool:
    """Whether the folder, or the clone of which it is a worktree, lies in one of those."""
    tops = tuple(_spelled(os.path.expanduser(top)) for top in excluded if top.strip())
    if not tops:
        return False
    return any(_spelled(place).startswith(tops) for place in (folder, clone_of(*find_root(folder))))


def worktree_folder(root: str) -> str | None:
    """Where git keeps this working tree's own HEAD, index and log."""
    folder = os.path.join(root, ".git")
    try:
        if os.path.isfile(folder):  # A worktree or a submodule.
            folder = os.path.join(root, _read_path(folder))
        return folder if os.path.isfile(os.path.join(folder, "HEAD")) else None
    except (OSError, ValueError):
        return None


def _home() -> str:
    return _resolved_once(os.path.expanduser("~"))


@cache
def _resolved_once(folder: str) -> str:
    return os.path.realpath(folder)


def _git_folder(root: str) -> str | None:
    """`root` has no links in it."""
    folder = worktree_folder(root)
    try:
        if folder and os.path.isfile(shared := os.path.join(folder, "commondir")):
            folder = os.path.join(folder, _read_path(shared))
        is_plain = folder == os.path.join(root, ".git") and not os.path.islink(folder)
        return folder if is_plain or folder is None else os.path.realpath(folder)
    except (OSError, ValueError):
        return None


def _read_path(pointer: str) -> str:
    return os.fsdecode(read_at_most(pointer).removeprefix(b"gitdir:").strip())


def _spelled(folder: str) -> str:
    from sidecar.client.system import folded

    return os.path.join(folded(os.path.realpath(folder)), "")
