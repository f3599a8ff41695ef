"""A working tree, or a plain folder that stands for one."""

import os
from functools import lru_cache
from pathlib import Path

from msgspec import Struct

from sidecar.client import places


class Checkout(Struct, frozen=True):
    root: Path
    """The top of the working tree or, outside git, the folder itself."""
    git_folder: Path | None = None
    """The folder that all worktrees of a clone share."""

    @property
    def clone(self) -> Path:
        clone = places.clone_of(str(self.root), self._git_folder)
        return self.root if clone == str(self.root) else Path(clone)

    @property
    def worktree_folder(self) -> Path | None:
        folder = places.worktree_folder(str(self.root)) if self.git_folder else None
        return Path(folder) if folder else None

    def stamp(self) -> str:
        return places.stamp_of_clone(self._git_folder)

    def config_ns(self) -> int:
        try:
            return os.stat(f"{self.git_folder}/config").st_mtime_ns if self.git_folder else 0
        except OSError:
            return 0

    @property
    def _git_folder(self) -> str | None:
        return str(self.git_folder) if self.git_folder else None


def find_checkout(folder: str | Path) -> Checkout:
    return _checkout(*places.find_root(str(folder)))


@lru_cache(maxsize=64)
def _checkout(root: str, git_folder: str | None) -> Checkout:
    """Every request needs one, and paths are slow to make and to spell."""
    return Checkout(Path(root), Path(git_folder) if git_folder else None)


def is_catch_all(folder: Path) -> bool:
    return places.is_catch_all(str(folder))
