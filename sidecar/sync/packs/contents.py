"""What a pack is made of: a manifest, and a Markdown file for each memory. Paths are relative to it."""

import re
import unicodedata
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager

from msgspec import Struct

from sidecar.client.redaction import redact
from sidecar.model.errors import InvalidInput
from sidecar.model.memory import CURRENT_STATES
from sidecar.model.packs import MAX_MEMORIES, PackEntry, checked_name, leaves_its_folder
from sidecar.model.text import decode_file, read_toml, valid_unicode, with_line_feeds
from sidecar.model.times import utc_now
from sidecar.sync.folder import cause_of, check_size, is_sheet
from sidecar.sync.sheets import Sheet, read_sheet

MANIFEST = "sidecar-pack.toml"
FORMAT = 1
# The mirror's keys in which a pack has no say.
IGNORED_KEYS = frozenset(
    {
        *("source", "pinned", "pin", "confidence", "ref", "successor", "sources", "needs"),
        *("commits", "anchors", "remedy"),
    }
)
_MAX_BYTES = 10 * 2**20
_MAX_LISTED = 10_000
_MAX_DESCRIPTION_CHARS = 300
ABOUT_THE_PACK = re.compile(
    r"(?:(?:.*/)?readme(?:[._-]\w\w(?:[_-]\w\w)?)?"
    r"|licen[cs]e|changelog|contributing|code_of_conduct|agents|claude)(?:\.\w+)?",
    re.IGNORECASE,
)


class Manifest(Struct, frozen=True):
    name: str
    description: str = ""


class Item(Struct, frozen=True):
    """A file, as a folder or a commit lists it."""

    path: str
    size_bytes: int
    problem: str = ""


def paths_to_read(items: Iterable[Item]) -> list[str]:
    """Limits are checked as the listing goes, and before any file is read."""
    paths, sheets, total_bytes = [], 0, 0
    for listed, item in enumerate(items, start=1):
        if listed > _MAX_LISTED:
            raise InvalidInput(f"the pack's folder has more than {_MAX_LISTED:,} files, which is the limit")
        with naming(item.path):
            if ".." in item.path.split("/"):
                raise InvalidInput("leaves the pack's folder")
            if any(part.startswith(".") for part in item.path.split("/")):
                continue
            if item.problem:
                raise InvalidInput(item.problem)
            if item.path != MANIFEST and (not is_sheet(item.path) or ABOUT_THE_PACK.fullmatch(item.path)):
                continue
            check_size(item.size_bytes)
        paths.append(item.path)
        sheets += item.path != MANIFEST
        total_bytes += item.size_bytes
        check_totals(sheets, total_bytes)
    return sorted(paths)


def check_totals(sheets: int, total_bytes: int) -> None:
    if sheets > MAX_MEMORIES or total_bytes > _MAX_BYTES:
        limit = f"{MAX_MEMORIES:,} memories" if sheets > MAX_MEMORIES else f"{_MAX_BYTES >> 20} MB"
        raise InvalidInput(f"the pack is over the limit of {limit}; split it")


def read_manifest(content: bytes) -> Manifest:
    with naming(MANIFEST):
        try:
            fields = {key.lower(): value for key, value in read_toml(text_of(content)).items()}
        except ValueError as error:
            raise InvalidInput(f"not valid TOML: {error}") from None
        # First, since a later format may have other keys.
        if (stated := str(fields.get("format", FORMAT)).strip().removesuffix(".0")) != str(FORMAT):
            if re.fullmatch(r"[1-9][\d.]{0,9}", stated):
                raise InvalidInput(
                    f"it has format {stated}, and this sidecar reads {FORMAT}; upgrade sidecar"
                )
            raise InvalidInput(f"`format` must be a number, such as {FORMAT}")
        name, description = fields.get("name"), fields.get("description", "")
        if not (isinstance(name, str) and isinstance(description, str)):
            raise InvalidInput('it needs a `name`, such as name = "my-pack", and any `description` in quotes')
        return checked_manifest(name, description)


def checked_manifest(name: str, description: str) -> Manifest:
    if len(description) > _MAX_DESCRIPTION_CHARS:
        raise InvalidInput(f"the description is over the limit of {_MAX_DESCRIPTION_CHARS} characters")
    return Manifest(checked_name(name), redact(" ".join(valid_unicode(description).split())))


def read_sheets(files: Mapping[str, bytes]) -> dict[str, Sheet]:
    """By path."""
    sheets: dict[str, Sheet] = {}
    holders: dict[str, str] = {}
    for path in filter(is_sheet, files):
        with naming(path):
            text_of(files[path])
            sheet = sheets[path] = read_sheet(files[path], path, utc_now(), IGNORED_KEYS)
            if outside := next(filter(leaves_its_folder, sheet.memory.files), None):
                raise InvalidInput(f"`files` has {outside[:100]!r}; give a path within the project")
            if (holder := holders.setdefault(_key_of(path, sheet), path)) != path:
                raise InvalidInput(f"has the same id or name as {holder}; change one")
    return sheets


def entries_of(files: Mapping[str, bytes]) -> dict[str, PackEntry]:
    """A file that calls itself archived, superseded or closed is as good as gone."""
    entries = {
        _key_of(path, sheet): PackEntry(
            text=memory.text,
            title=memory.title,
            kind=memory.kind,
            tags=memory.tags,
            files=memory.files,
            time=None if "time" in sheet.unstated else memory.time,
        )
        for path, sheet in read_sheets(files).items()
        if (memory := sheet.memory).state in CURRENT_STATES
    }
    if not entries:
        raise InvalidInput(f"the pack has no memories; each is a Markdown file beside or below {MANIFEST}")
    return entries


@contextmanager
def naming(path: str) -> Iterator[None]:
    """What goes wrong within is this file's fault."""
    try:
        yield
    except (OSError, InvalidInput) as error:
        raise InvalidInput(f"{valid_unicode(path)[:200]}: {cause_of(error)}") from None


def _key_of(path: str, sheet: Sheet) -> str:
    """Names that some file system would take for one are one. Another system's `id` is read as a ref."""
    stated = sheet.memory.ref if "id" in sheet.unstated else sheet.memory.id
    return (
        f"id {stated}" if stated else f"path {unicodedata.normalize('NFC', valid_unicode(path)).casefold()}"
    )


def text_of(content: bytes) -> str:
    text = decode_file(content)
    if "\0" in text:
        raise InvalidInput("is binary, not text")
    return with_line_feeds(text)
