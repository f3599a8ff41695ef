"""Connecting and disconnecting, on settings files as people really keep them."""

# ruff: noqa: F811  # `user` is a fixture.

import json
import os
import re
import shutil
import stat
import subprocess
import tomllib
from pathlib import Path

import pytest
import yaml

from sidecar.cli.connect import make_planner, parts
from sidecar.connect import hooks
from sidecar.connect.edits import Copy
from sidecar.connect.formats.jsonc import JsonDocument
from sidecar.connect.launcher import Launcher
from sidecar.connect.places import CLIENTS, Places
from sidecar.connect.tools import table
from sidecar.mcp.tools import TOOLS as MCP_TOOLS
from tests.connecting import move_install, run, tree, user, write  # noqa: F401
from tests.editors.support import require_program
from tests.settings_files import (
    EMPTY_SAMPLES,
    OWN_ENTRY_SAMPLES,
    SAMPLES,
    TOOLS,
    saved_on_windows,
)

ROOT = CLIENTS.parent
CONNECTABLE = [name for name, tool in TOOLS.items() if tool.user]


def first_file(name):
    return table(Places.of_this_user())[name].edits(None)[0].path


def read(path):
    return JsonDocument(path, path.read_bytes()).value


@pytest.mark.parametrize("level", ["user", "project"])
def test_every_tool_connects_once_and_leaves_nothing(level, user, tmp_path):
    folder, options, names = user, [], CONNECTABLE
    if level == "project":
        folder = tmp_path / "shop"
        folder.mkdir()
        options, names = ["--project", folder], [name for name, tool in TOOLS.items() if tool.project]
    assert len(names) >= 24
    run("connect", *names, *options)
    connected = tree(folder)
    assert level == "user" or tree(user) == {}
    listed = json.loads(run("connect", "--json", *options).stdout)["tools"]
    assert [row["tool"] for row in listed if row["connected"]] == names
    planner = make_planner(folder if options else None)
    for name in names:
        edit = planner.edits(planner.tools[name])[0]
        [launcher] = set(edit.launchers(edit.path.read_bytes()))
        assert (launcher.is_absolute, launcher.home) == (True, str(tmp_path / "home"))
    assert run("connect", *names, *options).stdout.count("already connected") == len(names)
    assert tree(folder) == connected
    run("disconnect", "--all", *options)
    assert tree(folder) == tree(tmp_path / "home/originals") == {}


def test_the_entries_are_what_the_agents_read(user, monkeypatch, tmp_path):
    program = move_install(monkeypatch, tmp_path / "Zoë's tools")
    for variable in ("CODEX_HOME", "CLAUDE_CONFIG_DIR", "XDG_CONFIG_HOME"):
        monkeypatch.setenv(variable, str(tmp_path / "elsewhere"))
    monkeypatch.delenv("SIDECAR_HOME")
    run("connect", "codex", "claude-code", "opencode", "cursor")
    folder, server = tmp_path / "elsewhere", {"command": program, "args": ["mcp"]}
    assert tomllib.loads((folder / "config.toml").read_text("utf-8")) == {
        "mcp_servers": {"sidecar": server | {"default_tools_approval_mode": "approve"}}
    }
    assert read(folder / ".claude.json")["mcpServers"]["sidecar"].items() >= server.items()
    wanted = hooks.entries("cursor", Launcher((program,), None).hook_line)
    assert read(user / ".cursor/hooks.json") == {
        "version": 1,
        "hooks": {event: [item] for event, item in wanted.items()},
    }
    plugin = (folder / "opencode/plugins/sidecar.js").read_text("utf-8")
    assert f"const SIDECAR = {json.dumps({'command': [program], 'env': {}})};" in plugin
    assert (
        (folder / "skills/sidecar-tidy/SKILL.md").read_text("utf-8").startswith("---\nname: sidecar-tidy\n")
    )


@pytest.mark.parametrize(("name", "text"), SAMPLES + EMPTY_SAMPLES + OWN_ENTRY_SAMPLES)
def test_a_file_comes_back_byte_for_byte(name, text, user):
    path = write(first_file(name), saved_on_windows(text))
    before = tree(user)
    run("connect", name)
    assert path.read_bytes().startswith("\ufeff".encode())
    assert "\n" not in text or b"\n" not in path.read_bytes().replace(b"\r\n", b"")
    run("disconnect", name)
    assert tree(user) == before


