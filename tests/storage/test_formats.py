"""Stores that earlier sidecars really wrote, and those of later ones."""

import json
from zipfile import ZipFile

import duckdb
import msgspec
import pytest

from sidecar.model import requests
from sidecar.model.errors import StoreError
from sidecar.model.memory import Scope
from sidecar.store import migrations
from sidecar.store.database import Database
from tests.storage.keep_format import EXPORT, FORGOTTEN, FORMATS
from tests.storage.support import back_up, backups, restore, store_of

pytestmark = pytest.mark.anyio


async def exported(api):
    pages = [await api.service.export(api.caller, requests.Export(scope=scope)) for scope in Scope]
    return {memory.id: json.loads(msgspec.json.encode(memory)) for page in pages for memory in page.memories}


def test_a_store_of_the_current_format_is_kept_for_later_releases():
    assert (FORMATS / f"{len(migrations.STEPS)}.zip").exists(), "run `python -m tests.storage.keep_format`"


@pytest.mark.parametrize("kept", sorted(FORMATS.glob("*.zip")), ids=lambda path: path.stem)
async def test_a_store_of_each_kept_format_opens_whole(kept, session, home):
    async with session() as api:
        await api.record("To give the project its folder")
    with ZipFile(kept) as archive:
        originals = {scope: archive.read(f"{scope}.duckdb") for scope in Scope}
        wanted = [json.loads(line) for line in archive.read(EXPORT).splitlines()]
    for scope, content in originals.items():
        store_of(home, scope).write_bytes(content)
    async with session() as api:
        found = await exported(api)
        assert len(wanted) == len(found) >= 5
        for memory in wanted:
            assert {field: found[memory["id"]][field] for field in memory} == memory
        [deploys] = await api.found("deploys tuesday")
        history = await api.service.history(api.caller, requests.ById(id=deploys))
        assert sorted(revision.action for revision in history.revisions) == ["create", "update"]
        assert (await api.load([{"text": FORGOTTEN}])).imported == 0
        assert [await api.record("Refunds take nine days")] == await api.found("nine days")
        assert (await api.settle()).problems == []
    for scope, content in originals.items():
        before = [path.read_bytes() for path in store_of(home, scope).parent.glob("backups/*-migration-*")]
        assert before == [content] * (int(kept.stem) < len(migrations.STEPS))


async def test_a_migration_keeps_the_memories_and_a_failed_one_changes_nothing(session, home, monkeypatch):
    async with session() as api:
        await api.record("Old but good")
    path, steps = store_of(home), migrations.STEPS
    monkeypatch.setattr(migrations, "STEPS", [*steps, "DELETE FROM contents; SELECT error('midway')"])
    with pytest.raises(duckdb.Error, match="midway"):
        Database(path, memory_mb=64, prepare=migrations.migrate)
    monkeypatch.setattr(migrations, "STEPS", [*steps, "CREATE TABLE later (x INTEGER)"])
    async with session() as api:
        assert await api.titles() == ["Old but good"]
        assert await backups(api) == [("project-1", "migration"), ("user-1", "migration")]
    with duckdb.connect(path) as connection:
        assert connection.execute("FROM later").fetchall() == []


async def test_a_newer_store_is_refused_and_left_untouched_until_a_backup_is_restored(session, home):
    async with session() as api:
        await api.record("Before the upgrade")
        await back_up(api)
        await api.record("From the future")
    path = store_of(home)
    with duckdb.connect(path) as connection:
        connection.execute("UPDATE marks SET value = '99' WHERE name = 'format'")
    content, files = path.read_bytes(), set(path.parent.rglob("*"))
    async with session() as api:
        with pytest.raises(StoreError, match=r"format 99.*upgrade sidecar"):
            await api.record("More")
        assert (path.read_bytes(), set(path.parent.rglob("*"))) == (content, files)
        await restore(api, "project-1")
        assert await api.titles() == ["Before the upgrade"]
        [problem] = (await restore(api, "project-2")).problems
        assert "format 99" in problem
    assert next(path.parent.glob("backups/2-restore-*")).read_bytes() == content
