"""Finding what a project has to import, and telling each source's format."""

import json
import os
import re
from pathlib import Path

from sidecar.capture.checkout import Checkout, find_checkout
from sidecar.capture.importers import agentmemory, awareness, claude_mem, documents, manifests, mcp_memory
from sidecar.capture.importers.haul import MAX_FILE_BYTES, Haul, Place, pages_under, read_bytes
from sidecar.capture.importers.sqlite import MAGIC
from sidecar.capture.privacy import is_private
from sidecar.capture.sources import list_files
from sidecar.client.instructions.files import claude_memory_folder, users_own
from sidecar.model.errors import InvalidInput
from sidecar.model.memory import Scope
from sidecar.model.text import decode_file

_CLAUDE_MEM_FILE = "claude-mem.db"
_VENDORED = re.compile(r"(?:^|/)(?:node_modules|vendor|third_party|fixtures|testdata|\.venv)/")
_PAGES = (".md", ".markdown", ".mdc", ".txt")


def discover(checkout: Checkout) -> list[Path]:
    """In the project, and where other tools keep what they know of it."""
    found = _in_tree(checkout) + [Path(path) for path in users_own()]
    found += pages_under(Path(claude_memory_folder(str(checkout.clone))))
    found.append(
        Path(os.environ.get("CLAUDE_MEM_DATA_DIR") or "~/.claude-mem", _CLAUDE_MEM_FILE).expanduser()
    )
    return [path for path in dict.fromkeys(found) if path.exists()]


def of_no_project() -> list[Path]:
    """Stores that do not say which project a memory is of, so only their user can."""
    standalone = os.environ.get("STANDALONE_PERSIST_PATH") or "~/.agentmemory/standalone.json"
    paths = (Path(path).expanduser() for path in (standalone, os.environ.get("MEMORY_FILE_PATH")) if path)
    return [path for path in paths if path.is_file()]


def within(path: Path) -> list[Path]:
    """The sources that a path stands for. A project's folder gives its own, and any other its Markdown."""
    if not path.is_dir() or awareness.is_its_folder(path):
        return [path]
    if (path / _CLAUDE_MEM_FILE).is_file():
        return [path / _CLAUDE_MEM_FILE]
    checkout = find_checkout(path)
    own = _in_tree(checkout) if checkout.root == path.resolve() else []
    is_project = checkout.git_folder is not None and checkout.root == path.resolve()
    return own if is_project else list(dict.fromkeys(own + pages_under(path)))


def read(path: Path, place: Place) -> Haul | None:
    """None for sidecar's own JSON Lines, and for whatever is in no other format."""
    if path.is_dir():
        return awareness.read(path, place)
    if not path.is_file():
        return None
    if manifests.is_manifest(path.name):
        return manifests.read(path, place)
    with path.open("rb") as file:
        start = file.read(1024)
    if start.startswith(MAGIC):
        is_index = path.name == awareness.INDEX and awareness.is_its_folder(path.parent)
        return awareness.read(path.parent, place) if is_index else claude_mem.read_database(path, place)
    is_json = start.replace(b"\0", b"").lstrip(b"\xef\xbb\xbf\xff\xfe \t\r\n").startswith(b"{")
    if not is_json and (path.suffix.lower() in _PAGES or documents.is_instructions(path.as_posix())):
        return documents.read(path, place, Scope.USER if str(path) in users_own() else Scope.PROJECT)
    return _read_json(path, place) if is_json else None


def _in_tree(checkout: Checkout) -> list[Path]:
    """A link is followed only within the tree: a repository must not point at the user's other files."""
    root = checkout.root
    names = [*list_files(checkout), "CLAUDE.local.md", "AGENTS.override.md"]
    found = [
        root / name
        for name in sorted(set(names), key=lambda name: (name.count("/"), name))
        if (documents.is_instructions(name) or documents.is_record(name) or manifests.is_manifest(name))
        and not (_VENDORED.search(name) or is_private(name, ()))
    ]
    return [
        path
        for path in [*found, root / awareness.FOLDER]
        if path.exists()
        and path.resolve().is_relative_to(root)
        and not is_private(path.resolve().relative_to(root).as_posix(), ())
    ]


def _read_json(path: Path, place: Place) -> Haul | None:
    text = decode_file(read_bytes(path, MAX_FILE_BYTES)).lstrip("\ufeff").lstrip()
    try:
        first, _ = json.JSONDecoder(strict=False).raw_decode(text)
    except RecursionError:
        return None
    except ValueError as error:
        if path.suffix.lower() == ".json" and isinstance(error, json.JSONDecodeError):
            raise InvalidInput(f"line {error.lineno}: not valid JSON: {error.msg}") from None
        return None
    keys = {key.lower() for key in first}
    if "text" in keys:
        return None
    if mcp_memory.is_its_line(first):
        return mcp_memory.read_lines(text, place, place.name_of(path))
    if "entities" in keys:
        return mcp_memory.read_graph(first, place)
    if isinstance(first.get("observations"), list):
        return claude_mem.read_export(first, place)
    return agentmemory.read(first, place) if keys & {"memories", agentmemory.STANDALONE_KEY} else None
