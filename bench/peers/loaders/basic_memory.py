"""Runs in the peer's environment: stores the texts on standard input, and names them in `names.json`."""

import json
import sqlite3
import sys
from contextlib import closing
from pathlib import Path

from basic_memory.cli.main import app
from basic_memory.index import local_project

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

# Side by side, its writers lock one another out, and it then skips their files. No setting reaches this.
index_batch = local_project.run_index_file_batch
local_project.run_index_file_batch = lambda *arguments, **options: index_batch(
    *arguments, **options | {"index_max_concurrent": 1}
)
assert not app(["reindex"], standalone_mode=False)
with closing(sqlite3.connect(".basic-memory/memory.db")) as database:
    (embedded,) = database.execute("SELECT count(DISTINCT entity_id) FROM search_vector_chunks").fetchone()
assert embedded == len(names), f"only {embedded} of {len(names)} notes have vectors"
Path("names.json").write_text(json.dumps(names))
