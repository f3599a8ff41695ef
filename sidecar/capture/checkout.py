"""Finding the working tree that a folder belongs to, without starting a process."""

import os
from pathlib import Path

from msgspec import Struct


class Checkout(Struct, frozen=True):
    root: Path
    """The top of the working tree or, outside git, the folder itself."""
    git_folder: Path | None = None
    """The folder that all worktrees of a clone share."""

    @property
    def clone(self) -> Path:
        """What stands for this clone in a project's hints. `git init` does not change it."""
        if self.git_folder is None:
            return self.root
        return self.git_folder.parent if self.git_folder.name == ".git" else self.git_folder

    @property
    def worktree_folder(self) -> Path | None:
        """Where git keeps this working tree's own HEAD, index and log."""
        return _worktree_folder(self.root) if self.git_folder else None

    def stamp(self) -> str:
        """Survives a move, and differs for a repository made anew in the same place."""
        if self.git_folder is None:
            return ""
        try:
            # Git writes this file once. Inode numbers alone are soon used again.
            status = (self.git_folder / "description").stat()
        except OSError:
            return ""
        return f"{status.st_ino}-{status.st_mtime_ns}"

    def config_ns(self) -> int:
        try:
            return (self.git_folder / "config").stat().st_mtime_ns if self.git_folder else 0
        except OSError:
            return 0


def find_checkout(folder: Path) -> Checkout:
    folder = folder.resolve()
    for candidate in (folder, *folder.parents):
        # A repository of dotfiles in the home folder does not make everything under it one project.
        if candidate != folder and is_catch_all(candidate):
            break
        if git_folder := _git_folder(candidate):
            return Checkout(candidate, git_folder)
    return Checkout(folder)


def is_catch_all(folder: Path) -> bool:
    """Where a program starts when it has no workspace: the home folder, or the top of a disk."""
    return folder == folder.parent or folder == Path(os.path.expanduser("~")).resolve()


def _worktree_folder(root: Path) -> Path | None:
    folder = root / ".git"
    try:
        if folder.is_file():  # A worktree or a submodule.
            folder = root / os.fsdecode(folder.read_bytes().removeprefix(b"gitdir:").strip())
        return folder if (folder / "HEAD").is_file() else None
    except (OSError, ValueError):
        return None


def _git_folder(root: Path) -> Path | None:
    folder = _worktree_folder(root)
    try:
        if folder and (folder / "commondir").is_file():
            folder /= os.fsdecode((folder / "commondir").read_bytes().strip())
        return folder and folder.resolve()
    except (OSError, ValueError):
        return None
