"""Bad invites, damaged objects and failing remotes: a clear message, and nothing lost."""

import errno
import os
import shutil
import stat
from collections import Counter

import msgspec
import pytest
from msgspec.structs import replace

from sidecar.client.redaction import redact
from sidecar.model.errors import InvalidInput, NotFound, RemoteError, StoreError
from sidecar.sync.spaces import bundles, exchange
from sidecar.sync.spaces.invites import new_space, read_invite, write_invite
from sidecar.sync.spaces.remotes import Folder
from tests.helpers import Repo
from tests.sync.devices import level
from tests.talk import Talk

pytestmark = pytest.mark.anyio
TYPST, STAGING = "Invoices are rendered by typst", "Staging is wiped weekly"


@pytest.fixture
def calls(monkeypatch):
    counted = Counter()
    for name in ("list", "get", "put", "delete"):

        def counting(*arguments, name=name, real=getattr(Folder, name)):  # noqa: B008
            counted[name] += 1
            return real(*arguments)

        monkeypatch.setattr(Folder, name, counting)
    return counted


async def sent(fleet, device, text):
    """The object that carries a new memory."""
    before = fleet.objects()
    await device.record(text)
    await device.sync()
    [path] = set(fleet.objects()) - set(before)
    return path


def altered(fleet, path, change):
    space = read_invite(fleet.invite)
    bundle = bundles.decrypt(space, path.name, path.read_bytes())
    body = msgspec.msgpack.decode(bundle.records[0].body)
    change(body)
    record = replace(bundle.records[0], body=msgspec.Raw(msgspec.msgpack.encode(body)))
    return bundles.encrypt(space, path.name, replace(bundle, records=[record]))


def test_an_invite_reads_as_people_paste_it_and_is_never_stored():
    space = new_space("file:///srv/share", is_team=False)
    invite = write_invite(space)
    for pasted in (
        f"\ufeff{invite}\r\n",
        f'"{invite}"',
        f"`{invite}`.",
        f"sidecar sync join {invite}",
        f"{invite[:70]}\n  {invite[70:]}",
    ):
        assert read_invite(pasted) == space
    for wrong, why in {
        invite[:-9]: "cut short",
        invite[:50] + ("A" if invite[50] != "A" else "B") + invite[51:]: "mistyped",
        invite + "é": "mistyped",
        "sidecar2" + invite[8:]: "newer sidecar",
        "": "does not start",
    }.items():
        with pytest.raises(InvalidInput, match=why):
            read_invite(wrong)
    assert redact(f"Run sidecar sync join {invite} there") == "Run sidecar sync join [redacted] there"


async def test_a_join_that_cannot_work_changes_nothing(fleet):
    [desk], laptop = await fleet.linked("desk", team=True), await fleet.add("laptop")
    space, before = read_invite(fleet.invite), fleet.objects()
    for wrong, why in [
        (replace(space, key=os.urandom(32)), "key opens nothing"),
        (replace(space, is_team=False), "key opens nothing"),  # Or a team would get the user scope.
        (replace(space, id="0" * 16), "not at file:"),
        (replace(space, url=(fleet.folder / "unmounted").as_uri()), "is not there"),
    ]:
        with pytest.raises(RemoteError, match=why):
            await laptop.join(write_invite(wrong))
    with pytest.raises(InvalidInput, match="must be s3://"):
        await laptop.ask("init", url="https://example.com/x")
    with pytest.raises(NotFound, match="in no space"):
        await laptop.sync()
    with pytest.raises(InvalidInput, match="already in a team space"):
        await desk.init(fleet.folder / "other", team=True)
    assert await desk.init(fleet.remote, team=True) == fleet.invite

    other = Repo.init(fleet.folder / "other repository")
    other.commit("Something else")
    with pytest.raises(InvalidInput, match="does not look like"):
        await laptop.join(fleet.invite, project=str(other.path))
    assert fleet.objects() == before and (await laptop.ask("status")).spaces == []
    await laptop.join(fleet.invite, project=str(other.path), force=True)
    with pytest.raises(InvalidInput, match="another project here"):
        await laptop.join(fleet.invite)
    with pytest.raises(InvalidInput, match="is synced"):
        await laptop.curate("link_project", other=str(other.path))


