"""Putting another file in a closed store's place, so that a crash leaves the one or the other, whole."""

import shutil
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from sidecar.client import system
from sidecar.client.home import SNAPSHOT
from sidecar.store.database import Database, delete_database, logs_of
from sidecar.store.files import KEYWORDS, VECTORS, draft_of, swap_in, writing_to
from sidecar.store.journal import journal_of
from sidecar.store.migrations import migrate


@contextmanager
def workbench(store: Path) -> Iterator[Path]:
    """A path at which to prepare the new file. Whatever is left there goes afterwards."""
    folder = _bench_of(store)
    shutil.rmtree(folder, ignore_errors=True)
    try:
        with writing_to(folder):
            folder.mkdir(parents=True)
            yield folder / store.name
    finally:
        shutil.rmtree(folder, ignore_errors=True)


def opened(prepared: Path) -> "closing[Database]":
    """In the current format, and empty if there is no such file."""
    return closing(Database(prepared, memory_mb=1024, prepare=migrate))


def replace(store: Path, prepared: Path) -> None:
    """The store's log and journal go with it, so keep a copy first."""
    with opened(prepared) as database, database.writing() as cursor:
        cursor.execute("CHECKPOINT")
    system.replace(prepared, draft_of(_next_of(store)))
    swap_in(_next_of(store))
    _put_in_place(store)


def finish(store: Path) -> None:
    """What a crash cut short. What it left half prepared goes, since those words may yet be forgotten."""
    if _next_of(store).exists():
        _put_in_place(store)
    if draft_of(_next_of(store)).exists():
        draft_of(_next_of(store)).unlink()
    shutil.rmtree(_bench_of(store), ignore_errors=True)


def _put_in_place(store: Path) -> None:
    # The indexes go by keys, which the new file may give to other memories.
    for index in (KEYWORDS, VECTORS):
        delete_database(store.with_name(index))
    for path in (*logs_of(store), journal_of(store), store.with_name(SNAPSHOT)):
        path.unlink(missing_ok=True)
    system.flush_folder(str(store.parent))
    system.replace(_next_of(store), store)
    system.flush_folder(str(store.parent))


def _next_of(store: Path) -> Path:
    return store.with_name(f"{store.name}.next")


def _bench_of(store: Path) -> Path:
    return store.with_name("workbench")
