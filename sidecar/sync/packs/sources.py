"""Where a pack comes from: a folder, a git repository, or the examples that come with sidecar."""

import os
import posixpath
from pathlib import Path

from sidecar.model.errors import InvalidInput
from sidecar.model.packs import AddPack, Location, leaves_its_folder
from sidecar.model.text import valid_unicode
from sidecar.sync.packs import repositories
from sidecar.sync.packs.contents import MANIFEST, entries_of, read_manifest
from sidecar.sync.packs.folders import read_folder

_EXAMPLE = "example:"
_EXAMPLES = Path(__file__).with_name("examples")


def read_pack(source: str, ref: str | None = None, subfolder: str | None = None) -> AddPack:
    """A folder is read as it is now or, given a ref, as its repository has that."""
    subfolder = _checked_subfolder(subfolder)
    commit = None
    if source.startswith(_EXAMPLE):
        location, files = Location(source), read_folder(_example(source))
    elif repositories.is_url(source) and not os.path.isdir(source):
        location = Location(repositories.without_credentials(source), ref, subfolder)
        files, commit = repositories.fetch(source, ref, subfolder)
    else:
        location = Location(_folder(source), ref, subfolder)
        if ref is not None:
            files, commit = repositories.fetch(location.source, ref, subfolder)
        else:
            folder = Path(location.source, subfolder or "")
            files = read_folder(folder) if os.path.lexists(folder / MANIFEST) else {}
    if MANIFEST not in files:
        raise InvalidInput(f"{location} has no {MANIFEST}; if the pack is further down, add --subfolder")
    manifest = read_manifest(files[MANIFEST])
    return AddPack(
        name=manifest.name,
        description=manifest.description,
        location=location,
        commit=commit,
        entries=entries_of(files),
    )


def is_gone(location: Location) -> bool:
    """Whether it was a folder, which has since been moved or deleted."""
    return os.path.isabs(location.source) and not os.path.isdir(location.source)


def _example(source: str) -> Path:
    examples = {f"{_EXAMPLE}{folder.name}": folder for folder in _EXAMPLES.iterdir()}
    if source not in examples:
        raise InvalidInput(f"there is no such example; use {', '.join(examples)}")
    return examples[source]


def _folder(source: str) -> str:
    folder = os.path.realpath(os.path.expanduser(source))
    folder = os.path.dirname(folder) if os.path.basename(folder) == MANIFEST else folder
    if not os.path.isdir(folder):
        # It may be a mistyped URL, with a password before its host.
        raise InvalidInput(f"{source.rpartition('@')[2][:200]!r} is neither a folder nor a git URL")
    if valid_unicode(folder) != folder:
        raise InvalidInput("the folder's path is not valid Unicode; rename it")
    return folder


def _checked_subfolder(given: str | None) -> str | None:
    if given and leaves_its_folder(given):
        raise InvalidInput("--subfolder must be a path within the source", "subfolder")
    subfolder = posixpath.normpath(valid_unicode(given or "").replace("\\", "/"))
    return None if subfolder == "." else subfolder
