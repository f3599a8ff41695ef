"""The current state of each memory, held in RAM so that filters cost no query."""

import threading
from collections import Counter
from collections.abc import Container, Iterable, Mapping, Sequence
from itertools import islice
from typing import Any

import numpy as np
from msgspec import Struct
from numpy.typing import NDArray

from sidecar.model.memory import CURRENT_STATES, Action, Filter, Kind, Memory, Source, State
from sidecar.model.times import to_microseconds

Keys = NDArray[np.intp]
Mask = NDArray[np.bool_]
"""Indexed by key."""
Columns = Mapping[str, NDArray[Any]]
"""Records, oldest first: `action` and the fields of a head, with each enum's member as its number."""

_KINDS, _STATES, _SOURCES, _ACTIONS = list(Kind), list(State), list(Source), list(Action)
_KIND_CODES = {kind: code for code, kind in enumerate(Kind)}
_STATE_CODES = {state: code for code, state in enumerate(State)}
_SOURCE_CODES = {source: code for code, source in enumerate(Source)}
_COLUMNS = np.dtype(
    [("live", "?"), ("kind", "u1"), ("state", "u1"), ("source", "u1"), ("pinned", "?"), ("time", "i8")],
    align=True,
)
# Apart from those that filters scan.
_DETAILS = np.dtype(
    [("confidence", "f8"), ("created", "i8"), ("updated", "i8"), ("fingerprint", "i8"), ("clock", "i8")]
)


class Head(Struct, frozen=True, gc=False, array_like=True):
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


def head_of(memory: Memory, key: int, fingerprint: int) -> Head:
    return Head(
        memory=memory.id,
        key=key,
        kind=memory.kind,
        state=memory.state,
        source=memory.source,
        confidence=memory.confidence,
        time=to_microseconds(memory.time),
        created=to_microseconds(memory.created),
        updated=to_microseconds(memory.updated),
        fingerprint=fingerprint,
        pinned=memory.pinned,
        successor=memory.successor,
    )


