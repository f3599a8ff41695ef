"""Adding to a sound store whatever it lacks that can still be read from a damaged one, or from its journal.

Each way returns how many memories gained a record. Sync's tables are left as they are, and catch up.
"""

from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

import duckdb

from sidecar.model.memory import Action
from sidecar.store import journal
from sidecar.store.database import ROWS_PER_GROUP, Cursor, Database, committing, insert, literal

_GONE = f"('{Action.FORGET}', '{Action.RETRACT}')"
_TABLES = ("marks", "records", "contents", "tombstones", "unjudged")


def from_store(database: Database, damaged: Path) -> int:
    return _salvage(database, lambda cursor, table: _find(cursor, damaged, table))


def from_journal(database: Database, store: Path) -> int:
    rows = journal.rows_in(store)
    return _salvage(database, lambda cursor, table: insert(cursor, f"found_{table}", rows.get(table, [])))


def _salvage(database: Database, find: Callable[[Cursor, str], None]) -> int:
    with database.writing() as cursor:
        for table in _TABLES:
            cursor.execute(f"CREATE OR REPLACE TEMP TABLE found_{table} AS FROM {table} LIMIT 0")
            with suppress(duckdb.Error):
                find(cursor, table)
        with committing(cursor):
            return _take(cursor)


def _find(cursor: Cursor, damaged: Path, table: str) -> None:
    """A row group at a time, since a bad block spoils a whole query."""
    cursor.execute(f"ATTACH IF NOT EXISTS {literal(damaged)} AS damaged (TYPE duckdb, READ_ONLY)")
    [(last,)] = cursor.execute(f"SELECT coalesce(max(rowid), -1) FROM damaged.{table}").fetchall()
    for start in range(0, last + 1, ROWS_PER_GROUP):
        with suppress(duckdb.Error):
            cursor.execute(
                f"""INSERT INTO found_{table} BY NAME FROM damaged.{table}
                    WHERE rowid >= {start} AND rowid < {start + ROWS_PER_GROUP}"""
            )


def _take(cursor: Cursor) -> int:
    # Keys must follow on without a gap, so they are given out anew.
    cursor.execute(
        f"""DELETE FROM found_records WHERE id IN (SELECT id FROM records)
                OR (key NOT IN (SELECT key FROM found_contents) AND action NOT IN {_GONE});
            CREATE OR REPLACE TEMP TABLE keys AS
                SELECT key,
                    (SELECT coalesce(max(key), -1) FROM records) + row_number() OVER (ORDER BY key) AS new
                FROM (SELECT DISTINCT key FROM found_records);
            DELETE FROM marks WHERE name = 'secret' AND NOT EXISTS (FROM records)
                AND name IN (SELECT name FROM found_marks);
            INSERT INTO marks FROM found_marks WHERE name = 'secret' AND name NOT IN (SELECT name FROM marks);
            INSERT INTO tombstones FROM found_tombstones EXCEPT FROM tombstones;
            INSERT INTO unjudged SELECT memory, new FROM found_unjudged JOIN keys USING (key);
            INSERT INTO contents SELECT found.* REPLACE (new AS key)
                FROM found_contents AS found JOIN keys USING (key) ORDER BY new;
            INSERT INTO records SELECT found.* REPLACE (
                    new AS key,
                    (SELECT coalesce(max(position), 0) FROM records) + found.position AS position)
                FROM found_records AS found JOIN keys USING (key) ORDER BY found.position"""
    )
    [(count,)] = cursor.execute("SELECT count(DISTINCT memory) FROM found_records").fetchall()
    cursor.execute(
        f"""DELETE FROM contents WHERE key IN (SELECT key FROM records WHERE memory IN
            (SELECT memory FROM records GROUP BY memory HAVING arg_max(action, position) IN {_GONE}))"""
    )
    return int(count)
