"""One DuckDB file, opened the way sidecar needs it."""

import shutil
import threading
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any
from weakref import WeakKeyDictionary

import duckdb
import msgspec

from sidecar.model.errors import StoreError
from sidecar.store.files import draft_of, swap_in

Cursor = duckdb.DuckDBPyConnection
Put = Callable[[str, Sequence[object]], None]
"""Takes rows for a table."""
TEXTS = "(SELECT unnest(?::JSON::TEXT[]))"
"""SQL for a set of strings, which is bound as one JSON array."""

# Small blocks keep a small project's files and buffers small. Small row groups let a read by key
# skip most of a table, and a checkpoint rewrite little of it.
ROWS_PER_GROUP = 2048
_LAYOUT = f"BLOCK_SIZE 32768, ROW_GROUP_SIZE {ROWS_PER_GROUP}"
_ROWS_PER_INSERT = 1000
_TRANSACTIONS_BUFFERED = 500
_GLANCE_S = 0.01
_MOMENT_S = 0.05
# Bad SQL is a bug, and is left to surface as one.
_FILE_ERRORS = (duckdb.OperationalError, duckdb.FatalException, duckdb.InternalError)
_PREPARED: WeakKeyDictionary[Cursor, set[str]] = WeakKeyDictionary()
"""The tables for which each cursor has an insert ready."""


class Database:
    """Each file gets a DuckDB instance of its own, because a fatal error ends a whole instance.

    One thread writes while another reads. After a `StoreError`, `failed` is set and the owner
    should close the database and open it afresh.

    An instance is slow to start, so `prepare` is lent this one before the file is first attached.
    """

    def __init__(
        self,
        path: Path,
        *,
        memory_mb: int,
        read_only: bool = False,
        compress: bool = True,
        prepare: Callable[[Cursor, Path], object] | None = None,
    ) -> None:
        self.path = path
        self.failed = False
        self._memory_mb = memory_mb
        self._read_only = read_only
        self._compress = compress
        self._write_lock = threading.RLock()
        self._read_lock = threading.RLock()
        self._overdue: Callable[[Cursor], None] | None = None
        self._open(prepare)

    @contextmanager
    def reading(self) -> Iterator[Cursor]:
        self._catch_up()
        with self._read_lock, self._translated("read"):
            yield self._reader

    @contextmanager
    def writing(self) -> Iterator[Cursor]:
        """Each statement is its own transaction."""
        with self._write_lock, self._translated("write"):
            self._catch_up()
            yield self._writer

    @contextmanager
    def transaction(self) -> Iterator[Cursor]:
        """Leaving the block commits, and DuckDB flushes its log to disk before a commit returns."""
        with self.writing() as cursor, committing(cursor):
            yield cursor
            self._transactions += 1

    def append(self, table: str, rows: Sequence[object]) -> None:
        """As `insert` in a transaction, which one statement need not begin and commit."""
        if len(rows) > _ROWS_PER_INSERT:
            with self.transaction() as cursor:
                insert(cursor, table, rows)
        elif rows:
            with self.writing() as cursor:
                insert(cursor, table, rows)
                self._transactions += 1

    @property
    def is_swollen(self) -> bool:
        """Small writes gather in DuckDB's buffers until `release_memory`."""
        return self._transactions >= _TRANSACTIONS_BUFFERED

    @property
    def is_being_written(self) -> bool:
        """By another thread, and for more than a moment."""
        if is_free := self._write_lock.acquire(timeout=_MOMENT_S):
            self._write_lock.release()
        return not is_free

    @contextmanager
    def putting_off(self, work: Callable[[Cursor], None]) -> Iterator[None]:
        """After the block, the work is done once, before the database is next read, written or closed."""
        with self._write_lock, self._translated("write"):
            if self.failed:  # What the last block left half done would spoil this one's.
                raise StoreError(f"cannot write {self.path}: an earlier write failed; try again")
            yield
            self._overdue = work

    def copy_to(self, path: Path) -> None:
        """The live rows. To copy the file's bytes instead would cost this process its lock on it."""
        with self.writing() as cursor:
            delete_database(path)
            try:
                cursor.execute(f"ATTACH {literal(path)} AS copy (TYPE duckdb, {_LAYOUT})")
                cursor.execute("COPY FROM DATABASE file TO copy; CHECKPOINT copy; DETACH copy")
            except BaseException:
                with suppress(duckdb.Error):
                    cursor.execute("DETACH copy")
                delete_database(path)
                raise

    def rewrite(self) -> None:
        """Copy the live rows to a new file and swap it in. Deleted rows linger in the old one's bytes."""
        with self.writing() as cursor:
            # An empty log: one left beside the new file would be replayed into it.
            cursor.execute("CHECKPOINT")
            self.copy_to(draft_of(self.path))
            with self._read_lock:
                self.close()
                try:
                    swap_in(self.path)
                finally:
                    self._open()

    def release_memory(self) -> None:
        """Drop the buffers that work has filled."""
        with self._write_lock, self._read_lock:
            self.close()
            self._open()

    def close(self) -> None:
        with suppress(StoreError):
            self._catch_up()
        with self._write_lock, self._read_lock, suppress(duckdb.Error):
            self._reader.close()
            self._writer.close()

    def _catch_up(self) -> None:
        # A writer catches up first and may then keep the lock for long, which a reader need not wait out.
        while self._overdue is not None:
            if self._write_lock.acquire(timeout=_GLANCE_S):
                try:
                    with self._translated("write"):
                        if self._overdue is not None:
                            self._overdue(self._writer)
                    self._overdue = None
                finally:
                    self._write_lock.release()

    def _open(self, prepare: Callable[[Cursor, Path], object] | None = None) -> None:
        with self._translated("open"):
            connection = duckdb.connect(
                config={
                    "threads": 1,
                    "force_compression": "auto" if self._compress else "uncompressed",
                    "memory_limit": f"{self._memory_mb}MiB",
                    "temp_directory": str(_spill_folder(self.path)),
                    "checkpoint_threshold": "4MiB",
                    # By default DuckDB keeps hundreds of megabytes that it has freed, for reuse.
                    "allocator_flush_threshold": "1MiB",
                    "allocator_bulk_deallocation_flush_threshold": "1MiB",
                    "enable_external_file_cache": False,
                    "autoinstall_known_extensions": False,
                    "autoload_known_extensions": False,
                    "python_enable_replacements": False,
                }
            )
            try:
                if prepare is not None:
                    prepare(connection, self.path)
                _attach(connection, self.path, read_only=self._read_only)
            except BaseException:
                connection.close()
                raise
            self._writer, self._transactions = connection, 0
            self._reader = connection.cursor().execute("USE file")

    @contextmanager
    def _translated(self, verb: str) -> Iterator[None]:
        try:
            yield
        except _FILE_ERRORS as error:
            self.failed = True
            raise StoreError(f"cannot {verb} {self.path}: {str(error).splitlines()[0]}") from error


