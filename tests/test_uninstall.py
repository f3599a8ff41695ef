"""`sidecar uninstall` gives back the machine that `setup` found."""

import json
import os
import shutil
import sys
from pathlib import Path

import pytest

from sidecar.cli.peer import PeerFailed
from sidecar.connect import removal
from tests.connecting import tree, user, write  # noqa: F401
from tests.helpers import is_alive


@pytest.fixture(autouse=True)
def machine(user, tmp_path, monkeypatch):  # noqa: F811
    """No program on the path but git."""
    (tmp_path / "bin").mkdir()
    (tmp_path / "bin/git").symlink_to(shutil.which("git"))
    monkeypatch.setenv("PATH", str(tmp_path / "bin"))
    write(user / ".gemini/settings.json", '// Mine\r\n{\t"theme": "dark" }')
    write(user / ".codex/config.toml", "[mcp_servers.other]  # Mine\ncommand = 'x'")
    write(user / ".zfunc/_sidecar", "#compdef sidecar\n# Another program's")
    return user


def test_it_undoes_setup_and_erases_only_when_told(run, sidecar, machine, repo, tmp_path):
    write(repo.path / ".mcp.json", '{"mcpServers": {"other": {}}}')
    before = tree(machine), tree(repo.path)
    run("setup", "--yes")
    run("connect", "neovim", "vscode", "copilot")
    run("connect", "claude-code", "warp", "--project", ".")
    for shell in ("bash", "fish"):
        run("completion", shell, "--save")
    assert "is not sidecar's" in run("completion", "zsh", "--save", code=1)
    for scope in ("project", "user"):
        run("record", f"Kept in the {scope} scope", "--scope", scope)
    connected, pid = (tree(machine), tree(repo.path)), sidecar.pid

    assert "would be erased" in run("uninstall", "--erase", "--dry-run")
    assert "add --yes" in run("uninstall", "--erase", code=1)
    assert "for good?" in run("uninstall", "--erase", answers="\n", code=1)
    assert (tree(machine), tree(repo.path)) == connected and is_alive(pid)

    said = run("uninstall")
    assert "Your memories stay" in said and "uninstall" in said.partition("Remove the package")[2]
    assert (tree(machine), tree(repo.path)) == before and not is_alive(pid)

    with sidecar.agent() as agent:
        assert agent.call("memory_recall", query="kept").count("Kept in") == 2
        run("pause")
        run("exclude")
        sidecar.run("hook", "codex", stdin=b'{"hook_event_name": "Stop", "session_id": "a"}')
        assert "was erased" in run("uninstall", "--erase", answers="y\n")
        with pytest.raises(PeerFailed, match="was erased"):
            agent.call("memory_recall", query="kept")
    assert run("uninstall", "--erase", "--json")["tools"] == []
    assert not os.path.exists(sidecar.home.path)
    assert (tree(machine), tree(repo.path)) == before


def test_erasing_spares_what_is_not_sidecars(run, sidecar, machine, tmp_path):
    home = Path(sidecar.home.path)
    for name in ("notes.txt", "projects/shop/a.py", "logs/app.log", "run/app.pid", "user/me", "spool/mail"):
        write(home / name, "Mine")
    theirs = tree(home)
    write(home / "config.toml", "Another program's, since sidecar has never been here")
    assert not run("uninstall", "--erase", "--yes", "--json")["erased"]
    (home / "config.toml").unlink()
    (home / "config.toml").symlink_to(write(tmp_path / "dotfiles/sidecar.toml", ""))
    write(home / "projects/0123456789abcdef/memory.duckdb", "")
    run("connect", "claude-code")
    write(machine / ".claude/skills/sidecar-tidy/SKILL.md", "My way")
    assert "notes.txt" in run("uninstall", "--erase", "--yes")
    assert [path.read_text() for path in home.glob("originals/*/*")] == ["My way"]
    shutil.rmtree(home / "originals")
    assert tree(home) == theirs and (tmp_path / "dotfiles/sidecar.toml").exists()


def test_a_broken_file_holds_up_only_its_tool_and_the_erasure(run, sidecar, machine):
    before = tree(machine)
    run("connect", "gemini", "codex")
    file = machine / ".gemini/settings.json"
    whole = file.read_bytes()
    file.write_bytes(whole + b"{")
    report = run("uninstall", "--erase", "--yes", "--json", code=1)
    assert {tool["tool"]: bool(tool["error"]) for tool in report["tools"]} == {"codex": False, "gemini": True}
    assert not report["erased"] and file.read_bytes() == whole + b"{"
    file.write_bytes(whole)
    run("uninstall", "--erase", "--yes")
    assert tree(machine) == before and not os.path.exists(sidecar.home.path)


def test_it_names_the_connections_that_it_cannot_undo(run, machine, tmp_path, monkeypatch):
    with monkeypatch.context() as elsewhere:
        elsewhere.setenv("CODEX_HOME", str(tmp_path / "moved"))
        run("connect", "codex")
        elsewhere.setenv("SIDECAR_HOME", str(tmp_path / "other"))
        run("connect", "gemini")
    connected = tree(machine)
    said = run("uninstall", "--erase", "--yes")
    assert f"Gemini CLI stays connected, since it uses the home {tmp_path / 'other'}" in said
    assert f"Take sidecar out of {tmp_path / 'moved/config.toml'}" in said
    assert tree(machine) == connected
    monkeypatch.setenv("CODEX_HOME", str(tmp_path / "moved"))
    run("uninstall")
    assert not (tmp_path / "moved").exists()


def test_vs_code_is_asked_to_remove_the_extension(run, machine, tmp_path):
    manifest = json.loads((Path(__file__).parents[1] / "editor-clients/vscode/package.json").read_bytes())
    name = f"{manifest['publisher']}.{manifest['name']}"
    write(machine / ".vscode/extensions/extensions.json", json.dumps([{"identifier": {"id": name}}]))
    assert f"In VS Code, uninstall the extension {name}" in run("uninstall")
    write(tmp_path / "bin/code", f'#!/bin/sh\necho "$@" >> {tmp_path}/asked\n').chmod(0o755)
    run("uninstall", "--dry-run")
    assert run("uninstall", "--json")["removed"] == [name]
    assert (tmp_path / "asked").read_text() == f"--uninstall-extension {name}\n"


@pytest.mark.parametrize(("sign", "start"), [("pipx_metadata.json", "pipx"), ("uv-receipt.toml", "uv tool")])
def test_it_names_the_installer(sign, start, tmp_path, monkeypatch):
    monkeypatch.setattr(sys, "prefix", str(write(tmp_path / "env" / sign, "").parent))
    assert removal.package_command() == f"{start} uninstall sidecar-memory"