class Catalog:
    """Safe to read while another thread writes. Heads are kept in columns, at a third of their size."""

    def __init__(self, records: Columns) -> None:
        self._lock = threading.Lock()
        keys, ids = records["key"], records["memory"].tolist()
        size = int(keys.max(initial=-1)) + 1
        self._columns, self._details = np.zeros(size, _COLUMNS), np.zeros(size, _DETAILS)
        for table in (self._columns, self._details):
            for name in records.keys() & (table.dtype.names or ()):
                table[name][keys] = records[name]
        owners, successors = np.empty(size, object), np.empty(size, object)
        owners[keys], successors[keys] = ids, records["successor"].tolist()
        self._ids: list[str] = owners.tolist()
        self._successors: list[str | None] = successors.tolist()
        # Each memory's last key, in order of creation. A forgotten memory keeps its place.
        self._keys: dict[str, int] = dict(zip(self._ids, range(size), strict=True))
        actions = np.zeros(size, np.uint8)
        actions[keys] = records["action"]
        last = np.fromiter(self._keys.values(), np.intp)
        is_retracted = actions[last] == _ACTIONS.index(Action.RETRACT)
        self._retracted = {self._ids[key] for key in last[is_retracted]}
        self._columns["live"][last] = ~is_retracted & (actions[last] != _ACTIONS.index(Action.FORGET))

    @property
    def next_key(self) -> int:
        return len(self._ids)

    def put(self, heads: Iterable[Head]) -> None:
        with self._lock:
            for head in heads:
                self._retire(head.memory)
                self._make_room(head.key)
                self._retracted.discard(head.memory)
                self._ids[head.key], self._successors[head.key] = head.memory, head.successor
                self._keys[head.memory] = head.key
                codes = _KIND_CODES[head.kind], _STATE_CODES[head.state], _SOURCE_CODES[head.source]
                self._columns[head.key] = (True, *codes, head.pinned, head.time)
                details = head.confidence, head.created, head.updated, head.fingerprint, head.clock
                self._details[head.key] = details

    def forget(self, heads: Iterable[Head]) -> None:
        with self._lock:
            for head in heads:
                self._retire(head.memory)

    def retract(self, heads: Sequence[Head]) -> None:
        self._retracted.update(head.memory for head in heads)
        self.forget(heads)

    def head(self, memory_id: str) -> Head | None:
        with self._lock:
            return self._head(memory_id)

    def head_at(self, key: int) -> Head | None:
        with self._lock:
            return self._head_at(key)

    def is_forgotten(self, memory_id: str) -> bool:
        return memory_id in self._keys and not self.head(memory_id) and memory_id not in self._retracted

    def is_retracted(self, memory_id: str) -> bool:
        return memory_id in self._retracted

    def ids_starting(self, prefix: str, *, or_forgotten: bool) -> list[str]:
        with self._lock:
            return [
                name for name in self._keys if name.startswith(prefix) and (or_forgotten or self._head(name))
            ]

    def ids_with(self, fingerprints: Sequence[int]) -> list[str]:
        """The memories, forgotten ones included, that have ever had any of these."""
        with self._lock:
            found = np.isin(self._details["fingerprint"][: self.next_key], fingerprints)
            return list(dict.fromkeys(self._ids[key] for key in np.flatnonzero(found)))

    def ids_succeeded_by(self, memory_ids: Container[str], among: Mask) -> list[str]:
        with self._lock:
            keys = np.flatnonzero(among & self._columns["live"][: len(among)]).tolist()
            return [self._ids[key] for key in keys if (self._successors[key] or "") in memory_ids]

    def page(self, offset: int, size: int) -> tuple[list[int], int | None]:
        """Keys in order of creation, and the next offset. Later writes do not shift the offsets."""
        with self._lock:
            keys, live = islice(self._keys.values(), offset, offset + size), self._columns["live"]
            more = offset + size < len(self._keys)
            return [key for key in keys if live[key]], offset + size if more else None

    def live(self) -> Mask:
        """The keys that are some memory's current content, whatever its state."""
        with self._lock:
            return self._columns["live"][: self.next_key].copy()

    def times(self) -> NDArray[np.int64]:
        with self._lock:
            return self._columns["time"][: self.next_key].copy()

    def births(self) -> dict[Kind, NDArray[np.int64]]:
        """When sidecar learned each memory that it still has."""
        with self._lock:
            columns, created = self._columns[: self.next_key], self._details["created"][: self.next_key]
            return {
                kind: created[columns["live"] & (columns["kind"] == code)]
                for kind, code in _KIND_CODES.items()
            }

    def select(self, wanted: Filter) -> Mask:
        """Apply the parts of a filter that need no content."""
        kinds = np.array([kind in wanted.kinds for kind in _KINDS])
        states = np.array([state in wanted.states for state in _STATES])
        with self._lock:
            columns = self._columns[: self.next_key]
            in_state = states[columns["state"]]
            if wanted.derived_states:
                # Active ones whose derived state is wanted where `active` is not, or the reverse.
                has_active = State.ACTIVE in wanted.states
                turned = [
                    self._keys[name]
                    for name, state in wanted.derived_states.items()
                    if (state in wanted.states) != has_active and name in self._keys
                ]
                in_state[turned] ^= columns["state"][turned] == _STATE_CODES[State.ACTIVE]
            mask: Mask = columns["live"] & kinds[columns["kind"]] & in_state
            if wanted.source is not None:
                mask &= columns["source"] == _SOURCE_CODES[wanted.source]
            if wanted.without_packs:
                mask &= columns["source"] != _SOURCE_CODES[Source.PACK]
            if wanted.pinned is not None:
                mask &= columns["pinned"] == wanted.pinned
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

    def _head(self, memory_id: str) -> Head | None:
        return self._head_at(self._keys[memory_id]) if memory_id in self._keys else None

    def _head_at(self, key: int) -> Head | None:
        is_live, kind, state, source, pinned, time = self._columns.item(key)
        if not is_live:
            return None
        confidence, created, updated, fingerprint, clock = self._details.item(key)
        return Head(
            memory=self._ids[key],
            key=int(key),
            kind=_KINDS[kind],
            state=_STATES[state],
            source=_SOURCES[source],
            confidence=confidence,
            time=time,
            created=created,
            updated=updated,
            fingerprint=fingerprint,
            pinned=bool(pinned),
            successor=self._successors[key],
            clock=clock,
        )

    def _retire(self, memory_id: str) -> None:
        if memory_id in self._keys:
            self._columns["live"][self._keys[memory_id]] = False

    def _make_room(self, key: int) -> None:
        if key >= len(self._columns):
            more = key // 4 + 64
            self._columns = np.concatenate([self._columns, np.zeros(more, _COLUMNS)])
            self._details = np.concatenate([self._details, np.zeros(more, _DETAILS)])
        if key == self.next_key:  # Keys are given out in turn.
            self._successors.append(None)
            self._ids.append("")
