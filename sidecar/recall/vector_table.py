"""What RAM holds of a vector file: sign bits for a shortlist and, if they are few, the vectors too."""

import threading
from collections.abc import Mapping, Sequence

import numpy as np

from sidecar.store.catalog import Keys, Mask
from sidecar.store.vectors import Coarse, Signs, Vector, VectorFile, coarse, sign_words, signs_of

# DuckDB's array-cosine takes as long for a shortlist as the model does for the query. A copy takes 0.1 ms.
MAX_COPIED_BYTES = 8_000_000
_FAR = np.uint16(2**15)


class VectorTable:
    """A row for each vector. Safe to read while one thread adds."""

    def __init__(self, file: VectorFile) -> None:
        self._file = file
        self._lock = threading.Lock()
        self._size = 0
        self._owners = np.zeros(0, np.intp)
        # Transposed, since a few long rows are quicker to go through than many short ones.
        self._signs = np.zeros((sign_words(file.dimensions), 0), np.uint64)
        self._copy: Coarse | None = np.zeros((0, file.dimensions), np.int8)
        # By key.
        self._first_rows = np.zeros(0, np.int32)
        self._parts = np.zeros(0, np.uint8)
        keys, signs = file.signs()
        self._append(keys, signs, file.vectors() if self._fits(len(keys)) else None)

    def keys(self) -> Keys:
        return np.flatnonzero(self._parts)

    def has(self, size: int) -> Mask:
        with self._lock:
            self._cover(size)
            return self._parts[:size] > 0

    def add(self, vectors: Mapping[int, Sequence[Vector]]) -> None:
        self._file.add(vectors)
        rows = [vector for parts in vectors.values() for vector in parts]
        keys = np.array([key for key, parts in vectors.items() for _ in parts])
        self._append(keys, np.array(list(map(signs_of, rows))), np.array(list(map(coarse, rows))))

    def shortlist(self, query: Vector, mask: Mask, size: int) -> Keys:
        """The keys of the vectors whose signs differ least from the query's."""
        with self._lock:
            owners, signs = self._owners[: self._size], self._signs[:, : self._size]
        among = np.append(mask, False).take(owners, mode="clip")
        if np.count_nonzero(among) <= size:
            return owners.compress(among)
        distances = ~among * _FAR
        for row, word in zip(signs, signs_of(query), strict=True):
            distances += np.bitwise_count(row ^ word)
        # Partitioning values is several times quicker than partitioning their places.
        rows = np.flatnonzero(distances <= np.partition(distances, size)[size])
        return owners[rows[np.argsort(distances[rows], kind="stable")[:size]]]

    def cosines(self, query: Vector, keys: Keys) -> Vector:
        """That of each key's closest part, or NaN if it has none."""
        with self._lock:
            self._cover(int(keys.max(initial=0)) + 1)
            counts, first_rows, copy = self._parts[keys], self._first_rows[keys], self._copy
        places = np.arange(len(keys)).repeat(counts)
        parts = np.arange(len(places)) - places.searchsorted(places)
        if copy is None:
            found = self._file.cosines(query, keys[places], parts)
        else:
            vectors = copy[first_rows[places] + parts].astype(np.float32)
            found = vectors @ query / np.sqrt(np.einsum("ij,ij->i", vectors, vectors)).clip(1)
        cosines = np.full(len(keys), np.nan, np.float32)
        np.fmax.at(cosines, places, found)
        return cosines

    def _append(self, keys: Keys, signs: Signs, vectors: Coarse | None) -> None:
        with self._lock:
            start, end = self._size, self._size + len(keys)
            if not self._fits(end):
                self._copy = None
            if end > len(self._owners):
                more = end - len(self._owners) + end // 8
                self._owners = np.pad(self._owners, (0, more))
                self._signs = np.pad(self._signs, ((0, 0), (0, more)))
                self._copy = None if self._copy is None else np.pad(self._copy, ((0, more), (0, 0)))
            self._owners[start:end], self._signs[:, start:end], self._size = keys, signs.T, end
            if self._copy is not None and vectors is not None:
                self._copy[start:end] = vectors
            distinct, firsts, counts = np.unique(keys, return_index=True, return_counts=True)
            self._cover(int(keys.max(initial=0)) + 1)
            self._first_rows[distinct], self._parts[distinct] = start + firsts, counts

    def _fits(self, rows: int) -> bool:
        return rows * self._file.dimensions <= MAX_COPIED_BYTES

    def _cover(self, size: int) -> None:
        if size > len(self._parts):
            more = size - len(self._parts) + size // 4
            self._first_rows, self._parts = (
                np.pad(self._first_rows, (0, more)),
                np.pad(self._parts, (0, more)),
            )
