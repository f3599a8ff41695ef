"""Reading a store's every row in a process of its own, since a damaged log can make DuckDB abort."""

import re
import signal
import subprocess
import sys
from pathlib import Path

import duckdb
from msgspec import Struct

from sidecar.client.system import DETACHED_PROCESS_FLAGS
from sidecar.model.errors import NewerStore, StoreError
from sidecar.store.database import Database
from sidecar.store.migrations import format_of

_UNREADABLE, _NEWER, _UNOPENABLE = 65, 66, 67
_PATIENCE_S = 600
_ENDED_FROM_OUTSIDE = (-9, -signal.SIGTERM, -signal.SIGINT)
_IN_LOG = re.compile(r"entry at byte position (\d+)")


class Fault(Struct, frozen=True):
    cause: str
    sound_log_bytes: int
    """How much of the log lies before it, if DuckDB says."""
    opens: bool
    """Whether the file can be attached all the same, to read what is sound."""


def find_fault(path: Path) -> Fault | None:
    """It changes nothing. A file that is locked or forbidden has a fault too, which a copy of it lacks."""
    try:
        trial = subprocess.run(
            [sys.executable, "-P", "-m", __name__, path],
            stdin=subprocess.DEVNULL,
            capture_output=True,
            timeout=_PATIENCE_S,
            creationflags=DETACHED_PROCESS_FLAGS,
        )
    except (OSError, subprocess.TimeoutExpired) as error:
        raise StoreError(f"cannot check {path}: {error}") from error
    said = trial.stdout.decode(errors="replace")
    if trial.returncode == _NEWER:
        raise NewerStore(said)
    if trial.returncode in (1, *_ENDED_FROM_OUTSIDE):  # Python's own failure says nothing of the file.
        raise StoreError(f"cannot check {path}: the check ended with code {trial.returncode}")
    if not trial.returncode:
        return None
    place = _IN_LOG.search(said)
    return Fault(said or "DuckDB aborted", int(place[1]) if place else 0, trial.returncode == _UNREADABLE)


def _read_whole(path: Path) -> None:
    database = Database(path, memory_mb=256, read_only=True, prepare=format_of)
    with database.reading() as cursor:
        tables = {name for (name,) in cursor.execute("SHOW TABLES").fetchall()}
        for table in tables | {"records", "contents", "events"}:
            cursor.execute(f'SELECT max(hash(COLUMNS(*))) FROM "{table}"').fetchall()


def _exit_code(path: Path, failure: Exception) -> int:
    if isinstance(failure, NewerStore):
        return _NEWER
    if isinstance(failure.__cause__, duckdb.OutOfMemoryException):
        return 1
    try:
        Database(path, memory_mb=256, read_only=True)
    except (StoreError, duckdb.Error, UnicodeError):
        return _UNOPENABLE
    return _UNREADABLE


if __name__ == "__main__":
    sys.modules["pandas"] = None  # type: ignore[assignment]
    try:
        _read_whole(Path(sys.argv[1]))
    except (StoreError, duckdb.Error, UnicodeError) as failure:
        sys.stdout.buffer.write(str(failure).partition("\n")[0].encode(errors="replace"))
        sys.exit(_exit_code(Path(sys.argv[1]), failure))
