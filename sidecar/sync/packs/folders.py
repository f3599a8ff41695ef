"""Reading a pack from a folder, and exporting one to it. No link in it is followed."""

import os
import re
from collections.abc import Iterator, Sequence
from pathlib import Path

import tomlkit
from msgspec import Struct

from sidecar.model.errors import InvalidInput
from sidecar.model.memory import Memory
from sidecar.model.packs import MAX_NAME_CHARS
from sidecar.sync.folder import LINK, read_file
from sidecar.sync.packs import contents
from sidecar.sync.packs.contents import MANIFEST, Item, naming
from sidecar.sync.sheets import path_for, write_sheet


class Exported(Struct, frozen=True, kw_only=True):
    """With paths relative to the folder."""

    name: str
    folder: str
    applied: bool
    written: list[str]
    unchanged: list[str]
    deleted: list[str]
    left: list[str]
    """Those of an earlier export, whose memories were not chosen this time."""


def read_folder(folder: Path) -> dict[str, bytes]:
    files = {}
    for path in contents.paths_to_read(_items_in(folder.resolve())):
        with naming(path):
            files[path] = read_file(folder / path)
    return files


def export(
    folder: Path,
    memories: Sequence[Memory],
    name: str | None,
    description: str | None,
    *,
    prune: bool,
    dry_run: bool,
) -> Exported:
    """All is checked before anything is written. A file is a memory's own only if it states its id."""
    present = _pack_in(folder)
    sheets = contents.read_sheets(present)
    paths = {sheet.memory.id: path for path, sheet in sheets.items() if "id" not in sheet.unstated}
    files = {MANIFEST: _manifest(folder, present.get(MANIFEST), name, description)}
    moved = []
    for memory in memories:
        earlier = paths.pop(memory.id, None)
        path = path_for(memory, earlier)
        if path != earlier and os.path.lexists(folder / path):
            raise InvalidInput(f"{folder / path} is in the way of {memory.id}; move it")
        files[path] = write_sheet(memory, path, contents.IGNORED_KEYS)
        moved += [earlier] if earlier and earlier != path else []
    unchosen = [path for memory_id, path in paths.items() if path.endswith(f"{memory_id}.md")]
    deleted = moved + unchosen if prune else moved
    whole = {path: content for path, content in (present | files).items() if path not in deleted}
    contents.check_totals(len(whole) - 1, sum(map(len, whole.values())))
    # Git may have given them other line ends.
    written = [path for path in files if files[path] != present.get(path, b"").replace(b"\r\n", b"\n")]
    if not dry_run:
        for path in deleted:
            (folder / path).unlink()
        for path in written:
            (folder / path).parent.mkdir(parents=True, exist_ok=True)
            (folder / path).write_bytes(files[path])
    return Exported(
        name=contents.read_manifest(files[MANIFEST]).name,
        folder=str(folder),
        applied=not dry_run,
        written=sorted(written),
        unchanged=sorted(files.keys() - written),
        deleted=sorted(deleted),
        left=[] if prune else sorted(unchosen),
    )


def _items_in(folder: Path) -> Iterator[Item]:
    waiting = [folder]
    while waiting:
        for path in sorted(waiting.pop().iterdir()):
            if path.name.startswith("."):
                continue
            is_link = path.is_symlink() or path.resolve() != path  # A junction is no symlink.
            if not is_link and path.is_dir():
                waiting.append(path)
            else:
                yield Item(path.relative_to(folder).as_posix(), path.lstat().st_size, LINK if is_link else "")


def _pack_in(folder: Path) -> dict[str, bytes]:
    """A folder that is no pack yet may hold what a new repository does, such as a README."""
    if os.path.lexists(folder / MANIFEST):
        return read_folder(folder)
    names = os.listdir(folder) if folder.is_dir() else []
    if folder.is_file() or any(
        not (name.startswith(".") or contents.ABOUT_THE_PACK.fullmatch(name)) for name in names
    ):
        raise InvalidInput(f"{folder} is not a pack, and holds other files; name a new or empty folder")
    return {}


def _manifest(folder: Path, present: bytes | None, name: str | None, description: str | None) -> bytes:
    if present is None:
        earlier = contents.Manifest(re.sub(r"\W+", "-", folder.name)[:MAX_NAME_CHARS].strip("-_"))
    else:
        earlier = contents.read_manifest(present)
    manifest = contents.checked_manifest(
        name or earlier.name, earlier.description if description is None else description
    )
    if present is not None and manifest == earlier:
        return present.replace(b"\r\n", b"\n")
    fields = {"format": contents.FORMAT, "name": manifest.name, "description": manifest.description}
    document = tomlkit.parse(contents.text_of(present or b""))
    spellings = {key.lower(): key for key in document}
    document.update({spellings.get(key, key): value for key, value in fields.items()})
    return tomlkit.dumps(document).encode()
