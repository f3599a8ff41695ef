"""Reading another program's SQLite file without leaving a trace beside it."""

import shutil
import sqlite3
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import closing
from pathlib import Path

from sidecar.capture.importers.haul import Row
from sidecar.model.errors import InvalidInput

MAGIC = b"SQLite format 3\0"
_MAX_BYTES = 2**30
_BYTES_PER_VALUE = 50


def read_tables(path: Path, tables: Sequence[str]) -> dict[str, list[Row]]:
    """Those that it has. Even a reader writes beside a file with a log, so that is read in a copy."""
    path = path.resolve()
    log = path.with_name(f"{path.name}-wal")
    with tempfile.TemporaryDirectory(prefix="sidecar-") as folder:
        address = f"{path.absolute().as_uri()}?immutable=1"
        if log.is_file() and log.stat().st_size:
            shutil.copyfile(log, Path(folder, "copy-wal"))
            address = shutil.copyfile(path, Path(folder, "copy")).as_uri()
        try:
            with closing(sqlite3.connect(address, uri=True)) as connection:
                connection.row_factory = sqlite3.Row
                connection.text_factory = lambda raw: raw.decode(errors="replace")
                there = {
                    row[0]
                    for row in connection.execute("SELECT name FROM sqlite_master WHERE type = 'table'")
                }
                return dict(_read(connection, [table for table in tables if table in there]))
        except sqlite3.Error as error:
            raise InvalidInput(f"its database cannot be read: {error}") from None


def _read(connection: sqlite3.Connection, tables: Sequence[str]) -> Iterator[tuple[str, list[Row]]]:
    """What is read counts, and not the file, which is mostly indexes and can also compute its values."""
    size_bytes = 0
    for table in tables:
        rows: list[Row] = []
        for row in connection.execute(f"SELECT * FROM {table}"):
            size_bytes += sum(len(value) for value in row if isinstance(value, str | bytes))
            size_bytes += _BYTES_PER_VALUE * len(row)
            if size_bytes > _MAX_BYTES:
                raise InvalidInput(f"its rows are over the limit of {_MAX_BYTES >> 20:,} MB")
            rows.append(dict(row))
        yield table, rows
