"""Damaged stores, a full disk and a home that cannot be written."""

import json
import os
import resource
import shutil
import subprocess
from collections import Counter
from contextlib import asynccontextmanager

import duckdb
import psutil
import pytest

from sidecar.capture.drafts import draft
from sidecar.client.home import SNAPSHOT
from sidecar.client.rpc import RequestFailed
from sidecar.model.errors import InvalidInput, StoreError
from sidecar.model.memory import Source
from sidecar.model.requests import Entry
from sidecar.model.times import utc_now
from sidecar.service import upkeep
from sidecar.store import recovery, replacing
from tests.storage.support import back_up, restore, store_of

pytestmark = pytest.mark.anyio


def spoil(path, needle):
    content = path.read_bytes()
    assert needle in content
    path.write_bytes(content.replace(needle, needle.swapcase()))
    return path.read_bytes()


def spoil_block(store, block):
    content = bytearray(store.read_bytes())
    content[3 * 4096 + block * 32768 + 100] ^= 1
    store.write_bytes(content)
    return content


def set_aside(store):
    return {path.name: path.read_bytes() for path in store.parent.glob("set-aside-1/*")}


@pytest.mark.parametrize(
    ("scope", "damage"),
    [("project", b"junk" * 5000), ("user", b""), ("project", None)],
    ids=["junk", "empty", "deleted"],
)
async def test_a_ruined_store_is_set_aside_and_its_backup_takes_over(session, home, tmp_path, scope, damage):
    async with session() as api:
        await api.record("Prices are integer cents", scope=scope)
        await back_up(api)
    store = store_of(home, scope)
    store.unlink() if damage is None else store.write_bytes(damage)
    async with session() as api:
        assert await api.titles() == ["Prices are integer cents"]
        assert "sidecar doctor" in (await api.recall("prices")).notices[-1]
    assert set_aside(store).get(store.name) == damage
    async with session() as api:
        [problem] = (await api.status()).problems
        assert "restored from the backup" in problem and str(store.parent / "set-aside-1") in problem
        assert "nothing more could be read" in problem
        notices = (await api.forget(await api.record("A passing thought"), erase=True)).notices
        assert any("set-aside-1" in notice for notice in notices)
        shutil.rmtree(store.parent / "set-aside-1")
        assert (await api.status()).problems == []


@pytest.mark.parametrize("trace", ["keywords.duckdb", "vectors.duckdb", SNAPSHOT, "memory.journal"])
def test_a_store_deleted_before_any_backup_is_missed(tmp_path, trace):
    store = tmp_path / "memory.duckdb"
    (tmp_path / trace).write_bytes(b"left behind")
    assert recovery.open_mending(store, store.exists, utc_now(), has_failed=False)
    [account] = recovery.accounts_in(tmp_path).values()
    assert "found missing: it had no sound backup" in account


async def test_a_deleted_store_is_reported_and_its_last_words_are_kept(session, home):
    async with session() as api:
        await api.record("Prices are integer cents", kind="decision")
        assert (await api.status()).problems == []
    store = store_of(home)
    store.unlink()
    async with session() as api:
        [problem] = (await api.status()).problems
        assert "found missing" in problem and str(store.parent / "set-aside-1") in problem
    assert b"integer cents" in set_aside(store)[SNAPSHOT]


async def test_a_bad_block_costs_only_its_rows_and_the_backup_has_the_old_ones(session, home, tmp_path):
    def add(bank, word, count):
        entries = (Entry(text=f"{word} {os.urandom(40).hex()}") for _ in range(count))
        bank.add([[draft(entry, None, utc_now()) for entry in entries]], Source.USER)

    async with session() as api:
        await api.record("Prices are integer cents")
        [bank] = [project.bank for project in api.service._projects.now_open() if project.id != "user"]
        add(bank, "old", 2099)
        await back_up(api)
        add(bank, "new", 2100)
    store = store_of(home)
    with duckdb.connect(store, read_only=True) as connection:
        [(block,)] = connection.execute(
            """SELECT max(block_id) FROM pragma_storage_info('contents')
               WHERE column_name = 'text' AND row_group_id = 1"""
        ).fetchall()
    content = spoil_block(store, block)
    async with session() as api:
        words = Counter(memory.text.split()[0] for memory in await api.memories())
        assert words == {"Prices": 1, "old": 2099, "new": 4200 - 2 * 2048}
        assert len(await api.found("integer cents")) == 1
        await api.record("Deploys go out on Tuesday")
    assert set_aside(store)[store.name] == content


