"""Each small file in the home, cut short or garbled, and a project that is deleted while it is open."""

import random
import re
import shutil
from pathlib import Path

import pytest

from sidecar.client import autostart, spool
from sidecar.client.hooks.delivery import complete
from sidecar.client.hooks.offline import answer_alone
from sidecar.model.errors import NoProject, StoreError
from sidecar.model.mirror import MirrorRequest
from sidecar.web.tokens import Tokens
from tests.helpers import Repo
from tests.talk import Talk

pytestmark = pytest.mark.anyio

NOISE = random.Random(0).randbytes(300)
DAMAGE = {
    "empty": lambda content: b"",
    "cut": lambda content: content[: len(content) // 2],
    "zeroed": lambda content: bytes(len(content)),
    "noise": lambda content: NOISE,
    "no longer UTF-8": lambda content: re.sub(rb'(?<=":")|(?<=": ")', b"\xff", content),
    "another shape": lambda content: b'{"socket": 1, "items": [1], "port": [], "x": null}',
}


def versions_of(path):
    whole = path.read_bytes()
    for damage in DAMAGE.values():
        path.write_bytes(damage(whole))
        yield
    path.write_bytes(whole)


def project_file(home, name):
    [path] = Path(home.projects).glob(f"*/{name}")
    return path


def told_alone(home, folder, **step):
    step |= {"folder": str(folder), "session": "s1", "agent": "codex", "via": "codex"}
    complete(home, step, 0)
    return answer_alone(home, step, should_start=False)


@pytest.mark.parametrize("name", ["snapshot.json", "project.json"])
async def test_a_hook_that_is_alone_keeps_its_step_and_what_else_it_can_read(session, home, repo, name):
    async with session() as api:
        await api.record("Ship on Fridays", kind="decision")
        await api.record("Never use npm", kind="preference", scope="user")
        await api.service.wind_down()
    assert "Fridays" in told_alone(home, repo.path, type="start", hears=True)["context"]
    for _ in versions_of(project_file(home, name)):
        waiting = len(spool.names(home))
        assert "npm" in told_alone(home, repo.path, type="start", hears=True)["context"]
        assert told_alone(home, repo.path, type="before_tool", command="npm i")["rules"]
        assert len(spool.names(home)) == waiting + 1


async def test_the_device_snapshot_and_spool_are_mended_unasked(session, home, repo):
    async with session() as api:
        await api.record("Ship on Fridays", kind="decision")
        await api.service.wind_down()
    snapshot = project_file(home, "snapshot.json")
    whole = snapshot.read_bytes()
    told_alone(home, repo.path, type="prompt", text="Remember that staging lives on zanzibar")
    [name] = spool.names(home)
    for label, damage in DAMAGE.items():
        Path(home.spool, f"0 {label}.json").write_bytes(damage(Path(home.spool, name).read_bytes()))
    assert "Fridays" in told_alone(home, repo.path, type="start", hears=True)["context"]
    snapshot.write_bytes(whole[:30])
    Path(home.device).write_bytes(NOISE)
    async with session() as api:
        await api.service._agents.inbox.caught_up(60)
        assert await api.found("zanzibar")
        assert (await api.settle()).problems == []
        await api.service.wind_down()
    assert spool.names(home) == []
    assert b"Fridays" in snapshot.read_bytes()
    assert len(bytes.fromhex(Path(home.device).read_text())) == 8


async def test_damaged_hints_come_back_from_their_spare_or_by_linking(session, home):
    async with session() as api:
        await api.record("Ship on Fridays")
    hints = project_file(home, "project.json")
    whole = hints.read_bytes()
    hints.write_bytes(whole[:30])
    async with session() as api:
        assert (await api.titles(), (await api.status()).problems) == (["Ship on Fridays"], [])
    assert hints.read_bytes() == whole
    for path in hints.parent.glob("project*.json"):
        path.write_bytes(NOISE)
    async with session() as api:
        [problem] = (await api.status()).problems
        assert f"`sidecar projects link {hints.parent.name}`" in problem
        await api.curate("link_project", other=hints.parent.name)
        assert (await api.titles(), (await api.status()).problems) == (["Ship on Fridays"], [])


async def test_a_damaged_mirror_ledger_costs_no_memory_and_no_file(session, home, repo):
    async with session() as api:
        await api.record("Ship on Fridays")
        await api.service.mirror(api.caller, MirrorRequest(action="on"))
    ledger, files = project_file(home, "mirror.msgpack"), sorted(repo.path.glob(".sidecar/**/*.md"))
    whole = ledger.read_bytes()
    for damaged in (whole[:40], whole.replace(b"accounts\x81\xaa", b"accounts\x81\xaa\xff")):
        ledger.write_bytes(damaged)
        async with session() as api:
            assert await api.titles() == ["Ship on Fridays"]
            with pytest.raises(StoreError, match="delete it, then run `sidecar mirror on`"):
                await api.service.mirror(api.caller, MirrorRequest(action="status"))
    async with session() as api:
        await api.titles()
        ledger.unlink()
        assert (await api.service.mirror(api.caller, MirrorRequest(action="on"))).on
        assert await api.titles() == ["Ship on Fridays"]
        assert (await api.settle()).problems == []
    assert sorted(repo.path.glob(".sidecar/**/*.md")) == files


async def test_damaged_settings_stop_capture_and_are_left_as_they_are(api, home, repo):
    await api.record("Ship on Fridays")
    for damaged in (b'[capture]\nexclude_projects = ["/sec', bytes(40), NOISE, b"a = " + b"[" * 50_000):
        Path(home.settings).write_bytes(damaged)
        await Talk(api).say("Remember that staging lives on zanzibar")
        told_alone(home, repo.path, type="prompt", text="Remember that backups live on madagascar")
        assert (await api.status()).problems[0].startswith(home.settings)
        assert (await api.titles(), spool.names(home)) == (["Ship on Fridays"], [])
        assert Path(home.settings).read_bytes() == damaged


def test_damaged_tokens_admit_nobody_and_are_given_anew(tmp_path):
    file = tmp_path / "tokens"
    earlier = Tokens(file).grant(b"shop").token
    for _ in versions_of(file):
        assert Tokens(file).find(earlier) is None
        anew = Tokens(file).grant(b"shop")
        assert Tokens(file).find(anew.token) == anew
    file.write_bytes(file.read_bytes().replace(earlier.encode(), b"\xff"))
    assert Tokens(file).find(earlier) is None


def test_a_daemon_starts_whatever_the_last_one_left_in_its_run_folder(sidecar):
    sidecar.home.create()
    for damage in ("noise", "another shape"):
        for path in (sidecar.home.address, sidecar.home.pid, sidecar.home.daemon_lock):
            Path(path).write_bytes(DAMAGE[damage](b""))
        autostart.connect(sidecar.home, "probe").close()
        sidecar.kill()


@pytest.mark.parametrize("name", ["keywords.duckdb", "vectors.duckdb"])
async def test_an_index_with_a_block_damaged_is_rebuilt(model, session, home, name):
    async with session() as api:
        wanted = await api.record("Prices are kept as integer cents in `total_cents`")
        await api.load({"text": f"padding {n}"} for n in range(55))
        await api.settle()
    path = project_file(home, name)
    whole = path.read_bytes()
    for start in range(85_000, len(whole), 2 * 32_768):
        path.write_bytes(whole[:start] + NOISE + whole[start + len(NOISE) :])
        async with session() as api:
            assert (await api.found("total_cents"))[0] == wanted
            assert (await api.settle()).problems == []
            assert (await api.found("currency amounts"))[0] == wanted


async def test_a_project_that_is_deleted_while_open_keeps_its_memories(api, desk, repo, tmp_path):
    repo.commit("Add totals", {"a.py": "def total():\n    return 1\n"})
    await api.record("`total` rounds down", files=["a.py"])
    await api.service.mirror(api.caller, MirrorRequest(action="on"))
    await desk.open("a.py")
    await api.settle()
    other = api.at(Repo.init(tmp_path / "other").path)
    repo.git("clone", ".", tmp_path / "copy")
    shutil.rmtree(repo.path)
    await desk.type("a.py", "gone")
    await desk.show("a.py", ("No such module", "E1", "gone"))
    await Talk(api).say("Remember that staging lives on zanzibar")
    with pytest.raises(NoProject):
        await api.record("Where would this go?")
    await other.record("Still served")
    assert (await other.settle()).problems == []
    assert not repo.path.exists()
    assert {"Add totals", "`total` rounds down"} <= set(
        await api.at(tmp_path / "copy").titles(state="active")
    )
