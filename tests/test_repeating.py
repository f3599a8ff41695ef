"""Commands that only look change nothing, and those that are repeated do no harm."""

from pathlib import Path

from tests.helpers import Repo
from tests.test_pack_files import write_pack


def test_commands_have_no_effects_beside_their_own(run, sidecar, tmp_path):
    """They share a daemon, which is most of what they cost."""
    for check in (looking_makes_no_project, only_show_strengthens, projects_repeat, packs_give_hints):
        check(run, sidecar, tmp_path)


def looking_makes_no_project(run, sidecar, tmp_path):
    assert run("agents", "--json")["agents"] == []
    assert list(Path(sidecar.home.path).glob("projects/*")) == []


def only_show_strengthens(run, sidecar, tmp_path):
    task = run("tasks", "add", "Port the billing module", "--json")["task"]["id"]
    for arguments in (["pin", task], ["unpin", task], ["tag", task, "x"], ["tasks", "close", task]):
        run(*arguments)
    run("tasks", "reopen", task)
    run("forget", task, answers="n\n", code=1)
    once = run("show", task, "--json")["memories"][0]["strength"]
    fresh = run("record", "Never touched", "--kind", "task", "--json")["id"]
    assert round(once, 2) == round(run("show", fresh, "--json")["memories"][0]["strength"], 2) == 0.85


def projects_repeat(run, sidecar, tmp_path):
    def project(name):
        folder = str(Repo.init(tmp_path / name).path)
        run("record", f"Only in {name}", "--project", folder)
        return folder, next(
            one["id"] for one in run("projects", "--json")["projects"] if folder in one["folders"]
        )

    folder, other = project("fork")
    linked = run("projects", "link", other, "--yes", "--json")
    for name in (other, folder):
        assert run("projects", "link", name, "--yes", "--json")["memories"] == linked["memories"]
    assert "no project has" in run("projects", "remove", other, "--yes", code=1)

    folder, other = project("prototype")
    assert "with 1 memory" in run("projects", "remove", other, "--yes")
    for name in (other, folder):
        assert "removed already" in run("projects", "remove", name, "--yes")
    assert "removed already" in run("projects", "remove", other, answers="")
    assert "no project has" in run("projects", "link", other, "--yes", code=1)
    assert "no project has" in run("projects", "remove", "nonesuch", "--yes", code=1)


def packs_give_hints(run, sidecar, tmp_path):
    folder = Path(write_pack(tmp_path / "pack", {"a.md": "Refunds take a week."}))
    run("pack", "add", str(folder), "--name", "billing", "--yes")
    moved = folder.rename(tmp_path / "moved")
    hint = "sidecar pack add FOLDER --name billing --scope project"
    assert hint in run("pack", "update", "--yes", code=1)
    run(*hint.replace("FOLDER", str(moved)).split()[1:], "--yes")
    run("pack", "update", "--yes")
    assert [pack["memories"] for pack in run("pack", "--json")["packs"]] == [1]

    commit = Repo.init(moved).commit("First")
    assert "give its whole hash" in run("pack", "add", moved.as_uri(), "--ref", commit[:8], "--yes", code=1)
