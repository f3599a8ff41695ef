"""Runs in the peer's environment: stores the texts on standard input, and names them in `names.json`."""

import json
import os
import sqlite3
import subprocess
import sys
from contextlib import closing
from pathlib import Path

# It finds its model through the hub's client, which wants to be told which snapshot is current.
(snapshot,) = Path("models").glob("*/snapshots/*")
(snapshot.parents[1] / "refs").mkdir()
(snapshot.parents[1] / "refs" / "main").write_text(snapshot.name)

folder = Path("basic-memory", "commits")
folder.mkdir(parents=True)
names = []
for number, text in enumerate(json.load(sys.stdin)):
    names.append(f"commits/{number}")
    front = (
        f"title: {json.dumps(text.splitlines()[0], ensure_ascii=False)}\ntype: note\npermalink: {names[-1]}"
    )
    (folder / f"{number}.md").write_text(f"---\n{front}\n---\n\n{text}\n")
# Side by side, its writers lock one another out, and it then skips their files.
one_at_a_time = {f"BASIC_MEMORY_INDEX_{step}_MAX_CONCURRENT": "1" for step in ("ENTITY", "METADATA_UPDATE")}
subprocess.run(["basic-memory", "reindex"], env=os.environ | one_at_a_time, check=True)
with closing(sqlite3.connect(".basic-memory/memory.db")) as database:
    (embedded,) = database.execute("SELECT count(DISTINCT entity_id) FROM search_vector_chunks").fetchone()
assert embedded == len(names), f"only {embedded} of {len(names)} notes have vectors"
Path("names.json").write_text(json.dumps(names))
