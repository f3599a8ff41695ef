"""Reading and replacing other programs' files."""

import os
import stat
import tempfile
from pathlib import Path

from sidecar.client import system
from sidecar.client.reading import read_at_most
from sidecar.model.errors import InvalidInput

MAX_BYTES = 200 * 2**20  # Some tools keep their history among their settings.


def real(path: Path) -> Path:
    return Path(os.path.realpath(path))


def read(path: Path) -> bytes | None:
    try:
        return read_at_most(path, MAX_BYTES)
    except FileNotFoundError:
        return None
    except OSError as error:
        raise InvalidInput(f"cannot read {path}: {error.strerror}") from error


def write(path: Path, content: bytes | None) -> None:
    """All at once, keeping the mode and the owner. A new file is private, and None deletes."""
    try:
        if content is None:
            path.unlink(missing_ok=True)
            return
        path.parent.mkdir(parents=True, exist_ok=True)
        descriptor, draft = tempfile.mkstemp(prefix=".sidecar-", dir=path.parent)
        try:
            with open(descriptor, "wb") as file:
                file.write(content)
                file.flush()
                system.flush(descriptor)
            if path.exists():
                _copy_access(path.stat(), draft)
            system.replace(draft, path)
        finally:
            Path(draft).unlink(missing_ok=True)
    except OSError as error:
        raise InvalidInput(f"cannot write {path}: {error.strerror}") from error


def require_writable(path: Path) -> None:
    """A rename would replace a read-only file without complaint."""
    if path.exists() and not (os.access(path, os.W_OK) and path.stat().st_mode & 0o222):
        raise InvalidInput(f"{path} is read-only")


def _copy_access(status: os.stat_result, draft: str) -> None:
    system.copy_owner(status, draft)
    os.chmod(draft, stat.S_IMODE(status.st_mode))