def test_an_entry_that_came_back_survives_a_second_disconnect(user):
    name, text = OWN_ENTRY_SAMPLES[1]
    path = write(first_file(name), text)
    run("connect", name)
    assert "stays in ~/.cursor/mcp.json" in run("disconnect", name).stdout
    assert "not connected" in run("disconnect", name).stdout
    assert path.read_text() == text


@pytest.mark.parametrize("home", ["kept", "gone", "reconnected"])
def test_edits_made_in_between_stay(home, user, tmp_path):
    gemini = write(user / ".gemini/settings.json", '{"theme": "dark"}')
    codex = write(user / ".codex/config.toml", 'model = "a"\n')
    run("connect", "gemini", "codex", "cursor", "claude-code")
    value = read(gemini)
    value["mcpServers"]["mine"] = {"command": "x"}
    value["hooks"]["SessionStart"][0]["hooks"].append({"command": "mine"})
    gemini.write_text(json.dumps(value, indent=4))
    codex.write_text(codex.read_text() + '\n# Trusted\n[hooks.state]\nhash = "1"\n')
    cursor = user / ".cursor/hooks.json"
    cursor.write_text(cursor.read_text().replace('"hooks": {', '"hooks": {"mine": [{"command": "x"}],'))
    if home != "kept":
        shutil.rmtree(tmp_path / "home")
    if home == "reconnected":
        assert run("connect", "gemini", "codex", "cursor", "claude-code").stdout.count("already") == 4
    run("disconnect", "--all")
    assert read(gemini) == {
        "theme": "dark",
        "mcpServers": {"mine": {"command": "x"}},
        "hooks": {"SessionStart": [{"hooks": [{"command": "mine"}]}]},
    }
    assert codex.read_text() == 'model = "a"\n\n# Trusted\n[hooks.state]\nhash = "1"\n'
    assert read(cursor) == {"version": 1, "hooks": {"mine": [{"command": "x"}]}}
    assert [name for name, content in tree(user).items() if "sidecar" in f"{name}{content}"] == []


def test_a_moved_install_updates_its_entries_in_place(user, tmp_path, monkeypatch):
    path = write(user / ".gemini/settings.json", "{}\n")
    run("connect", "gemini")
    value = read(path)
    value["mcpServers"]["sidecar"]["env"]["SIDECAR_PROJECT"] = "/shop"
    value["mcpServers"]["sidecar"]["trust"] = False
    value["hooks"]["AfterTool"].append({"hooks": [{"command": "mine"}]})
    path.write_text(edited := json.dumps(value, indent=2))
    old = value["mcpServers"]["sidecar"]["command"]
    new = move_install(monkeypatch, tmp_path / "moved")
    run("connect", "gemini")
    assert path.read_text() == edited.replace(old, new)
    run("disconnect", "gemini")
    assert read(path) == {"hooks": {"AfterTool": [{"hooks": [{"command": "mine"}]}]}}


def test_a_hook_that_the_user_wrote_is_not_doubled_and_comes_back(user):
    own = {"hooks": {"Stop": [{"hooks": [{"type": "command", "command": "sidecar hook codex"}]}]}}
    path = write(user / ".codex/hooks.json", json.dumps(own))
    run("connect", "codex")
    assert len(read(path)["hooks"]["Stop"]) == 1
    path.write_text(json.dumps(read(path) | {"later": 1}))
    assert "stays in" in run("disconnect", "codex").stdout
    assert read(path) == own | {"later": 1}


@pytest.mark.parametrize("is_home_lost", [False, True])
@pytest.mark.parametrize("leaving", [("copilot", "vscode"), ("vscode", "copilot")])
def test_a_shared_file_stays_until_the_last_tool_leaves(leaving, is_home_lost, user, tmp_path):
    run("connect", "copilot", "vscode")
    shared = user / ".copilot/hooks/sidecar.json"
    connected = shared.read_bytes()
    if is_home_lost:
        shutil.rmtree(tmp_path / "home")
    for _ in range(2):
        run("disconnect", leaving[0])
        assert shared.read_bytes() == connected
    run("disconnect", leaving[1])
    assert not any(tree(user).values())


