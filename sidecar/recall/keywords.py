"""The keyword index: a sealed base and a fresh tail, read as one."""

import threading
from array import array
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from contextlib import suppress
from functools import partial
from pathlib import Path

import numpy as np
from msgspec import Struct
from numpy.typing import NDArray

from sidecar.model.errors import StoreError
from sidecar.model.memory import Memory
from sidecar.recall import documents
from sidecar.recall.graph import mentions
from sidecar.store.catalog import Keys, Mask
from sidecar.store.database import delete_database
from sidecar.store.files import draft_of, swap_in
from sidecar.store.memories import Store
from sidecar.store.mentions import Mentions, read_mentions
from sidecar.store.postings import SHAPE, Postings, PostingsFile, Shapes, build_draft
from sidecar.store.priority import as_bulk, giving_way

_TALLY_BITS = 16


class Matches(Struct, frozen=True):
    """What one index knows of a query's terms."""

    postings: dict[str, Postings]
    """Of current keys alone."""
    lengths: NDArray[np.int32]
    """By key, and zero for a key that is no longer current."""
    shapes: Shapes

    def holders(self, term: str) -> int:
        return len(self.postings[term][0]) if term in self.postings else 0

    def holds_any(self, terms: Iterable[str], keys: Keys) -> Mask:
        holders = [self.postings[term][0] for term in terms if term in self.postings]
        return np.isin(keys, np.concatenate(holders)) if holders else np.zeros(len(keys), np.bool_)

    def tallies(self, keys: Keys) -> NDArray[np.uint16]:
        """A row for each term of `postings` and a column for each key, with zero where it lacks the term."""
        wanted = keys.astype(np.int32)
        nearest = np.empty((len(self.postings), len(keys)), np.int32)
        table = np.empty(nearest.shape, np.uint16)
        for row, (holders, tallies) in enumerate(self.postings.values()):
            places = holders.searchsorted(wanted)
            nearest[row], table[row] = holders.take(places, mode="clip"), tallies.take(places, mode="clip")
        table[nearest != wanted] = 0
        return table


class KeywordIndex:
    """New content goes into a tail in RAM, where the next recall finds it; `seal` folds it into the file."""

    def __init__(self, path: Path, store: Store) -> None:
        self._path = path
        self._store = store
        self._stamp = f"{store.id} {documents.VERSION} {mentions.VERSION}"
        self._lock = threading.Lock()
        self._base: PostingsFile | None = None
        self._tail = _new_tail()
        delete_database(draft_of(path))
        with suppress(StoreError):
            self._base = PostingsFile(path, self._stamp)
        if self._base is not None and len(self._base.shapes) > store.catalog.next_key:
            self._base.database.close()  # The store was put back to an earlier copy.
            self._base = None
        if self._base is None:
            delete_database(path)
        self._shapes = self._base.shapes if self._base else np.zeros(0, SHAPE)
        self._size = len(self._shapes)
        self._mention_tail = mentions.MentionTail(store, self._size)
        self.add(store.read(range(self._size, store.catalog.next_key)))

    @property
    def failed(self) -> bool:
        return self._base is not None and self._base.database.failed

    @property
    def needs_seal(self) -> bool:
        """A long tail costs RAM, and time whenever the project is opened."""
        sealed = len(self._base.shapes) if self._base else 0
        enough = min(5000, max(50, sealed // 10))
        # Versions that were replaced cost little, and each turn of a conversation leaves one.
        return self._size - sealed >= enough and (
            self._size - sealed >= 4 * enough
            or self._store.catalog.live()[sealed : self._size].sum().item() >= enough
        )

    def add(self, memories: Iterable[tuple[int, Memory]]) -> None:
        """Keys must ascend, within a call and from one call to the next."""
        for key, memory in giving_way(memories):
            document = documents.document_of(memory)
            tallies = document.tallies()
            with self._lock:
                if key >= len(self._shapes):
                    more = key - len(self._shapes) + key // 4 + 64
                    self._shapes = np.concatenate([self._shapes, np.zeros(more, SHAPE)])
                self._shapes[key], self._size = document.shape, key + 1
                for term, tally in tallies.items():
                    self._tail[term].append(key << _TALLY_BITS | tally)

    def match(self, terms: Sequence[str]) -> Matches:
        with self._lock:
            postings = self._base.postings(terms) if self._base else {}
            for term in filter(self._tail.__contains__, terms):
                packed = np.array(self._tail[term])
                keys, tallies = (packed >> _TALLY_BITS).astype(np.int32), packed.astype(np.uint16)
                if term in postings:
                    keys, tallies = np.append(postings[term][0], keys), np.append(postings[term][1], tallies)
                postings[term] = keys, tallies
            shapes = self._shapes[: self._size]
        live = self._store.catalog.live()[: len(shapes)]
        if not live.all():
            postings = {
                term: (keys[current], tallies[current])
                for term, (keys, tallies) in postings.items()
                if (current := live.take(keys)).any()
            }
        return Matches(postings, shapes["length"] * live, shapes)

    def mentions(self, handles: Collection[str], *, is_hurried: bool = False) -> list[Mentions]:
        """The graph's links, which share this file and its seals. Some keys may no longer be current.

        In a hurry, those of a bulk import are left for the seal that is coming.
        """
        if not handles:
            return []
        sealed = []
        # If the file is damaged, recall does without them until it has been built again.
        with self._lock, suppress(StoreError):
            tail = self._mention_tail
            sealed = read_mentions(self._base.database, handles) if self._base else []
        return (
            sealed if is_hurried and self.needs_seal and tail.is_far_behind else sealed + tail.find(handles)
        )

    @as_bulk()
    def seal(self) -> None:
        """Rebuild the file from the store. Writes and recalls go on meanwhile."""
        size = self._size
        indexed, linked = (giving_way(self._store.read(range(size))) for _ in range(2))
        documented = ((key, documents.document_of(memory)) for key, memory in indexed)
        build_draft(self._path, self._stamp, size, documented, mentions.mentions_in(linked))
        with self._lock:
            if self._base is not None:
                self._base.database.close()
            swap_in(self._path)
            self._base = PostingsFile(self._path, self._stamp)
            self._mention_tail = mentions.MentionTail(self._store, size)
            self._tail = _new_tail(
                (term, packed[start:])
                for term, packed in self._tail.items()
                if (start := bisect_left(packed, size << _TALLY_BITS)) < len(packed)
            )

    def close(self) -> None:
        if self._base is not None:
            self._base.database.close()
        if self.failed:
            delete_database(self._path)


def _new_tail(kept: Iterable[tuple[str, "array[int]"]] = ()) -> defaultdict[str, "array[int]"]:
    """For each term, its keys and their tallies, each pair in one number."""
    return defaultdict(partial(array, "q"), kept)
