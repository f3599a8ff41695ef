"""Other tools' files: what is read from each, and following one as it changes."""

import json
import os
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

from sidecar.capture.checkout import find_checkout
from sidecar.capture.importers import sources
from sidecar.capture.importers.haul import Place
from sidecar.model.errors import InvalidInput

INSTRUCTIONS = """\
# CLAUDE.md

This file provides guidance to Claude Code when working with code in this repository.

- [Commands](#commands)
- [Never](#never)

## Commands

```bash
pnpm test  # Run the unit tests
# Reset the database
pnpm db:reset
pnpm lint
```

Bad:

```ts
export default 1
```

Last updated: 2025-03-01

## Code style

- Always use named exports,
  also in tests.
- Keep money in integer cents:
  - never floats

## Never

- Push straight to the main branch

## Releasing

1. Tag the commit
2. Publish the package
"""
RECORD = """\
# 7. Queue jobs in Postgres

Date: 5 March 2024

## Status

{}

## Context

Redis lost jobs.

## Decision

Jobs go in a table.
"""


@pytest.fixture
def read(repo):
    def read(name, content=None, *, is_named=False):
        path = repo.path / name
        if content is not None:
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return sources.read(path, Place(repo.path, frozenset({"shop"}), is_named))

    return read


def said(haul):
    return [(entry.kind, entry.text) for entry in haul.entries]


def database(path, tables):
    """Returned open, so that its rows are still in its log."""
    connection = sqlite3.connect(path)
    connection.execute("PRAGMA journal_mode = wal")
    for table, rows in tables.items():
        columns = list(dict.fromkeys(column for row in rows for column in row))
        connection.execute(f"CREATE TABLE {table} ({', '.join(columns)})")
        values = [[row.get(column) for column in columns] for row in rows]
        connection.executemany(f"INSERT INTO {table} VALUES ({', '.join('?' * len(columns))})", values)
    connection.commit()
    return closing(connection)


def test_an_instruction_file_gives_points_that_stand_alone_however_it_is_saved(read):
    clean = read("CLAUDE.md", INSTRUCTIONS)
    assert [entry.text for entry in clean.entries] == [
        "Run the unit tests: `pnpm test`",
        "Reset the database: `pnpm db:reset`",
        "`pnpm lint`",
        "Always use named exports, also in tests.",
        "Keep money in integer cents:\n  - never floats",
        "Never: Push straight to the main branch",
        "Releasing:\n1. Tag the commit\n2. Publish the package",
    ]
    assert clean.entries[0].kind == "command"
    for encoding in ("utf-8-sig", "utf-16"):
        assert read("CLAUDE.md", INSTRUCTIONS.replace("\n", "\r\n").encode(encoding)).entries == clean.entries
    with pytest.raises(InvalidInput, match="line 2: a merge conflict"):
        read("AGENTS.md", "Rules\n<<<<<<< HEAD\na\n=======\nb\n>>>>>>> other\n")


@pytest.mark.parametrize(
    ("name", "matter", "where", "files"),
    [
        ("web/AGENTS.md", "", "In web/: ", ("web",)),
        (
            ".cursor/rules/api.mdc",
            "---\nglobs: src/api/**/*.ts,*.sql\n---\n",
            "In src/api/**/*.ts, *.sql: ",
            ("src/api",),
        ),
        (".cursor/rules/all.mdc", "---\nglobs: *.ts\nalwaysApply: true\n---\n", "", ()),
        (".github/instructions/a.instructions.md", '---\nApplyTo: "**"\n---\n', "", ()),
        (".cursorrules", "", "", ()),
    ],
)
def test_a_rule_says_where_it_holds(read, name, matter, where, files):
    [entry] = read(name, f"{matter}Never log a request's body.\n").entries
    assert (entry.text, entry.files, entry.origin) == (f"{where}Never log a request's body.", files, name)