@contextmanager
def committing(cursor: Cursor) -> Iterator[None]:
    cursor.begin()
    try:
        yield
    except BaseException:
        with suppress(duckdb.Error):
            cursor.rollback()
        raise
    cursor.commit()


@contextmanager
def attached(cursor: Cursor, path: Path, *, read_only: bool = False) -> Iterator[None]:
    """For `prepare`. After an error the file stays attached, until the instance is closed."""
    _attach(cursor, path, read_only=read_only)
    yield
    cursor.execute("USE memory; DETACH file")


def insert(cursor: Cursor, table: str, rows: Sequence[object]) -> None:
    """Append dicts or structs whose fields are named for the table's columns."""
    if not rows:
        return
    # Planning the statement takes three times as long as running it for one row.
    if table not in _PREPARED.setdefault(cursor, set()):
        description = cursor.execute(f"FROM {table} LIMIT 0").description
        shape = as_json([{name: str(column_type) for name, column_type, *_ in description}])
        cursor.execute(
            f"""PREPARE "insert {table}" AS INSERT INTO {table}
                SELECT unnest(from_json_strict($1::TEXT, {literal(shape)}), max_depth := 2)"""
        )
        _PREPARED[cursor].add(table)
    # One JSON string crosses into DuckDB many times faster than the same values as Python objects.
    for start in range(0, len(rows), _ROWS_PER_INSERT):
        cursor.execute(
            f'EXECUTE "insert {table}"({literal(as_json(rows[start : start + _ROWS_PER_INSERT]))})'
        )


def as_json(value: object) -> str:
    return msgspec.json.encode(value).decode()


def key_list(keys: Iterable[Any]) -> str:
    """Keys as an SQL list. DuckDB uses an index or skips row groups only for a literal list."""
    return f"({','.join(str(int(key)) for key in keys) or 'NULL'})"


def literal(text: str | Path) -> str:
    return "'" + str(text).replace("'", "''") + "'"


def logs_of(path: Path) -> list[Path]:
    """The write-ahead log, then those that DuckDB has only while it checkpoints or recovers."""
    return [path.with_name(f"{path.name}.wal{ending}") for ending in ("", ".checkpoint", ".recovery")]


def delete_database(path: Path) -> None:
    for file in (*logs_of(path), path):
        file.unlink(missing_ok=True)
    shutil.rmtree(_spill_folder(path), ignore_errors=True)


def _attach(cursor: Cursor, path: Path, *, read_only: bool) -> None:
    options = "READ_ONLY" if read_only else _LAYOUT
    try:
        cursor.execute(f"ATTACH {literal(path)} AS file (TYPE duckdb, {options}); USE file")
    except duckdb.Error as error:
        raise duckdb.IOException(str(error)) from None


def _spill_folder(path: Path) -> Path:
    return path.with_name(f"{path.name}.spill")
