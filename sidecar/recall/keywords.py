"""BM25 over a sealed base and a fresh tail, scored with the same statistics."""

import math
import threading
from array import array
from bisect import bisect_left
from collections import Counter
from collections.abc import Collection, Iterable, Mapping, Sequence
from contextlib import suppress
from pathlib import Path

import numpy as np
from msgspec import Struct
from numpy.typing import NDArray

from sidecar.model.errors import StoreError
from sidecar.model.memory import Memory
from sidecar.recall import terms
from sidecar.recall.graph import mentions
from sidecar.store.database import delete_database
from sidecar.store.files import draft_of, swap_in
from sidecar.store.links import Mentions, read_mentions
from sidecar.store.memories import Store
from sidecar.store.postings import Postings, PostingsFile, build_draft

K1 = 1.2
B = 0.75

Scores = NDArray[np.float32]
"""Indexed by key."""


class Matches(Struct, frozen=True):
    """What one index knows of a query's terms."""

    postings: dict[str, Postings]
    lengths: NDArray[np.int32]
    """By key, and zero for a key that is no longer current."""


class KeywordIndex:
    """New content goes into a tail in RAM, where the next recall finds it; `seal` folds it into the file."""

    def __init__(self, path: Path, store: Store) -> None:
        self._path = path
        self._store = store
        self._stamp = f"{store.id} {terms.VERSION} {mentions.VERSION}"
        self._lock = threading.Lock()
        self._base: PostingsFile | None = None
        self._tail: dict[str, tuple[array[int], array[int]]] = {}
        delete_database(draft_of(path))
        with suppress(StoreError):
            self._base = PostingsFile(path, self._stamp)
        if self._base is not None and len(self._base.lengths) > store.catalog.next_key:
            self._base.database.close()  # The store was put back to an earlier copy.
            self._base = None
        if self._base is None:
            delete_database(path)
        self._lengths = array("i", self._base.lengths.tobytes() if self._base else b"")
        self._mention_tail = mentions.MentionTail(store, len(self._lengths))
        self.add(store.read(range(len(self._lengths), store.catalog.next_key)))

    @property
    def failed(self) -> bool:
        return self._base is not None and self._base.database.failed

    @property
    def needs_seal(self) -> bool:
        """A long tail costs RAM, and time whenever the project is opened."""
        sealed = len(self._base.lengths) if self._base else 0
        return len(self._lengths) - sealed >= min(5000, max(50, sealed // 10))

    def add(self, documents: Iterable[tuple[int, Memory]]) -> None:
        """Keys must ascend, within a call and from one call to the next."""
        for key, memory in documents:
            counts = Counter(terms.memory_terms(memory))
            with self._lock:
                self._lengths.extend([0] * (key - len(self._lengths)) + [counts.total()])
                for term, count in counts.items():
                    if term not in self._tail:
                        self._tail[term] = (array("i"), array("i"))
                    self._tail[term][0].append(key)
                    self._tail[term][1].append(count)

    def match(self, query_terms: Sequence[str]) -> Matches:
        with self._lock:
            postings = self._base.postings(query_terms) if self._base else {}
            for term in self._tail.keys() & query_terms:
                keys, counts = (np.array(column, np.int32) for column in self._tail[term])
                if term in postings:
                    keys, counts = np.append(postings[term][0], keys), np.append(postings[term][1], counts)
                postings[term] = keys, counts
            lengths = np.array(self._lengths, np.int32)
        return Matches(postings, lengths * self._store.catalog.live()[: len(lengths)])

    def mentions(self, handles: Collection[str]) -> list[Mentions]:
        """The graph's links, which share this file and its seals. Some keys may no longer be current."""
        if not handles:
            return []
        with self._lock:
            sealed = read_mentions(self._base.database, handles) if self._base else []
            tail = self._mention_tail
        return sealed + tail.find(handles)

    def seal(self) -> None:
        """Rebuild the file from the store. Writes and recalls go on meanwhile."""
        with self._lock:
            size = len(self._lengths)
        documents = (
            (key, " ".join(terms.memory_terms(memory))) for key, memory in self._store.read(range(size))
        )
        build_draft(
            self._path, self._stamp, size, documents, mentions.mentions_in(self._store.read(range(size)))
        )
        with self._lock:
            if self._base is not None:
                self._base.database.close()
            swap_in(self._path)
            self._base = PostingsFile(self._path, self._stamp)
            self._mention_tail = mentions.MentionTail(self._store, size)
            self._tail = {
                term: (keys[start:], counts[start:])
                for term, (keys, counts) in self._tail.items()
                if (start := bisect_left(keys, size)) < len(keys)
            }

    def close(self) -> None:
        if self._base is not None:
            self._base.database.close()
        if self.failed:
            delete_database(self._path)


def bm25(weights: Mapping[str, float], indexes: Sequence[Matches]) -> tuple[list[Scores], dict[str, float]]:
    """Score several indexes as one collection. Returns their scores, and what each term is worth.

    A score is BM25 as a share of the most that the query could earn, so it lies between 0 and 1
    and says how much of the query a memory covers.
    """
    documents = count_documents(indexes)
    average_length = max(1.0, sum(int(index.lengths.sum()) for index in indexes) / documents)
    scores = [np.zeros(len(index.lengths), np.float32) for index in indexes]
    worth = {}
    for term, weight in weights.items():
        found = [
            (index_scores, keys, counts, index.lengths[keys])
            for index, index_scores in zip(indexes, scores, strict=True)
            if term in index.postings
            for keys, counts in [index.postings[term]]
        ]
        # A term that no memory holds counts as the rarest one that some memory does.
        holders = max(1, sum(int(np.count_nonzero(lengths)) for *_, lengths in found))
        worth[term] = weight * math.log(1 + (documents - holders + 0.5) / (holders + 0.5))
        for index_scores, keys, counts, lengths in found:
            index_scores[keys] += (
                worth[term] * counts / (counts + K1 * (1 - B + B * lengths / average_length))
            )
    most = np.float32(sum(worth.values()) or 1.0)
    return [index_scores / most for index_scores in scores], worth


def count_documents(indexes: Sequence[Matches]) -> int:
    """At least one, so that it can be divided by."""
    return max(1, sum(int(np.count_nonzero(index.lengths)) for index in indexes))
