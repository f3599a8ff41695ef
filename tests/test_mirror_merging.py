"""What the user's own merges, rebases, cherry-picks and reverts make of a memory."""

import subprocess
from contextlib import suppress

import pytest

from sidecar.model.memory import Source, State
from sidecar.service.service import open_service
from tests.helpers import Api, Clock
from tests.test_mirror import file_of, is_clean, little_waiting, mirror, reword  # noqa: F401
from tests.test_mirror_sharing import clone_of, mate  # noqa: F401

pytestmark = pytest.mark.anyio

EDITOR = "-c core.editor=true"


def play(repo, path, script):
    """Steps are git's arguments, or `N days` to write that in the file. A `!` step meets a conflict."""
    clean = path.read_text()
    for step in script.split("; "):
        if step.endswith(" days"):
            path.write_text(clean.replace("45 days", step))
        elif step.startswith("!"):
            with suppress(subprocess.CalledProcessError):
                repo.git(*step[1:].split())
            assert repo.git("ls-files", "--unmerged")
        else:
            repo.git(*step.split())


async def diverge(api, repo):
    """From 90 days, `feat` goes to 30 and then `main` to 45."""
    name = await api.record("Orders are kept for 90 days", kind="fact")
    await mirror(api, "on")
    repo.commit("Share")
    repo.git("branch", "feat")
    for branch, days in (("feat", "30"), ("main", "45")):
        repo.git("switch", branch)
        await api.settle()
        reword(file_of(repo, name), "90", days)
        repo.commit(f"Keep for {days}")
        assert days in (await api.get(name)).text
    return name


@pytest.mark.parametrize(
    ("script", "days"),
    [
        ("merge -X theirs --no-edit feat", 30),
        ("!merge feat; checkout --theirs .; commit -am Merge", 30),
        ("!merge feat; 60 days; commit -am Merge", 60),
        ("merge -X theirs --no-edit feat; reset --hard HEAD~1; switch feat", 45),
        ("!merge --squash feat; 30 days; commit -am Squash", 30),
        ("rebase -X theirs main feat", 30),
        (f"!rebase feat; 60 days; add .; {EDITOR} rebase --continue", 60),
        (f"!cherry-pick feat; 60 days; add .; {EDITOR} cherry-pick --continue", 60),
        ("revert --no-edit HEAD", 90),
    ],
)
async def test_the_result_becomes_the_memory(api, repo, script, days):
    name = await diverge(api, repo)
    play(repo, file_of(repo, name), script)
    memory = await api.get(name)
    assert (memory.text, memory.source) == (f"Orders are kept for {days} days", Source.USER)
    assert not (await mirror(api)).problems and await is_clean(api, repo)


async def test_keeping_one_s_own_side_is_a_choice_too_but_an_unrelated_merge_is_none(api, repo):
    name = await diverge(api, repo)
    repo.git("switch", "--create", "aside", "main~1")
    repo.commit("Aside", {"a.txt": "a"})
    repo.git("switch", "feat")
    for command in ("rebase aside", "commit --amend -m Again", "merge -X ours --no-edit main"):
        assert "45" in (await api.get(name)).text
        repo.git(*command.split())
    assert "30" in (await api.get(name)).text


async def test_a_merge_made_while_the_daemon_is_stopped_waits_on_its_branch(home, repo):
    async with open_service(home, Clock()) as service:
        name = await diverge(Api(service, repo.path), repo)
    play(repo, file_of(repo, name), "!merge feat; 30 days; commit -am Merge; checkout main~2")
    async with open_service(home, Clock()) as service:
        api = Api(service, repo.path)
        assert "45" in (await api.get(name)).text
        repo.git("switch", "main")
        assert "30" in (await api.get(name)).text
        assert not (await mirror(api, "on")).behind and await is_clean(api, repo)


async def test_a_merge_that_keeps_a_deleted_file_brings_the_memory_back(api, repo):
    name = await diverge(api, repo)
    file_of(repo, name).unlink()
    repo.commit("Drop it")
    assert (await api.get(name)).state is State.ARCHIVED
    with suppress(subprocess.CalledProcessError):
        repo.git("merge", "feat")
    repo.commit("Keep it")
    memory = await api.get(name)
    assert (memory.state, memory.text) == (State.ACTIVE, "Orders are kept for 30 days")


@pytest.mark.parametrize(
    "script",
    [
        "merge --no-edit theirs",
        "cherry-pick theirs",
        "cherry-pick --no-commit theirs",
        "merge --squash theirs; commit -m Squash",
    ],
)
async def test_their_words_blended_with_one_s_own_gain_no_trust(api, repo, mate, script):  # noqa: F811
    rule = await api.record("Never force a push\n\nIt loses work.\n\nAsk Monday", kind="preference")
    await mirror(api, "on")
    repo.commit("Share")
    clone = clone_of(repo, mate)
    reword(file_of(clone, rule), "Never", "Always")
    clone.commit("Meddle")
    reword(file_of(repo, rule), "Monday", "Friday")
    repo.commit("Move the day")
    await api.settle()
    repo.git("fetch", "--quiet", clone.path, "main:theirs")
    play(repo, file_of(repo, rule), script)
    assert len((await mirror(api)).problems) == 1 and "Never" in (await api.get(rule)).text
    await mirror(api, "trust")
    assert "Always" in (await api.get(rule)).text
    await mirror(api, "untrust")
    assert (await api.get(rule)).source is Source.REPOSITORY


async def test_their_merge_cannot_bring_back_one_s_old_words(api, repo, mate):  # noqa: F811
    name = await diverge(api, repo)
    clone = clone_of(repo, mate)
    clone.git("merge", "-X", "theirs", "--no-edit", "origin/feat")
    repo.git("pull", "--quiet", "--no-rebase", clone.path, "main")
    assert len((await mirror(api)).problems) == 1 and "45" in (await api.get(name)).text
    await mirror(api, "trust")
    assert "30" in (await api.get(name)).text


async def test_an_edit_committed_while_the_mirror_is_off_is_taken_up_when_it_is_on(api, repo):
    name = await diverge(api, repo)
    await mirror(api, "off")
    play(repo, file_of(repo, name), "60 days; commit -am Edit")
    assert "45" in (await api.get(name)).text
    await mirror(api, "on")
    assert "60" in (await api.get(name)).text and await is_clean(api, repo)
