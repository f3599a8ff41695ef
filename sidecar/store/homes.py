"""Deleting a home. `SIDECAR_HOME` may name a folder that holds other things, so each path is told by name."""

import os
import shutil
from contextlib import suppress
from pathlib import Path

from sidecar.client import autostart
from sidecar.client.home import Home

_FILES = ("config.toml", "device", "paused", "allowance.json", "tokens.json")
_PATTERNS = (
    *(f"{name}{ending}" for name in _FILES for ending in ("", ".draft")),
    f"projects/{'[0-9a-f]' * 16}",
    f"spool/{'[0-9]' * 20}-*",
    "views",
    *("logs/daemon.log*", "logs/stderr.log"),
    *(f"run/{name}" for name in ("address.json*", "former.json*", "connect.lock", "check-*")),
    *(f"run/{name}" for name in ("daemon.lock", "daemon.pid", "daemon.sock", "dropped", "heard", "marks")),
)
_FOLDERS = ("projects", "spool", "logs", "run")


def exists(home: Home) -> bool:
    """Whether sidecar has ever used the folder."""
    return any(map(os.path.exists, (home.device, home.heard)))


def delete(home: Home) -> list[Path]:
    """Ends the daemon first. Returns what is left in the folder."""
    root = Path(home.path)
    with autostart.stopped(home):
        if any(Path(home.user).glob("memory.duckdb*")):
            _delete(Path(home.user))
        for path in [path for pattern in _PATTERNS for path in root.glob(pattern)]:
            _delete(path)
    Path(home.start_lock).unlink(missing_ok=True)
    for folder in (Path(home.user), *(root / name for name in _FOLDERS), root):
        with suppress(OSError):
            folder.rmdir()
    return sorted(root.iterdir()) if root.exists() else []


def _delete(path: Path) -> None:
    """Of a link, only the link."""
    if path.is_dir() and not path.is_symlink():
        shutil.rmtree(path)
    else:
        path.unlink(missing_ok=True)
