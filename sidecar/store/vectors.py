"""Embeddings by key, scored with DuckDB's array-cosine. Disposable: a lost file is embedded again."""

from collections.abc import Iterable, Mapping
from pathlib import Path

import duckdb
import numpy as np
from numpy.typing import NDArray

from sidecar.model.errors import StoreError
from sidecar.store.catalog import Keys
from sidecar.store.database import Database, as_json, delete_database, insert, key_list
from sidecar.store.files import draft_of

Vector = NDArray[np.float32]
Signs = NDArray[np.uint64]
"""One bit for each dimension of a vector, set where it is positive."""

_MEMORY_MB = 96


class VectorFile:
    def __init__(self, path: Path, stamp: str, dimensions: int) -> None:
        """Starts empty if the file is damaged, or holds the vectors of another store or model."""
        self._dimensions = dimensions
        delete_database(draft_of(path))
        self.database = _open(path, stamp) or _create(path, stamp, dimensions)

    def signs(self) -> tuple[Keys, Signs]:
        with self.database.reading() as cursor:
            found = cursor.execute("SELECT key, signs FROM vectors").fetchnumpy()
        words = np.frombuffer(bytes.fromhex("".join(found["signs"])), np.uint64)
        return np.asarray(found["key"], np.intp), words.reshape(-1, sign_words(self._dimensions))

    def add(self, vectors: Mapping[int, Vector]) -> None:
        rows = [
            {"key": key, "signs": signs_of(vector).tobytes().hex(), "vector": _bytes(vector)}
            for key, vector in vectors.items()
        ]
        with self.database.transaction() as cursor:
            insert(cursor, "vectors", rows)

    def cosines(self, query: Vector, keys: Iterable[int]) -> dict[int, float]:
        floats = f"FLOAT[{self._dimensions}]"
        with self.database.reading() as cursor:
            rows = cursor.execute(
                f"SELECT key, array_cosine_similarity(vector::{floats}, ?::{floats}) "
                f"FROM vectors WHERE key IN {key_list(keys)}",
                [as_json(query.tolist())],
            ).fetchall()
        return dict(rows)

    def erase(self, keys: Iterable[int]) -> None:
        """A vector says much of its text, so it goes from the file's bytes too."""
        with self.database.writing() as cursor:
            cursor.execute(f"DELETE FROM vectors WHERE key IN {key_list(keys)}")
        self.database.rewrite()


def sign_words(dimensions: int) -> int:
    return -(-dimensions // 64)


def signs_of(vector: Vector) -> Signs:
    bits = np.zeros(sign_words(len(vector)) * 64, np.bool_)
    bits[: len(vector)] = vector > 0
    return np.packbits(bits).view(np.uint64)


def _connect(path: Path) -> Database:
    # Compressed rows are three times slower to score.
    return Database(path, memory_mb=_MEMORY_MB, compress=False)


def _open(path: Path, stamp: str) -> Database | None:
    if not path.exists():
        return None
    try:
        database = _connect(path)
    except StoreError:
        return None
    try:
        with database.reading() as cursor:
            if cursor.execute("SELECT stamp FROM about").fetchall() == [(stamp,)]:
                return database
    except (StoreError, duckdb.Error):
        pass
    database.close()
    return None


def _create(path: Path, stamp: str, dimensions: int) -> Database:
    delete_database(path)
    database = _connect(path)
    with database.writing() as cursor:
        cursor.execute(
            f"CREATE TABLE vectors (key INTEGER PRIMARY KEY, signs TEXT, vector TINYINT[{dimensions}])"
        )
        cursor.execute("CREATE TABLE about AS SELECT ? AS stamp", [stamp])
        cursor.execute("CHECKPOINT")
    return database


def _bytes(vector: Vector) -> list[int]:
    """A cosine ignores scale, and a byte for each dimension moves it by less than the model's own noise."""
    scaled: list[int] = np.rint(vector * (127 / max(np.abs(vector).max(), 1e-12))).astype(int).tolist()
    return scaled
