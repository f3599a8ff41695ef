"""The settings file, read again whenever it changes."""

import tomllib
from pathlib import Path

import msgspec

from sidecar.model.errors import InvalidInput
from sidecar.model.settings import CaptureSettings, ModelSettings, Settings
from sidecar.model.text import decode_file

# A file that cannot be read may have forbidden any of these.
_CAUTIOUS = Settings(
    model=ModelSettings(download=False), capture=CaptureSettings(editor=False, commits=False)
)


class SettingsFile:
    def __init__(self, path: Path) -> None:
        self.path = path
        self._read: tuple[object, Settings, str | None] = (None, Settings(), None)

    @property
    def current(self) -> Settings:
        return self._refresh()[1]

    @property
    def problem(self) -> str | None:
        return self._refresh()[2]

    def _refresh(self) -> tuple[object, Settings, str | None]:
        try:
            status = self.path.stat()
        except OSError:
            return None, Settings(), None
        version = (status.st_ino, status.st_mtime_ns, status.st_size)
        if version != self._read[0]:
            try:
                table = tomllib.loads(decode_file(self.path.read_bytes()))
                self._read = version, msgspec.convert(table, Settings, strict=False), None
            except (OSError, InvalidInput, tomllib.TOMLDecodeError, msgspec.ValidationError) as error:
                cause = (
                    str(error).replace("`$.", "`").replace("Object contains unknown field", "no such setting")
                )
                self._read = version, _CAUTIOUS, f"{self.path}: {cause}. Capture is off until this is mended."
        return self._read
