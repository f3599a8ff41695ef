"""What a reader gives, and the lenient reading of fields that all of them need."""

import hashlib
import json
import os
import re
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from datetime import datetime
from pathlib import Path
from typing import Any

from msgspec import Struct
from msgspec.structs import replace

from sidecar.capture.drafts import draft, relative_path
from sidecar.model.errors import InvalidInput
from sidecar.model.memory import MAX_FILES, MAX_TAGS, Kind, State
from sidecar.model.requests import Entry
from sidecar.model.text import storable
from sidecar.model.times import parse_time, utc_now

MAX_FILE_BYTES = 200 * 2**20
MAX_PAGE_BYTES = 2**20

Row = Mapping[str, Any]


class Place(Struct, frozen=True):
    """The project that is imported into."""

    root: Path
    names: frozenset[str]
    """What another tool may call it, in lower case."""
    is_named: bool = False
    """Whether the user named the source, and so vouches that it is of this project."""

    def name_of(self, path: Path) -> str:
        """From the root or, for a file elsewhere, from the home folder."""
        for base, start in ((self.root, ""), (Path.home(), "~/")):
            if path.is_relative_to(base):
                return storable(start + path.relative_to(base).as_posix())
        return storable(path.as_posix())

    def own_of(self, projects: set[str]) -> set[str]:
        """Which of the projects in another tool's store are this one."""
        own = {name for name in projects if re.split(r"[\\/]", name.rstrip("/"))[-1].lower() in self.names}
        own |= {name for name in projects if {name.lower(), name.lower().partition("/")[0]} & self.names}
        named = projects - {""}
        return (named if self.is_named and len(named) == 1 else own) | ({""} if self.is_named else set())


class Haul:
    """The entries of one source. `key` opens each one's ref, by which a later import knows them again."""

    def __init__(self, place: Place, origin: str, key: str = "", *, is_document: bool = False) -> None:
        self.origin = origin
        self.key = f"{key or origin}#"
        self.is_document = is_document
        """Whether what it no longer says has been withdrawn. A store's export may be only a part of it."""
        self.entries: list[Entry] = []
        self.problems: list[str] = []
        self.elsewhere: dict[str, int] = {}
        """By name, how many rows other projects have."""
        self._root = place.root

    def add(self, name: object, text: str, kind: Kind, where: str = "", **fields: Any) -> None:
        """`name` tells it from the source's other entries. One with no text is passed over."""
        if not text.strip():
            return
        paths = (relative_path(file, self._root) for file in list_of(fields.pop("files", ()))[:MAX_FILES])
        entry = Entry(
            text=text,
            kind=kind,
            ref=f"{self.key}{name}",
            origin=self.origin,
            files=tuple(path for path in paths if not path.startswith(("/", "..")) and path != "."),
            tags=tuple(list_of(fields.pop("tags", ()))[: MAX_TAGS // 2]),
            **{field: value for field, value in fields.items() if value not in (None, "")},
        )
        with self.noting(where or f"{self.origin}, {name}"):
            redacted = draft(entry, None, utc_now())
            self.entries.append(replace(entry, text=redacted.text, title=entry.title and redacted.title))

    def is_own(self, project: str, own: set[str]) -> bool:
        if project not in own:
            self.elsewhere[project] = self.elsewhere.get(project, 0) + 1
        return project in own

    @contextmanager
    def noting(self, where: str) -> Iterator[None]:
        """One bad file or row does not keep the rest out."""
        try:
            yield
        except InvalidInput as error:
            self.problems.append(f"{where}: {error}")
        except OSError as error:
            self.problems.append(f"{where}: {error.strerror}")


def read_bytes(path: Path, limit: int = MAX_PAGE_BYTES) -> bytes:
    if not path.is_file():
        raise InvalidInput("it is not a regular file")
    if path.stat().st_size > limit:
        raise InvalidInput(f"it is over the limit of {limit >> 20} MB")
    return path.read_bytes()


def text_of(value: object) -> str:
    return storable(str(value)).strip() if isinstance(value, str | int | float) else ""


def list_of(value: object) -> list[str]:
    """A list, a list as JSON text, or values between commas."""
    if isinstance(value, str):
        with suppress(ValueError, RecursionError):
            if isinstance(listed := json.loads(value), list):
                return list_of(listed)
        value = value.strip("[] ").split(",")
    items = value if isinstance(value, list | tuple) else ()
    return [text for item in items if (text := text_of(item))]


def rows_of(value: object) -> list[Row]:
    """The objects in a list, or among an object's values."""
    items = list(value.values()) if isinstance(value, dict) else value if isinstance(value, list) else []
    return [item for item in items if isinstance(item, dict)]


def time_of(*values: object) -> datetime | None:
    """The first that can be read."""
    for text in filter(None, map(text_of, values)):
        with suppress(InvalidInput):
            return parse_time(text)
    return None


def confidence_of(value: object) -> float | None:
    with suppress(ValueError):
        return share if 0 <= (share := float(text_of(value))) <= 1 else None
    return None


def state_of(status: object, kind: Kind) -> State:
    match text_of(status).lower():
        case "done" | "completed" | "closed" if kind is Kind.TASK:
            return State.CLOSED
        case "superseded" | "deprecated":
            return State.SUPERSEDED
        case "archived" | "cancelled" | "rejected" | "withdrawn" | "deleted":
            return State.ARCHIVED
        case "resolved" if kind is not Kind.FIX:
            return State.ARCHIVED
        case _:
            return State.ACTIVE


def paragraphs(*parts: object) -> str:
    """Each part once. A list is set as bullets."""
    texts = (
        "\n".join(f"- {item}" for item in part) if isinstance(part, list) else text_of(part) for part in parts
    )
    return "\n\n".join(dict.fromkeys(filter(None, texts)))


def name_for(text: str) -> str:
    """For an entry that has no id: it is the same entry as long as it says the same."""
    return hashlib.blake2b(" ".join(text.split()).encode(errors="replace"), digest_size=6).hexdigest()


def pages_under(folder: Path) -> list[Path]:
    """Markdown files. Links are not followed."""
    walk = () if folder.is_symlink() else os.walk(folder)
    paths = (Path(parent, name) for parent, _, names in walk for name in names)
    return sorted(path for path in paths if path.suffix.lower() in (".md", ".mdc") and not path.is_symlink())
