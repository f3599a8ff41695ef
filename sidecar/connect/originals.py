"""What `connect` has done, and the files' originals. All still works if they are lost, only less exactly."""

import hashlib
import json
import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from datetime import datetime
from pathlib import Path

import msgspec

from sidecar.client.home import Home
from sidecar.client.system import FileLock
from sidecar.connect import files
from sidecar.model.errors import InvalidInput
from sidecar.model.times import utc_now

_LOCK_TIMEOUT_S = 30.0
_RECORD = ".record.json"


class Record(msgspec.Struct, frozen=True, kw_only=True):
    tools: list[str]
    """Those connected through the file. With none, an entry named sidecar in it is the user's own."""
    before: bytes | None
    """The file as it would be with none of them connected."""
    written: str
    """A digest of what sidecar last left in it."""
    time: datetime


class _Stored(msgspec.Struct, frozen=True, kw_only=True):
    path: str
    tools: list[str]
    existed: bool
    written: str
    time: datetime


class Originals:
    """A folder for each file, with its original under the file's own name. Paths are real ones."""

    def __init__(self, home: Home) -> None:
        self._home = home
        self.folder = Path(home.path, "originals")
        self._made = self.folder / "folders.json"

    @contextmanager
    def locked(self) -> Iterator[None]:
        self._home.create()
        self.folder.mkdir(mode=0o700, exist_ok=True)
        lock = FileLock(os.path.join(self._home.run, "connect.lock"))
        if not lock.acquire(_LOCK_TIMEOUT_S):
            raise InvalidInput("another `sidecar connect` is still running")
        try:
            yield
        finally:
            lock.release()

    def read(self, path: Path) -> Record | None:
        try:
            stored = msgspec.convert(json.loads(self._about(path).read_bytes()), _Stored)
            before = self._original(path).read_bytes() if stored.existed else None
        except (OSError, ValueError):
            return None
        return Record(tools=stored.tools, before=before, written=stored.written, time=stored.time)

    def write(self, path: Path, record: Record | None) -> None:
        if record is None:
            shutil.rmtree(self._original(path).parent, ignore_errors=True)
            return
        stored = _Stored(
            path=str(path),
            tools=record.tools,
            existed=record.before is not None,
            written=record.written,
            time=record.time,
        )
        files.write(self._original(path), record.before)
        files.write(self._about(path), json.dumps(msgspec.to_builtins(stored)).encode())

    def connected_paths(self) -> list[Path]:
        paths = []
        for about in self.folder.glob(f"*/{_RECORD}"):
            with suppress(OSError, ValueError):
                stored = msgspec.convert(json.loads(about.read_bytes()), _Stored)
                paths += [Path(stored.path)] if stored.tools and os.path.exists(stored.path) else []
        return sorted(paths)

    def drop_unconnected(self) -> None:
        """Leaves the originals of files that are still connected, and what was set aside."""
        needed = {self._about(path) for path in self.connected_paths()}
        for about in set(self.folder.glob(f"*/{_RECORD}")) - needed:
            shutil.rmtree(about.parent)
        if not needed:
            self._made.unlink(missing_ok=True)
        with suppress(OSError):
            self.folder.rmdir()

    def set_aside(self, path: Path, content: bytes) -> Path:
        """Keep a file that is about to be lost."""
        kept = self.folder / "edited" / f"{utc_now():%Y%m%d-%H%M%S}-{digest(content)[:8]}-{path.name}"
        files.write(kept, content)
        return kept

    def note_folders(self, path: Path) -> None:
        """Those that writing the file will make."""
        if missing := {str(folder) for folder in path.parents if not folder.exists()}:
            files.write(self._made, json.dumps(sorted(self._folders() | missing)).encode())

    def remove_folders(self, path: Path) -> None:
        """Those above a deleted file that are empty, and that sidecar made."""
        made = self._folders()
        for folder in path.parents:
            if str(folder) in made:
                with suppress(OSError):
                    folder.rmdir()
        left = {folder for folder in made if os.path.isdir(folder)}
        if left != made:
            files.write(self._made, json.dumps(sorted(left)).encode() if left else None)

    def _folders(self) -> set[str]:
        try:
            return msgspec.convert(json.loads(self._made.read_bytes()), set[str])
        except (OSError, ValueError):
            return set()

    def _original(self, path: Path) -> Path:
        return self.folder / digest(os.fsencode(path))[:16] / path.name

    def _about(self, path: Path) -> Path:
        return self._original(path).with_name(_RECORD)


def digest(content: bytes | None) -> str:
    return "" if content is None else hashlib.sha256(content).hexdigest()
