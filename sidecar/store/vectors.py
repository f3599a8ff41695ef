"""Embeddings by key, scored with DuckDB's array-cosine. Disposable: a lost file is embedded again."""

from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path

import duckdb
import numpy as np
from numpy.typing import NDArray

from sidecar.model.errors import StoreError
from sidecar.store.catalog import Keys
from sidecar.store.database import Database, delete_database, key_list
from sidecar.store.files import draft_of

Vector = NDArray[np.float32]
Coarse = NDArray[np.int8]
Signs = NDArray[np.uint64]
"""One bit for each dimension of a vector, set where it is positive."""

MAX_PARTS = 8
"""How many vectors one key can have."""
_MEMORY_MB = 64


class VectorFile:
    def __init__(self, path: Path, stamp: str, dimensions: int) -> None:
        """Starts empty if the file is damaged, or holds the vectors of another store or model."""
        self.dimensions = dimensions
        delete_database(draft_of(path))
        self.database = _open(path, stamp) or _create(path, stamp, dimensions)

    def signs(self) -> tuple[Keys, Signs]:
        """A row for each vector. Those of one key are together."""
        with self.database.reading() as cursor:
            found = cursor.execute(f"SELECT slot // {MAX_PARTS} AS key, signs FROM vectors").fetchnumpy()
        words = np.frombuffer(bytes.fromhex("".join(found["signs"])), np.uint64)
        return np.asarray(found["key"], np.intp), words.reshape(-1, sign_words(self.dimensions))

    def vectors(self) -> Coarse:
        """In the order of `signs`."""
        with self.database.reading() as cursor:
            found = cursor.execute("SELECT unnest(vector) AS part FROM vectors").fetchnumpy()
        return np.asarray(found["part"], np.int8).reshape(-1, self.dimensions)

    def add(self, vectors: Mapping[int, Sequence[Vector]]) -> None:
        rows = [
            {
                "slot": key * MAX_PARTS + part,
                "signs": signs_of(vector).tobytes().hex(),
                "vector": coarse(vector).tolist(),
            }
            for key, parts in vectors.items()
            for part, vector in enumerate(parts)
        ]
        self.database.append("vectors", rows)

    def cosines(self, query: Vector, keys: Keys, parts: Keys) -> Vector:
        """Of each key's part of that number. NaN for one that has just been erased."""
        floats, asked = f"FLOAT[{self.dimensions}]", coarse(query).tolist()
        slots = (keys * MAX_PARTS + parts).tolist()
        with self.database.reading() as cursor:
            # A bound value would have the statement planned twice.
            rows = cursor.execute(
                f"SELECT slot, array_cosine_similarity(vector::{floats}, '{asked}'::{floats}) "
                f"FROM vectors WHERE slot IN {key_list(slots)}"
            ).fetchall()
        found = dict(rows)
        return np.array([found.get(slot, np.nan) for slot in slots], np.float32)

    def erase(self, keys: Iterable[int]) -> None:
        """A vector says much of its text, so it goes from the file's bytes too."""
        with self.database.writing() as cursor:
            cursor.execute(f"DELETE FROM vectors WHERE slot // {MAX_PARTS} IN {key_list(keys)}")
        self.database.rewrite()


def coarse(vector: Vector) -> Coarse:
    """A cosine ignores scale, and a byte for each dimension moves it by less than the model's own noise."""
    scaled: Coarse = np.rint(vector * (127 / max(np.abs(vector).max(), 1e-12))).astype(np.int8)
    return scaled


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
            f"CREATE TABLE vectors (slot INTEGER PRIMARY KEY, signs TEXT, vector TINYINT[{dimensions}])"
        )
        cursor.execute("CREATE TABLE about AS SELECT ? AS stamp", [stamp])
        cursor.execute("CHECKPOINT")
    return database
