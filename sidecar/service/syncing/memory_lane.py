"""The memories of one bank, on their way to and from one space. Every call blocks."""

from collections import defaultdict
from collections.abc import Sequence
from datetime import datetime
from typing import Annotated

import msgspec
from msgspec import Meta, Raw, Struct
from msgspec.structs import replace

from sidecar.capture.drafts import draft
from sidecar.model.errors import InvalidInput
from sidecar.model.ids import is_memory_id
from sidecar.model.memory import MAX_NAME_CHARS, SYNCED, Cause, Memory, Scope, Source
from sidecar.model.pedigree import Int64, Pedigree
from sidecar.model.requests import Entry
from sidecar.model.text import storable
from sidecar.service.bank import Bank
from sidecar.service.curating.reconciling import FOLDED
from sidecar.service.syncing.editions import editions_of
from sidecar.store.database import Cursor
from sidecar.store.holdings import Holdings
from sidecar.store.pedigrees import Pedigrees, states_of_memories
from sidecar.store.priority import giving_way
from sidecar.store.tombstones import Tombstone
from sidecar.sync.spaces.bundles import (
    PROJECT_LANE,
    USER_LANE,
    Record,
    TooNew,
    Unreadable,
    read_body,
    read_each,
)
from sidecar.sync.spaces.exchange import RECORDS_PER_BUNDLE
from sidecar.sync.spaces.memberships import Membership
from sidecar.sync.spaces.merging import Edition, merge

_LOST = "this edit lost to one made on another device"
_BY_HAND = (Source.USER, Source.AGENT)
_MOST_TOMBSTONES = 1000
_Key = Annotated[str, Meta(pattern=r"^[0-9a-f]{32}\Z")]


class _Stated(Entry, frozen=True, forbid_unknown_fields=True):
    pass


class _Body(Struct, frozen=True, forbid_unknown_fields=True):
    pedigree: Pedigree
    cause: Cause
    memory: _Stated | None
    tombstones: Annotated[list[tuple[_Key, Int64]], Meta(max_length=_MOST_TOMBSTONES)]
    """Never for a team, whose later members could try guesses against them."""


class _Arrival(Struct, frozen=True):
    id: str
    edition: Edition
    cause: Cause
    tombstones: Sequence[Tombstone] = ()