@pytest.mark.parametrize(
    ("status", "kind", "state"),
    [
        ("Accepted", "decision", "active"),
        ("Accepted\n\nSuperseded by [9](0009.md)", "decision", "superseded"),
        ("**Rejected**", "decision", "archived"),
        ("~~Accepted~~ Deprecated", "decision", "superseded"),
        ("Proposed", "note", "active"),
    ],
)
def test_a_decision_record_keeps_its_status_and_date(read, status, kind, state):
    [entry] = read("docs/adr/0007-queue.md", RECORD.format(status)).entries
    assert (entry.kind, entry.state, entry.time.year) == (kind, state, 2024)
    assert entry.title.endswith("Queue jobs in Postgres")
    assert entry.text == "Jobs go in a table.\n\nContext: Redis lost jobs."


def test_a_decision_records_status_may_stand_in_a_table(read):
    table = (
        "# Use GraphQL\n\n| **Status** | Rejected |\n|---|---|\n| Date | 2024-03-05 |\n\n## Decision\n\nNo."
    )
    [entry] = read("docs/adr/0001-graphql.md", table).entries
    assert (entry.state, entry.time.year) == ("archived", 2024)


def test_manifests_give_the_package_manager_and_the_scripts(read, repo):
    repo.write("pnpm-lock.yaml", "")
    scripts = {"test": "vitest run", "pretest": "tsc", "seed": "node seed.js", "postinstall": "husky"}
    assert said(read("package.json", json.dumps({"scripts": scripts}))) == [
        ("fact", "The package manager for package.json is pnpm."),
        ("command", "`pnpm run seed`: runs `node seed.js`"),
        ("command", "`pnpm run test`: runs `vitest run`"),
    ]
    python = read("api/pyproject.toml", '[tool.uv]\n[tool.poe.tasks]\nlint = "ruff check"\n')
    assert [text for _, text in said(python)] == [
        "The package manager for pyproject.toml in api/ is uv.",
        "`poe lint` in api/: runs `ruff check`",
    ]
    make = read("Makefile", "CC := gcc\n.PHONY: docs\ndocs: ## Build the site\n\tmkdocs\n%.o: %.c\n\tcc\n")
    assert said(make) == [("command", "`make docs`: Build the site")]
    with pytest.raises(InvalidInput, match="line 1"):
        read("package.json", '{"scripts": ')


def test_claude_codes_memory_is_read_in_each_of_its_shapes(read):
    index = "- [Deploys](deploys.md) — how we ship\n- The staging database is read-only\n"
    assert said(read("memory/MEMORY.md", index)) == [("fact", "The staging database is read-only")]
    flat = "---\nname: Rule: be brief\ntype: feedback\n---\nKeep answers short.\n"
    nested = "---\nname: x\ndescription: Where logs are\nmetadata:\n  type: reference\n"
    nested += "  modified: 2025-01-02\n---\nSee Grafana."
    [one], [other] = read("memory/a.md", flat).entries, read("memory/b.md", nested).entries
    assert (one.kind, one.title) == ("preference", "Rule: be brief")
    assert (other.kind, other.title, other.time.year) == ("fact", "Where logs are", 2025)
    assert (
        said(read("memory/c.md", "# Deploys\n\nThey run at noon."))[0][1] == "# Deploys\n\nThey run at noon."
    )


