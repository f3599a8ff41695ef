"""Search by meaning: a shortlist by sign bits, then the exact cosine of each memory's closest passage."""

import threading
from collections.abc import Iterable
from pathlib import Path

import numpy as np

from sidecar.embed.encoder import Encoder
from sidecar.recall.glossary import CHINESE_SAMPLE, in_english
from sidecar.recall.passage import passages_of
from sidecar.recall.vector_table import VectorTable
from sidecar.store.catalog import Keys, Mask
from sidecar.store.database import delete_database
from sidecar.store.memories import Store
from sidecar.store.vectors import MAX_PARTS, Vector, VectorFile

# Raise this when a stored memory would get other vectors from the same model.
_VERSION = 3
_FEWEST_WORDS = 4


class MeaningIndex:
    """The vectors of one store under one model."""

    def __init__(self, path: Path, store: Store, encoder: Encoder) -> None:
        self.encoder = encoder
        self.file = VectorFile(path, f"{store.id} {encoder.id} {_VERSION}", encoder.dimensions)
        self._store = store
        self._adding = threading.Lock()
        try:
            self._table = VectorTable(self.file)
            # Beyond the store's last key only if the store was put back to an earlier copy.
            if self._table.keys().max(initial=-1) >= store.catalog.next_key:
                self.scrub()
        except BaseException:
            self.close()
            raise

    def missing(self) -> Keys:
        """The current keys that have no vector yet, oldest first."""
        live = self._store.catalog.live()
        return np.flatnonzero(live & ~self._table.has(len(live)))

    def fill(self, keys: Iterable[int]) -> None:
        present = self._table.has(self._store.catalog.next_key)
        wanted = self._store.read(key for key in keys if key < len(present) and not present[key])
        vectors = {
            key: [
                self.encoder.encode(_readable(self.encoder, passage))
                for passage in passages_of(memory, MAX_PARTS)
            ]
            for key, memory in wanted
        }
        with self._adding:
            # A recall and the background may both have embedded a fresh memory.
            present = self._table.has(len(present))
            if vectors := {key: parts for key, parts in vectors.items() if not present[key]}:
                self._table.add(vectors)

    def shortlist(self, query: Vector, mask: Mask, size: int) -> Keys:
        return self._table.shortlist(query, mask, size)

    def cosines(self, query: Vector, keys: Keys) -> Vector:
        """Scaled so that unrelated texts score about zero under any model. NaN for a key with no vector."""
        baseline = self.encoder.baseline
        scaled: Vector = (self._table.cosines(query, keys) - baseline) / (1 - baseline)
        return scaled

    def scrub(self) -> None:
        """Erase the vectors of content that is no longer current."""
        with self._adding:
            self.file.erase(np.setdiff1d(self._table.keys(), np.flatnonzero(self._store.catalog.live())))
            self._table = VectorTable(self.file)

    def close(self) -> None:
        self.file.database.close()
        if self.file.database.failed:
            delete_database(self.file.database.path)


def query_vector(encoder: Encoder, query: str) -> Vector | None:
    """None if the model can read none of it."""
    readable = _readable(encoder, query)
    return encoder.encode_query(readable) if readable.strip() else None


def is_understood(encoder: Encoder, query: str) -> bool:
    """False where the model reads too little of it for a cosine to be believed."""
    readable = _readable(encoder, query)
    return encoder.can_read(readable) and (readable is query or len(readable.split()) >= _FEWEST_WORDS)


def _readable(encoder: Encoder, text: str) -> str:
    return text if text.isascii() or encoder.can_read(CHINESE_SAMPLE) else in_english(text)
