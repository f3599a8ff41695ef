"""The three things that connecting puts in a file. Each maps bytes to bytes; None is a missing file."""

import json
import re
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from sidecar.connect import hooks
from sidecar.connect.formats.document import Document, Keys, nested
from sidecar.connect.formats.jsonc import JsonDocument
from sidecar.connect.launcher import Launcher

NAME = "sidecar"
_ENVIRONMENTS = ("env", "envs", "environment")
_LAUNCHING = ("type", "command", "cmd", "args")


@dataclass(frozen=True)
class _Settings:
    path: Path
    format: type[Document] = field(default=JsonDocument, kw_only=True)
    required: Mapping[str, object] = field(default_factory=dict, kw_only=True)
    """Top-level settings without which the tool refuses the file."""

    def _read(self, content: bytes | None) -> Document:
        return self.format(self.path, content or b"")

    def _open(self, content: bytes | None) -> Document:
        document = self._read(content)
        for key, value in self.required.items():
            if not document.has((key,)):
                document.put((key,), value)
        return document

    def _close(self, document: Document, before: bytes | None) -> bytes | None:
        earlier = self._read(before)
        # Settings that were added to a file of sidecar's making still need these.
        if before is not None or document.value.keys() <= self.required.keys():
            for key, value in self.required.items():
                if document.get((key,)) == value and not earlier.has((key,)):
                    document.delete((key,))
        return None if before is None and document.is_blank(()) else document.content


@dataclass(frozen=True)
class Entry(_Settings):
    """The member named sidecar of a table, or of a list whose items have names."""

    table: tuple[str, ...]
    shape: Callable[[Launcher], dict[str, Any]]
    is_list: bool = False

    @property
    def place(self) -> object:
        return self.table

    def add(self, content: bytes | None, launcher: Launcher) -> bytes:
        document = self._open(content)
        keys = self._keys(document)
        wanted, present = self.shape(launcher), document.get(keys)
        document.put(keys, _updated(present, wanted) if self._is_sidecars(present, wanted) else wanted)
        return document.content

    def remove(self, content: bytes, before: bytes | None) -> bytes | None:
        document, earlier = self._read(content), self._read(before)
        keys, earlier_keys = self._keys(document), self._keys(earlier)
        if not self._is_sidecars(document.get(keys), self.shape(Launcher((NAME,), None))):
            return content
        if earlier.has(earlier_keys):
            document.restore(keys, earlier, earlier_keys)
        else:
            _delete(document, keys, earlier)
        return self._close(document, before)

    def launchers(self, content: bytes | None) -> list[Launcher]:
        document = self._read(content)
        launcher = _server_launcher(document.get(self._keys(document)))
        return [launcher] if launcher else []

    def is_untouched(self, content: bytes | None, launcher: Launcher) -> bool:
        document = self._read(content)
        return bool(document.get(self._keys(document)) == self.shape(launcher))

    def excerpt(self, content: bytes | None) -> str:
        document = self._read(content)
        keys = self._keys(document)
        part = {key: document.value[key] for key in self.required if key in document.value}
        if document.has(keys):
            part |= nested(keys, _masked(document.get(keys)))
        return document.spell(part) if part else ""

    def _keys(self, document: Document) -> Keys:
        if not self.is_list:
            return (*self.table, NAME)
        items = _list(document.get(self.table))
        names = [item.get("name") if isinstance(item, dict) else None for item in items]
        return (*self.table, names.index(NAME) if NAME in names else len(names))

    @staticmethod
    def _is_sidecars(present: object, wanted: dict[str, Any]) -> bool:
        """Something else may go by the name."""
        return isinstance(present, dict) and bool(_server_launcher(present) or not _server_launcher(wanted))


@dataclass(frozen=True)
class Hooks(_Settings):
    """An item in the list of each event. Codex trusts an item by its position, so none is moved."""

    agent: str

    @property
    def place(self) -> object:
        return self.agent

    def add(self, content: bytes | None, launcher: Launcher) -> bytes:
        document = self._open(content)
        wanted = hooks.entries(self.agent, launcher.hook_line)
        kept: set[str | int] = set()
        for keys in reversed([keys for keys, _ in self._found(document)]):
            event = str(keys[1])
            if event in kept or event not in wanted:
                _delete(document, keys, self._read(None))
            elif len(keys) == 3:
                document.put(keys, wanted[event])
            else:
                document.put(keys, _handlers(wanted[event])[0])
            kept.add(event)
        for event, item in wanted.items():
            if event not in kept:
                _append(document, ("hooks", event), item)
        return document.content

    def remove(self, content: bytes, before: bytes | None) -> bytes | None:
        document, earlier = self._read(content), self._read(before)
        found = [keys for keys, _ in self._found(document)]
        if not found:
            return content
        for keys in reversed(found):
            _delete(document, keys, earlier)
        for keys, _ in self._found(earlier):
            _append(document, keys[:2], self._item(earlier, keys))
        return self._close(document, before)

    def launchers(self, content: bytes | None) -> list[Launcher]:
        return [launcher for _, launcher in self._found(self._read(content))]

    def excerpt(self, content: bytes | None) -> str:
        document = self._read(content)
        parts = [(key, document.value[key]) for key in self.required if key in document.value]
        parts += [(f"hooks.{keys[1]}", self._item(document, keys)) for keys, _ in self._found(document)]
        return "".join(f"{name}: {json.dumps(value, ensure_ascii=False)}\n" for name, value in parts)

    def _found(self, document: Document) -> Iterator[tuple[Keys, Launcher]]:
        """Sidecar's items or, where one also holds another program's handlers, only its own."""
        events = document.get(("hooks",))
        for event, items in events.items() if isinstance(events, dict) else ():
            for index, item in enumerate(_list(items)):
                launchers = [self._launcher(handler) for handler in _handlers(item)]
                own = [(at, launcher) for at, launcher in enumerate(launchers) if launcher]
                if own and len(own) == len(launchers):
                    yield ("hooks", event, index), own[0][1]
                else:
                    yield from ((("hooks", event, index, "hooks", at), launcher) for at, launcher in own)

    def _launcher(self, handler: object) -> Launcher | None:
        if not isinstance(handler, dict):
            return None
        return Launcher.of_hook(handler.get("command") or handler.get("bash"), self.agent)

    @staticmethod
    def _item(document: Document, keys: Keys) -> object:
        item = document.get(keys[:3])
        return item if len(keys) == 3 else item | {"hooks": [document.get(keys)]}