def test_claude_mems_database_is_read_whole_and_left_as_it_is(read, repo):
    observations = [
        {
            "id": 1,
            "project": "shop",
            "type": "bugfix",
            "title": "Totals",
            "narrative": "Rounded twice.",
            "facts": '["Use cents"]',
        }
        | {"files_modified": json.dumps([str(repo.path / "a.py"), "/etc/hosts"]), "concepts": '["gotcha"]'},
        {
            "id": 2,
            "project": "tree",
            "merged_into_project": "Shop",
            "text": "Old style",
            "created_at_epoch": 1700000000000,
        },
        {"id": 3, "project": "blog", "narrative": "Another project's"},
        {"id": 4, "project": "shop", "facts": "not json ["},
    ]
    summaries = [{"id": 1, "project": "shop", "request": "Fix\ntotals", "next_steps": "Release"}]
    folder = repo.path / "store"
    folder.mkdir()
    with database(folder / "claude-mem.db", {"observations": observations, "session_summaries": summaries}):
        before = {path: path.read_bytes() for path in folder.iterdir()}
        haul = read("store/claude-mem.db")
        assert {path: path.read_bytes() for path in folder.iterdir()} == before
    assert said(haul) == [
        ("fix", "Rounded twice.\n\n- Use cents"),
        ("note", "Old style"),
        ("note", "- not json"),
        ("session", "Aim: Fix totals\nLoose end: Release"),
    ]
    assert (haul.entries[0].files, haul.entries[1].time.year, haul.elsewhere) == (
        ("a.py",),
        2023,
        {"blog": 1},
    )
    assert (read("store/claude-mem.db").entries, os.listdir(folder)) == (haul.entries, ["claude-mem.db"])
    exported = read(
        "export.json", json.dumps({"observations": observations, "summaries": summaries}, indent=2)
    )
    assert exported.entries == haul.entries
    with pytest.raises(InvalidInput, match="database cannot be read"):
        read("cut.db", (folder / "claude-mem.db").read_bytes()[:200])


def test_agentmemory_gives_its_memories_and_not_its_tool_logs(read):
    memories = [
        {
            "id": "mem_1",
            "type": "architecture",
            "content": "One binary",
            "title": "One bin",
            "project": "shop",
        },
        {"id": "mem_2", "type": "fact", "content": "Two binaries", "isLatest": False, "project": "shop"},
    ]
    export = {
        "memories": memories,
        "sessions": [{"id": "s", "project": "/work/shop"}],
        "observations": {
            "s": [
                {"id": "o1", "type": "file_read", "narrative": "log"},
                {"id": "o2", "type": "decision ", "narrative": "Go"},
            ]
        },
        "lessons": [{"id": "l", "content": "Gone", "deleted": True, "project": "shop"}],
        "actions": [{"id": "a", "title": "Ship it", "status": "done", "project": "shop"}],
    }
    assert [(e.kind, e.text, e.state) for e in read("export.json", json.dumps(export)).entries] == [
        ("decision", "One binary", "active"),
        ("fact", "Two binaries", "superseded"),
        ("task", "Ship it", "closed"),
        ("decision", "Go", "active"),
    ]
    standalone = json.dumps({"mem:memories": {"mem_3": {"id": "mem_3", "content": "No project"}}})
    assert said(read("standalone.json", standalone, is_named=True)) == [("note", "No project")]


def test_awareness_takes_words_from_files_and_states_from_its_index(read, repo):
    repo.write(".awareness/memories/a.md", "---\nid: mem_1\ntags: [a, b]\nsession_id: null\n---\nWe met.\n")
    repo.write(
        ".awareness/knowledge/insights/b.md",
        "---\nid: kc_1\ncategory: pitfall\nconfidence: 0.8\n---\n# Retries\nThey double charge.",
    )
    repo.write(".awareness/tasks/open/c.md", '---\nid: task_1\nstatus: open\ntitle: "Ship it"\n---\n')
    repo.write(".awareness/tasks/open/broken.md", "<<<<<<< HEAD\na\n=======\nb\n>>>>>>> x\n")
    repo.write(".awareness/cards/2026/01/b.md", "A view of the same card")
    with database(repo.path / ".awareness/index.db", {"tasks": [{"id": "task_1", "status": "done"}]}):
        haul = read(".awareness")
    assert [(e.kind, e.title, e.text, e.state, e.session) for e in haul.entries] == [
        ("note", None, "We met.", "active", None),
        ("risk", "Retries", "They double charge.", "active", None),
        ("task", "Ship it", "Ship it", "closed", None),
    ]
    assert haul.problems[0].startswith(".awareness/tasks/open/broken.md: line 1")


