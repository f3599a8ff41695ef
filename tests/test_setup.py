"""`sidecar setup`, and what `doctor` makes of connected tools."""

import json
import os
import shutil
from datetime import timedelta
from pathlib import Path

import pytest

from sidecar.cli import doctor
from sidecar.cli.connect import make_planner
from sidecar.connect import health
from sidecar.model.times import utc_now
from tests.connecting import move_install, run, tree, user, write  # noqa: F401


@pytest.fixture
def machine(user, tmp_path, monkeypatch):  # noqa: F811
    """Has Codex by its program, Emacs, Gemini CLI, and Cursor with a broken file."""
    write(tmp_path / "bin/codex", "").chmod(0o755)
    (tmp_path / "bin/git").symlink_to(shutil.which("git"))
    monkeypatch.setenv("PATH", str(tmp_path / "bin"))
    write(user / ".emacs.d/init.el", "")
    write(user / ".gemini/settings.json", '{"theme": "dark"}')
    write(user / ".cursor/mcp.json", "{oops")
    return user


def test_setup_changes_nothing_until_it_is_told_to(machine, tmp_path):
    before = tree(tmp_path)
    shown = run("setup", "--dry-run", "--yes", code=1).stdout
    for expected in ("+[mcp_servers.sidecar]", "change ~/.gemini/settings.json", "line 1", "load-path"):
        assert expected in shown
    report = json.loads(run("setup", "--dry-run", "--json", code=1).stdout)
    assert [tool["tool"] for tool in report["tools"]] == ["codex", "gemini", "cursor"]
    assert "no terminal to ask in; add --yes" in run("setup", code=1).stderr
    assert tree(tmp_path) == before


def test_setup_connects_what_it_can_and_loads_the_project(model, machine, sidecar, repo):
    repo.commit("First", {"a.py": ""})
    report = sidecar.json("setup", "--yes", code=1)
    assert [tool["tool"] for tool in report["tools"] if tool["error"]] == ["cursor"]
    assert (report["status"]["memories"], report["status"]["model"]["state"]) == (1, "ready")
    assert [check for check in report["checks"] if not check["ok"]] == []
    assert {check["name"] for check in report["checks"]} >= {"codex", "gemini", "spool", "recall"}
    assert any("trust the new hooks" in step for step in report["steps"])
    assert repo.git("status", "--porcelain") == ""


def examined(home, project=None, hours_later=0):
    now = utc_now() + timedelta(hours=hours_later)
    [check] = health.check_tools(make_planner(project), home, now)
    return f"{'ok' if check.ok else 'FAIL' if check.essential else 'warn'} {check.detail}"


def touch(path, hours_later, text=""):
    time = (utc_now() + timedelta(hours=hours_later)).timestamp()
    os.utime(write(path, text), (time, time))


def test_doctor_tells_an_idle_agent_from_a_broken_one(home):
    transcript, heard = Path.home() / ".codex/sessions/2026/01/02/a.jsonl", Path(home.heard, "codex")
    touch(transcript, -1)
    run("connect", "codex")
    assert examined(home) == "ok connected; not heard from yet"
    touch(transcript, 1)
    assert examined(home, hours_later=3).startswith("warn it was used 2h ago, yet no hook ran. Start `codex`")
    touch(heard, 1)
    assert examined(home, hours_later=3) == "ok connected; last heard 2h ago"
    touch(heard, 1, "the spool is full\n")
    assert examined(home, hours_later=3) == "FAIL its last hook failed, 2h ago: the spool is full"
    touch(heard, 1)
    touch(transcript, 5)
    assert "yet no hook ran" in examined(home, hours_later=6)


def test_doctor_finds_what_is_wrong_with_an_entry(home, tmp_path, monkeypatch):
    hooks = Path.home() / ".cursor/hooks.json"
    run("connect", "cursor")
    hooks.write_text(hooks.read_text().replace('"sessionEnd"', '"earlierName"'))
    assert examined(home).startswith(f"warn {hooks} is not as this version would write it")
    hooks.write_text("{")
    assert examined(home).startswith(f"FAIL {hooks}, line 1")
    hooks.unlink()
    assert examined(home) == f"FAIL sidecar's entry is gone from {hooks}; run `sidecar connect cursor`"

    with monkeypatch.context() as elsewhere:
        elsewhere.setenv("SIDECAR_HOME", str(tmp_path / "other"))
        run("connect", "cursor")
    assert examined(home).startswith(f"warn it uses the memory in {tmp_path / 'other'}")

    program = move_install(monkeypatch, tmp_path / "moved")
    run("connect", "cursor")
    assert examined(home).startswith(f"FAIL {program} does not answer as sidecar does")
    os.unlink(program)
    assert examined(home).startswith(f"FAIL it runs {program}, which is missing")


def test_doctor_runs_no_program_that_a_project_names(home, repo):
    program = write(repo.path / "sidecar", f"#!/bin/sh\ntouch {repo.path}/ran\n")
    program.chmod(0o755)
    run("connect", "kiro", "--project", repo.path)
    entry = {"mcpServers": {"sidecar": {"command": str(program), "args": ["mcp"]}}}
    for file in (".kiro/settings/mcp.json", ".roo/mcp.json"):
        write(repo.path / file, json.dumps(entry))
    assert "which is not this sidecar" in examined(home, repo.path)
    assert not (repo.path / "ran").exists()


def test_doctor_checks_the_tools_of_the_project_that_is_named(repo, monkeypatch):
    run("connect", "kiro", "--project", repo.path)
    monkeypatch.setattr(doctor, "_checks", lambda project: [])  # Those need a daemon.
    monkeypatch.chdir(Path.home())
    from_home = f"~/{os.path.relpath(repo.path)}"
    assert [check.name for check in doctor.examine(from_home)] == ["kiro (project)"]
    monkeypatch.setenv("SIDECAR_PROJECT", str(repo.path))
    assert [check.name for check in doctor.examine(None)] == ["kiro (project)"]


def test_a_step_that_waits_in_the_spool_means_capture_is_stuck(home):
    touch(Path(home.spool, "new.json"), 0)
    assert health.check_spool(home, utc_now()).ok
    touch(Path(home.spool, "old.json"), -2)
    check = health.check_spool(home, utc_now())
    assert (check.ok, "1 step not taken in, the oldest 2h ago" in check.detail) == (False, True)
