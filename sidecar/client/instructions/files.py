"""The files that each agent loads into every conversation. One that it may not load is left out."""

from __future__ import annotations

import json
import os
import re

from sidecar.client import places

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable, Iterator

    Loaded = tuple[str, str]
    """A path and its text."""

_MAX_BYTES = 200_000
_MAX_FILES = 100
_MAX_IMPORT_DEPTH = 4
_CLAUDE_MEMORY_LINES, _CLAUDE_MEMORY_BYTES = 200, 25_000
_CODEX_BYTES = 32 * 1024
_WINDSURF_CHARS = 6000


def loaded_by(agent: str, folder: str) -> list[Loaded]:
    root, git_folder = places.find_root(folder)
    above = [os.path.realpath(folder)]
    while (parent := os.path.dirname(above[0])) != above[0]:
        above.insert(0, parent)
    within = above[above.index(root) :]
    match agent:
        case "claude-code":
            return _claude_code(above, root, places.clone_of(root, git_folder))
        case "codex":
            return _codex(within)
        case "gemini":
            return _gemini(within)
        case "cursor":
            rules = _rules(f"{root}/.cursor/rules", ".mdc", "alwaysApply", "true")
            return _read(f"{root}/.cursorrules", f"{root}/AGENTS.md") + rules
        case "copilot" | "vscode":
            own = [f"{_home('COPILOT_HOME', '~/.copilot')}/copilot-instructions.md"] * (agent == "copilot")
            rules = _rules(f"{root}/.github/instructions", ".instructions.md", "applyTo", "**", "**/*")
            return _read(f"{root}/.github/copilot-instructions.md", f"{root}/AGENTS.md", *own) + rules
        case "windsurf":
            everywhere = os.path.expanduser("~/.codeium/windsurf/memories/global_rules.md")
            rules = _rules(f"{root}/.windsurf/rules", ".md", "trigger", "always_on")
            found = _read(f"{root}/.windsurfrules", f"{root}/AGENTS.md", everywhere) + rules
            return [(path, _cut(text, _WINDSURF_CHARS)) for path, text in found]
        case "opencode":
            config = _home("XDG_CONFIG_HOME", "~/.config")
            return _read(f"{config}/opencode/AGENTS.md", os.path.expanduser("~/.claude/CLAUDE.md"))[:1] + (
                _read(*(f"{place}/AGENTS.md" for place in within))
                or _read(*(f"{place}/CLAUDE.md" for place in within))
            )
        case "openclaw":
            return _read(f"{folder}/AGENTS.md")
    return []


def claude_memory_folder(clone: str) -> str:
    slug = "".join(char if char.isascii() and char.isalnum() else "-" for char in clone)
    return os.path.join(_home("CLAUDE_CONFIG_DIR", "~/.claude"), "projects", slug, "memory")


def users_own() -> list[str]:
    """The instruction files that hold in every project."""
    folders = {
        "CLAUDE.md": _home("CLAUDE_CONFIG_DIR", "~/.claude"),
        "AGENTS.md": _home("CODEX_HOME", "~/.codex"),
        "GEMINI.md": os.path.join(_home("GEMINI_CLI_HOME", "~"), ".gemini"),
    }
    return [os.path.join(os.path.realpath(folder), name) for name, folder in folders.items()]


def _claude_code(above: list[str], root: str, clone: str) -> list[Loaded]:
    home = _home("CLAUDE_CONFIG_DIR", "~/.claude")
    names = ("CLAUDE.md", "CLAUDE.local.md", ".claude/CLAUDE.md")
    # `~/.claude/CLAUDE.md` lies above most projects, but is read only if that is where its settings are.
    paths = (f"{place}/{name}" for place in above for name in names[: 2 if places.is_catch_all(place) else 3])
    projects = _read(*paths) + _rules(f"{root}/.claude/rules", ".md", "paths", "")
    users = _read(f"{home}/CLAUDE.md") + _rules(f"{home}/rules", ".md", "paths", "")
    memory = [
        (path, _cut("\n".join(text.split("\n")[:_CLAUDE_MEMORY_LINES]), _CLAUDE_MEMORY_BYTES))
        for path, text in _read(f"{claude_memory_folder(clone)}/MEMORY.md")
    ]
    # An import from outside the project is loaded only if the user has allowed it.
    return _with_imports(projects, root) + _with_imports(users, "") + memory


