"""A project's package manager and scripts, from its manifests."""

import json
import re
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

from sidecar.capture.importers.haul import Haul, Place, read_bytes, text_of
from sidecar.model.errors import InvalidInput
from sidecar.model.memory import Kind
from sidecar.model.text import decode_file, read_toml, shorten

_MAX_SCRIPTS = 25
_SCRIPT_WIDTH = 160
_USUAL = ("test", "build", "lint", "dev", "start", "check", "typecheck", "format")
_NODE_LOCKS = {
    "pnpm-lock.yaml": "pnpm",
    "yarn.lock": "yarn",
    "bun.lock": "bun",
    "bun.lockb": "bun",
    "package-lock.json": "npm",
}
_PYTHON_LOCKS = {"uv.lock": "uv", "poetry.lock": "poetry", "pdm.lock": "pdm", "Pipfile.lock": "pipenv"}
_LIFECYCLE = re.compile(r"(?:pre|post)(?:install|pack|publish|version)|prepare|prepublishOnly")
_TARGET = re.compile(
    r"(?m)^(?:#++ *+(?P<above>.*)\n)?@?(?P<name>[A-Za-z][\w-]*)(?: [^:=\n]*)?"
    r":(?![:=])(?P<rest>.*)\n?(?P<body>[ \t].*)?"
)

_Facts = tuple[str, dict[str, str]]
"""The package manager, if it is known, and what each command line does."""


def is_manifest(name: str) -> bool:
    return name.lower() in _READERS


def read(path: Path, place: Place) -> Haul:
    name = place.name_of(path)
    text = decode_file(read_bytes(path)).lstrip("\ufeff").replace("\r\n", "\n")
    try:
        manager, commands = _READERS[path.name.lower()](text, path.parent)
    except (ValueError, RecursionError) as error:
        raise InvalidInput(str(error)) from None
    haul = Haul(place, name, is_document=True)
    folder = name.rpartition("/")[0] if path.is_relative_to(place.root) else ""
    where = f" in {folder}/" if folder else ""
    if manager:
        haul.add("manager", f"The package manager for {path.name}{where} is {manager}.", Kind.FACT)
    # The usual ones last, since the brief shows the newest.
    usual_first = sorted(commands, key=lambda line: (*_USUAL, last := line.split()[-1]).index(last))
    for line in reversed(usual_first[:_MAX_SCRIPTS]):
        does = shorten(commands[line], _SCRIPT_WIDTH)
        haul.add(
            line,
            f"`{line}`{where}: {does}" if does else f"`{line}` is a command{where or ' here'}.",
            Kind.COMMAND,
        )
    return haul


def _node(text: str, folder: Path) -> _Facts:
    manifest = json.loads(text)
    manager = text_of(_table(manifest).get("packageManager")).partition("@")[0] or _locked(
        folder, _NODE_LOCKS
    )
    scripts = _table(manifest, "scripts")
    return manager, {
        f"{manager or 'npm'} run {name}": f"runs `{text_of(line)}`"
        for name, line in scripts.items()
        if not _LIFECYCLE.fullmatch(name)
        and re.sub(r"^(?:pre|post)", "", name) not in scripts.keys() - {name}
        if "no test specified" not in text_of(line)
    }


def _python(text: str, folder: Path) -> _Facts:
    tools = _table(read_toml(text), "tool")
    manager = _locked(folder, _PYTHON_LOCKS) or next(
        (one for one in ("poetry", "pdm", "uv") if one in tools), ""
    )
    runners = {
        "poe": ("poe", "tasks"),
        "pdm run": ("pdm", "scripts"),
        "task": ("taskipy", "tasks"),
        "hatch run": ("hatch", "envs", "default", "scripts"),
    }
    return manager, {
        f"{runner} {name}": f"runs `{line}`" if (line := text_of(_table(task).get("cmd", task))) else ""
        for runner, keys in runners.items()
        for name, task in _table(tools, *keys).items()
    }


def _composer(text: str, folder: Path) -> _Facts:
    scripts = _table(json.loads(text), "scripts").items()
    return "Composer", {
        f"composer {name}": f"runs `{line}`" if isinstance(line, str) else ""
        for name, line in scripts
        if not name.startswith(("pre-", "post-"))
    }


def _targets(runner: str) -> Callable[[str, Path], _Facts]:
    def read_targets(text: str, folder: Path) -> _Facts:
        commands = {}
        for target in _TARGET.finditer(text):
            said = target["rest"].partition("##")[2].strip() or (target["above"] or "").strip("#-= ")
            body = (target["body"] or "").strip().lstrip("@")
            commands[f"{runner} {target['name']}"] = said or (body and f"starts with `{body}`")
        return "", commands

    return read_targets


def _locked(folder: Path, locks: Mapping[str, str]) -> str:
    return next((manager for lock, manager in locks.items() if (folder / lock).is_file()), "")


def _table(value: Any, *keys: str) -> dict[str, Any]:
    for key in keys:
        value = _table(value).get(key)
    return value if isinstance(value, dict) else {}


_READERS: dict[str, Callable[[str, Path], _Facts]] = {
    "package.json": _node,
    "pyproject.toml": _python,
    "composer.json": _composer,
    "makefile": _targets("make"),
    "justfile": _targets("just"),
    "cargo.toml": lambda *_: ("Cargo", {}),
    "go.mod": lambda *_: ("Go modules", {}),
    "gemfile": lambda *_: ("Bundler", {}),
}
