"""The table of agents and editors: how each is found, and what connecting it writes."""

import os
import shutil
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from sidecar.connect.edits import NAME, Copy, Edit, Entry, Hooks
from sidecar.connect.formats.jsonc import Json5Document
from sidecar.connect.formats.toml import TomlDocument
from sidecar.connect.formats.yaml import YamlDocument
from sidecar.connect.launcher import Launcher
from sidecar.connect.places import CLIENTS, PLUGINS, Places, in_use

Shape = Callable[[Launcher], dict[str, Any]]


@dataclass(frozen=True)
class Tool:
    name: str
    title: str
    signs: Sequence[str | Path]
    """Programs on the path, files and folders. Any one shows that it is installed."""
    user: Callable[[], list[Edit]] | None = None
    """The first edit is this tool's alone, and names the program. None if it is set up by hand."""
    project: Callable[[Path], list[Edit]] | None = None
    is_hooked: bool = False
    """Whether it runs `sidecar hook`, and so is heard from."""
    transcripts: tuple[Path, str] | None = None
    """A folder, and a pattern for the files in it that each conversation writes."""
    step: str = ""
    """What is left for the user to do."""

    def edits(self, project: Path | None) -> list[Edit]:
        if project is None:
            return self.user() if self.user else []
        return self.project(project) if self.project else []

    def is_installed(self) -> bool:
        return any(
            shutil.which(sign) if isinstance(sign, str) else os.path.exists(sign) for sign in self.signs
        )


def table(places: Places) -> dict[str, Tool]:
    rows = [*_agents_with_hooks(places), *_other_agents(places), *_editors(places)]
    return {tool.name: tool for tool in rows}


