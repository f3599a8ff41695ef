"""Search by meaning: a shortlist by sign bits in RAM, then exact cosines from DuckDB."""

import threading
from collections.abc import Iterable
from pathlib import Path

import numpy as np

from sidecar.embed.encoder import Encoder
from sidecar.model.memory import Memory, opens_with_title
from sidecar.store.catalog import Keys, Mask
from sidecar.store.database import delete_database
from sidecar.store.memories import Store
from sidecar.store.vectors import Vector, VectorFile, sign_words, signs_of


class MeaningIndex:
    """The vectors of one store under one model."""

    def __init__(self, path: Path, store: Store, encoder: Encoder) -> None:
        self.encoder = encoder
        self.file = VectorFile(path, f"{store.id} {encoder.id}", encoder.dimensions)
        self._store = store
        self._lock = threading.Lock()
        self._adding = threading.Lock()
        self._present = np.zeros(0, np.bool_)
        self._signs = np.zeros((0, sign_words(encoder.dimensions)), np.uint64)
        try:
            self._load()
        except BaseException:
            self.close()
            raise

    def _load(self) -> None:
        keys, signs = self.file.signs()
        if len(keys):
            self._grow(int(keys.max()) + 1)
            self._present[keys], self._signs[keys] = True, signs
        # Beyond the store's last key only if the store was put back to an earlier copy.
        if self._present[self._store.catalog.next_key :].any():
            self.scrub()

    def missing(self) -> Keys:
        """The current keys that have no vector yet, oldest first."""
        live = self._store.catalog.live()
        return np.flatnonzero(live & ~self._has(len(live)))

    def fill(self, keys: Iterable[int]) -> None:
        present = self._has(self._store.catalog.next_key)
        wanted = self._store.read(key for key in keys if key < len(present) and not present[key])
        vectors = {key: self.encoder.encode(_passage(memory)) for key, memory in wanted}
        with self._adding:
            # A recall and the background may both have embedded a fresh memory.
            present = self._has(len(present))
            vectors = {key: vector for key, vector in vectors.items() if not present[key]}
            if not vectors:
                return
            self.file.add(vectors)
            with self._lock:
                for key, vector in vectors.items():
                    self._present[key], self._signs[key] = True, signs_of(vector)

    def shortlist(self, query: Vector, mask: Mask, size: int) -> Keys:
        """The keys whose signs differ least from the query's."""
        keys = np.flatnonzero(mask & self._has(len(mask)))
        if len(keys) <= size:
            return keys
        with self._lock:
            differing = np.bitwise_count(self._signs[: len(mask)] ^ signs_of(query))
        distances = np.einsum("ij->i", differing, dtype=np.uint16)[keys]
        return keys[np.argpartition(distances, size)[:size]]

    def scrub(self) -> None:
        """Erase the vectors of content that is no longer current."""
        with self._adding:
            with self._lock:
                dead = self._present.copy()
            live = self._store.catalog.live()[: len(dead)]
            dead[: len(live)] &= ~live
            keys = np.flatnonzero(dead)
            self.file.erase(keys)
            with self._lock:
                self._present[keys], self._signs[keys] = False, 0

    def close(self) -> None:
        self.file.database.close()
        if self.file.database.failed:
            delete_database(self.file.database.path)

    def _has(self, size: int) -> Mask:
        with self._lock:
            self._grow(size)
            return self._present[:size].copy()

    def _grow(self, size: int) -> None:
        if size > len(self._present):
            extra = size - len(self._present) + size // 4
            self._present = np.pad(self._present, (0, extra))
            self._signs = np.pad(self._signs, ((0, extra), (0, 0)))


def _passage(memory: Memory) -> str:
    repeats = opens_with_title(memory.text, memory.title)
    return memory.text if repeats else f"{memory.title}\n{memory.text}"
