"""Backups, tested by restoring them."""

import shutil
from pathlib import Path
from zipfile import ZipFile

import anyio
import pytest

from sidecar.client.home import Home
from sidecar.model.errors import InvalidInput, NotFound
from sidecar.model.mirror import MirrorRequest
from sidecar.service import upkeep
from sidecar.service.safekeeping.backing_up import back_up_if_due
from sidecar.service.service import open_service
from tests.helpers import PATIENCE_S, Api, everything_stored
from tests.storage.support import back_up, backups, restore, store_of, until_backed_up
from tests.sync.devices import Device

pytestmark = pytest.mark.anyio
DAY_S = 86_400


async def test_a_restore_goes_back_and_another_undoes_it(model, api, repo):
    prices = await api.record("Prices are integer cents")
    await api.record("Answer briefly", scope="user")
    assert (await back_up(api)).stores == ["the user scope", str(repo.path)]
    await api.update(prices, text="Prices are decimal euros")
    await api.load({"text": f"Padding {number}"} for number in range(55))  # Enough to seal the index.
    await api.settle()
    everything = await api.titles()

    assert (await restore(api, "Project-1")).stores == [str(repo.path)]
    assert await api.titles() == ["Answer briefly", "Prices are integer cents"]
    kittens = await api.record("Kittens and puppies live in the office")  # Under the key that the euros had.
    assert (await api.found("young cats, dogs"))[0] == kittens
    assert (await api.found("decimal euros"))[:1] != [kittens]
    assert (await backups(api))[:2] == [("project-3", "daily"), ("project-2", "restore")]

    await restore(api, "project-2")
    assert await api.titles() == everything


async def test_trying_one_backup_after_another_costs_none_of_them(api, home):
    Path(home.settings).write_text("[backup]\nkeep = 1\n")
    await api.record("Prices are integer cents")
    await back_up(api)
    await api.record("Deploys go out on Tuesday")
    for backup in ("project-1", "project-1", "project-2"):
        await restore(api, backup)
    assert await api.titles() == ["Deploys go out on Tuesday", "Prices are integer cents"]
    await back_up(api)
    assert [occasion for _, occasion in await backups(api)] == ["manual", "daily", "restore", "manual"]


async def test_an_erasure_under_way_does_not_take_what_a_restore_replaced(api, tmp_path, monkeypatch):
    monkeypatch.setattr(upkeep, "_PAUSE_S", 60)
    monkeypatch.setattr(upkeep, "_LONGEST_HOLD_S", 60)
    doomed = await api.record("The vault opens with the quokka phrase")
    await back_up(api, tmp_path / "all.zip")
    await api.record("Deploys go out on Tuesday")
    await api.forget(doomed, erase=True)
    [problem] = (await restore(api, tmp_path / "all.zip")).problems
    assert "still being erased" in problem and await api.titles() == ["Deploys go out on Tuesday"]


async def test_commits_made_since_the_backup_are_read_again(api, repo):
    repo.commit("Round each line of an invoice", {"pay.py": "a = 1\n"})
    await api.settle()
    await back_up(api)
    repo.commit("Retry the webhook with a back-off", {"hook.py": "b = 1\n"})
    await api.settle()
    await restore(api, "project-1")
    await api.settle()
    assert await api.titles() == ["Retry the webhook with a back-off", "Round each line of an invoice"]


async def test_daily_backups_come_when_something_has_changed_and_are_rotated(api, home):
    Path(home.settings).write_text("[backup]\nkeep = 2\n[curate]\nautomatic = false\n")
    clock = api.service.now

    async def is_due():
        before = await backups(api)
        store = next(one for one in api.service._projects.now_open() if one.id != "user").bank.store
        with store.lock:  # The upkeep may be in the midst of one.
            back_up_if_due(store, api.service.settings.backup, clock())
        return await backups(api) != before

    async def record(text):
        await api.record(text)
        await api.settle()

    await record("Day 1")
    with anyio.fail_after(PATIENCE_S):
        while len(api.service._upkeep._idle_at) < 2:  # Its first step notes the time in each store.
            await anyio.sleep(0.02)
    assert not await is_due()  # It waits for a quiet minute.
    clock.advance(61)
    await until_backed_up(api, [("project-1", "daily")])
    clock.advance(DAY_S)
    assert not await is_due()
    await back_up(api)
    manual = [("project-2", "manual"), ("user-1", "manual")]
    await record("Day 2")
    clock.advance(3600)
    assert not await is_due()
    clock.advance(DAY_S)
    await until_backed_up(api, [("project-3", "daily"), manual[0], ("project-1", "daily"), manual[1]])
    await record("Day 3")
    clock.advance(-400 * DAY_S)
    await until_backed_up(api, [("project-4", "daily"), ("project-3", "daily"), *manual])
    await restore(api, "project-3")
    assert await api.titles() == ["Day 1", "Day 2"]
    Path(home.settings).write_text("[backup]\nautomatic = false\n")
    await record("Day 4")
    clock.advance(3 * DAY_S)
    assert not await is_due()


async def test_forgetting_reaches_the_backups_and_compacting_spares_them(session, home):
    async with session() as api:
        secret = await api.record("The vault opens with the quokka phrase")
        await api.record("Prices are integer cents")
        await back_up(api)
        await api.curate("consolidate")
        await api.settle()
        assert await backups(api) == [("project-1", "manual"), ("user-1", "manual")]
        assert "backups" in " ".join((await api.forget(secret, erase=True)).notices)
        await api.settle()
        assert await backups(api) == [("project-2", "daily"), ("user-1", "manual")]
        await restore(api, "project-2")
        assert await api.titles() == ["Prices are integer cents"]
    assert "quokka" not in everything_stored(home)


