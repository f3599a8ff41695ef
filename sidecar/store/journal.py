"""New memories that are on disk but not yet in DuckDB, whose commit takes several times as long."""

import os
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from functools import partial
from itertools import count, takewhile
from pathlib import Path

import duckdb
import msgspec
from msgspec import Struct

from sidecar.client.system import flush, flush_folder
from sidecar.store.database import Cursor, Database, committing, insert


class _Entry(Struct, frozen=True):
    key: int
    rows: Mapping[str, Sequence[object]]
    """By table."""


def append(database: Database, key: int, rows: Mapping[str, Sequence[object]]) -> None:
    """The rows of the memory with the next key. Whoever next uses the database finds them in it."""
    path = journal_of(database.path)
    with database.putting_off(partial(_move_in, path)):
        try:
            is_new = not path.exists()
            with path.open("ab") as file:
                file.write(msgspec.json.encode(_Entry(key, rows)) + b"\n")
                file.flush()
                flush(file.fileno())
            if is_new:
                flush_folder(str(path.parent))
        except OSError as error:
            raise duckdb.IOException(f"{path.name}: {error.strerror}") from None


def recover(cursor: Cursor, store: Path) -> None:
    """Move in what a crash left."""
    if has_entries(store):
        _move_in(journal_of(store), cursor)


def has_entries(store: Path) -> bool:
    return journal_of(store).exists() and journal_of(store).stat().st_size > 0


def rows_in(store: Path) -> dict[str, list[object]]:
    """By table, and whether or not they are in the database."""
    return _by_table(_entries(journal_of(store)).values()) if has_entries(store) else {}


def _entries(path: Path) -> dict[int, _Entry]:
    entries: dict[int, _Entry] = {}
    for line in path.read_bytes().splitlines():
        with suppress(msgspec.DecodeError, UnicodeError):  # A line that is cut short was never acknowledged.
            entry = msgspec.json.decode(line, type=_Entry)
            entries.setdefault(entry.key, entry)
    return entries


def _by_table(entries: Iterable[_Entry]) -> dict[str, list[object]]:
    tables: dict[str, list[object]] = defaultdict(list)
    for entry in entries:
        for table, rows in entry.rows.items():
            tables[table] += rows
    return tables


def _move_in(path: Path, cursor: Cursor) -> None:
    [(next_key,)] = cursor.execute("SELECT coalesce(max(key) + 1, 0) FROM records").fetchall()
    try:
        entries = _entries(path)
        # One with an earlier key is in already.
        tables = _by_table(entries[key] for key in takewhile(entries.__contains__, count(next_key)))
        with committing(cursor):
            for table, rows in tables.items():
                insert(cursor, table, rows)
        os.truncate(path, 0)
    except OSError as error:
        raise duckdb.IOException(f"{path.name}: {error.strerror}") from None


def journal_of(store: Path) -> Path:
    return store.with_suffix(".journal")