def _agents_with_hooks(places: Places) -> list[Tool]:
    home = places.home
    claude = places.named("CLAUDE_CONFIG_DIR", home / ".claude")
    claude_file = places.named("CLAUDE_CONFIG_DIR", home) / ".claude.json"
    codex = places.named("CODEX_HOME", home / ".codex")
    gemini = places.named("GEMINI_CLI_HOME", home) / ".gemini"
    copilot = places.named("COPILOT_HOME", home / ".copilot")
    code = places.applications / "Code"
    windsurf = home / ".codeium/windsurf"
    opencode = places.config / "opencode"
    openclaw = places.named("OPENCLAW_STATE_DIR", home / ".openclaw")
    openclaw_file = places.named("OPENCLAW_CONFIG_PATH", openclaw / "openclaw.json")

    def for_claude(servers: Path, folder: Path, settings: str) -> list[Edit]:
        skills = sorted(file.parent for file in CLIENTS.glob("claude-code/skills/*/SKILL.md"))
        return [
            # Without `alwaysLoad`, the model must search for the tools before it can call one.
            _server(servers, type="stdio", alwaysLoad=True),
            Hooks(folder / settings, "claude-code"),
            *(copy for skill in skills for copy in _copies(skill, folder / f"skills/{NAME}-{skill.name}")),
        ]

    def for_codex(folder: Path) -> list[Edit]:
        # Otherwise `codex exec` cancels every call that writes.
        shape = _standard(default_tools_approval_mode="approve")
        entry = Entry(folder / "config.toml", ("mcp_servers",), shape, format=TomlDocument)
        return [entry, Hooks(folder / "hooks.json", "codex")]

    def for_gemini(folder: Path) -> list[Edit]:
        return [_server(folder / "settings.json", trust=True), Hooks(folder / "settings.json", "gemini")]

    def for_cursor(folder: Path) -> list[Edit]:
        return [_server(folder / "mcp.json"), Hooks(folder / "hooks.json", "cursor", required={"version": 1})]

    def copilot_hooks(folder: Path) -> Edit:
        return Hooks(folder / f"hooks/{NAME}.json", "copilot", required={"version": 1})

    def for_copilot(folder: Path, servers: str) -> list[Edit]:
        return [_server(folder / servers, type="stdio", tools=["*"]), copilot_hooks(folder)]

    def for_vscode(folder: Path, hooks_folder: Path) -> list[Edit]:
        return [_server(folder / "mcp.json", "servers", type="stdio"), copilot_hooks(hooks_folder)]

    def for_opencode(folder: Path, plugins: Path) -> list[Edit]:
        entry = Entry(in_use(folder / "opencode.json", folder / "opencode.jsonc"), ("mcp",), _local)
        return [entry, Copy(plugins / f"{NAME}.js", PLUGINS / "opencode.js")]

    return [
        Tool(
            "claude-code",
            "Claude Code",
            ["claude", claude, claude_file],
            lambda: for_claude(claude_file, claude, "settings.json"),
            lambda root: for_claude(root / ".mcp.json", root / ".claude", "settings.local.json"),
            is_hooked=True,
            transcripts=(claude, "projects/*/*.jsonl"),
        ),
        Tool(
            "codex",
            "Codex",
            ["codex", codex],
            lambda: for_codex(codex),
            lambda root: for_codex(root / ".codex"),
            is_hooked=True,
            transcripts=(codex, "sessions/*/*/*/*.jsonl"),
            step="Start `codex` and trust the new hooks when it asks. Until then it skips them.",
        ),
        Tool(
            "gemini",
            "Gemini CLI",
            ["gemini", gemini],
            lambda: for_gemini(gemini),
            lambda root: for_gemini(root / ".gemini"),
            is_hooked=True,
            transcripts=(gemini, "tmp/*/chats/session-*"),
            step="Trust the project's folder if `gemini` asks. It starts no server in an untrusted one.",
        ),
        Tool(
            "cursor",
            "Cursor",
            ["cursor", "cursor-agent", home / ".cursor"],
            lambda: for_cursor(home / ".cursor"),
            lambda root: for_cursor(root / ".cursor"),
            is_hooked=True,
        ),
        Tool(
            "copilot",
            "Copilot CLI",
            ["copilot", copilot / "config.json", copilot / "session-state", copilot / "mcp-config.json"],
            lambda: for_copilot(copilot, "mcp-config.json"),
            lambda root: for_copilot(root / ".github", "mcp.json"),
            is_hooked=True,
        ),
        Tool(
            "vscode",
            "VS Code",
            ["code", code],
            lambda: for_vscode(code / "User", home / ".copilot"),
            lambda root: for_vscode(root / ".vscode", root / ".github"),
            is_hooked=True,
            step="To learn your own fixes, install the extension too: `./dev vsix` in a clone builds it.",
        ),
        Tool(
            "windsurf",
            "Windsurf",
            ["windsurf", windsurf],
            lambda: [_server(windsurf / "mcp_config.json"), Hooks(windsurf / "hooks.json", "windsurf")],
            lambda root: [Hooks(root / ".windsurf/hooks.json", "windsurf")],
            is_hooked=True,
        ),
        Tool(
            "opencode",
            "OpenCode",
            ["opencode", opencode],
            lambda: for_opencode(opencode, opencode / "plugins"),
            lambda root: for_opencode(root, root / ".opencode/plugins"),
            is_hooked=True,
        ),
        Tool(
            "openclaw",
            "OpenClaw",
            ["openclaw", openclaw],
            lambda: [
                Entry(openclaw_file, ("mcp", "servers"), _standard(), format=Json5Document),
                Entry(openclaw_file, ("plugins", "entries"), _openclaw_plugin, format=Json5Document),
                *_copies(PLUGINS / "openclaw", openclaw / "extensions" / NAME),
            ],
            is_hooked=True,
            step="Run `openclaw gateway restart`. If you keep a `plugins.allow` list, add sidecar to it.",
        ),
    ]


