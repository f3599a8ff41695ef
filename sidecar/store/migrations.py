"""The durable file's schema. A new store is made by migrating an empty one."""

import shutil
from pathlib import Path

from sidecar.model.errors import StoreError
from sidecar.model.ids import new_global_id
from sidecar.store import journal
from sidecar.store.database import Cursor, attached, delete_database
from sidecar.store.files import draft_of, swap_in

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
    found = _format_of(cursor, path)
    if found == len(STEPS):
        return
    if found > len(STEPS):
        raise StoreError(
            f"{path} has format {found}, and this sidecar reads up to {len(STEPS)}; upgrade sidecar"
        )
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
            cursor.execute(
                "INSERT INTO marks VALUES ('id', ?), ('secret', ?)", [new_global_id(), new_global_id()]
            )
        cursor.execute("DELETE FROM marks WHERE name = 'format'")
        cursor.execute("INSERT INTO marks VALUES ('format', ?)", [str(len(STEPS))])
        # DuckDB 1.5 cannot always replay a schema change from its log.
        cursor.execute("CHECKPOINT")
    swap_in(path)


def _format_of(cursor: Cursor, path: Path) -> int:
    if not path.exists():
        return 0
    # Read-only, because a newer store must be left untouched.
    with attached(cursor, path, read_only=True):
        [(found,)] = cursor.execute("SELECT value FROM marks WHERE name = 'format'").fetchall()
    return int(found)
