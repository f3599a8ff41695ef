"""Imports of files that are empty, damaged, linked or unusually written."""

import json
import os
import sqlite3
from contextlib import closing

import pytest
from msgspec.structs import replace

from sidecar.capture.importers import sources
from sidecar.capture.importers.haul import Place
from sidecar.model import requests
from sidecar.model.errors import InvalidInput
from sidecar.model.paging import import_of
from sidecar.model.requests import Entry


def read(repo, name, text=None):
    if text is not None:
        repo.write(name, text)
    return sources.read(repo.path / name, Place(repo.path, frozenset({"shop"})))


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("CLAUDE.md", ""),
        ("a.mdc", "---\nglobs: a/**\n---\n"),
        ("memory/MEMORY.md", "- [Tests](tests.md) - mocks\n"),
    ],
)
def test_a_file_that_says_nothing_gives_nothing(repo, name, text):
    assert read(repo, name, text).entries == []


def test_a_glob_keeps_the_commas_between_its_braces(repo):
    [entry] = read(
        repo, "a.mdc", "---\nglobs: src/*.{ts,tsx}, lib/**\n---\n- Always validate a request body\n"
    ).entries
    assert entry.files == ("src", "lib")
    assert entry.text == "In src/*.{ts,tsx}, lib/**: Always validate a request body"


def test_commands_that_depend_on_one_another_stay_together(repo):
    [entry] = read(
        repo, "CLAUDE.md", "## Release\n\n```sh\n# Build the site\ncd web\npnpm build\n```\n"
    ).entries
    assert "cd web\npnpm build" in entry.text


def test_rows_with_no_id_are_told_apart(repo):
    export = {"memories": [{"project": "shop", "content": text} for text in ("One", "Two")]}
    assert len({entry.ref for entry in read(repo, "out.json", json.dumps(export)).entries}) == 2


def test_a_damaged_index_does_not_reopen_tasks(repo):
    repo.write(".awareness/tasks/open/t.md", "# Add refunds\n")
    repo.write(".awareness/index.db", "junk" * 100)
    with pytest.raises(InvalidInput, match=r"move index\.db aside"):
        read(repo, ".awareness")


@pytest.mark.skipif(os.name == "nt", reason="a link needs a privilege")
def test_a_linked_database_is_read_with_its_log(repo, tmp_path):
    with closing(sqlite3.connect(tmp_path / "real.db")) as database:
        database.executescript("""
            PRAGMA journal_mode = WAL;
            CREATE TABLE observations (id, project, narrative);
            INSERT INTO observations VALUES (1, 'shop', 'Prices are in cents');
        """)
        (repo.path / "claude-mem.db").symlink_to(tmp_path / "real.db")
        assert [entry.text for entry in read(repo, "claude-mem.db").entries] == ["Prices are in cents"]


@pytest.mark.anyio
async def test_a_changed_row_does_not_bring_back_forgotten_text(api, repo):
    async def load(*texts):
        rows = [{"id": f"m{number}", "project": "shop", "content": text} for number, text in enumerate(texts)]
        haul = read(repo, "out.json", json.dumps({"memories": rows}))
        request = replace(import_of(dict(enumerate(haul.entries))), key=haul.key)
        await api.service.import_entries(api.caller, request)

    hidden = "The vault is behind the painting"
    await load(hidden, "Prices are in cents")
    await api.forget(next(one.id for one in await api.memories() if one.text == hidden), erase=True)
    await load(hidden, hidden)
    assert await api.titles() == ["Prices are in cents"]


@pytest.mark.anyio
async def test_a_line_follows_its_file_after_it_has_faded_and_a_withdrawal_stays_undone(api):
    async def follow(**texts):
        entries = {n: Entry(text=text, ref=f"file#{ref}") for n, (ref, text) in enumerate(texts.items())}
        request = requests.Import(pages=import_of(entries).pages, key="file#", is_whole=True)
        await api.service.import_entries(api.caller, request)
        return await api.titles()

    await follow(a="Ran the audit", b="Met the vendor", c="Drew the plan")
    assert await follow(a="Ran the audit", b="Met the vendor") == ["Met the vendor", "Ran the audit"]
    await api.curate("undo", change=(await api.last_change()).id)
    assert "Drew the plan" in await follow(a="Ran the audit", b="Met the vendor")
    api.service.now.advance(900 * 86400)
    assert (await api.curate("consolidate")).faded == 3
    assert await follow(a="Ran the audit", b="Paid the vendor") == ["Paid the vendor", "Ran the audit"]
