"""The sealed keyword index: built by DuckDB's FTS extension in a draft file, then only read.

The extension's index does not follow writes, and rebuilding it in place can leave a file that
no longer opens after a crash. So a rebuild never touches a file that is in use.
"""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing
from importlib.resources import files
from pathlib import Path

import duckdb
import numpy as np
from msgspec import Struct
from numpy.typing import NDArray

from sidecar.model.errors import StoreError
from sidecar.store.database import Cursor, Database, delete_database, insert
from sidecar.store.files import draft_of
from sidecar.store.mentions import Mention, create_mentions

FIELDS = ("title", "text", "paths", "speaker")
IN_TITLE, _IN_TEXT, IN_PATHS, IS_SPEAKER = (1 << place for place in range(len(FIELDS)))
ONCE = 1 << len(FIELDS)
_MAX_COUNT = 2**16 // ONCE - 1
Postings = tuple[NDArray[np.int32], NDArray[np.uint16]]
"""The keys that hold a term, ascending, and their tallies: `ONCE` for each time, and a bit for each field."""

SHAPE = np.dtype([("length", "i4"), ("title_length", "i4"), ("conversation", "i4"), ("asks", "i4")])
Shapes = NDArray[np.void]
"""By key."""

# The extension's memory grows with what it indexes at once.
_TERMS_PER_INDEX = 150_000
_BUILD_MEMORY_MB = 512


class Document(Struct, frozen=True, gc=False):
    fields: tuple[list[str], ...]
    """The terms of each of `FIELDS`."""
    conversation: int
    """The same for the turns of one conversation, and zero for any other memory."""
    asks: bool

    @property
    def shape(self) -> tuple[int, int, int, bool]:
        return sum(map(len, self.fields)), len(set(self.fields[0])), self.conversation, self.asks

    def tallies(self) -> dict[str, int]:
        """As the extension's index gives them."""
        title, text, paths, speaker = self.fields
        tallies = {term: count * ONCE + _IN_TEXT for term, count in Counter(text).items()}
        for terms, field in ((title, IN_TITLE), (paths, IN_PATHS), (speaker, IS_SPEAKER)):
            for term in terms:
                tallies[term] = tallies.get(term, 0) + ONCE | field
        if max(tallies.values(), default=0) >= 2**16:
            return {term: min(tally, _MAX_COUNT * ONCE + tally % ONCE) for term, tally in tallies.items()}
        return tallies


class PostingsFile:
    """The postings are read whole as it opens, at six bytes each: a query would take longer than a recall."""

    def __init__(self, path: Path, stamp: str) -> None:
        """Raises `StoreError` if the file is missing, damaged, or was built under another stamp."""
        if not path.exists():
            raise StoreError(f"{path} has not been built")
        self.database = Database(path, memory_mb=16, read_only=True)
        try:
            with self.database.reading() as cursor:
                [(found, size)] = cursor.execute("SELECT stamp, size FROM about").fetchall()
                if found != stamp:
                    raise StoreError(f"{path} belongs to another store or version")
                shapes, runs, postings = (
                    cursor.execute(f"FROM {table}").fetchnumpy() for table in ("shapes", "runs", "postings")
                )
        except (StoreError, duckdb.Error) as error:
            self.database.close()
            raise StoreError(str(error)) from error
        self.shapes: Shapes = np.zeros(size, SHAPE)
        """The file covers exactly the keys below this array's size."""
        for name in SHAPE.names or ():
            self.shapes[name][np.asarray(shapes["key"])] = shapes[name]
        # Each term's runs are brought together, under a hash that takes a tenth of the term's room.
        hashes = np.fromiter(map(hash, runs.pop("term")), np.int64)
        order = np.argsort(hashes, kind="stable")
        sizes, old_ends = (
            np.asarray(runs["holders"])[order],
            np.cumsum(runs["holders"], dtype=np.int32)[order],
        )
        ends = np.cumsum(sizes, dtype=np.int32)
        places = np.repeat(old_ends - ends, sizes)
        places += np.arange(len(places), dtype=np.int32)
        self._keys, self._tallies = (np.asarray(postings.pop(name))[places] for name in ("key", "tally"))
        self._hashes, firsts = np.unique(hashes[order], return_index=True)
        bounds = np.append((ends - sizes)[firsts], len(places))
        self._spans = np.column_stack([bounds[:-1], bounds[1:]])

    def postings(self, terms: Sequence[str]) -> dict[str, Postings]:
        if not terms or not len(self._hashes):
            return {}
        hashes = [hash(term) for term in terms]
        places = np.minimum(self._hashes.searchsorted(hashes), len(self._hashes) - 1)
        found = zip(terms, hashes, self._hashes[places].tolist(), self._spans[places].tolist(), strict=True)
        return {
            term: (self._keys[start:end], self._tallies[start:end])
            for term, wanted, nearest, (start, end) in found
            if wanted == nearest
        }


