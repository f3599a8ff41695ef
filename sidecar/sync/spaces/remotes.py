"""Where a space's objects are kept: one flat folder, on a disk or in an object store."""

import os
import stat
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Protocol

from sidecar.client import system
from sidecar.client.reading import read_at_most
from sidecar.model.errors import InvalidInput, RemoteError
from sidecar.model.sync import Access
from sidecar.model.uris import path_of
from sidecar.store.holdings import Held
from sidecar.sync.spaces.bundles import MAX_BYTES

DRAFT = ".part"
"""Ends the name of an object that is not yet whole."""


class Remote(Protocol):
    """Every call blocks, and may raise `RemoteError`."""

    def list(self) -> dict[str, Held]:
        """By name. A tag changes with the object's bytes."""

    def get(self, name: str) -> bytes | None: ...

    def put(self, name: str, content: bytes) -> Held:
        """It is durable, and seen whole or not at all."""

    def delete(self, names: Sequence[str]) -> None: ...


def open_remote(url: str, space_id: str, access: Access) -> Remote:
    if is_bucket(url):
        from sidecar.sync.spaces.buckets import Bucket  # With 16 MB of library.

        return Bucket(url, space_id, access)
    return Folder(folder_of(url), space_id, access.mount)


def is_bucket(url: str) -> bool:
    return url.lower().startswith("s3://")


def folder_of(url: str) -> Path:
    # A path is often pasted after `file://` as it is.
    if folder := path_of(url.replace("#", "%23").replace("?", "%3F")):
        return folder
    raise InvalidInput("the URL must be s3://BUCKET/PREFIX, or file:// and a folder's full path", "url")


def mount_of(folder: Path) -> str:
    real = folder.resolve()
    return str(next(filter(os.path.ismount, (real, *real.parents)), ""))


class Folder:
    """The root is never made here: if it is missing, a share is more likely unmounted than emptied."""

    def __init__(self, root: Path, space_id: str, mount: str) -> None:
        self._root = root
        self._mount = mount
        self._folder = root / space_id

    def list(self) -> dict[str, Held]:
        listing = {}
        with self._translated("read"):
            is_there = self._root.is_dir()  # First, since looking is what mounts some shares.
            if self._mount and not os.path.ismount(self._mount):
                advice = "If the folder has moved, repeat `sidecar sync init` or `join`"
                raise RemoteError(f"nothing is mounted at {self._mount}. {advice}")
            if not is_there:
                raise RemoteError(
                    f"the folder {self._root} is not there; check its path, mount it, or make it again"
                )
            with suppress(FileNotFoundError), os.scandir(self._folder) as entries:
                for entry in entries:
                    with suppress(FileNotFoundError):
                        if entry.is_file():
                            listing[entry.name] = _held(entry.stat())
        return listing

    def get(self, name: str) -> bytes | None:
        with self._translated("read"), suppress(FileNotFoundError):
            return read_at_most(self._folder / name, MAX_BYTES)
        return None

    def put(self, name: str, content: bytes) -> Held:
        path, draft = self._folder / name, self._folder / f"{name}{DRAFT}"
        with self._translated("write to"):
            # The daemon's own mask would shut out the other users of a shared folder.
            mode = stat.S_IMODE(self._root.stat().st_mode)
            with suppress(FileExistsError):
                self._folder.mkdir()
                _try_mode(self._folder, mode & ~stat.S_ISVTX)
            try:
                with draft.open("wb") as file:
                    file.write(content)
                    file.flush()
                    system.flush(file.fileno())
                _try_mode(draft, mode & 0o666)
                system.replace(draft, path)
            finally:
                draft.unlink(missing_ok=True)
            with suppress(OSError):  # Some network file systems cannot.
                system.flush_folder(str(self._folder))
            return _held(path.stat())

    def delete(self, names: Sequence[str]) -> None:
        with self._translated("delete from"):
            for name in names:
                (self._folder / name).unlink(missing_ok=True)
        with suppress(OSError):  # Unless it is empty.
            self._folder.rmdir()

    @contextmanager
    def _translated(self, verb: str) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            raise RemoteError(f"cannot {verb} {self._root}: {error.strerror}") from None


def _try_mode(path: Path, mode: int) -> None:
    with suppress(OSError):
        path.chmod(mode)


def _held(status: os.stat_result) -> Held:
    return Held(str(status.st_mtime_ns), status.st_size)