def _codex(within: list[str]) -> list[Loaded]:
    def chosen(folder: str) -> list[Loaded]:
        return _read(f"{folder}/AGENTS.override.md", f"{folder}/AGENTS.md")[:1]

    found, room = chosen(_home("CODEX_HOME", "~/.codex")), _CODEX_BYTES
    for path, text in (file for place in within for file in chosen(place)):
        found.append((path, _cut(text, max(room, 0))))
        room -= len(text.encode())
    return found


def _gemini(within: list[str]) -> list[Loaded]:
    home, names = f"{_home('GEMINI_CLI_HOME', '~')}/.gemini", ["GEMINI.md"]
    for _, settings in _read(f"{home}/settings.json", f"{within[-1]}/.gemini/settings.json"):
        # Searched and not parsed, since the file may have comments.
        if named := re.search(r'^[^/\n]*"fileName"\s*:\s*("[^"]*"|\[[^]]*\])', settings, re.MULTILINE):
            names = re.findall(r'"([^"]+)"', named[1])
    projects = _read(*(f"{place}/{name}" for place in within for name in names))
    return _with_imports(projects, within[0]) + _with_imports(_read(*(f"{home}/{n}" for n in names)), home)


def _rules(folder: str, suffix: str, key: str, *always: str) -> list[Loaded]:
    """Those whose front matter gives the key one of these values. An empty one stands for no key."""
    paths = [f"{top}/{name}" for top, _, names in os.walk(folder) for name in names if name.endswith(suffix)]
    found = []
    for path, text in _read(*sorted(paths)[:_MAX_FILES]):
        matter, _, body = text[3:].partition("\n---") if text.startswith("---") else ("", "", text)
        fields = (line.partition(":") for line in matter.split("\n"))
        values = (value.strip(" \"'").lower() or "a list" for name, _, value in fields if name == key)
        if next(values, "") in always:
            found.append((path, body))
    return found


def _with_imports(files: list[Loaded], top: str) -> list[Loaded]:
    found, latest = dict(files), files
    for _ in range(_MAX_IMPORT_DEPTH):
        named = [path for path in _imports_in(latest) if path.startswith(top and os.path.join(top, ""))]
        latest = _read(*[path for path in dict.fromkeys(named) if path not in found][:_MAX_FILES])
        found.update(latest)
    return list(found.items())


def _imports_in(files: Iterable[Loaded]) -> Iterator[str]:
    """`@path`, outside code and comments."""
    for path, text in files:
        if "@" in text:
            for name in re.findall(r"(?s)```.*?```|`[^`\n]*`|<!--.*?(?:-->|\Z)|(?<!\S)@([^\s\0]+)", text):
                if name:
                    yield os.path.normpath(os.path.join(os.path.dirname(path), os.path.expanduser(name)))


def _read(*paths: str) -> list[Loaded]:
    found = []
    for path in filter(os.path.isfile, paths):
        try:
            with open(path, "rb") as file:
                content = file.read(_MAX_BYTES)
        except OSError:
            continue
        text = content.decode(json.detect_encoding(content), "replace")
        if text.strip():
            found.append((path, text.replace("\r\n", "\n").replace("\r", "\n")))
    return found


def _cut(text: str, most_bytes: int) -> str:
    content = text.encode()
    return text if len(content) <= most_bytes else content[:most_bytes].rpartition(b"\n")[0].decode()


def _home(variable: str, default: str) -> str:
    return os.path.expanduser(os.environ.get(variable) or default)
