"""The current state of each memory, held in RAM so that filters cost no query."""

import threading
from collections import Counter
from collections.abc import Iterable, Sequence
from itertools import islice

import numpy as np
from msgspec import Struct
from numpy.typing import NDArray

from sidecar.model.memory import CURRENT_STATES, Filter, Kind, Source, State
from sidecar.model.times import to_microseconds

Keys = NDArray[np.intp]
Mask = NDArray[np.bool_]
"""Indexed by key."""

_KIND_CODES = {kind: code for code, kind in enumerate(Kind)}
_STATE_CODES = {state: code for code, state in enumerate(State)}
_SOURCE_CODES = {source: code for code, source in enumerate(Source)}
_COLUMNS = np.dtype(
    [("live", "?"), ("kind", "u1"), ("state", "u1"), ("source", "u1"), ("pinned", "?"), ("time", "i8")],
    align=True,
)


class Head(Struct, frozen=True, gc=False):
    """What a memory's last record says of it. Times are in microseconds."""

    memory: str
    key: int
    """Names one version of its content. Content never changes under a key, so indexes only grow."""
    kind: Kind
    state: State
    source: Source
    confidence: float
    time: int
    created: int
    updated: int
    fingerprint: int
    pinned: bool
    successor: str | None
    clock: int = 0
    """When that record was written."""


class Catalog:
    """Safe to read while another thread writes."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        # In order of creation. A forgotten memory keeps its place, as None.
        self._by_id: dict[str, Head | None] = {}
        self._retracted: set[str] = set()
        self._by_key: list[Head | None] = []
        self._columns = np.zeros(0, _COLUMNS)

    @property
    def next_key(self) -> int:
        return len(self._by_key)

    def put(self, heads: Iterable[Head]) -> None:
        with self._lock:
            for head in heads:
                self._retire(head)
                self._retracted.discard(head.memory)
                self._by_id[head.memory] = self._by_key[head.key] = head
                codes = _KIND_CODES[head.kind], _STATE_CODES[head.state], _SOURCE_CODES[head.source]
                self._columns[head.key] = (True, *codes, head.pinned, head.time)

    def forget(self, heads: Iterable[Head]) -> None:
        with self._lock:
            for head in heads:
                self._retire(head)
                self._by_id[head.memory] = None

    def retract(self, heads: Sequence[Head]) -> None:
        self._retracted.update(head.memory for head in heads)
        self.forget(heads)

    def head(self, memory_id: str) -> Head | None:
        return self._by_id.get(memory_id)

    def head_at(self, key: int) -> Head | None:
        return self._by_key[key]

    def is_forgotten(self, memory_id: str) -> bool:
        return self._by_id.get(memory_id, True) is None and memory_id not in self._retracted

    def is_retracted(self, memory_id: str) -> bool:
        return memory_id in self._retracted

    def ids_starting(self, prefix: str, *, or_forgotten: bool) -> list[str]:
        with self._lock:
            return [
                name
                for name, head in self._by_id.items()
                if (head or or_forgotten) and name.startswith(prefix)
            ]

    def page(self, offset: int, size: int) -> tuple[list[int], int | None]:
        """Keys in order of creation, and the next offset. Later writes do not shift the offsets."""
        with self._lock:
            heads = islice(self._by_id.values(), offset, offset + size)
            more = offset + size < len(self._by_id)
            return [head.key for head in heads if head], offset + size if more else None

    def live(self) -> Mask:
        """The keys that are some memory's current content, whatever its state."""
        with self._lock:
            return self._columns["live"][: self.next_key].copy()

    def select(self, wanted: Filter) -> Mask:
        """Apply the parts of a filter that need no content."""
        kinds = np.array([kind in wanted.kinds for kind in Kind])
        states = np.array([state in wanted.states for state in State])
        with self._lock:
            columns = self._columns[: self.next_key]
            in_state = states[columns["state"]]
            for memory_id, state in wanted.derived_states.items():
                if (head := self._by_id.get(memory_id)) and head.state is State.ACTIVE:
                    in_state[head.key] = state in wanted.states
            mask: Mask = columns["live"] & kinds[columns["kind"]] & in_state
            if wanted.source is not None:
                mask &= columns["source"] == _SOURCE_CODES[wanted.source]
            if wanted.only_pinned:
                mask &= columns["pinned"]
            if wanted.since is not None:
                mask &= columns["time"] >= to_microseconds(wanted.since)
            if wanted.until is not None:
                mask &= columns["time"] <= to_microseconds(wanted.until)
        return mask

    def newest_first(self, mask: Mask) -> Keys:
        keys = np.flatnonzero(mask)
        with self._lock:
            return keys[np.argsort(self._columns["time"][keys], kind="stable")[::-1]]

    def count_kinds(self) -> Counter[Kind]:
        keys = np.flatnonzero(self.select(Filter(states=CURRENT_STATES)))
        with self._lock:
            counts = np.bincount(self._columns["kind"][keys], minlength=len(Kind))
        return +Counter(dict(zip(Kind, counts.tolist(), strict=True)))

    def _retire(self, head: Head) -> None:
        """Make room for the head's key, and drop the version it replaces."""
        self._by_key += [None] * (head.key + 1 - len(self._by_key))
        if head.key >= len(self._columns):
            self._columns = np.concatenate([self._columns, np.zeros(head.key + 64, _COLUMNS)])
        if previous := self._by_id.get(head.memory):
            self._by_key[previous.key] = None
            self._columns["live"][previous.key] = False