@asynccontextmanager
async def ending_in_a_crash(session, home, tmp_path):
    """Afterwards, the project's files are as they were at the end of the block."""
    async with session() as api:
        yield api
        folder = store_of(home).parent
        shutil.copytree(folder, tmp_path / "crashed")
    shutil.rmtree(folder)
    shutil.move(tmp_path / "crashed", folder)


@pytest.mark.parametrize("damaged", [["log"], ["store"], ["log", "block"]], ids=" and ".join)
async def test_damage_costs_nothing_that_is_in_a_sound_file(session, home, tmp_path, monkeypatch, damaged):
    monkeypatch.setattr(upkeep, "_PAUSE_S", 60)
    monkeypatch.setattr(upkeep, "_LONGEST_HOLD_S", 60)
    async with session() as api:
        await api.record("In the store")
        [bank] = [project.bank for project in api.service._projects.now_open() if project.id != "user"]
        with bank.store.database.writing() as cursor:
            cursor.execute("CREATE TABLE padding AS SELECT hash(range) AS word FROM range(50000); CHECKPOINT")
            [(block,)] = cursor.execute("SELECT max(block_id) FROM pragma_storage_info('padding')").fetchall()
    async with ending_in_a_crash(session, home, tmp_path) as api:
        await api.record("Prices are integer cents")
        await api.as_agent().record("The mascot is a heron")
    store = store_of(home)
    assert b"heron" in store.with_name("memory.journal").read_bytes()
    if "log" in damaged:
        spoil(store.with_name("memory.duckdb.wal"), b"integer cents")
    if "block" in damaged:
        spoil_block(store, block)
    if "store" in damaged:
        store.write_bytes(b"junk" * 5000)
    async with session() as api:
        assert await api.titles() == ["In the store"] * ("log" in damaged) + ["The mascot is a heron"]
        assert len(await api.found("heron")) == 1
        assert len((await api.status()).problems) == 1


async def test_a_restore_after_a_crash_can_be_undone(session, home, tmp_path):
    async with ending_in_a_crash(session, home, tmp_path) as api:
        await api.record("Prices are integer cents")
        await back_up(api)
        await api.record("Deploys go out on Tuesday")
    async with session() as api:
        await restore(api, "project-1")
        assert (await api.status()).problems == []
        await restore(api, "project-2")
        assert await api.titles() == ["Deploys go out on Tuesday", "Prices are integer cents"]


async def test_linking_deletes_nothing_that_was_set_aside(session, home, repo, tmp_path):
    async with session() as api:
        await api.record("Prices are integer cents")
    store = store_of(home)
    store.write_bytes(b"junk" * 5000)
    (tmp_path / "other").mkdir()
    async with session() as api:
        other = api.at(tmp_path / "other")
        await other.record("Deploys go out on Tuesday")
        with pytest.raises(InvalidInput, match="set-aside-1"):
            await other.curate("link_project", other=str(repo.path))
    assert set_aside(store)[store.name] == b"junk" * 5000


async def test_a_store_that_cannot_be_mended_does_not_take_down_another(session, home, tmp_path):
    async with session() as api:
        await api.record("Out of reach")
    path = store_of(home)
    path.unlink()
    path.mkdir()
    (tmp_path / "other").mkdir()
    async with session() as api:
        with pytest.raises(StoreError, match=path.parent.name):
            await api.recall("reach")
        other = api.at(tmp_path / "other")
        assert [await other.record("Fine")] == await other.found("fine")
        covered = await back_up(api)
        assert (len(covered.stores), len(covered.problems)) == (2, 1)


async def test_a_restore_that_a_crash_cut_short_is_finished(session, home, monkeypatch):
    def crash(store):
        raise StoreError("the power went")

    async with session() as api:
        await api.record("Prices are integer cents")
        await back_up(api)
        await api.record("Deploys go out on Tuesday")
        with monkeypatch.context() as patched:
            patched.setattr(replacing, "_put_in_place", crash)
            assert (await restore(api, "project-1")).problems
    async with session() as api:
        assert await api.titles() == ["Prices are integer cents"]


