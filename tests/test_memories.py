"""Recording, changing, forgetting and importing, and what is on disk afterwards."""

import errno
import shutil
import tempfile
from datetime import UTC, datetime, timedelta
from pathlib import Path

import anyio
import duckdb
import pytest

from sidecar.model import requests
from sidecar.model.errors import InvalidInput, UnknownMemory
from sidecar.service import failures, upkeep
from sidecar.store import migrations, shelf
from tests.helpers import everything_stored

pytestmark = pytest.mark.anyio


def project_file(home, name):
    [path] = Path(home.path).glob(f"projects/*/{name}")
    return path


async def test_what_is_recorded_comes_back_whole(session, repo):
    text = "  indented 'first' \"line\"\n\ttab \\ \0 😀 构建"
    async with session() as api:
        memory_id = await api.record(
            text, title="A\ntitle", kind="Decision", files=[str(repo.path / "a/b.ts"), "c\\d"]
        )
        before = await api.get(memory_id)
    async with session() as api:
        assert await api.get(memory_id[:5].upper()) == before
    assert (before.text, before.title, before.kind, before.files) == (
        text,
        "A title",
        "decision",
        ("a/b.ts", "c/d"),
    )


@pytest.mark.parametrize(
    ("arguments", "complaint"),
    [
        ({"text": " \n"}, "the text is empty"),
        ({"text": "<private>all of it</private>"}, "nothing was kept"),
        ({"text": "x" * 100_001}, "100,001 characters, and the limit is 100,000"),
        ({"text": "x", "kind": "idea"}, "unknown kind 'idea'"),
        ({"text": "x", "scope": "team"}, "use one of: project, user"),
        ({"text": "x", "files": list(map(str, range(201)))}, "at most 200 files"),
        ({"text": "x", "project": "/no/such/folder"}, "a folder that exists"),
    ],
)
async def test_bad_input_is_refused_and_stores_nothing(api, arguments, complaint):
    with pytest.raises(InvalidInput, match=complaint):
        await api.record(**arguments)
    assert await api.memories() == []


async def test_recording_again_adds_nothing_but_revives_and_confirms(api):
    first = await api.as_agent().record("Use pnpm")
    await api.forget(first)
    assert await api.record("Use pnpm") == await api.as_agent().record("Use pnpm") == first
    assert [(memory.state, memory.source) for memory in await api.memories()] == [("active", "user")]


async def test_an_update_replaces_what_is_searched_and_is_audited(session):
    now = datetime(2030, 1, 1, tzinfo=UTC)
    async with session(now=lambda: now) as api:
        memory_id = await api.record("Jobs are queued in Redis", kind="decision")
    async with session(now=lambda: now - timedelta(days=1)) as api:
        await api.as_agent().update(memory_id, text="Jobs are queued in Postgres")
        assert not (await api.update(memory_id, kind="decision")).changed
        await api.forget(memory_id)
        await api.update(memory_id, state="active")
        assert (await api.found("redis"), await api.found("postgres")) == ([], [memory_id])
        assert (await api.get(memory_id)).source == "agent"
        revisions = (await api.service.history(api.caller, requests.ById(id=memory_id))).revisions
    assert [(r.action, r.actor, r.state, r.title.split()[-1]) for r in revisions] == [
        ("create", "user", "active", "Redis"),
        ("update", "agent", "active", "Postgres"),
        ("update", "user", "archived", "Postgres"),
        ("update", "user", "active", "Postgres"),
    ]
    assert (len({r.id for r in revisions}), len({r.device for r in revisions})) == (4, 1)
    # The wall clock went back a day, and the records' clock did not.
    assert [r.time for r in revisions] == sorted({r.time for r in revisions})


async def test_one_unknown_id_forgets_nothing(api):
    memory_id = await api.record("Keep me")
    with pytest.raises(UnknownMemory, match="zzzzzz"):
        await api.forget(memory_id, "zzzzzz", erase=True)
    assert await api.titles() == ["Keep me"]


async def test_erasing_leaves_no_version_in_any_file(model, session, home):
    async with session() as api:
        await api.load({"text": f"padding {n}"} for n in range(60))
        doomed = await api.record("The zqxjkvw marker", files=["zqxjkvw.ts"])
        await api.update(doomed, text="The second zqxjkvw marker")
        await api.load({"text": f"more padding {n}"} for n in range(60))
        await api.settle()
    assert "zqxjkvw" in everything_stored(home)
    async with session() as api:
        await api.forget(doomed, erase=True)
        assert doomed not in await api.found("zqxjkvw marker")
        assert (await api.settle()).memories == 120
        with pytest.raises(UnknownMemory, match="was erased"):
            await api.get(doomed)
        assert (await api.forget(doomed[:6], erase=True)).ids == [doomed]
        assert len(await api.found("padding", limit=100)) == 100
    assert "zqxjkvw" not in everything_stored(home)
    with duckdb.connect(project_file(home, "vectors.duckdb")) as connection:
        assert connection.execute("SELECT count(*) FROM vectors").fetchone() == (120,)