@dataclass(frozen=True)
class Copy:
    """A whole file that comes with sidecar: part of a plugin, or a skill."""

    path: Path
    source: Path
    folder: Path | None = None
    """The highest above it that is sidecar's alone."""
    place = None

    def add(self, content: bytes | None, launcher: Launcher) -> bytes:
        text = self.source.read_text("utf-8")
        settings = json.dumps({"command": launcher.command, "env": launcher.environment})
        text = _JAVASCRIPT.sub(lambda _: f"const SIDECAR = {settings};", text)
        words = json.dumps([*launcher.command, "lsp"], ensure_ascii=False)[1:-1]
        home = f" cmd_env = {{ SIDECAR_HOME = {json.dumps(launcher.home, ensure_ascii=False)} }},"
        text = text.replace(
            "cmd = { 'sidecar', 'lsp' },", f"cmd = {{ {words} }},{home * bool(launcher.home)}"
        )
        # A skill's name must be that of its folder.
        text = re.sub(r"\A---\nname: .*", lambda _: f"---\nname: {self.path.parent.name}", text)
        return text.encode(errors="surrogateescape")

    def remove(self, content: bytes, before: bytes | None) -> bytes | None:
        return before

    def launchers(self, content: bytes | None) -> list[Launcher]:
        text = (content or b"").decode(errors="surrogateescape")
        launcher = None
        try:
            if found := _JAVASCRIPT.search(text):
                settings = json.loads(found[1])
                launcher = Launcher.of_server([*settings["command"], "mcp"], settings["env"])
            elif found := _LUA.search(text):
                home = {"SIDECAR_HOME": json.loads(found[2] or "null")}
                launcher = Launcher.of_server(json.loads(f"[{found[1]}]"), home)
        except (ValueError, LookupError, TypeError):
            pass  # Copied or changed by hand.
        return [launcher] if launcher else []


Edit = Entry | Hooks | Copy

_JAVASCRIPT = re.compile(r"^const SIDECAR = (.*);", re.MULTILINE)
_LUA = re.compile(r'cmd = \{ (".*?"lsp") \},(?: cmd_env = \{ SIDECAR_HOME = (".*") \},)?')


def _server_launcher(entry: object) -> Launcher | None:
    if not isinstance(entry, dict):
        return None
    program = entry.get("command") or entry.get("cmd")
    words = [*(program if isinstance(program, list) else [program]), *_list(entry.get("args"))]
    return Launcher.of_server(words, next((entry[key] for key in _ENVIRONMENTS if key in entry), None))


def _updated(present: dict[str, Any], wanted: dict[str, Any]) -> dict[str, Any]:
    """Only the program and the home change. The user's own options and variables stay."""
    entry = wanted | present | {key: wanted[key] for key in _LAUNCHING if key in wanted}
    for key in _ENVIRONMENTS:
        if isinstance(variables := present.get(key), dict):
            entry[key] = variables | wanted.get(key, {})
            if key not in wanted:
                entry[key].pop("SIDECAR_HOME", None)
            if variables and not entry[key]:
                del entry[key]
        elif key in wanted:
            entry[key] = wanted[key]
    return entry


def _masked(entry: object) -> object:
    """Variables and headers are where people keep their keys."""
    if not isinstance(entry, dict):
        return entry
    return entry | {
        key: {name: value if name == "SIDECAR_HOME" else "…" for name, value in entry[key].items()}
        for key in (*_ENVIRONMENTS, "headers", "http_headers")
        if isinstance(entry.get(key), dict)
    }


def _delete(document: Document, keys: Keys, earlier: Document) -> None:
    """Along with the containers that were made for it."""
    document.delete(keys)
    while (keys := keys[:-1]) and document.is_blank(keys):
        if earlier.has(keys):
            if not earlier.get(keys):
                document.restore(keys, earlier, keys)
            return
        document.delete(keys)


def _append(document: Document, keys: Keys, item: object) -> None:
    document.put((*keys, len(_list(document.get(keys)))), item)


def _handlers(item: object) -> list[Any]:
    return _list(item["hooks"]) if isinstance(item, dict) and "hooks" in item else [item]


def _list(value: object) -> list[Any]:
    return value if isinstance(value, list) else []
