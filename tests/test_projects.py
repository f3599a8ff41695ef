"""Which folders share a project, and how its commits become memories."""

import shutil
from pathlib import Path

import anyio
import pytest

from sidecar.capture import identity
from sidecar.capture.checkout import find_checkout
from sidecar.model.errors import NoProject
from tests.helpers import Repo

pytestmark = pytest.mark.anyio


async def notes(api, folder):
    return await api.at(folder).titles(kind="note")


async def test_subfolder_symlink_worktree_and_clone_share_a_project(api, repo, tmp_path):
    repo.commit("First", {"src/a.py": ""})
    repo.git("worktree", "add", tmp_path / "tree")
    repo.git("clone", ".", tmp_path / "clone")
    (tmp_path / "link").symlink_to(repo.path)
    await api.at(tmp_path / "tree").record("Shared")
    repo.git("worktree", "remove", tmp_path / "tree")
    for folder in (repo.path, repo.path / "src", tmp_path / "link", tmp_path / "clone"):
        assert await notes(api, folder) == ["Shared"]
    assert repo.git("status", "--porcelain", "--ignored") == ""


@pytest.mark.parametrize("has_commit", [False, True])
async def test_a_moved_repository_keeps_its_project(api, repo, tmp_path, has_commit):
    if has_commit:
        repo.commit("First")
    await api.record("Moved")
    await api.settle()
    moved = Repo(repo.path.rename(tmp_path / "elsewhere"))
    moved.commit("After the move")
    assert await notes(api, moved.path) == ["Moved"]
    assert "After the move" in await api.at(moved.path).titles()


async def test_a_folder_keeps_its_project_as_it_gains_git_a_commit_and_a_remote(api, tmp_path):
    folder = tmp_path / "plain"
    folder.mkdir()
    await api.at(folder).record("Early")
    repo = Repo.init(folder)
    for step in (
        ("status",),
        ("commit", "--allow-empty", "-m", "One"),
        ("remote", "add", "origin", "git@host.test:a/b"),
    ):
        repo.git(*step)
        assert await notes(api, folder) == ["Early"]
    await api.at(folder).settle()
    repo.git("clone", ".", tmp_path / "second")
    assert await notes(api, tmp_path / "second") == ["Early"]


async def test_two_repositories_of_one_name_share_only_the_user_scope(api, tmp_path):
    one, other = (Repo.init(tmp_path / parent / "api") for parent in "ab")
    one.commit("One")
    other.commit("Other")
    await api.at(one.path).record("Local")
    await api.at(one.path).record("Everywhere", kind="note", scope="user")
    assert await notes(api, other.path) == ["Everywhere"]


async def test_a_fork_is_another_project_and_a_shallow_clone_is_not(api, repo, tmp_path):
    repo.commit("First")
    repo.commit("Second")
    repo.git("remote", "add", "origin", "https://host.test/org/shop.git")
    await api.record("Upstream's")
    for name, options, url in (("fork", [], "me/shop"), ("shallow", ["--depth=1"], "org/shop")):
        repo.git("clone", *options, repo.path.as_uri(), tmp_path / name)
        Repo(tmp_path / name).git("remote", "set-url", "origin", f"git@host.test:{url}")
    assert (await notes(api, tmp_path / "fork"), await notes(api, tmp_path / "shallow")) == (
        [],
        ["Upstream's"],
    )


@pytest.mark.parametrize("order", ["a set-a b set-b", "a b set-b set-a"])
async def test_two_projects_made_from_one_template_part_ways(api, repo, tmp_path, order):
    repo.commit("Template")
    for step in order.split():
        folder = tmp_path / step[-1]
        if not folder.exists():
            repo.git("clone", ".", folder)
        Repo(folder).git(
            "remote", "set-url", "origin", f"git@host.test:{step if '-' in step else 'template'}"
        )
        await api.at(folder).settle()
    for name in "ab":
        await api.at(tmp_path / name).record(f"In {name}")
        Repo(tmp_path / name).commit(f"Commit in {name}")
    for name in "ab":
        assert await api.at(tmp_path / name).titles() == [f"Commit in {name}", f"In {name}", "Template"]


@pytest.mark.parametrize("url", ["git@work-alias:org/shop", "git@host.test:org/renamed"])
async def test_a_later_clone_keeps_its_project_under_an_alias_or_as_the_last_one(api, repo, tmp_path, url):
    repo.git("remote", "add", "origin", "git@host.test:org/shop")
    await api.record("Kept")
    second = Repo.init(tmp_path / "second")
    assert await notes(api, second.path) == []
    second.git("remote", "add", "origin", "https://host.test/org/shop")
    assert await notes(api, second.path) == ["Kept"]
    if url.endswith("renamed"):
        shutil.rmtree(repo.path)
    second.git("remote", "set-url", "origin", url)
    assert await notes(api, second.path) == ["Kept"]


async def test_a_lone_clone_keeps_its_project_under_a_new_remote(api, repo):
    repo.git("remote", "add", "origin", "git@host.test:old/name")
    await api.record("Renamed")
    repo.git("remote", "set-url", "origin", "git@host.test:new/name")
    assert await notes(api, repo.path) == ["Renamed"]