def test_a_torn_log_loses_only_what_follows_the_tear(sidecar):
    texts = ["Prices are integer cents", "Deploys go out on Tuesday", "Refunds take nine days"]
    for text in texts:
        sidecar.call("record", text=text)
    sidecar.settle()
    sidecar.kill()
    store = store_of(sidecar.home)
    log = store.with_name("memory.duckdb.wal")
    log.write_bytes(log.read_bytes() + log.read_bytes()[200:300])  # A write that was never acknowledged.
    assert sorted(memory["text"] for memory in sidecar.memories()) == sorted(texts)
    shutil.rmtree(store.parent / "set-aside-1", ignore_errors=True)

    for text in ("The queue drains at midnight", "Logs are kept for a month"):
        sidecar.call("record", text=text)
    sidecar.settle()
    sidecar.kill()
    torn = spoil(log, b"for a month")
    assert {memory["text"] for memory in sidecar.memories()} == {*texts, "The queue drains at midnight"}
    assert set_aside(store)[log.name] == torn
    assert "log was found damaged" in sidecar.run("doctor", code=1).out


@pytest.mark.skipif(not hasattr(psutil.Process, "rlimit"), reason="a running process's limits cannot be set")
def test_a_full_disk_refuses_writes_and_loses_none_that_were_acknowledged(sidecar):
    kept = {sidecar.call("record", text="Prices are integer cents")["id"]}
    sidecar.settle()
    pid, store = sidecar.pid, store_of(sidecar.home)
    room = store.with_name("memory.duckdb.wal").stat().st_size + 5000
    psutil.Process(pid).rlimit(resource.RLIMIT_FSIZE, (room, resource.RLIM_INFINITY))
    with pytest.raises(RequestFailed, match=r"memory\.duckdb.*File too large"):
        for number in range(100):
            kept.add(sidecar.call("record", text=f"Entry {number} {os.urandom(200).hex()}")["id"])
    assert len(kept) > 1
    assert kept <= {memory["id"] for memory in sidecar.memories()}
    with pytest.raises(RequestFailed, match="File too large"):
        sidecar.call("back_up", to=str(sidecar.folder / "all.zip"))

    psutil.Process(pid).rlimit(resource.RLIMIT_FSIZE, (resource.RLIM_INFINITY,) * 2)
    kept.add(sidecar.call("record", text="Deploys go out on Tuesday")["id"])
    assert sidecar.pid == pid
    sidecar.kill()
    assert sorted(memory["id"] for memory in sidecar.memories()) == sorted(kept)
    assert sidecar.settle()["problems"] == []


def test_a_read_only_home_is_named_and_hooks_still_give_the_brief(sidecar):
    bound = ["setpriv", "--bounding-set=-dac_override"] if os.geteuid() == 0 else []
    if bound and (not shutil.which("setpriv") or subprocess.call([*bound, "true"])):
        pytest.skip("root may write anywhere, and `setpriv` cannot take that away here")

    def run(*arguments, stdin=""):
        command = [*bound, *sidecar.command, *arguments]
        options = {"cwd": sidecar.folder, "env": sidecar.environment, "text": True}
        return subprocess.run(command, input=stdin, capture_output=True, **options)

    sidecar.call("record", text="Prices are integer cents", kind="decision")
    sidecar.run("stop")
    subprocess.run(["chmod", "-R", "a-w", sidecar.home.path], check=True)
    try:
        refused = run("record", "Deploys go out on Tuesday")
        start = {"hook_event_name": "SessionStart", "session_id": "one", "cwd": str(sidecar.folder)}
        hook = run("hook", "claude-code", stdin=json.dumps(start))
    finally:
        subprocess.run(["chmod", "-R", "u+w", sidecar.home.path], check=True)
    assert refused.returncode == 1 and "Traceback" not in refused.stderr
    assert "Permission denied" in refused.stderr and sidecar.home.path in refused.stderr
    assert hook.returncode == 0 and "integer cents" in hook.stdout
    assert [memory["text"] for memory in sidecar.memories()] == ["Prices are integer cents"]
