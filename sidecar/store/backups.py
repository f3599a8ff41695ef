"""Whole copies of one store's file, in a folder beside it."""

import re
import shutil
from collections.abc import Callable
from contextlib import suppress
from datetime import UTC, datetime
from pathlib import Path

from msgspec import Struct

from sidecar.model.backups import Occasion
from sidecar.store.files import draft_of, swap_in, writing_to

_TIME = "%Y%m%dT%H%M%SZ"
_NAME = re.compile(rf"(\d+)-({'|'.join(Occasion)})-(\d{{8}}T\d{{6}}Z)\.duckdb")


class BackupFile(Struct, frozen=True, order=True):
    number: int
    """These order them, since a clock may have been wrong."""
    occasion: Occasion
    time: datetime
    path: Path
    bytes: int


def backups_of(store: Path) -> list[BackupFile]:
    """Oldest first."""
    found = []
    for path in _folder_of(store).glob("*.duckdb"):
        if name := _NAME.fullmatch(path.name):
            with suppress(ValueError, FileNotFoundError):
                time = datetime.strptime(name[3], _TIME).replace(tzinfo=UTC)
                found.append(BackupFile(int(name[1]), Occasion(name[2]), time, path, path.stat().st_size))
    return sorted(found)


def add(
    store: Path, occasion: Occasion, now: datetime, copy_to: Callable[[Path], object], *, alone: bool = False
) -> None:
    """One at a time for each store. `alone`, the others are deleted first."""
    folder = _folder_of(store)
    number = max((backup.number for backup in backups_of(store)), default=0) + 1
    path = folder / f"{number}-{occasion}-{now.astimezone(UTC):{_TIME}}.duckdb"
    with writing_to(folder):
        if alone:
            delete_all(store)
        folder.mkdir(exist_ok=True)
        _delete_drafts(folder)
        try:
            copy_to(draft_of(path))
            swap_in(path)
        finally:
            _delete_drafts(folder)


def rotate(store: Path, keep: int) -> None:
    """Keep so many of each occasion."""
    backups = backups_of(store)
    for occasion in Occasion:
        for backup in [backup for backup in backups if backup.occasion is occasion][:-keep]:
            backup.path.unlink(missing_ok=True)


def delete_all(store: Path) -> None:
    with suppress(FileNotFoundError):
        shutil.rmtree(_folder_of(store))


def _folder_of(store: Path) -> Path:
    return store.with_name("backups")


def _delete_drafts(folder: Path) -> None:
    for path in folder.glob("*.draft*"):
        path.unlink()
