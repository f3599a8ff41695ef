"""The durable file's schema. A new store is made by migrating an empty one."""

import shutil
from functools import partial
from pathlib import Path

import duckdb

from sidecar.model.backups import Occasion
from sidecar.model.errors import NewerStore, StoreError
from sidecar.model.ids import new_global_id
from sidecar.model.times import utc_now
from sidecar.store import backups, journal
from sidecar.store.database import Cursor, attached, delete_database
from sidecar.store.files import draft_of, swap_in
from sidecar.store.marks import set_marks

_UPGRADE = "upgrade sidecar, or see `sidecar backup --list` to go back"

# Step n makes format n. A released step never changes.
# No keys or indexes: DuckDB's can fall out of step with a table, and this file cannot be rebuilt.
# Times are microseconds since 1970, in UTC.
STEPS = [
    """
    CREATE TABLE marks (name TEXT NOT NULL, value TEXT NOT NULL);

    -- The audit log, appended to and never changed. A memory is what its last record says.
    CREATE TABLE records (
        position BIGINT NOT NULL,
        id TEXT NOT NULL,
        device TEXT NOT NULL,
        clock BIGINT NOT NULL,
        action TEXT NOT NULL,
        actor TEXT NOT NULL,
        memory TEXT NOT NULL,
        key INTEGER NOT NULL,
        kind TEXT NOT NULL,
        state TEXT NOT NULL,
        source TEXT NOT NULL,
        confidence DOUBLE NOT NULL,
        time BIGINT NOT NULL,
        created BIGINT NOT NULL,
        updated BIGINT NOT NULL,
        fingerprint BIGINT NOT NULL
    );

    -- Everything that forgetting must erase, kept apart from the records that refer to it.
    CREATE TABLE contents (
        key INTEGER NOT NULL,
        title TEXT NOT NULL,
        text TEXT NOT NULL,
        files TEXT[] NOT NULL,
        commits TEXT[] NOT NULL,
        events TEXT[] NOT NULL,
        ref TEXT,
        session TEXT
    );

    CREATE TABLE events (id TEXT NOT NULL, type TEXT NOT NULL, time BIGINT NOT NULL, body TEXT NOT NULL);
    """,
    "ALTER TABLE contents ADD COLUMN grounds TEXT",  # As JSON.
    """
    ALTER TABLE contents ADD COLUMN tags TEXT[] DEFAULT [];
    ALTER TABLE contents ADD COLUMN sources TEXT[] DEFAULT [];
    ALTER TABLE contents ADD COLUMN origin TEXT;
    ALTER TABLE records ADD COLUMN pinned BOOLEAN DEFAULT false;
    ALTER TABLE records ADD COLUMN successor TEXT;
    ALTER TABLE records ADD COLUMN change TEXT;
    ALTER TABLE records ADD COLUMN reason TEXT DEFAULT '';
    UPDATE records SET change = left(id, 8);

    -- When a memory was fetched or confirmed on this device, once a day at most.
    CREATE TABLE uses (memory TEXT NOT NULL, time BIGINT NOT NULL);

    -- Memories that may disagree. The last row of a pair says whether it still waits for a person.
    CREATE TABLE pairs (
        earlier TEXT NOT NULL,
        later TEXT NOT NULL,
        reason TEXT NOT NULL,
        is_settled BOOLEAN NOT NULL
    );
    """,
    """
    CREATE TABLE tombstones (secret TEXT NOT NULL, fingerprint BIGINT NOT NULL);
    INSERT INTO tombstones SELECT DISTINCT value, fingerprint FROM marks, records
        WHERE name = 'secret' AND memory IN (SELECT memory FROM records WHERE action = 'forget');
    """,
    "CREATE TABLE unjudged (memory TEXT NOT NULL, key INTEGER NOT NULL)",
    # With each new row of a list column, DuckDB 1.5 logs the lists of up to 2,047 rows before it.
    """
    ALTER TABLE contents ALTER tags DROP DEFAULT;
    ALTER TABLE contents ALTER sources DROP DEFAULT;
    ALTER TABLE contents ALTER files TYPE TEXT USING array_to_string(files, chr(0));
    ALTER TABLE contents ALTER commits TYPE TEXT USING array_to_string(commits, chr(0));
    ALTER TABLE contents ALTER events TYPE TEXT USING array_to_string(events, chr(0));
    ALTER TABLE contents ALTER tags TYPE TEXT USING array_to_string(tags, chr(0));
    ALTER TABLE contents ALTER sources TYPE TEXT USING array_to_string(sources, chr(0));
    """,
    """
    ALTER TABLE contents ADD COLUMN author TEXT;
    ALTER TABLE tombstones ADD COLUMN memory TEXT;
    ALTER TABLE events ADD COLUMN is_foreign BOOLEAN DEFAULT false;

    -- Events that a space holds, and that have been erased here.
    CREATE TABLE erased_events (id TEXT NOT NULL, time BIGINT NOT NULL);

    -- What sync knows of each memory's edits, as JSON. It holds no words.
    CREATE TABLE pedigrees (
        memory TEXT NOT NULL,
        digest BIGINT NOT NULL,
        is_common BOOLEAN NOT NULL,
        is_forgotten BOOLEAN NOT NULL,
        was_cleared BOOLEAN NOT NULL,  -- Since the body was written.
        body TEXT NOT NULL
    );

    -- For each lane of each space: this device's progress, as JSON, and what the remote is known to hold.
    CREATE TABLE lanes (lane TEXT NOT NULL, progress TEXT NOT NULL);
    CREATE TABLE bundles (lane TEXT NOT NULL, bundle TEXT NOT NULL, tag TEXT NOT NULL, bytes BIGINT NOT NULL);
    CREATE TABLE holdings (
        lane TEXT NOT NULL,
        bundle TEXT NOT NULL,
        item TEXT NOT NULL,
        digest BIGINT NOT NULL
    );
    """,
    "ALTER TABLE contents ADD COLUMN needs TEXT",
]


