"""The folders in which tools keep their settings, and the one in which sidecar's plugins come."""

import os
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Self

from sidecar.client import system
from sidecar.client.reading import read_at_most
from sidecar.connect.files import MAX_BYTES

PLUGINS = Path(__file__).with_name("plugins")
_IN_WHEEL = Path(__file__).with_name("editor-clients")
CLIENTS = _IN_WHEEL if _IN_WHEEL.is_dir() else Path(__file__).parents[2] / "editor-clients"


@dataclass(frozen=True)
class Places:
    home: Path
    environment: Mapping[str, str]
    platform: str

    @classmethod
    def of_this_user(cls) -> Self:
        return cls(Path.home(), os.environ, system.PLATFORM)

    def named(self, variable: str, default: Path) -> Path:
        value = self.environment.get(variable)
        return Path(os.path.abspath(os.path.expanduser(value))) if value else default

    @property
    def config(self) -> Path:
        """Command-line tools use this on every system."""
        return self.named("XDG_CONFIG_HOME", self.home / ".config")

    @property
    def data(self) -> Path:
        return self.named("XDG_DATA_HOME", self.home / ".local/share")

    @property
    def applications(self) -> Path:
        roaming = self.named("APPDATA", self.home / "AppData/Roaming")
        return self.by_system(self.config, mac=self.home / "Library/Application Support", windows=roaming)

    @property
    def windows_local(self) -> Path:
        return self.named("LOCALAPPDATA", self.home / "AppData/Local")

    def by_system(self, other: Path, *, mac: Path | None = None, windows: Path | None = None) -> Path:
        return {"darwin": mac, "win32": windows}.get(self.platform) or other


def in_use(*paths: Path) -> Path:
    """Of the files that a tool may read: the one that is connected, else one that exists, else the first."""

    def rank(path: Path) -> tuple[bool, bool, bool]:
        try:
            return b'"sidecar"' in read_at_most(path, MAX_BYTES), True, True
        except OSError:
            return False, os.path.exists(path), os.path.isdir(path.parent)

    return max(paths, key=rank)


def shown(path: str | Path) -> str:
    """As people write it, from `~`."""
    home = Path.home()
    return str("~" / Path(path).relative_to(home)) if Path(path).is_relative_to(home) else str(path)