def test_the_reference_servers_graph_gives_a_fact_for_each_observation(read):
    entity = {
        "type": "entity",
        "name": "Billing",
        "entityType": "service",
        "observations": ["Listens on 8081, in TLS"],
    }
    relation = {"type": "relation", "from": "Billing", "to": "Ledger", "relationType": "writes_to"}
    haul = read("memory.json", f'{json.dumps(entity)}\n\n{json.dumps(relation)}\n{{"type": "ent')
    assert said(haul) == [("fact", "Billing: Listens on 8081, in TLS"), ("fact", "Billing writes to Ledger")]
    assert haul.problems == ["memory.json: line 4: not valid JSON"]
    assert (
        read("graph.json", json.dumps({"entities": [entity], "relations": [relation]})).entries
        == haul.entries
    )


def test_discovery_stays_within_the_repository_and_the_usual_places(repo, tmp_path):
    for name in (
        "CLAUDE.md",
        "package.json",
        "docs/adr/0001-a.md",
        "docs/adr/README.md",
        "vendor/x/AGENTS.md",
    ):
        repo.write(name, "")
    (tmp_path / "private.md").write_text("Not the repository's")
    (repo.path / "AGENTS.md").symlink_to(tmp_path / "private.md")
    users = Path.home() / ".codex/AGENTS.md"
    users.parent.mkdir()
    users.write_text("Always answer in British English.")
    found = sources.discover(find_checkout(repo.path))
    assert found == [
        *(repo.path / name for name in ("CLAUDE.md", "package.json", "docs/adr/0001-a.md")),
        users,
    ]
    assert sources.read(users, Place(repo.path, frozenset())).entries[0].scope == "user"


def test_importing_again_follows_the_files_and_adds_nothing_else(run, repo):
    def counts(*arguments, **options):
        imported = run("import", *arguments, "--json", **options)
        return {name: count for name, count in imported.items() if type(count) is int and count}

    def texts():
        return {memory["text"]: memory["id"] for memory in run("list", "--json")["memories"]}

    repo.write("CLAUDE.md", INSTRUCTIONS)
    repo.write("AGENTS.md", "- Always use named exports, also in tests.\n- Never log a request's body.\n")
    repo.write("docs/adr/0007-queue.md", RECORD.format("Accepted"))
    assert "sidecar import --yes" in run("import")
    assert ("Import these?" in run("import", answers="n\n"), texts()) == (True, {})
    assert "offers to import: AGENTS.md, CLAUDE.md, 0007-queue.md" in run("setup", "--dry-run")
    assert run("setup", "--yes", "--json")["imported"] == 9
    assert counts("--yes") == {"known": 10}

    for agent, told, spared in (
        ("codex", "integer cents", "named exports"),
        ("claude-code", "request's body", "pnpm db:reset"),
    ):
        brief = run("context", "--agent", agent)
        assert (told in brief, spared in brief) == (True, False)

    run("forget", texts()["Never: Push straight to the main branch"], "--yes")
    repo.write("CLAUDE.md", INSTRUCTIONS.replace("integer cents", "whole pence"))
    repo.write("docs/adr/0007-queue.md", RECORD.format("Superseded by 9"))
    repo.write("docs/adr/0008-broken.md", "---\nstatus: [accepted\n")
    assert counts(".", code=1) == {"imported": 1, "known": 7, "forgotten": 1, "updated": 1, "withdrawn": 1}
    assert "0008-broken.md: line" in run("import", "docs/adr", code=1)
    assert [text for text in texts() if "cents" in text or "table" in text] == []
    assert "line 1: not valid JSON" in run("import", str(repo.write("picture.png", "\x89PNG")), code=1)