def migrate(cursor: Cursor, path: Path) -> None:
    """Bring the file to the current format, working on a copy so that a crash changes nothing."""
    found = format_of(cursor, path) if path.exists() else 0
    if found == len(STEPS):
        return
    draft = draft_of(path)
    delete_database(draft)
    if found:
        # The journal's rows are of the old format, and so are the inserts that its cursor prepares.
        with attached(cursor, path), cursor.cursor() as own:
            journal.recover(own.execute("USE file"), path)
            cursor.execute("CHECKPOINT")
        shutil.copyfile(path, draft)
    with attached(cursor, draft):
        if found:
            for step in STEPS[found:]:
                cursor.execute(step)
        else:
            # One commit is quicker. A table with rows may not be both updated and altered in one.
            cursor.execute(";\n".join(["BEGIN", *STEPS, "COMMIT"]))
            set_marks(cursor, {"id": new_global_id(), "secret": new_global_id()})
        set_marks(cursor, {"format": str(len(STEPS))})
        # DuckDB 1.5 cannot always replay a schema change from its log.
        cursor.execute("CHECKPOINT")
    if found:
        backups.add(path, Occasion.MIGRATION, utc_now(), partial(shutil.copyfile, path))
    swap_in(path)


def format_of(cursor: Cursor, path: Path) -> int:
    """Read-only, because a newer store must be left untouched."""
    try:
        with attached(cursor, path, read_only=True):
            [(found,)] = cursor.execute("SELECT value::INTEGER FROM marks WHERE name = 'format'").fetchall()
    except duckdb.IOException as error:
        if "newer version of DuckDB" in str(error):
            raise NewerStore(
                f"{path} was written by a newer DuckDB than this sidecar has; {_UPGRADE}"
            ) from None
        raise
    except (duckdb.ProgrammingError, duckdb.DataError, ValueError):
        raise StoreError(f"{path} is no store of sidecar's") from None
    if found > len(STEPS):
        raise NewerStore(f"{path} has format {found}, and this sidecar reads up to {len(STEPS)}; {_UPGRADE}")
    return int(found)
