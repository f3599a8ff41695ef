"""Completion scripts, in the files that shells load on demand. No shell's own settings are edited."""

import os
from pathlib import Path

from sidecar.connect import files
from sidecar.connect.originals import Originals
from sidecar.connect.places import Places
from sidecar.model.errors import InvalidInput

# It must never change: it tells sidecar's script from that of another program of the same name.
MARK = b"# From `sidecar completion`.\n"


def save(shell: str, script: bytes, originals: Originals) -> Path:
    path = _paths()[shell]
    if os.path.lexists(path) and not _is_ours(path):
        raise InvalidInput(f"{path} is not sidecar's, and was left as it is")
    with originals.locked():
        originals.note_folders(path)
        files.write(files.real(path), script)
    return path


def saved() -> list[Path]:
    return [path for path in _paths().values() if _is_ours(path)]


def remove(path: Path, originals: Originals) -> None:
    files.write(path, None)
    originals.remove_folders(path)


def _paths() -> dict[str, Path]:
    places = Places.of_this_user()
    return {
        "bash": places.data / "bash-completion/completions/sidecar",
        "zsh": places.home / ".zfunc/_sidecar",
        "fish": places.config / "fish/completions/sidecar.fish",
    }


def _is_ours(path: Path) -> bool:
    try:
        return MARK in (files.read(path) or b"")
    except InvalidInput:
        return False
