"""An import's entries as compressed pages, and reading one back."""

import base64
import zlib
from collections.abc import Iterator, Mapping
from itertools import islice

import msgspec

from sidecar.model.errors import InvalidInput
from sidecar.model.memory import Scope
from sidecar.model.requests import Entry, Import

_ENTRIES_PER_PAGE = 500
_MAX_PAGE_BYTES = 64 * 2**20


def import_of(entries: Mapping[int, Entry], project: str | None = None) -> Import:
    """Entries are keyed by line number, which errors name."""
    pages: dict[Scope, list[str]] = {}
    for scope in Scope:
        numbered = ((line, entry) for line, entry in entries.items() if entry.scope is scope)
        while page := dict(islice(numbered, _ENTRIES_PER_PAGE)):
            pages.setdefault(scope, []).extend(_packed(page))
    return Import(pages=pages, project=project)


def _packed(page: dict[int, Entry]) -> Iterator[str]:
    if len(encoded := msgspec.json.encode(page)) <= _MAX_PAGE_BYTES:
        yield base64.b64encode(zlib.compress(encoded, level=1)).decode()
    elif len(page) == 1:
        raise InvalidInput(f"line {min(page)}: it is over the limit of {_MAX_PAGE_BYTES >> 20} MB")
    else:
        yield from (part for line, entry in page.items() for part in _packed({line: entry}))


def entries_on(page: str) -> dict[int, Entry]:
    try:
        encoded = zlib.decompressobj().decompress(base64.b64decode(page), _MAX_PAGE_BYTES + 1)
        if len(encoded) > _MAX_PAGE_BYTES:
            raise InvalidInput(f"a page of the import is over the limit of {_MAX_PAGE_BYTES >> 20} MB")
        return msgspec.json.decode(encoded, type=dict[int, Entry])
    except (msgspec.DecodeError, zlib.error, ValueError, RecursionError) as error:
        raise InvalidInput(f"a page of the import is malformed: {error}") from None
