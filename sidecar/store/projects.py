"""The list of projects: a folder each, holding the hints by which the project is recognised."""

import json
import logging
import shutil
from contextlib import suppress
from pathlib import Path

import msgspec
from msgspec import Struct

from sidecar.client.home import HINTS
from sidecar.model.errors import StoreError
from sidecar.model.ids import new_global_id
from sidecar.store.files import write_atomically

USER = "user"
"""The id of the user scope, which is kept as a project is."""
_REMOVING = "removing"
_SPARE = "project.spare.json"  # Without hints, a project's memories would be found from no folder.
_log = logging.getLogger(__name__)


class Clone(Struct, frozen=True, kw_only=True):
    """What was last seen of one clone, or of a plain folder."""

    stamp: str = ""
    config_ns: int = 0
    """When git's settings last changed, which may have changed the remote. 0 outside git."""
    root: str | None = None
    remote: str | None = None


Hints = dict[str, Clone]
"""By path, in the order in which they joined the project."""


class Registry:
    """Not safe for several threads at once."""

    def __init__(self, home: Path) -> None:
        self._folder = home / "projects"
        self.hints: dict[str, Hints] = {}
        self._lost: list[Path] = []
        for path in self._folder.glob(f"*/{_REMOVING}"):
            shutil.rmtree(path.parent, ignore_errors=True)
        for path in sorted(self._folder.glob(f"*/{HINTS}")):
            if (hints := _read_mending(path)) is None:
                self._lost.append(path)
            self.hints[path.parent.name] = hints or {}

    @property
    def damaged(self) -> list[Path]:
        """The hints of projects for which no folder stands, until they are linked or removed."""
        return [path for path in self._lost if self.hints.get(path.parent.name) == {}]

    def folder_of(self, project_id: str) -> Path:
        return self._folder / project_id

    def save(self, project_id: str | None, hints: Hints) -> str:
        """Returns the project's id, which is new if none is given."""
        project_id = project_id or new_global_id()[:16]
        if self.hints.get(project_id) != hints:
            for name in (HINTS, _SPARE):
                write_atomically(self.folder_of(project_id) / name, encode_hints(hints))
            self.hints[project_id] = hints
        return project_id

    def strike(self, project_id: str) -> None:
        """No folder stands for it any more. If its files are not deleted now, they are at the next start."""
        if project_id in self.hints:
            write_atomically(self.folder_of(project_id) / _REMOVING, b"")
            (self.folder_of(project_id) / HINTS).unlink(missing_ok=True)
            del self.hints[project_id]


def _read_mending(path: Path) -> Hints | None:
    for copy in (path, path.with_name(_SPARE)):
        try:
            hints = msgspec.convert(json.loads(copy.read_bytes()), Hints)
        except (OSError, ValueError, msgspec.ValidationError) as error:
            _log.error("cannot read %s: %s", copy, error)
            continue
        if copy != path:
            with suppress(StoreError):  # Hooks read only the first.
                write_atomically(path, encode_hints(hints))
        return hints
    return None


def encode_hints(hints: Hints) -> bytes:
    # The standard encoder, because a path need not be valid Unicode.
    return json.dumps(msgspec.to_builtins(hints), indent=2).encode()


def device_id(home: Path) -> str:
    """What this install signs its audit records with."""
    path = home / "device"
    device = path.read_text("ascii", "replace").strip() if path.exists() else ""
    if not (device.isascii() and device.isalnum()):
        device = new_global_id()[:16]
        write_atomically(path, f"{device}\n".encode())
    return device