async def test_a_zip_moves_everything_to_a_new_machine(api, repo, tmp_path):
    repo.commit("Start", {"pay.py": "a = 1\n"})
    notes = tmp_path / "notes"
    notes.mkdir()
    await api.record("Prices are integer cents")
    await api.record("Answer briefly", scope="user")
    await api.at(notes).record("Chapters are numbered from one")
    wanted = [await api.memories(), await api.at(notes).memories()]
    zipped = tmp_path / "all of it.zip"
    assert len((await back_up(api, zipped)).stores) == 3

    repo.git("clone", "--quiet", repo.path, tmp_path / "elsewhere")
    other = Home(str(tmp_path / "other home"))
    other.create()
    async with open_service(other) as service:
        new = Api(service, tmp_path / "elsewhere")
        await new.record("Said before the restore")
        restored = await restore(new, zipped)
        assert restored.problems == []
        assert set(restored.stores) == {"the user scope", str(tmp_path / "elsewhere"), str(notes)}
        assert [await new.memories(), await new.at(notes).memories()] == wanted
        assert len((await new.curate("projects")).projects) == 2
        shutil.rmtree(repo.path)
        assert str(tmp_path / "elsewhere") in (await back_up(new)).stores
        await restore(new, "project-1")
        assert "Said before the restore" in await new.titles()


async def test_a_bad_backup_or_zip_changes_nothing(api, home, tmp_path):
    await api.record("Prices are integer cents")
    zipped, thesis = tmp_path / "all.zip", tmp_path / "thesis.zip"
    await back_up(api)
    await back_up(api, zipped)
    await api.record("Deploys go out on Tuesday")
    with ZipFile(thesis, "w") as foreign:
        foreign.writestr("projects/../../memory.duckdb", "Chapter one")
    with pytest.raises(InvalidInput, match="no zip of sidecar's"):
        await back_up(api, thesis)
    with pytest.raises(InvalidInput, match="not a zip"):
        await restore(api, thesis)
    with pytest.raises(NotFound, match="backup --list"):
        await restore(api, "project-7")

    content = zipped.read_bytes()
    zipped.write_bytes(content[: len(content) // 2])
    with pytest.raises(InvalidInput, match="cut short"):
        await restore(api, zipped)
    with ZipFile(thesis, "w") as altered:
        altered.writestr("user/memory.duckdb", "not a database")
    backup = next(store_of(home).parent.glob("backups/*"))
    backup.write_bytes(backup.read_bytes()[:50_000])
    for bad in (thesis, "project-1"):
        restored = await restore(api, bad)
        assert not restored.stores and "damaged, and nothing was changed" in restored.problems[0]
    assert await api.titles() == ["Deploys go out on Tuesday", "Prices are integer cents"]


@pytest.mark.parametrize("is_committed", [False, True])
async def test_a_restore_takes_nothing_from_the_mirror(api, repo, is_committed):
    repo.commit("Start", {"pay.py": "a = 1\n"})
    prices = await api.record("Prices are integer cents")
    await api.service.mirror(api.caller, MirrorRequest(action="on"))
    await back_up(api)
    await api.update(prices, text="Prices are decimal euros")
    await api.record("Deploys go out on Tuesday")
    await api.settle()
    if is_committed:
        repo.commit("Share the memories")
        await api.settle()
    files = {path: path.read_text() for path in repo.path.glob(".sidecar/*/*.md")}
    await restore(api, "project-1")
    assert (await api.settle()).problems == []
    assert {path: path.read_text() for path in repo.path.glob(".sidecar/*/*.md")} == files
    found = {memory.text: memory.source for memory in await api.memories() if memory.kind != "commit"}
    assert found == {"Prices are decimal euros": "user", "Deploys go out on Tuesday": "user"}


async def test_what_was_synced_since_the_backup_comes_back(tmp_path, repo):
    desk = Device("desk", tmp_path / "desk", repo.path)
    (tmp_path / "remote").mkdir()
    async with anyio.create_task_group() as tasks:
        await desk.start(tasks)
        await desk.record("Prices are integer cents")
        await desk.init(tmp_path / "remote")
        await back_up(desk)
        await desk.record("Deploys go out on Tuesday")
        await desk.ask("now")
        await restore(desk, "project-1")
        await desk.record("Refunds take nine days")
        await desk.ask("now")
        titles = await desk.titles()
        await desk.stop()
    assert titles == ["Deploys go out on Tuesday", "Prices are integer cents", "Refunds take nine days"]


def test_the_commands(run, sidecar):
    assert "No backups yet" in run("backup", "--list")
    run("record", "Prices are integer cents")
    assert str(sidecar.folder) in run("backup")
    run("backup", "--to", "../all.zip")
    assert "project-1" in run("backup", "--list")
    run("record", "Deploys go out on Tuesday")
    assert "add --yes" in run("restore", "project-1", code=1)
    assert str(sidecar.folder) in run("restore", "project-1", answers="n\n", code=1)
    assert "add --yes" in run("restore", "project-1", "--json", answers="y\n", code=1)
    assert len(sidecar.memories()) == 2
    assert "no file or backup is named" in run("restore", "missing.zip", "--yes", code=1)
    assert run("restore", "../all.zip", "--yes", "--json")["stores"] == [
        "the user scope",
        str(sidecar.folder),
    ]
    assert len(sidecar.memories()) == 1
    assert not (sidecar.folder.parent / "all.zip").stat().st_mode & 0o077
