"""The settings file, read again whenever it changes, and the pause that overrides it."""

import os
from pathlib import Path

import msgspec

from sidecar.client.home import Home
from sidecar.client.places import is_excluded
from sidecar.client.reading import read_at_most
from sidecar.model.errors import InvalidInput
from sidecar.model.settings import CaptureSettings, ModelSettings, Settings
from sidecar.model.text import decode_file, read_toml
from sidecar.store.files import write_atomically

_UNSET = (None, Settings(), None)
# A file that cannot be read may have forbidden any of these.
_CAUTIOUS = Settings(
    model=ModelSettings(download=False), capture=CaptureSettings(agents=False, editor=False, commits=False)
)


class SettingsFile:
    def __init__(self, home: Home) -> None:
        self.path = Path(home.settings)
        # A file of its own, so that it outlasts the daemon and leaves the user's settings alone.
        self._pause = Path(home.paused)
        self._read: tuple[object, Settings, str | None] = _UNSET

    @property
    def current(self) -> Settings:
        return self._refresh()[1]

    @property
    def problem(self) -> str | None:
        return self._refresh()[2]

    @property
    def is_paused(self) -> bool:
        return os.access(self._pause, os.F_OK)

    @property
    def captures_editor(self) -> bool:
        return self.current.capture.editor and not self.is_paused

    def captures_commits(self, folder: Path) -> bool:
        return self.current.capture.commits and not self.is_paused and not self.excludes(folder)

    def captures_agents(self, folder: Path) -> bool:
        return not self.is_paused and self.allows_agents(folder)

    def allows_agents(self, folder: Path) -> bool:
        """Whatever was spooled before a pause may still be learned from."""
        return self.current.capture.agents and not self.excludes(folder)

    def excludes(self, folder: Path) -> bool:
        return is_excluded(str(folder), self.current.capture.exclude_projects)

    def set_paused(self, paused: bool) -> None:
        if paused:
            write_atomically(self._pause, b"")
        else:
            self._pause.unlink(missing_ok=True)

    def _refresh(self) -> tuple[object, Settings, str | None]:
        try:
            status = os.stat(self.path)
        except OSError:
            return _UNSET
        version = (status.st_ino, status.st_mtime_ns, status.st_size)
        if version != self._read[0]:
            try:
                table = read_toml(decode_file(read_at_most(self.path)))
                self._read = version, msgspec.convert(table, Settings, strict=False), None
            except (OSError, InvalidInput, ValueError, msgspec.ValidationError) as error:
                cause = (
                    str(error).replace("`$.", "`").replace("Object contains unknown field", "no such setting")
                )
                self._read = version, _CAUTIOUS, f"{self.path}: {cause}. Capture is off until this is mended."
        return self._read
