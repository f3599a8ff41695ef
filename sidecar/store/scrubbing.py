"""Keeping track of deleted words that may still be in the bytes of a store's files, or in its backups."""

from datetime import datetime
from pathlib import Path

from sidecar.model.backups import Occasion
from sidecar.store import backups
from sidecar.store.database import Database
from sidecar.store.files import write_atomically

# A file of its own, so that the next daemon sees it without opening every store.
_ERASING = "erasing"
_COMPACTION = b"compaction"


class Scrubbing:
    """Hold the store's lock for every call."""

    def __init__(self, database: Database) -> None:
        self._database = database
        self._erasing = database.path.with_name(_ERASING)
        self._are_backups_tainted = are_backups_tainted(database.path.parent)
        self.erasures = int(is_erasing(database.path.parent))
        """How many have begun since the files were last clean."""

    def begin(self, *, taints_backups: bool) -> None:
        self._are_backups_tainted |= taints_backups
        write_atomically(self._erasing, b"" if self._are_backups_tainted else _COMPACTION)
        self.erasures += 1

    def replace_tainted_backups(self, now: datetime) -> None:
        if not self._are_backups_tainted:
            return
        path = self._database.path
        if backups.backups_of(path):
            backups.add(path, Occasion.DAILY, now, self._database.copy_to, alone=True)
        else:
            backups.delete_all(path)  # A draft, that is.
        self._are_backups_tainted = False

    def finish(self, erasures: int) -> None:
        """After a pass that began at that count. An erasure made meanwhile needs a pass of its own."""
        if self.erasures == erasures:
            self._erasing.unlink(missing_ok=True)
            self.erasures = 0


def is_erasing(folder: Path) -> bool:
    return (folder / _ERASING).exists()


def are_backups_tainted(folder: Path) -> bool:
    """Whether they may still have words that were erased."""
    try:
        return (folder / _ERASING).read_bytes() != _COMPACTION
    except FileNotFoundError:
        return False