def build_draft(
    path: Path, stamp: str, size: int, documents: Iterable[tuple[int, Document]], mentions: Iterable[Mention]
) -> None:
    """Index documents, each with a key below `size`, into the path's draft."""
    draft = draft_of(path)
    delete_database(draft)
    with closing(Database(draft, memory_mb=_BUILD_MEMORY_MB)) as database, database.writing() as cursor:
        cursor.execute("USE memory")
        create_mentions(cursor, mentions)
        cursor.execute(
            f"""CREATE TABLE file.shapes (key INTEGER, {" INTEGER, ".join(SHAPE.names or ())} INTEGER);
                CREATE TABLE file.runs (term TEXT, holders INTEGER);
                CREATE TABLE file.postings (key INTEGER, tally USMALLINT)"""
        )
        for batch in _batches(documents):
            _index(cursor, batch)
        cursor.execute("CREATE TABLE file.about AS SELECT ? AS stamp, ? AS size", [stamp, size])
        cursor.execute("CHECKPOINT file")


def create_fts_index(cursor: Cursor, documents: Iterable[tuple[int, Document]]) -> None:
    """Fill the table `documents` and index it. The terms are final, so the extension only splits them."""
    extension = (
        files("duckdb_extension_fts") / "extensions" / f"v{duckdb.__version__}" / "fts.duckdb_extension"
    )
    cursor.load_extension(str(extension))
    cursor.execute(f"CREATE OR REPLACE TABLE documents (key INTEGER, {' TEXT, '.join(FIELDS)} TEXT)")
    rows = [
        dict(zip(FIELDS, map(" ".join, document.fields), strict=True), key=key) for key, document in documents
    ]
    insert(cursor, "documents", rows)
    cursor.execute(
        f"PRAGMA create_fts_index('documents', 'key', {', '.join(map(repr, FIELDS))}, overwrite = 1, "
        "stemmer = 'none', stopwords = 'none', ignore = ' +', strip_accents = 0, lower = 0)"
    )


def _batches(documents: Iterable[tuple[int, Document]]) -> Iterator[list[tuple[int, Document]]]:
    batch, terms = [], 0
    for key, document in documents:
        batch.append((key, document))
        if (terms := terms + sum(map(len, document.fields))) >= _TERMS_PER_INDEX:
            yield batch
            batch, terms = [], 0
    if batch:
        yield batch


def _index(cursor: Cursor, documents: Sequence[tuple[int, Document]]) -> None:
    """Append a run of postings for each term. One sort of them all would take several times the memory."""
    names = ("key", *(SHAPE.names or ()))
    shapes = [dict(zip(names, (key, *map(int, one.shape)), strict=True)) for key, one in documents]
    insert(cursor, "file.shapes", shapes)
    create_fts_index(cursor, documents)
    cursor.execute(
        f"""CREATE OR REPLACE TABLE tallies AS SELECT term, name AS key, tally
            FROM (
                SELECT termid, docid, least(count(*), {_MAX_COUNT}) * {ONCE} + bit_or(1 << fieldid) AS tally
                FROM fts_main_documents.terms GROUP BY ALL
            )
            JOIN fts_main_documents.docs USING (docid)
            JOIN fts_main_documents.dict USING (termid);
            INSERT INTO file.runs SELECT term, count(*) FROM tallies GROUP BY term ORDER BY term;
            INSERT INTO file.postings SELECT key, tally FROM tallies ORDER BY term, key"""
    )