def _other_agents(places: Places) -> list[Tool]:
    home, config, applications = places.home, places.config, places.applications
    extensions = applications / "Code/User/globalStorage"
    cline = extensions / "saoudrizwan.claude-dev"
    roo = extensions / "rooveterinaryinc.roo-cline"
    zed = places.by_system(config / "zed", mac=home / ".config/zed", windows=applications / "Zed")
    goose = places.by_system(config / "goose", windows=applications / "Block/goose/config")
    amp = places.by_system(config / "amp", windows=applications / "amp")
    crush = places.by_system(config / "crush", windows=places.windows_local / "crush")
    continue_folder = places.named("CONTINUE_GLOBAL_DIR", home / ".continue")
    antigravity = home / ".gemini/antigravity"

    def plain(
        name: str, title: str, signs: list[str | Path], user: Path, project: str = "", step: str = ""
    ) -> Tool:
        def in_project(root: Path) -> list[Edit]:
            return [_server(root / project)]

        return Tool(name, title, signs, lambda: [_server(user)], in_project if project else None, step=step)

    def for_kilo(folder: Path) -> list[Edit]:
        return [Entry(in_use(folder / "kilo.jsonc", folder / "kilo.json"), ("mcp",), _local)]

    def for_amp(folder: Path) -> list[Edit]:
        return [_server(in_use(folder / "settings.json", folder / "settings.jsonc"), "amp.mcpServers")]

    return [
        Tool(
            "amp",
            "Amp",
            ["amp", amp],
            lambda: for_amp(amp),
            lambda root: for_amp(root / ".amp"),
        ),
        plain(
            "antigravity",
            "Antigravity",
            ["antigravity", antigravity],
            in_use(home / ".gemini/config/mcp_config.json", antigravity / "mcp_config.json"),
            ".agents/mcp_config.json",
        ),
        plain(
            "claude-desktop",
            "Claude Desktop",
            [applications / "Claude"],
            applications / "Claude/claude_desktop_config.json",
            step="It has no working folder, so name the project's folder when you ask about one.",
        ),
        plain(
            "cline",
            "Cline",
            ["cline", home / ".cline", cline],
            in_use(
                *(folder / "settings/cline_mcp_settings.json" for folder in (home / ".cline/data", cline))
            ),
        ),
        Tool(
            "continue",
            "Continue",
            [continue_folder],
            lambda: [
                Entry(
                    continue_folder / "config.yaml",
                    ("mcpServers",),
                    lambda launcher: {"name": NAME} | _standard()(launcher),
                    is_list=True,
                    format=YamlDocument,
                    required={"name": "Local Config", "version": "1.0.0", "schema": "v1"},
                )
            ],
            lambda root: [_server(root / f".continue/mcpServers/{NAME}.json")],
        ),
        Tool(
            "crush",
            "Crush",
            ["crush", crush],
            lambda: [_server(crush / "crush.json", "mcp", type="stdio")],
            lambda root: [_server(in_use(root / ".crush.json", root / "crush.json"), "mcp", type="stdio")],
        ),
        plain(
            "devin",
            "Devin Local",
            ["devin", config / "devin"],
            config / "devin/mcp_config.json",
            ".devin/mcp_config.json",
        ),
        plain(
            "droid", "Droid", ["droid", home / ".factory"], home / ".factory/mcp.json", ".factory/mcp.json"
        ),
        Tool(
            "goose",
            "Goose",
            [goose],  # A program of that name is as often the tool for database migrations.
            lambda: [Entry(goose / "config.yaml", ("extensions",), _goose, format=YamlDocument)],
            lambda root: [_server(root / f".agents/plugins/{NAME}/.mcp.json")],
        ),
        plain(
            "jetbrains",
            "JetBrains AI",
            [home / ".ai", applications / "JetBrains"],
            home / ".ai/mcp/mcp.json",
            ".ai/mcp/mcp.json",
            step=f"For hints, import {CLIENTS / 'jetbrains'} as a template of the LSP4IJ plugin.",
        ),
        plain("junie", "Junie", [home / ".junie"], home / ".junie/mcp/mcp.json", ".junie/mcp/mcp.json"),
        Tool("kilo", "Kilo", ["kilo", config / "kilo"], lambda: for_kilo(config / "kilo"), for_kilo),
        plain(
            "kiro",
            "Kiro",
            ["kiro", "kiro-cli", home / ".kiro"],
            home / ".kiro/settings/mcp.json",
            ".kiro/settings/mcp.json",
        ),
        plain(
            "qwen", "Qwen Code", ["qwen", home / ".qwen"], home / ".qwen/settings.json", ".qwen/settings.json"
        ),
        plain("roo", "Roo Code", [roo], roo / "settings/mcp_settings.json", ".roo/mcp.json"),
        plain("trae", "Trae", [applications / "Trae"], applications / "Trae/User/mcp.json", ".trae/mcp.json"),
        plain("warp", "Warp", ["warp-terminal", home / ".warp"], home / ".warp/.mcp.json", ".warp/.mcp.json"),
        Tool(
            "zed",
            "Zed",
            ["zeditor", zed],
            lambda: [_server(zed / "settings.json", "context_servers")],
            lambda root: [_server(root / ".zed/settings.json", "context_servers")],
            step=f"To learn your own fixes, merge {CLIENTS / 'zed/settings.json'} into its settings.",
        ),
    ]


