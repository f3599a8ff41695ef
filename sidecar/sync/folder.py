"""The `.sidecar` folder of one working tree. No link in it is followed. Paths are relative to it."""

import os
import stat
from pathlib import Path

from msgspec import Struct

from sidecar.capture.checkout import is_catch_all
from sidecar.capture.privacy import MIRROR
from sidecar.client import system
from sidecar.model.errors import InvalidInput

MAX_FILES = 20_000
MAX_FILE_BYTES = 2**20
_MAX_FOLDERS = 500
_TOPS = ("memories", "knowledge", "tasks")
_DRAFT = ".draft"
LINK = "is a link, and links are not followed"

Stamp = tuple[int, int, int, int]
"""When a file was written and when it last changed in any way, its size and its inode."""


class Listing(Struct):
    files: dict[str, Stamp] = {}
    folders: dict[str, Stamp | None] = {}
    problems: dict[str, str] = {}
    """With any of these, a file that is not listed may still be there."""

    @property
    def is_removed(self) -> bool:
        return not any(top in self.folders for top in _TOPS)


def may_hold_mirror(root: Path, home: Path) -> bool:
    """Sidecar's home has the same name, and the folder above it may well be a repository."""
    folder, home = Path(os.path.realpath(root / MIRROR)), Path(os.path.realpath(home))
    return not (is_catch_all(root) or home.is_relative_to(root / MIRROR) or folder == home)


class Folder:
    def __init__(self, root: Path) -> None:
        self.path = os.path.join(root, MIRROR)

    def stamp(self, path: str = "") -> Stamp | None:
        try:
            return _stamp(os.lstat(self._whole(path)))
        except OSError:
            return None

    def list(self) -> Listing:
        listing, waiting = Listing(), [""]
        while waiting:
            folder = waiting.pop()
            listing.folders[folder] = self.stamp(folder)
            try:
                waiting += self._list(folder, listing)
            except FileNotFoundError:
                continue
            except (OSError, InvalidInput) as error:
                listing.problems[folder] = cause_of(error)
            if len(listing.files) > MAX_FILES or len(listing.folders) > _MAX_FOLDERS:
                limit = f"holds more than {MAX_FILES:,} files or {_MAX_FOLDERS} folders, so some are not read"
                listing.problems[""] = limit
                break
        return listing

    def read(self, path: str) -> bytes:
        return read_file(self._whole(path))

    def write(self, path: str, content: bytes) -> None:
        self._reach(path, create=True)
        self._discard_draft()
        try:
            with open(self._whole(_DRAFT), "xb") as draft:
                draft.write(content)
            system.replace(self._whole(_DRAFT), self._whole(path))
        finally:
            self._discard_draft()

    def remove(self, path: str) -> None:
        self._reach(path, create=False)
        Path(self._whole(path)).unlink(missing_ok=True)

    def _discard_draft(self) -> None:
        """A crash may have left one, with a memory's words in it."""
        if self.stamp(_DRAFT):
            self.remove(_DRAFT)

    def _whole(self, path: str) -> str:
        return os.path.join(self.path, path) if path else self.path

    def _reach(self, path: str, *, create: bool) -> None:
        parts = path.split("/")
        for depth in range(len(parts)):
            folder = "/".join(parts[:depth])
            if create and self.stamp(folder) is None:
                os.mkdir(self._whole(folder))
            self._check_folder(folder)

    def _check_folder(self, folder: str) -> None:
        status = os.lstat(self._whole(folder))
        if system.is_link(status):
            raise InvalidInput(LINK)
        if not stat.S_ISDIR(status.st_mode):
            raise InvalidInput("is not a folder")
        # What a submodule brings would look like the user's own additions.
        if os.path.lexists(os.path.join(self._whole(folder), ".git")):
            raise InvalidInput("is a repository of its own, which a mirror cannot be")

    def _list(self, folder: str, listing: Listing) -> tuple[str, ...]:
        self._check_folder(folder)
        inner = []
        with os.scandir(self._whole(folder)) as entries:
            for entry in entries:
                path = f"{folder}/{entry.name}" if folder else entry.name
                if entry.name.startswith(".") or not (folder or entry.name in _TOPS):
                    continue
                is_link = entry.is_symlink() and not is_sheet(path)
                if not folder or is_link or entry.is_dir(follow_symlinks=False):
                    inner.append(path)
                elif len(listing.files) <= MAX_FILES and (stamp := self.stamp(path)):
                    listing.files[path] = stamp
        return tuple(inner)


def read_file(path: str | Path) -> bytes:
    mode = os.lstat(path).st_mode
    if not stat.S_ISREG(mode):
        raise InvalidInput(LINK if stat.S_ISLNK(mode) else "is not an ordinary file")
    with open(os.open(path, system.PLAIN_READ_FLAGS), "rb") as file:
        check_size(os.fstat(file.fileno()).st_size)
        return file.read()


def check_size(size_bytes: int) -> None:
    if size_bytes > MAX_FILE_BYTES:
        raise InvalidInput(f"is over the limit of {MAX_FILE_BYTES >> 20} MB; split it")


def is_sheet(path: str) -> bool:
    return path.lower().endswith((".md", ".markdown"))


def cause_of(error: OSError | InvalidInput) -> str:
    """Without the file's name, which holds a memory's words."""
    return (error.strerror or "cannot be used") if isinstance(error, OSError) else str(error)


def _stamp(status: os.stat_result) -> Stamp:
    return status.st_mtime_ns, status.st_ctime_ns, status.st_size, status.st_ino