async def test_what_was_erased_is_not_imported_again_but_can_be_recorded(api):
    await api.load([{"text": "Forget me"}])
    await api.forget((await api.memories())[0].id, erase=True)
    assert (await api.load([{"text": "Forget  me"}])).forgotten == 1
    await api.record("Forget me")
    assert await api.titles() == ["Forget me"]


async def test_import_keeps_refs_apart_and_adds_nothing_the_second_time(api):
    lines = (
        [{"text": "Same", "ref": str(n)} for n in range(600)]
        + [{"text": "Same"}] * 2
        + [{"text": "Same", "ref": "0"}]
    )
    first, second = await api.load(lines), await api.load(lines)
    assert (first.imported, first.known, second.imported, second.known) == (601, 2, 0, 603)


async def test_a_bad_line_late_in_an_import_stores_nothing(api):
    lines = [{"text": "Mine", "scope": "user"}, *({"text": f"Line {n}"} for n in range(700)), {"text": ""}]
    with pytest.raises(InvalidInput, match="line 702: the text is empty"):
        await api.load(lines)
    assert await api.memories() == []


@pytest.mark.parametrize("name", ["keywords.duckdb", "vectors.duckdb"])
@pytest.mark.parametrize(
    "damage", [lambda content: b"junk", lambda content: content[:20_000]], ids=["junk", "cut"]
)
async def test_a_damaged_index_is_rebuilt(model, session, home, name, damage):
    async with session() as api:
        wanted = await api.record("Prices are kept as integer cents")
        await api.load({"text": f"padding {n}"} for n in range(55))
        await api.settle()
    path = project_file(home, name)
    path.write_bytes(damage(path.read_bytes()))
    async with session() as api:
        assert (await api.settle()).problems == []
        assert (await api.found("cents"))[0] == (await api.found("currency amounts"))[0] == wanted


async def test_background_work_that_fails_is_reported_and_tried_again(api, home, tmp_path, monkeypatch):
    monkeypatch.setattr(failures, "_RETRY_S", 0.1)
    doomed = await api.record("Doomed")
    obstacle = project_file(home, "memory.duckdb").with_name("memory.duckdb.draft")
    obstacle.mkdir()
    await api.forget(doomed, erase=True)
    elsewhere = api.at(tmp_path)
    while not (status := await elsewhere.status()).problems:
        await anyio.sleep(0.02)
    assert (status.work.erasure, "memory.duckdb.draft" in status.problems[0]) == (1, True)
    obstacle.rmdir()
    while (await elsewhere.settle()).problems:
        await anyio.sleep(0.02)


async def test_awkward_text_is_the_same_from_the_shelf_and_from_the_file(session, monkeypatch):
    monkeypatch.setattr(shelf, "_BYTES_IN_RAM", 1)
    text = "It's\u00a0$1 $$ '' \\' \"\u2003\" -- ? \0 /* 😀\u2028end'"
    async with session() as api:
        await api.record(text, files=("a'\u3000b",))
        [written] = await api.memories()
    async with session() as api:
        assert (written.text, await api.memories()) == (text, [written])


async def test_memories_are_read_though_the_shelf_cannot_be_written(session, monkeypatch):
    def on_a_full_disk(**_):
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(shelf, "_BYTES_IN_RAM", 1)
    monkeypatch.setattr(tempfile, "TemporaryFile", on_a_full_disk)
    async with session() as api:
        await api.record("Prices are kept as integer cents")
        assert await api.titles() == ["Prices are kept as integer cents"]


@pytest.mark.parametrize("crash", ["before the commit", "after the commit", "before an upgrade"])
async def test_what_a_crash_leaves_in_the_journal_is_stored_once(session, home, tmp_path, monkeypatch, crash):
    monkeypatch.setattr(upkeep, "_PAUSE_S", 60)
    monkeypatch.setattr(upkeep, "_LONGEST_HOLD_S", 60)
    texts = ["Prices are kept as integer cents", "The mascot is a heron"]
    async with session() as api:
        for text in texts:
            await api.as_agent().record(text, files=("a.py", "b.py"))
        journal = project_file(home, "memory.journal")
        lines = journal.read_bytes()
        shutil.copytree(journal.parent, tmp_path / "crashed")
    assert (lines.count(b"\n"), journal.read_bytes()) == (2, b"")
    if crash != "after the commit":
        shutil.rmtree(journal.parent)
        shutil.copytree(tmp_path / "crashed", journal.parent)
    if crash == "before an upgrade":
        monkeypatch.setattr(
            migrations, "STEPS", [*migrations.STEPS, "ALTER TABLE unjudged ADD later INTEGER"]
        )
    journal.write_bytes(lines + lines[:40])
    async with session() as api:
        memories = await api.memories()
        assert {(one.text, one.files) for one in memories} == {(text, ("a.py", "b.py")) for text in texts}
        assert len((await api.curate("changes")).changes) == 2
        assert journal.read_bytes() == b""