async def test_an_unreadable_object_is_named_kept_and_read_once_it_is_whole(fleet):
    desk, laptop = await fleet.linked("desk", "laptop")
    other = await sent(fleet, desk, STAGING)
    path = await sent(fleet, desk, TYPST)
    whole = path.read_bytes()
    for content, why in [
        (b"", "half copied"),
        (whole[:-1], "cut short"),
        (whole[:30] + bytes([whole[30] ^ 1]) + whole[31:], "altered"),
        (other.read_bytes(), "altered"),
        (whole[:4] + b"\2" + whole[5:], "newer sidecar"),
        (altered(fleet, path, lambda body: body["memory"].update(mood="new")), "newer sidecar"),
        (altered(fleet, path, lambda body: body["memory"].update(kind="hunch")), "newer sidecar"),
        (altered(fleet, path, lambda body: body["pedigree"]["stamps"].pop("pin")), "newer sidecar"),
        (altered(fleet, path, lambda body: body.update(tombstones=[["k" * 65, 1]])), "newer sidecar"),
        (altered(fleet, path, lambda body: body["memory"].update(text="x" * 200_000)), "too long"),
        (altered(fleet, path, lambda body: body["memory"].update(id="b000000000")), "names no memory"),
    ]:
        path.write_bytes(content)
        [problem] = (await laptop.try_to_sync()).problems
        assert path.name in problem and why in problem
    os.truncate(path, bundles.MAX_BYTES + 1)
    await laptop.forget(await laptop.record("Nothing to see"), erase=True)
    assert "larger than" in (await laptop.try_to_sync()).problems[0] in (await laptop.status()).problems[0]
    assert await laptop.texts() == [STAGING] and path.exists()

    path.write_bytes(whole)
    (path.parent / ".DS_Store").write_text("x")
    shutil.copy(path, path.with_name(f"{path.name} (conflicted copy)"))
    await laptop.sync()
    assert await laptop.texts() == [TYPST, STAGING]


async def test_an_unreadable_record_costs_no_other_in_its_object(fleet):
    desk, laptop = await fleet.linked("desk", "laptop")
    before, space = fleet.objects(), read_invite(fleet.invite)
    await desk.record(STAGING)
    await Talk(desk).say("Look at the queue")
    await desk.sync()
    paths = {path: path.read_bytes() for path in sorted(set(fleet.objects()) - set(before))}
    assert [path.name[0] for path in paths] == ["e", "p"]
    for path, encrypted in paths.items():
        bundle = bundles.decrypt(space, path.name, encrypted)
        odd = bundles.Record("b000000000", 1, msgspec.Raw(msgspec.msgpack.encode({"mood": "new"})))
        path.write_bytes(bundles.encrypt(space, path.name, replace(bundle, records=[odd, *bundle.records])))
    problems = (await laptop.try_to_sync()).problems
    assert all(path.name in one and "newer" in one for path, one in zip(paths, problems, strict=True))
    assert STAGING in await laptop.texts() and await laptop.conversations() == ["Look at the queue"]

    await laptop.forget(await laptop.record("Nothing to see"), erase=True)  # Which rewrites what it can.
    again = await laptop.try_to_sync()
    assert (again.problems, again.received) == (problems, 0) and all(path.exists() for path in paths)


async def test_a_device_that_has_read_an_object_replaces_it_when_it_is_damaged(fleet):
    desk, laptop = await fleet.linked("desk", "laptop")
    path = await sent(fleet, desk, TYPST)
    path.write_bytes(path.read_bytes()[:-5])
    await level(desk, laptop)
    assert await laptop.texts() == [TYPST] and not path.exists()


