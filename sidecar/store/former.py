"""The projects that were removed or linked, so that asking for that again is no error. It holds no paths."""

import hashlib
import os
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

import msgspec
from msgspec import Struct

from sidecar.model.errors import StoreError
from sidecar.store.files import write_atomically

_KEPT = 100


class Gone(Struct, frozen=True):
    id: str
    heir: str | None
    folders: list[str]


class FormerProjects:
    """A project's heir is the one that it was linked to, and None if it was removed."""

    def __init__(self, home: Path) -> None:
        self._path = home / "run" / "former.json"

    def note(self, project_id: str, folders: Iterable[str], heir: str | None) -> None:
        gone = [*self._read(), Gone(project_id, heir, list(map(_digest, folders)))]
        with suppress(StoreError):  # Removing a project is a way out of a full disk.
            write_atomically(self._path, msgspec.json.encode(gone[-_KEPT:]))

    def find(self, folder: str, id_start: str | None) -> Gone | None:
        for gone in reversed(self._read()):
            if _digest(folder) in gone.folders or (id_start and gone.id.startswith(id_start)):
                return gone
        return None

    def _read(self) -> list[Gone]:
        try:
            return msgspec.json.decode(self._path.read_bytes(), type=list[Gone])
        except (OSError, msgspec.DecodeError, UnicodeError):
            return []


def _digest(folder: str) -> str:
    return hashlib.sha256(os.fsencode(folder)).hexdigest()[:16]
