"""Reading the evaluation sets, of which all but `notes` live beside the project, never to be copied in."""

import gzip
from collections.abc import Iterable
from pathlib import Path

import msgspec
from msgspec import Struct

DEFAULT_FOLDER = Path(__file__).resolve().parents[2] / "shared" / "eval"
SETS = ("coding", "coding-zh", "coding-zh-en", "locomo")
NOTES = Path(__file__).with_name("notes")
"""Four made-up projects' rules, decisions and fixes, with queries. Model-written and model-labelled."""
ALL_SETS = (*SETS, NOTES.name)
_PARTS = ("memories", "queries")


class Item(Struct, frozen=True):
    id: str
    scope: str
    text: str
    time: str | None = None
    kind: str = "note"
    title: str | None = None
    files: tuple[str, ...] = ()
    session: str | None = None

    def as_import_line(self) -> dict[str, object]:
        line = msgspec.structs.asdict(self)
        line["ref"] = line.pop("id")
        del line["scope"]
        return line


class Query(Struct, frozen=True):
    scope: str
    query: str
    relevant: frozenset[str]
    category: str

    def rank_in(self, refs: Iterable[str | None]) -> int | None:
        """The place of the first relevant hit, counted from one."""
        return next((rank for rank, ref in enumerate(refs, start=1) if ref in self.relevant), None)


def read_set(folder: Path) -> tuple[list[Item], list[Query]]:
    """`notes` is found whichever folder it is sought in. Some of its queries have no answer."""
    if folder.name == NOTES.name:
        items, queries = ((NOTES / f"{name}.jsonl").read_bytes() for name in _PARTS)
    elif folder.is_dir():
        items, queries = (gzip.decompress((folder / f"{name}.jsonl.gz").read_bytes()) for name in _PARTS)
    else:
        raise SystemExit(f"there is no evaluation set at {folder}")
    return msgspec.json.Decoder(Item).decode_lines(items), msgspec.json.Decoder(Query).decode_lines(queries)