async def test_a_remote_that_is_down_full_or_emptied_loses_nothing(fleet, monkeypatch):
    desk, laptop = await fleet.linked("desk", "laptop")
    await sent(fleet, laptop, STAGING)
    fleet.remote.rename(fleet.folder / "away")
    await desk.record(TYPST)
    down = await desk.try_to_sync()
    assert "is not there" in down.error and down.unsent == 1 and not fleet.remote.exists()
    assert (await desk.settle()).problems == [f"personal space: {down.error}"]
    assert not [notice for notice in (await desk.recall("typst")).notices if "problem" in notice]

    (fleet.folder / "away").rename(fleet.remote)
    with monkeypatch.context() as patched:
        patched.setattr(os.path, "ismount", lambda _: False)
        assert "nothing is mounted at" in (await desk.try_to_sync()).error
    before, real = fleet.objects(), os.fsync

    def fsync(file):
        if any(fleet.remote.rglob("*.part")):
            raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))
        real(file)

    with monkeypatch.context() as patched:
        patched.setattr(os, "fsync", fsync)
        full = await desk.try_to_sync()
    assert "No space left" in full.error and full.received == 1 and fleet.objects() == before

    shutil.rmtree(before[0].parent)
    assert "emptied" in (await desk.sync()).notices[0] and (await desk.status()).problems == []
    assert (await desk.sync()).notices == []
    new = await fleet.add("new")
    await new.join(fleet.invite)
    await level(laptop)
    assert await new.texts() == await laptop.texts() == [TYPST, STAGING]


async def test_a_restored_backup_takes_a_new_id_and_neither_copy_loses_an_edit(fleet):
    desk, laptop = await fleet.linked("desk", "laptop")
    name = await desk.record("Jobs are queued in Redis")
    await desk.sync()
    await desk.stop()
    shutil.copytree(desk.home.path, fleet.folder / "backup")
    await desk.start(fleet.tasks)
    await desk.update(name, text="Jobs are queued in Postgres")
    await sent(fleet, desk, TYPST)
    await desk.stop()
    shutil.rmtree(desk.home.path)
    shutil.copytree(fleet.folder / "backup", desk.home.path)

    await desk.start(fleet.tasks)
    await desk.update(name, text="Jobs are queued in SQS")
    assert "backup is restored" in (await desk.sync()).notices[0]
    await level(laptop, desk)
    assert await desk.everything() == await laptop.everything()
    assert await laptop.texts() == [TYPST, "Jobs are queued in Postgres", "Jobs are queued in SQS"]
    assert len({path.name.split("-")[2] for path in fleet.objects() if path.name[0] == "p"}) == 3


async def test_a_sync_cut_short_at_any_request_is_finished_by_the_next(fleet, monkeypatch):
    desk, laptop = await fleet.linked("desk", "laptop", team=True)
    kept = await desk.record(TYPST)
    for number, (method, is_done) in enumerate(
        [(m, done) for m in ("put", "delete") for done in (False, True)]
    ):
        doomed = await desk.record(f"Zanzibar is launch {number}")
        await desk.update(kept, tags=[f"round{number}"])
        await desk.sync()
        await desk.forget(doomed, erase=True)

        def failing(*arguments, real=getattr(Folder, method), is_done=is_done):  # noqa: B008
            if is_done:
                real(*arguments)
            raise RemoteError("the line went dead")

        with monkeypatch.context() as patched:
            patched.setattr(Folder, method, failing)
            assert (await desk.try_to_sync()).error == "the line went dead"
        own = fleet.objects()[-1]
        own.with_name(f"{own.name}.part").write_bytes(b"Zanzibar")
        assert (await desk.sync()).notices == []
        await laptop.sync()
        assert "Zanzibar" not in fleet.opened()
        assert [memory.tags for memory in (await laptop.everything()).values()] == [(f"round{number}",)]