async def test_a_watched_repository_that_cannot_be_reached_harms_nothing(api, repo, tmp_path):
    repo.commit("First")
    await api.settle()
    shutil.rmtree(repo.path)
    repo.path.symlink_to("x" * 300)  # Every look at it now fails, as on a lost mount.
    await anyio.sleep(1.5)
    assert (await api.at(tmp_path).status()).problems == []


@pytest.mark.parametrize("has_template", [True, False])
async def test_another_repository_in_the_same_place_starts_empty(api, repo, has_template):
    for message in ("Old", "New"):
        shutil.rmtree(repo.path / ".git")
        repo.git("init", *([] if has_template else ["--template="]))
        repo.commit(message)
        await api.settle()
    assert await api.titles() == ["New"]


async def test_the_home_folder_is_a_project_only_on_purpose(api):
    Repo.init(Path.home())
    for folder in (Path.home(), Path("/"), None):
        with pytest.raises(NoProject, match="`project`"):
            await api.at(folder).record("By accident")
    await api.at(Path.home()).record("Dotfiles", project=str(Path.home()))
    await api.at(Path.home()).record("Mine", scope="user")
    (Path.home() / "notes").mkdir()
    assert await notes(api, Path.home() / "notes") == ["Mine"]


async def test_only_asking_in_a_plain_folder_leaves_nothing_behind(api, home, tmp_path):
    assert await api.at(tmp_path).found("anything") == []
    assert not Path(home.path, "projects").exists()


async def test_a_commit_becomes_a_memory_with_its_files(api, repo):
    message = "Round totals\n\nFloats drift. password=hunter2\n\nSigned-off-by: T <t@localhost>"
    sha = repo.commit(message, {"src/çà va.ts": "", 'say "hi".md': "", ".env": "A=1"})
    [memory] = await api.memories(commit=sha[:7])
    assert (memory.title, memory.text) == (
        "Round totals",
        "Round totals\n\nFloats drift. password=[redacted]",
    )
    assert (memory.kind, memory.source, memory.commits) == ("commit", "git", (sha,))
    assert memory.files == ('say "hi".md', "src/çà va.ts")
    assert memory.time.timestamp() == int(repo.git("log", "-1", "--format=%at"))


async def test_commits_on_any_branch_or_worktree_are_read_once(api, repo, tmp_path):
    repo.commit("First")
    await api.settle()
    repo.git("switch", "-c", "topic/one")
    repo.commit("On a branch", {"a": ""})
    repo.git("switch", "main")
    repo.commit("")
    repo.git("worktree", "add", "--detach", tmp_path / "tree")
    Repo(tmp_path / "tree").commit("Detached")
    assert await api.titles() == ["(no message)", "Detached", "First", "On a branch"]
    repo.git("merge", "--no-edit", "topic/one")
    assert len(await api.titles()) == 4


async def test_first_sight_loads_the_latest_two_thousand(api, repo):
    commits = (
        f"commit refs/heads/main\ncommitter t <t@localhost> {1_700_000_000 + n} +0000\n"
        f"data <<END\nChange {n:04}\nEND\n"
        for n in range(2050)
    )
    repo.git("fast-import", "--quiet", stdin="\n".join(commits).encode())
    await api.settle()
    assert await api.titles() == [f"Change {n:04}" for n in range(50, 2050)]
    repo.commit("One more")
    assert (await api.settle()).memories == 2001


async def test_an_erased_commit_is_not_read_again_from_a_second_clone(api, repo, tmp_path):
    repo.commit("Embarrassing")
    forgotten = await api.forget((await api.memories())[0].id, erase=True)
    assert any("git's history" in notice for notice in forgotten.notices)
    repo.git("clone", ".", tmp_path / "clone")
    assert await api.at(tmp_path / "clone").titles() == []


async def test_a_broken_settings_file_stops_capture_and_says_why(api, repo, home):
    Path(home.settings).write_text("[capture]\ncomits = false\n")
    repo.commit("Not yet")
    assert await api.titles() == []
    assert "comits" in (await api.status()).problems[0]
    Path(home.settings).write_bytes('[capture]\r\nexclude = ["vendor"]\r\n'.encode("utf-8-sig"))
    repo.commit("Now", {"vendor/a.js": "", "b.js": ""})
    assert await api.titles() == ["Not yet", "Now"]
    assert await api.titles(file="a.js") == []


async def test_a_look_at_git_that_ends_after_a_removal_does_not_bring_the_project_back(
    api, repo, monkeypatch
):
    observe = identity.observe

    def overtaken(checkout, root):
        for project_id in list(registry.hints):
            registry.strike(project_id)
        return observe(checkout, root)

    await api.record("Soon gone")
    await api.settle()
    registry = api.service._projects.registry
    [project_id] = registry.hints
    monkeypatch.setattr(identity, "observe", overtaken)
    api.service._projects.identifier.look_again(find_checkout(repo.path), project_id)
    assert registry.hints == {}