def test_links_and_modes_are_kept_and_the_original_is_private(user, tmp_path):
    target = write(tmp_path / "dotfiles/mcp.json", '{"mcpServers": {}}')
    target.chmod(0o640)
    for name in ("kiro", "junie"):
        first_file(name).parent.mkdir(parents=True)
        first_file(name).symlink_to(target)
    run("connect", "kiro", "junie")
    assert (first_file("kiro").is_symlink(), stat.S_IMODE(target.stat().st_mode)) == (True, 0o640)
    [original] = tmp_path.glob("home/originals/*/mcp.json")
    assert (original.read_text(), stat.S_IMODE(original.stat().st_mode)) == ('{"mcpServers": {}}', 0o600)
    run("disconnect", "kiro")
    assert "sidecar" in read(target)["mcpServers"]
    run("disconnect", "junie")
    assert tree(target.parent) == {"mcp.json": b'{"mcpServers": {}}'}


def test_disconnecting_all_names_the_projects_that_are_left(tmp_path):
    (tmp_path / "shop").mkdir()
    run("connect", "zed", "--project", tmp_path / "shop")
    assert ".zed/settings.json" in run("disconnect", "--all").stdout.replace("\n", "")


def test_a_line_in_an_error_is_one_of_the_users_file(user):
    write(user / ".gemini/settings.json", '{ // Mine.\n"mcpServers": {},\n"hooks": 3 }')
    assert "line 3:" in " ".join(run("connect", "gemini", code=1).stderr.split())


def test_a_project_cannot_lead_connect_out_of_itself(tmp_path):
    outside = write(tmp_path / "outside.json", "{}")
    (tmp_path / "shop").mkdir()
    (tmp_path / "shop/.mcp.json").symlink_to(outside)
    assert "leads out" in run("connect", "claude-code", "--project", tmp_path / "shop", code=1).stderr
    assert outside.read_text() == "{}"


@pytest.mark.parametrize(
    ("name", "file", "content", "complaint"),
    [
        ("cursor", ".cursor/hooks.json", '{\n"a": 1\n"b": 2}', "line 3: expected a comma"),
        ("cursor", ".cursor/hooks.json", '{\n"hooks": {\n"preToolUse": {}}}', "line 3: expected a list"),
        ("cursor", ".cursor/mcp.json", '{\n"mcpServers": []}', "line 2: expected settings by name"),
        ("cursor", ".cursor/mcp.json", '{\n"a": "cut', "line 2: this string is not closed"),
        ("cursor", ".cursor/mcp.json", "{}\n{}", "line 2: expected the end"),
        ("cursor", ".cursor/mcp.json", "[]", "line 1: expected settings by name"),
        ("cursor", ".cursor/mcp.json", "{}".encode("utf-16"), "line 1: this is not UTF-8"),
        ("codex", ".codex/config.toml", "a = 1\n[b\n", "line 2: Expected ']'"),
        ("codex", ".codex/config.toml", "a = 1\n[[mcp_servers]]\n", "line 2: expected settings by name"),
        ("goose", ".config/goose/config.yaml", "a: 1\n\tb: 2\n", "line 2: found character"),
        ("goose", ".config/goose/config.yaml", "extensions: &a\n  b: 1\nc: *a\n", "line 1: cannot change"),
        ("continue", ".continue/config.yaml", "name: n\nmcpServers: {a: 1}\n", "line 2: expected a list"),
    ],
)
def test_a_bad_file_is_left_alone_and_stops_only_its_tool(name, file, content, complaint, user):
    path = write(user / file, content)
    before = tree(user)
    assert f"{path}, {complaint}" in run("connect", name, "kiro", code=1).stderr
    assert "Kiro: disconnected" in run("disconnect", name, "kiro").stdout
    assert tree(user) == before


def test_a_write_that_fails_takes_the_earlier_ones_back(user, tmp_path, monkeypatch):
    write(user / ".claude.json", "{}")
    before, replace = tree(user), os.replace

    def fill_disk(draft, path):
        if Path(path).name == "SKILL.md":
            raise OSError(28, "No space left on device")
        replace(draft, path)

    monkeypatch.setattr(os, "replace", fill_disk)
    assert "No space left" in run("connect", "claude-code", code=1).stderr
    assert (tree(user), tree(tmp_path / "home/originals")) == (before, {})
    (user / ".claude.json").chmod(0o444)
    assert "is read-only" in run("connect", "claude-code", code=1).stderr


