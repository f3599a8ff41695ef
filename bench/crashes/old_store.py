"""A store as an earlier sidecar left it when that crashed: of an older format, and with rows in its log."""

from collections.abc import Sequence
from contextlib import closing
from pathlib import Path

from sidecar.model.ids import derived_memory_id, new_global_id
from sidecar.model.times import to_microseconds, utc_now
from sidecar.store.database import Database, insert
from sidecar.store.migrations import STEPS
from sidecar.store.tombstones import fingerprint

_IN_THE_LOG = 20


def write_old_store(path: Path, found: int, texts: Sequence[str]) -> None:
    """`found` is its format."""
    secret, now = new_global_id(), to_microseconds(utc_now())
    marks = {"id": new_global_id(), "secret": secret, "format": str(found)}
    records = [
        {"position": key + 1, "id": new_global_id(), "device": "old", "clock": now + key, "key": key}
        | {"action": "create", "actor": "user", "source": "user", "kind": "note", "state": "active"}
        | {"memory": derived_memory_id(text), "fingerprint": fingerprint(text, None, secret)}
        | {"confidence": 1.0, "time": now, "created": now, "updated": now}
        for key, text in enumerate(texts)
    ]
    contents = [
        {"key": key, "title": text[:60], "text": text, "files": ["src/old.py"]}
        | {"commits": [], "events": [], "ref": None, "session": None}
        for key, text in enumerate(texts)
    ]
    with closing(Database(path, memory_mb=256)) as database, database.writing() as cursor:
        cursor.execute(STEPS[0])
        insert(cursor, "marks", [{"name": name, "value": value} for name, value in marks.items()])
        insert(cursor, "records", records)
        insert(cursor, "contents", contents)
        for step in STEPS[1:found]:
            cursor.execute(step)
        cursor.execute(
            f"""CREATE TEMP TABLE late AS FROM records WHERE position > {len(texts) - _IN_THE_LOG};
                DELETE FROM records WHERE position IN (SELECT position FROM late);
                CHECKPOINT;
                PRAGMA disable_checkpoint_on_shutdown;
                INSERT INTO records FROM late"""
        )