class MemoryLane:
    def __init__(self, bank: Bank, membership: Membership, pen: str, now: datetime) -> None:
        self.bank = bank
        self.letter = USER_LANE if bank.store.scope is Scope.USER else PROJECT_LANE
        self._is_team = membership.space.is_team
        states = states_of_memories(is_team=self._is_team)
        self.holdings = Holdings(bank.store.database, f"{membership.space.id} {self.letter}", states)
        self.changed: set[str] = set()
        """By what was taken."""
        self._store = bank.store
        self._name = membership.name
        self._pen = pen
        self._now = now

    @property
    def last_erasure(self) -> str:
        return self._store.last_erasure

    def catch_up(self, position: int) -> int:
        with self._store.lock:
            last = self._store.audit.last_position()
        ids = list({*self._store.audit.touched(position), *Pedigrees(self._store.database).cleared()})
        for start in range(0, len(ids), RECORDS_PER_BUNDLE):
            with self._store.lock:
                editions_of(self._store, ids[start : start + RECORDS_PER_BUNDLE], self._pen)
        return last

    def give(self, items: Sequence[str]) -> list[Record]:
        with self._store.lock:
            editions, causes = (
                editions_of(self._store, items, self._pen),
                self._store.audit.last_causes(items),
            )
        forgotten = [name for name, edition in editions.items() if edition.pedigree.is_forgotten]
        tombstones = {} if self._is_team else self._store.tombstones.left_by(forgotten)
        records = []
        for name, edition in giving_way(editions.items()):
            cause = causes.get(name, Cause(Source.SIDECAR))
            body = _Body(
                edition.pedigree,
                cause if cause.reason else replace(cause, reason=f"{SYNCED} from {self._name}"),
                self._stated(edition.memory) if edition.memory else None,
                sorted(tombstones.get(name, ()))[:_MOST_TOMBSTONES],
            )
            records.append(Record(name, edition.pedigree.digest, Raw(msgspec.msgpack.encode(body))))
        return records

    def take(self, records: Sequence[Record]) -> None:
        arrivals, problem = read_each(giving_way(records), self._arrival)
        with self._store.lock:
            self._absorb(arrivals)
        if problem:
            raise problem

    def _stated(self, memory: Memory) -> _Stated:
        memory = _for_a_team(memory, self._name) if self._is_team else memory
        return _Stated(**{name: getattr(memory, name) for name in Entry.__struct_fields__})

    def _arrival(self, record: Record) -> _Arrival:
        body = read_body(record, _Body)
        try:
            memory = (
                draft(replace(body.memory, scope=self._store.scope), None, self._now) if body.memory else None
            )
        except InvalidInput as error:
            raise Unreadable(f"has a memory that cannot be stored: {error}") from None
        if memory and self._is_team:  # Whatever it says, it must not pass for the user's own.
            memory = _for_a_team(memory, "unnamed")
        edition = Edition(replace(body.pedigree, is_common=body.pedigree.is_common or self._is_team), memory)
        if not is_memory_id(record.item) or (memory and memory.id != record.item):
            raise Unreadable("has a record that names no memory")
        if not edition.is_whole:
            raise TooNew
        reason, device = (storable(text[:MAX_NAME_CHARS]) for text in (body.cause.reason, body.cause.device))
        cause = Cause(body.cause.actor, reason, device or "unknown")
        return _Arrival(record.item, edition, cause, () if self._is_team else body.tombstones)

    def _absorb(self, arrivals: Sequence[_Arrival]) -> None:
        """In an order that a crash can cut short anywhere, since the bundle is then read again."""
        before = editions_of(self._store, {arrival.id for arrival in arrivals}, self._pen)
        after: dict[str, _Arrival] = {}
        lost = []
        for arrival in giving_way(arrivals):
            ours = after[arrival.id].edition if arrival.id in after else before.get(arrival.id)
            merged, copies = merge(ours, arrival.edition) if ours else (arrival.edition, [])
            cause = Cause(Source.SIDECAR, _LOST, arrival.cause.device)
            lost += [_Arrival(copy.memory.id, copy, cause) for copy in copies if copy.memory]
            if merged != ours:
                after[arrival.id] = replace(arrival, edition=merged)
        if lost:
            self._absorb(lost)
        tombstones = {(one.id, stone) for one in arrivals for stone in one.tombstones}
        tombstones = {(name, stone) for name, stone in tombstones if not self._store.tombstones.has(stone)}
        if after or tombstones:
            self._store_all(before, after, tombstones)

    def _store_all(
        self, before: dict[str, Edition], after: dict[str, _Arrival], tombstones: set[tuple[str, Tombstone]]
    ) -> None:
        store = self._store
        changes: dict[Cause, list[Memory]] = defaultdict(list)
        cleared = []
        for name, arrival in after.items():
            edition, cause, earlier = arrival.edition, arrival.cause, before.get(name)
            head = store.catalog.head(name)
            if head and earlier and edition.pedigree.cleared > earlier.pedigree.cleared:
                cleared.append(name)
            if edition.memory and edition.memory != (earlier and earlier.memory):
                changes[cause if head else _as_a_first(cause)].append(edition.memory)
                self.changed.add(name)
            elif head and edition.pedigree.is_forgotten:  # It is erased later, with all its traces.
                self.changed.add(name)
            elif head and not edition.memory and head.source is not Source.PACK:
                store.retract(name, cause.actor, scrub=cause.actor in _BY_HAND, reason=cause.reason)
                self.changed.add(name)

        def besides(cursor: Cursor) -> None:
            for name in cleared:
                store.versions.drop_earlier(name)
            Pedigrees(store.database).put(cursor, {name: one.edition.pedigree for name, one in after.items()})
            store.tombstones.add(cursor, tombstones)

        if cleared:
            store.begin_erasure()
        self.bank.write_changes(changes, besides)


def _for_a_team(memory: Memory, author: str) -> Memory:
    return replace(memory, author=memory.author or author, session=None, events=())


def _as_a_first(cause: Cause) -> Cause:
    """The reason for its last change there is not why it came to be here, and would mislead an undo."""
    if cause.reason.startswith((SYNCED, _LOST)):
        return cause
    return replace(cause, reason=f"{SYNCED}; {cause.reason}" if FOLDED in cause.reason else SYNCED)
