"""The mirror of one person's memories, at the service and with real git."""

import re
import shutil
from datetime import timedelta

import pytest

from sidecar.model import requests
from sidecar.model.errors import InvalidInput
from sidecar.model.memory import Kind, Source, State
from sidecar.model.mirror import MirrorRequest
from sidecar.service.mirroring import tree
from sidecar.service.service import open_service
from tests.helpers import Api, Clock, Repo, everything_stored

pytestmark = pytest.mark.anyio


@pytest.fixture(autouse=True)
def little_waiting(monkeypatch):
    """Here, whatever changes the files has finished before the service is asked."""
    monkeypatch.setattr(tree, "_QUIET_S", 0.01)


async def mirror(api, action="status"):
    return await api.service.mirror(api.caller, MirrorRequest(action=action))


def files_in(repo):
    top = repo.path / ".sidecar"
    return {path.relative_to(top).as_posix(): path.read_bytes() for path in top.rglob("*") if path.is_file()}


def file_of(repo, memory_id):
    [path] = (repo.path / ".sidecar").rglob(f"*{memory_id}.md")
    return path


def reword(path, old, new):
    """Whole words alone, since a random id or a time may have a number in it."""
    text, count = re.subn(rf"(?<![\w:.-]){re.escape(old)}(?!\w)", lambda _: new, path.read_text("utf-8"))
    assert count
    path.write_text(text, "utf-8")


async def is_clean(api, repo):
    await api.settle()
    return repo.git("status", "--porcelain") == ""


async def test_files_follow_memories_and_memories_follow_files(api, repo):
    repo.commit("Start", {"pay.py": "def charge_card():\n    return 1\n"})
    await api.record("Answer in French", kind="preference", scope="user")
    choice = await api.record("Jobs are queued in Redis", kind="decision")
    assert not (repo.path / ".sidecar").exists()
    await mirror(api, "on")
    task = await api.record("Rotate the signing key", kind="task")
    await api.settle()
    named = f"knowledge/decisions/jobs-are-queued-in-redis-{choice}.md"
    assert set(files_in(repo)) == {named, f"tasks/open/rotate-the-signing-key-{task}.md"}
    repo.commit("Share memories")
    assert await is_clean(api, repo)
    assert not any(
        ".sidecar" in file for memory in await api.memories(kind="commit") for file in memory.files
    )

    await api.update(choice, text="Jobs are queued in Postgres")
    await api.settle()
    assert b"Postgres" in files_in(repo)[named]
    reword(file_of(repo, choice), "Postgres", "NATS")
    (repo.path / ".sidecar/tasks/closed").mkdir()
    file_of(repo, task).rename(repo.path / ".sidecar/tasks/closed/key.md")
    bare = repo.write(
        ".sidecar/knowledge/risks/card.md", "# Double charge\n\n`charge_card` is not idempotent\n"
    )
    by_hand = files_in(repo)
    assert (await api.get(choice)).title == "Jobs are queued in NATS"
    assert (await api.get(task)).state is State.CLOSED
    [risk] = await api.memories(kind="risk")
    assert (risk.title, risk.source, risk.grounds.anchors[0].file) == ("Double charge", Source.USER, "pay.py")
    assert (await mirror(api, "on")).behind == 0 and files_in(repo) == by_hand

    bare.rename(repo.path / ".sidecar/knowledge/decisions/charging.md")
    assert (await api.get(risk.id)).kind is Kind.DECISION
    reword(file_of(repo, choice), "NATS", "Redis")  # By hand, going back to what is committed is an edit.
    assert "Redis" in (await api.get(choice)).text
    file_of(repo, choice).unlink()
    assert (await api.get(choice)).state is State.ARCHIVED
    assert (await mirror(api, "on")).files == 2
    last = (await api.service.history(api.caller, requests.ById(id=choice))).revisions[-1]
    assert "deleted" in last.reason
    await api.service.curation.undo(api.caller, requests.Undo(change=last.change))
    assert named in files_in(repo)

    await api.settle()
    shutil.rmtree(repo.path / ".sidecar")
    assert (await mirror(api)).behind == 3
    assert (await mirror(api, "on")).files == 3
    await mirror(api, "off")
    file_of(repo, choice).unlink()
    await api.record("Invoices are numbered by year")
    assert (await api.get(choice)).state is State.ACTIVE and len(files_in(repo)) == 2


async def test_git_going_elsewhere_changes_no_memory_and_is_never_in_the_way(api, repo, tmp_path):
    repo.commit("Start")
    await mirror(api, "on")
    port = await api.record("The API listens on port 8000", kind="fact")
    await api.settle()
    first = repo.commit("One")
    await api.update(port, text="The API listens on port 9000")
    cache = await api.record("Thumbnails are cached for a week", kind="fact")

    async def check(*command):
        repo.git(*command)
        assert await api.titles(kind="fact") == [
            "The API listens on port 9000",
            "Thumbnails are cached for a week",
        ]

    await api.settle()
    await check("stash", "--include-untracked")
    assert await is_clean(api, repo)
    await check("stash", "pop")
    repo.git("switch", "--create", "topic")
    repo.commit("Two")
    await check("switch", "main")
    assert await is_clean(api, repo)
    repo.commit("Aside", {"a.txt": "a"})
    await check("rebase", "main", "topic")
    await check("checkout", f"{first}~1")
    await check("checkout", first)
    await check("switch", "topic")
    assert await is_clean(api, repo) and not (await mirror(api)).problems

    repo.git("worktree", "add", "--quiet", "-b", "other", tmp_path / "other")
    other, there = Repo(tmp_path / "other"), api.at(tmp_path / "other")
    added = await there.record("Exports are written as Parquet")
    reword(file_of(other, port), "9000", "9001")
    assert "9001" in (await api.get(port)).text
    assert file_of(other, added) and await is_clean(api, repo)
    other.commit("Three")
    repo.git("merge", "other")
    await api.forget(cache, erase=True)
    assert not any(cache in name for name in [*files_in(repo), *files_in(other)])


