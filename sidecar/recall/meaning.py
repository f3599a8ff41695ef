"""Search by meaning: a shortlist by sign bits, then the exact cosine of each memory's closest passage."""

import threading
import time
from collections.abc import Iterable
from pathlib import Path

import numpy as np

from sidecar.embed.encoder import Encoder
from sidecar.model.errors import StoreError
from sidecar.model.memory import Memory
from sidecar.recall import wording
from sidecar.recall.vector_table import VectorTable
from sidecar.store.catalog import Keys, Mask
from sidecar.store.database import delete_database
from sidecar.store.memories import Store
from sidecar.store.vectors import Vector, VectorFile


class MeaningIndex:
    """The vectors of one store under one model."""

    def __init__(self, path: Path, store: Store, encoder: Encoder) -> None:
        self.encoder = encoder
        self._store = store
        self._adding = threading.Lock()
        self._put_off: dict[int, float] = {}
        self._in_hand: dict[int, tuple[threading.Lock, list[Vector]]] = {}
        try:
            self._open(path)
        except StoreError:
            self._open(path)  # A damaged file has now been deleted.

    def _open(self, path: Path) -> None:
        store, encoder = self._store, self.encoder
        self.file = VectorFile(path, f"{store.id} {encoder.id} {wording.VERSION}", encoder.dimensions)
        try:
            self._table = VectorTable(self.file)
            # Beyond the store's last key only if the store was put back to an earlier copy.
            if self._table.keys().max(initial=-1) >= store.catalog.next_key:
                self.scrub()
        except BaseException:
            self.close()
            raise

    def missing(self) -> Keys:
        """The current keys that are due a vector, oldest first."""
        due, now = self._store.catalog.live(), time.monotonic()
        due[[key for key, until in self._put_off.items() if now < until and key < len(due)]] = False
        return np.flatnonzero(due & ~self._table.has(len(due)))

    def put_off(self, key: int, wait_s: float) -> None:
        """For content that is likely to be replaced within that time. Hold the store's lock."""
        now = time.monotonic()
        self._put_off = {other: until for other, until in self._put_off.items() if now < until} | {
            key: now + wait_s
        }

    @property
    def is_any_put_off(self) -> bool:
        return any(time.monotonic() < until for until in self._put_off.values())

    def put_nothing_off(self) -> None:
        self._put_off = {}

    def fill(self, keys: Iterable[int]) -> None:
        present = self._table.has(self._store.catalog.next_key)
        wanted = self._store.read(key for key in keys if key < len(present) and not present[key])
        vectors: dict[int, list[Vector]] = {}
        try:
            for key, memory in wanted:
                vectors[key] = []  # So that it is let go of below, even if the model fails.
                vectors[key] = self._vectors_of(key, memory)
            with self._adding:
                # Meanwhile another thread may have added one, or a scrub have passed over one that is erased.
                lacking = self._store.catalog.live()[: len(present)] & ~self._table.has(len(present))
                if new := {key: parts for key, parts in vectors.items() if lacking[key]}:
                    self._table.add(new)
        finally:
            for key in vectors:
                self._in_hand.pop(key, None)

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

    def _vectors_of(self, key: int, memory: Memory) -> list[Vector]:
        """A recall and the upkeep often want a new memory's at once. One makes them, and the other waits."""
        lock, parts = self._in_hand.setdefault(key, (threading.Lock(), []))
        with lock:
            if not parts:
                passages = (wording.readable(self.encoder, text) for text in wording.passages_of(memory))
                parts += list(map(self.encoder.encode, passages))
            return parts

    def close(self) -> None:
        self.file.database.close()
        if self.file.database.failed:
            delete_database(self.file.database.path)


def query_vector(encoder: Encoder, query: str) -> Vector | None:
    """None if the model can read none of it."""
    text = wording.readable(encoder, query)
    return encoder.encode_query(text) if text.strip() else None