def _editors(places: Places) -> list[Tool]:
    home, config, applications = places.home, places.config, places.applications
    profile = places.environment.get("NVIM_APPNAME") or "nvim"
    windows_data = places.named("XDG_DATA_HOME", places.windows_local) / f"{profile}-data"
    neovim = places.by_system(places.data / profile, windows=windows_data)
    sublime = places.by_system(
        config / "sublime-text", mac=applications / "Sublime Text", windows=applications / "Sublime Text"
    )

    def for_neovim() -> list[Edit]:
        copies = _copies(CLIENTS / "neovim", neovim / "site/pack" / NAME, f"start/{NAME}")
        return sorted(copies, key=lambda copy: copy.path.parent.name != "lsp")

    return [
        Tool(
            "neovim",
            "Neovim",
            ["nvim", config / profile, neovim],
            for_neovim,
            step="Try `:checkhealth sidecar`. With lazy.nvim, set `performance.reset_packpath` to false.",
        ),
        Tool(
            "sublime",
            "Sublime Text",
            ["subl", sublime],
            lambda: [Entry(sublime / "Packages/User/LanguageServers.sublime-settings", (), _sublime)],
            step=f"Install its LSP package. To learn fixes, tap your servers as in {CLIENTS / 'sublime'}.",
        ),
        Tool(
            "emacs",
            "Emacs",
            ["emacs", home / ".emacs.d", config / "emacs"],
            step=f"Add {CLIENTS / 'emacs'} to `load-path`, then `(require 'sidecar) (global-sidecar-mode)`.",
        ),
        Tool(
            "helix",
            "Helix",
            ["hx", "helix", config / "helix"],
            step=f"Merge {CLIENTS / 'helix/languages.toml'} into your own.",
        ),
    ]


def _server(path: Path, key: str = "mcpServers", **options: object) -> Edit:
    return Entry(path, (key,), _standard(**options))


def _standard(**options: object) -> Shape:
    def shape(launcher: Launcher) -> dict[str, Any]:
        program, *arguments = launcher.command
        return {"command": program, "args": [*arguments, "mcp"], **options, **_variables("env", launcher)}

    return shape


def _local(launcher: Launcher) -> dict[str, Any]:
    return {"type": "local", "command": [*launcher.command, "mcp"], **_variables("environment", launcher)}


def _goose(launcher: Launcher) -> dict[str, Any]:
    program, *arguments = launcher.command
    entry = {"name": NAME, "type": "stdio", "cmd": program, "args": [*arguments, "mcp"], "enabled": True}
    return entry | _variables("envs", launcher)


def _sublime(launcher: Launcher) -> dict[str, Any]:
    entry = {"enabled": True, "command": [*launcher.command, "lsp"], "selector": "source"}
    return entry | _variables("env", launcher)


def _openclaw_plugin(launcher: Launcher) -> dict[str, Any]:
    """Without this access, a plugin is not told what was said."""
    return {"enabled": True, "hooks": {"allowConversationAccess": True}}


def _variables(key: str, launcher: Launcher) -> dict[str, Any]:
    return {key: launcher.environment} if launcher.environment else {}


def _copies(source: Path, folder: Path, within: str = "") -> list[Edit]:
    files = sorted(file for file in source.rglob("*.*") if file.is_file() and not file.name.startswith("."))
    return [Copy(folder / within / file.relative_to(source), file, folder) for file in files]