async def test_what_is_done_while_the_daemon_is_stopped_is_taken_up_and_forgetting_leaves_nothing(home, repo):
    texts = ["Zanzibar invoices need a stamp", "Builds run on arm64", "Logs are kept for 30 days"]
    async with open_service(home, Clock()) as service:
        api = Api(service, repo.path)
        secret, edited, deleted = [await api.record(text, kind="fact") for text in texts]
        await mirror(api, "on")
        repo.commit("Share")
    reword(file_of(repo, edited), "arm64", "riscv")
    file_of(repo, deleted).unlink()
    bare = repo.write(".sidecar/knowledge/preferences/quokka.md", "Never mention the quokka")
    repo.commit("By hand")
    async with open_service(home, Clock()) as service:
        api = Api(service, repo.path)
        assert await api.titles(kind="fact") == ["Builds run on riscv", texts[0]]
        [rule] = await api.memories(kind="preference")
        assert rule.source is Source.USER

        path = file_of(repo, secret)
        shutil.copy(path, f"{path}.orig")
        reword(path, "Zanzibar", "<<<<<<< HEAD\nZanzibar")
        await api.update(secret, text="Zanzibar invoices need two stamps")
        [problem] = (await api.settle()).problems
        assert problem.startswith(f"{path}: line 7: a merge conflict") and "<<<" in path.read_text()
        await mirror(api, "off")
        await api.forget(secret, rule.id, erase=True)
        assert len(files_in(repo)) == 1
        repo.git("restore", ".")
        assert await api.titles(kind="fact") == ["Builds run on riscv"]
        assert (await mirror(api, "on")).files == 1
        bare.write_text("Write dates as ISO 8601")
        assert await api.titles(kind="preference") == ["Write dates as ISO 8601"]
        await api.settle()
    stored = everything_stored(home).lower()
    assert "zanzibar" not in stored and "quokka" not in stored


async def test_what_holds_only_on_this_device_changes_no_file(api, repo):
    repo.commit("Start", {"cart.py": "total = 0\n"})
    remedy = {"signatures": ["e1"], "pattern": "p"}
    text = "Start from one\n\n```diff\n-total = 0\n+total = 1\n```"
    fix = {"id": "f123456789", "text": text, "kind": "fix", "source": "editor", "confidence": 0.6}
    await api.load([fix | {"files": ["cart.py"], "grounds": {"remedy": remedy}}])
    await mirror(api, "on")
    repo.commit("Fix the total", {"cart.py": "total = 1\n"})
    assert await is_clean(api, repo) and (await api.get(fix["id"])).commits
    api.service.now.advance(timedelta(days=3000).total_seconds())
    await api.service.curation.consolidate(api.caller, requests.Request())
    assert (await api.get(fix["id"])).state is State.ARCHIVED and await is_clean(api, repo)


async def test_links_copies_and_huge_files_are_reported_and_left_alone(api, repo, tmp_path):
    outside = tmp_path / "outside"
    outside.mkdir()
    (outside / "note.md").write_text("Not in the repository")
    (repo.path / ".sidecar").symlink_to(outside)
    with pytest.raises(InvalidInput, match="links are not followed"):
        await mirror(api, "on")
    (repo.path / ".sidecar").unlink()
    kept = await api.record("Prices are in cents", kind="note")
    await mirror(api, "on")
    top = repo.path / ".sidecar"
    (top / "knowledge").symlink_to(outside)
    (top / "memories/link.md").symlink_to(outside / "note.md")
    (top / "memories/huge.md").write_bytes(b"x" * (2**20 + 1))
    shutil.copy(file_of(repo, kept), top / "memories/copy.md")
    await api.record("We deploy with Nomad", kind="decision")
    problems = [problem.removeprefix(f"{top}/") for problem in (await mirror(api)).problems]
    for start in ("knowledge: is a link", "memories/link.md: is a link", "memories/huge.md: is over"):
        assert any(problem.startswith(start) for problem in problems)
    assert any(problem.startswith("memories/copy.md: has the id") for problem in problems)
    assert await api.titles() == ["Prices are in cents", "We deploy with Nomad"]
    assert [path.name for path in outside.iterdir()] == ["note.md"]

    dotfiles = Repo.init(tmp_path / "user")
    dotfiles.write(".sidecar/memories/a.md", "Not a mirror")
    at_home = requests.Caller(source=Source.USER, project=str(dotfiles.path))
    with pytest.raises(InvalidInput, match="its own data"):
        await api.service.mirror(at_home, MirrorRequest(action="on"))
