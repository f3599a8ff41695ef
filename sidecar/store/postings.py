"""The sealed keyword index: built by DuckDB's FTS extension in a draft file, then only read.

The extension's index does not follow writes, and rebuilding it in place can leave a file that
no longer opens after a crash. So a rebuild never touches a file that is in use.
"""

from collections.abc import Iterable, Sequence
from contextlib import closing
from importlib.resources import files
from itertools import islice
from pathlib import Path

import duckdb
import numpy as np
from numpy.typing import NDArray

from sidecar.model.errors import StoreError
from sidecar.store.database import Cursor, Database, delete_database, insert
from sidecar.store.files import draft_of
from sidecar.store.links import Mention, create_mentions

Postings = tuple[NDArray[np.int32], NDArray[np.int32]]
"""The keys that hold a term, and how often each does."""

_DOCUMENTS_PER_INSERT = 500
_BUILD_MEMORY_MB = 512


class PostingsFile:
    def __init__(self, path: Path, stamp: str) -> None:
        """Raises `StoreError` if the file is missing, damaged, or was built under another stamp."""
        if not path.exists():
            raise StoreError(f"{path} has not been built")
        self.database = Database(path, memory_mb=32, read_only=True)
        try:
            with self.database.reading() as cursor:
                [(found, size)] = cursor.execute("SELECT stamp, size FROM about").fetchall()
                documents = cursor.execute("SELECT key, length FROM lengths").fetchnumpy()
            if found != stamp:
                raise StoreError(f"{path} belongs to another store or version")
        except (StoreError, duckdb.Error) as error:
            self.database.close()
            raise StoreError(str(error)) from error
        self.lengths = np.zeros(size, np.int32)
        """Terms in each document, by key. The file covers exactly the keys below this array's size."""
        self.lengths[np.asarray(documents["key"])] = documents["length"]

    def postings(self, terms: Sequence[str]) -> dict[str, Postings]:
        if not terms:
            return {}
        with self.database.reading() as cursor:
            found = cursor.execute(
                f"SELECT term, keys, counts FROM postings WHERE term IN ({','.join('?' * len(terms))})", terms
            ).fetchnumpy()
        return dict(zip(found["term"], zip(found["keys"], found["counts"], strict=True), strict=True))


def build_draft(
    path: Path, stamp: str, size: int, documents: Iterable[tuple[int, str]], mentions: Iterable[Mention]
) -> None:
    """Index documents, each a key below `size` and its terms between spaces, into the path's draft."""
    draft = draft_of(path)
    delete_database(draft)
    with closing(Database(draft, memory_mb=_BUILD_MEMORY_MB)) as database, database.writing() as cursor:
        cursor.execute("USE memory")
        create_mentions(cursor, mentions)
        create_fts_index(cursor, documents)
        # Reading a term's postings as one row is several times faster than `match_bm25`'s joins.
        cursor.execute(
            """
            CREATE TABLE file.postings AS
                SELECT term, list(name) AS keys, list(count) AS counts
                FROM (
                    SELECT termid, docid, count(*)::INTEGER AS count
                    FROM fts_main_documents.terms GROUP BY ALL
                )
                JOIN fts_main_documents.docs USING (docid)
                JOIN fts_main_documents.dict USING (termid)
                GROUP BY term ORDER BY term;
            CREATE TABLE file.lengths AS SELECT name AS key, len AS length FROM fts_main_documents.docs;
            """
        )
        cursor.execute("CREATE TABLE file.about AS SELECT ? AS stamp, ? AS size", [stamp, size])
        cursor.execute("CHECKPOINT file")


def create_fts_index(cursor: Cursor, documents: Iterable[tuple[int, str]]) -> None:
    """Fill the table `documents` and index it. The terms are final, so the extension only splits them."""
    extension = (
        files("duckdb_extension_fts") / "extensions" / f"v{duckdb.__version__}" / "fts.duckdb_extension"
    )
    cursor.load_extension(str(extension))
    cursor.execute("CREATE TABLE documents (key INTEGER, terms TEXT)")
    rows = ({"key": key, "terms": terms} for key, terms in documents if terms)
    while batch := list(islice(rows, _DOCUMENTS_PER_INSERT)):
        insert(cursor, "documents", batch)
    cursor.execute(
        "PRAGMA create_fts_index('documents', 'key', 'terms', "
        "stemmer = 'none', stopwords = 'none', ignore = ' +', strip_accents = 0, lower = 0)"
    )