def test_an_edited_skill_is_set_aside(user, tmp_path):
    run("connect", "claude-code")
    write(user / ".claude/skills/sidecar-tidy/SKILL.md", "My way")
    assert "Your version" in run("disconnect", "claude-code").stdout
    assert (tree(user), [path.read_text() for path in tmp_path.glob("home/originals/*/*")]) == (
        {},
        ["My way"],
    )


def test_a_dry_run_writes_nothing_and_shows_no_secret(user, tmp_path):
    servers = {"a": {"args": ["--key", "hunter2"]}, "sidecar": {"command": "old", "env": {"K": "hunter2"}}}
    write(user / ".cursor/mcp.json", json.dumps({"mcpServers": servers}))
    before = tree(tmp_path)
    for options in ([], ["--json"]):
        shown = run("connect", "cursor", "--dry-run", *options).stdout
        assert ("old" in shown, "sessionStart" in shown, "hunter2" in shown) == (True, True, False)
    assert "not connected" in run("disconnect", "cursor").stdout
    assert tree(tmp_path) == before


def test_neovim_loads_the_plugin_with_this_program_and_home(tmp_path, monkeypatch):
    require_program("nvim")
    program = move_install(monkeypatch, tmp_path / 'Zoë "x" \\n')
    run("connect", "neovim")
    ask = "c=vim.lsp.config.sidecar io.write(vim.json.encode({vim.g.loaded_sidecar, c.cmd, c.cmd_env}))"
    answer = subprocess.run(["nvim", "--headless", f"+lua {ask}", "+q"], capture_output=True, check=True)
    assert json.loads(answer.stdout) == [True, [program, "lsp"], {"SIDECAR_HOME": str(tmp_path / "home")}]


def test_mistaken_names_get_a_message():
    assert "did you mean claude-code or claude-desktop?" in run("connect", "claude", code=1).stderr
    assert "languages.toml" in run("connect", "helix", code=1).stderr
    assert "in a project" in run("connect", "neovim", "--project", ".", code=1).stderr
    assert "Name a tool" in run("disconnect", code=2).stderr


def test_the_claude_code_plugin_is_what_connect_writes():
    [listed] = read(ROOT / ".claude-plugin/marketplace.json")["plugins"]
    plugin = ROOT / listed["source"]
    assert read(plugin / ".claude-plugin/plugin.json")["name"] == listed["name"]
    wanted = hooks.entries("claude-code", "sidecar hook")
    assert read(plugin / "hooks/hooks.json") == {"hooks": {event: [item] for event, item in wanted.items()}}
    server = TOOLS["claude-code"].edits(None)[0].shape(Launcher(("sidecar",), None))
    assert read(plugin / ".mcp.json") == {"mcpServers": {"sidecar": server}}
    skills = {path.parent.name: path.read_text("utf-8") for path in plugin.glob("skills/*/SKILL.md")}
    assert skills.keys() == {"recall", "remember", "hand-off", "tidy"}
    for name, text in skills.items():
        assert yaml.safe_load(text.split("---\n")[1])["name"] == name
        assert set() < set(re.findall(r"memory_\w+", text)) <= set(MCP_TOOLS)


def documented_row(tool):
    def places(edits):
        paths = [edit.path.as_posix() for edit in edits if not isinstance(edit, Copy)]
        if copies := [edit.path for edit in edits if isinstance(edit, Copy)]:
            paths.append(Path(os.path.commonpath(copies)).as_posix() + "/" * (len(copies) > 1))
        return ", ".join(f"`{path}`" for path in dict.fromkeys(paths))

    edits = tool.edits(None)
    return f"| `{tool.name}` | {parts(edits)} | {places(edits)} | {places(tool.edits(Path()))} |"


def test_the_manual_lists_every_tool_with_its_files():
    rows = "\n".join(documented_row(TOOLS[name]) for name in CONNECTABLE)
    assert rows in (ROOT / "docs/connect.md").read_text("utf-8"), f"the table should be:\n{rows}"
