"""What may be asked about packs, and the answers."""

import re
from datetime import datetime
from pathlib import PureWindowsPath
from typing import Annotated

from msgspec import Meta, Struct

from sidecar.model.errors import InvalidInput
from sidecar.model.memory import Kind, Memory, Scope
from sidecar.model.requests import Filtered, Request

MAX_MEMORIES = 1000
MAX_NAME_CHARS = 40


class Location(Struct, frozen=True):
    source: str
    """An absolute path, a git URL without credentials, or `example:` and a name."""
    ref: str | None = None
    subfolder: str | None = None

    def __str__(self) -> str:
        return ", ".join(filter(None, [self.source, self.subfolder, self.ref and f"at {self.ref}"]))


class PackEntry(Struct, frozen=True, kw_only=True):
    """All that a pack has a say in."""

    text: str
    title: str
    kind: Kind
    tags: tuple[str, ...]
    files: tuple[str, ...]
    time: Annotated[datetime, Meta(tz=True)] | None


class Pack(Struct, frozen=True, kw_only=True):
    name: str
    scope: Scope
    description: str = ""
    location: Location | None = None
    """None if its memories were restored from an export."""
    commit: str | None = None
    memories: int = 0
    """The current ones that are still the pack's."""


class Packs(Struct, frozen=True, kw_only=True):
    packs: list[Pack]


class AddPack(Request, frozen=True, kw_only=True):
    """Or update it. The daemon never reads the source, so a preview and what follows it say the same."""

    name: str
    scope: Scope = Scope.PROJECT
    description: str = ""
    location: Location
    commit: str | None = None
    entries: Annotated[dict[str, PackEntry], Meta(max_length=MAX_MEMORIES)]
    """By what tells each from the others, from one version of the pack to the next."""
    dry_run: bool = False


class RemovePack(Request, frozen=True, kw_only=True):
    name: str
    scope: Annotated[Scope, Meta(description="Needed only if both have a pack of this name")] | None = None
    dry_run: Annotated[bool, Meta(description="Only say what would change")] = False


class ChooseForPack(Filtered, frozen=True, kw_only=True):
    ids: tuple[str, ...] = ()
    query: str | None = None
    limit: Annotated[int, Meta(ge=1)] | None = None


class Revised(Struct, frozen=True):
    before: Memory
    after: Memory


class PackChange(Struct, frozen=True, kw_only=True):
    pack: Pack
    applied: bool
    added: list[Memory]
    changed: list[Revised]
    removed: list[Memory]
    archived: list[Memory]
    """In place of being removed, since someone had pinned, tagged or otherwise changed them."""
    kept: list[str]
    """The ids of those that were reworded here, and so are no longer the pack's."""
    forgotten: int
    """Left out because they were erased earlier."""


def checked_name(name: str) -> str:
    """It stands among a memory's labels, so it must not be able to pass for another."""
    word = name.strip().lower()
    if len(word) > MAX_NAME_CHARS or not re.fullmatch(r"[^\W_][\w-]*", word):
        raise InvalidInput(
            f"{name[:60]!r} cannot name a pack; use up to {MAX_NAME_CHARS} letters, digits and dashes", "name"
        )
    return word


def named(packs: list[Pack], name: str, scope: Scope | None) -> Pack | None:
    found = [pack for pack in packs if pack.name == checked_name(name) and scope in (None, pack.scope)]
    if len(found) > 1:
        raise InvalidInput(f"the project and the user scope each have a pack {name}; add --scope", "scope")
    return found[0] if found else None


def leaves_its_folder(path: str) -> bool:
    """On any system."""
    windows = PureWindowsPath(path)
    return bool(windows.anchor) or ".." in windows.parts or path.startswith("~")
