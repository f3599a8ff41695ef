"""Mending a damaged store. Its files are first copied aside, where only the user deletes them."""

import logging
import os
import shutil
from collections.abc import Callable
from contextlib import suppress
from datetime import datetime
from itertools import count
from pathlib import Path
from typing import TypeVar

from sidecar.client.home import SNAPSHOT
from sidecar.model.errors import NewerStore, StoreError
from sidecar.model.text import plural
from sidecar.store import replacing, salvage
from sidecar.store.backups import backups_of
from sidecar.store.database import delete_database, logs_of
from sidecar.store.files import KEYWORDS, VECTORS, flush_file, write_atomically
from sidecar.store.journal import journal_of
from sidecar.store.trial import Fault, find_fault

_ASIDE = "set-aside-"
_ACCOUNT = "README.txt"
_log = logging.getLogger(__name__)

_T = TypeVar("_T")


def open_mending(store: Path, opening: Callable[[], _T], now: datetime, *, has_failed: bool) -> _T:
    """Mend it first if there is reason to doubt it, and otherwise only if it will not open."""
    replacing.finish(store)
    if has_failed or was_left_open(store) or _is_missing(store):
        _mend(store, now)
        return opening()
    try:
        return opening()
    except StoreError as error:
        if isinstance(error, NewerStore) or not store.exists() or not _mend(store, now):
            raise
    return opening()


def was_left_open(store: Path) -> bool:
    return any(map(Path.exists, logs_of(store)))


def set_aside(store: Path, account: str) -> None:
    folder = next(path for number in count(1) if not (path := store.with_name(f"{_ASIDE}{number}")).exists())
    folder.mkdir()
    try:
        _copy_files(store, folder)
        write_atomically(folder / _ACCOUNT, account.encode())
    except BaseException:
        shutil.rmtree(folder, ignore_errors=True)  # Or each try on a full disk would leave another.
        raise


def accounts_in(folder: Path) -> dict[Path, str]:
    """What happened, for each time that a store's files were set aside there."""
    found = dict.fromkeys(sorted(folder.glob(f"{_ASIDE}*")), "A store was set aside.")
    for aside in found:
        with suppress(OSError):
            found[aside] = (aside / _ACCOUNT).read_text("utf-8", "replace")
    return found


def _is_missing(store: Path) -> bool:
    """Rather than new: these are made only once there is a store."""
    traces = (journal_of(store), *map(store.with_name, (KEYWORDS, VECTORS, SNAPSHOT)))
    return not store.exists() and (any(map(Path.exists, traces)) or bool(backups_of(store)))


def _mend(store: Path, now: datetime) -> bool:
    """False if nothing is wrong with what the files hold."""
    if store.exists() and not find_fault(store):
        return False
    with replacing.workbench(store) as prepared:
        _copy_files(store, prepared.parent)
        if (fault := find_fault(prepared)) is None:
            return False
        left = _cut_log(prepared, fault)
        account = _rebuild(store, prepared, left) if left else _take_up_journal(store, prepared)
        _log.error("%s: %s", store, fault.cause)
        set_aside(store, f"On {now:%Y-%m-%d}, {account}")
        replacing.replace(store, prepared)
    return True


def _copy_files(store: Path, folder: Path) -> None:
    # The snapshot may be the only place that still has some memories' words.
    for path in filter(Path.exists, (store, *logs_of(store), journal_of(store), store.with_name(SNAPSHOT))):
        flush_file(shutil.copyfile(path, folder / path.name))


def _cut_log(prepared: Path, fault: Fault) -> Fault | None:
    """As little as lets the store be opened. Returns what is wrong then."""
    log, *later = logs_of(prepared)
    if fault.opens or not log.exists():
        return fault
    for path in later:
        path.unlink(missing_ok=True)
    for size in dict.fromkeys((fault.sound_log_bytes, 0)):
        os.truncate(log, size)
        if (left := find_fault(prepared)) is None or left.opens:
            return left
    return fault


def _take_up_journal(store: Path, prepared: Path) -> str:
    lost_bytes = logs_of(store)[0].stat().st_size - logs_of(prepared)[0].stat().st_size
    with replacing.opened(prepared) as database:
        salvage.from_journal(database, store)
    return f"a store's log was found damaged, and changes in its last {lost_bytes:,} bytes may be missing."


def _rebuild(store: Path, prepared: Path, fault: Fault) -> str:
    damaged = prepared.with_name("damaged.duckdb")
    for path, moved in zip((prepared, *logs_of(prepared)), (damaged, *logs_of(damaged)), strict=True):
        with suppress(FileNotFoundError):
            path.rename(moved)
    base = "it had no sound backup"
    for backup in reversed(backups_of(store)):
        delete_database(prepared)
        shutil.copyfile(backup.path, prepared)
        with suppress(NewerStore):
            if not find_fault(prepared):
                base = f"it was restored from the backup of {backup.time:%Y-%m-%d %H:%M} UTC"
                break
    else:
        delete_database(prepared)
    journal_of(prepared).unlink(missing_ok=True)
    with replacing.opened(prepared) as database:
        # What the child process could not open might end this one.
        readable = salvage.from_store(database, damaged) if fault.opens else 0
        saved = readable + salvage.from_journal(database, store)
    found = "damaged" if store.exists() else "missing"
    rest = "nothing more could be read from it. Any other memories that it had are missing"
    if saved:
        rest = f"{plural(saved, 'memory')} more could be read. Some may be missing"
    return f"a store was found {found}: {base}, and {rest}."