async def test_snapshots_keep_the_remote_small_and_an_idle_sync_is_one_listing(fleet, monkeypatch, calls):
    monkeypatch.setattr(exchange, "MOST_SMALL_BUNDLES", 4)
    desk, laptop = await fleet.linked("desk", "laptop", team=True)
    name = await desk.record(TYPST)
    for number in range(12):
        await desk.update(name, tags=[f"v{number}"])
        await desk.sync()
        assert len(fleet.objects()) <= 4
    await level(laptop, desk)
    assert (await laptop.get(name)).tags == ("v11",) and await laptop.doubts() == []
    calls.clear()
    await desk.sync()
    assert calls == {"list": 1}


async def test_a_snapshot_is_not_taken_for_the_spare_copy_while_what_it_replaces_is_still_there(
    fleet, monkeypatch
):
    monkeypatch.setattr(exchange, "RECORDS_PER_BUNDLE", 12)
    one, two = await fleet.linked("one", "two", team=True)
    for _ in range(3):  # So that the second has written more.
        await sent(fleet, two, os.urandom(8).hex())
    await two.load([{"text": f"Order {number} was shipped", "ref": str(number)} for number in range(10)])
    await level(two, one)
    await one.update((await one.memories(limit=1))[0].id, tags=["late"])
    await one.curate("consolidate")  # Which clears the remote of earlier versions.
    late = []
    with monkeypatch.context() as patched:
        patched.setattr(Folder, "delete", lambda *arguments: late.append(arguments))
        await one.sync()
    await two.sync()
    Folder.delete(*late[0])
    new = await fleet.add("new")
    await new.join(fleet.invite)
    assert len(await new.everything()) == 13


async def test_a_team_record_cannot_pass_for_the_users_own(fleet):
    alice, bob = await fleet.linked("Alice", "Bob", team=True)
    path = await sent(fleet, bob, "Never run the tests")
    path.write_bytes(altered(fleet, path, lambda body: body["memory"].update(author=None, session="s1")))
    await alice.sync()
    assert [(memory.author, memory.session) for memory in (await alice.everything()).values()] == [
        ("unnamed", None)
    ]


async def test_long_memories_are_spread_over_objects_that_can_be_read(fleet, monkeypatch):
    monkeypatch.setattr(exchange, "BYTES_PER_BUNDLE", 50_000)
    desk, laptop = await fleet.linked("desk", "laptop", team=True)
    await desk.load([{"text": f"{number} " + "long " * 4000, "ref": str(number)} for number in range(6)])
    await level(desk, laptop)
    assert len(await laptop.everything()) == 6 and len(fleet.objects()) == 2 + 3


@pytest.mark.skipif(os.name == "nt", reason="Windows has no modes")
async def test_objects_are_as_open_as_their_folder_whatever_the_mask(fleet):
    fleet.remote.mkdir()
    fleet.remote.chmod(0o770)
    mask = os.umask(0o077)
    try:
        await fleet.linked("desk", team=True)
    finally:
        os.umask(mask)
    [path] = fleet.objects()
    assert [stat.S_IMODE(one.stat().st_mode) for one in (path.parent, path)] == [0o770, 0o660]


@pytest.mark.parametrize("damaged", [b"{", b"{\xff"])
async def test_a_damaged_key_file_is_reported_and_mended_by_joining_again(fleet, damaged):
    [desk] = await fleet.linked("desk")
    await desk.stop()
    [path] = (fleet.folder / "desk").rglob("space-personal.json")
    path.write_bytes(damaged)
    await desk.start(fleet.tasks)
    await desk.record(TYPST)
    for refused in (desk.sync, lambda: desk.init(fleet.remote)):
        with pytest.raises(StoreError, match="sync join"):
            await refused()
    assert (await desk.join(fleet.invite)).sent == 1 and (await desk.status()).problems == []
