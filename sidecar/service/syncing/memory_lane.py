"""The memories of one bank, on their way to and from one space. Every call blocks."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from datetime import datetime
from functools import partial

import msgspec
from msgspec import Raw, Struct
from msgspec.structs import replace

from sidecar.capture.drafts import draft
from sidecar.model.errors import InvalidInput
from sidecar.model.ids import is_memory_id
from sidecar.model.memory import MAX_NAME_CHARS, Cause, Memory, Scope, Source
from sidecar.model.pedigree import Pedigree
from sidecar.model.requests import Entry
from sidecar.model.text import storable
from sidecar.service.bank import Bank
from sidecar.service.syncing.editions import editions_of
from sidecar.store.database import Cursor
from sidecar.store.holdings import Holdings
from sidecar.store.pedigrees import Pedigrees, states_of_memories
from sidecar.store.priority import giving_way
from sidecar.sync.spaces.bundles import Record, TooNew, Unreadable, read_body
from sidecar.sync.spaces.exchange import RECORDS_PER_BUNDLE
from sidecar.sync.spaces.memberships import Membership
from sidecar.sync.spaces.merging import Edition, merge

LETTERS = {Scope.PROJECT: "p", Scope.USER: "u"}
_LOST = Cause(Source.SIDECAR, "this edit lost to one made on another device")
_BY_HAND = (Source.USER, Source.AGENT)


class _Stated(Entry, frozen=True, forbid_unknown_fields=True):
    pass


class _Body(Struct, frozen=True, forbid_unknown_fields=True):
    pedigree: Pedigree
    cause: Cause
    memory: _Stated | None


class _Arrival(Struct, frozen=True):
    id: str
    edition: Edition
    cause: Cause


class MemoryLane:
    def __init__(self, bank: Bank, membership: Membership, pen: str, now: datetime) -> None:
        self.bank = bank
        self.letter = LETTERS[bank.store.scope]
        self._is_team = membership.space.is_team
        states = states_of_memories(is_team=self._is_team)
        self.holdings = Holdings(bank.store.database, f"{membership.space.id} {self.letter}", states)
        self.changed: set[str] = set()
        """By what was taken, as are those that are `new`."""
        self.new: list[str] = []
        self.heard: int | None = None
        """The position up to which the senders of all the new ones had this device's changes."""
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
        ids = self._store.audit.touched(position)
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
        records = []
        for name, edition in giving_way(editions.items()):
            cause = causes.get(name, Cause(Source.SIDECAR))
            cause = cause if cause.reason else replace(cause, reason=f"synced from {self._name}")
            body = _Body(edition.pedigree, cause, self._stated(edition.memory) if edition.memory else None)
            records.append(Record(name, edition.pedigree.digest, Raw(msgspec.msgpack.encode(body))))
        return records

    def take(self, records: Sequence[Record], heard: int) -> None:
        arrivals = [self._arrival(record) for record in giving_way(records)]
        known = len(self.new)
        with self._store.lock:
            self._absorb(arrivals)
        if len(self.new) > known:
            self.heard = heard if self.heard is None else min(heard, self.heard)

    def _stated(self, memory: Memory) -> _Stated:
        if self._is_team:
            memory = replace(memory, author=memory.author or self._name, session=None, events=())
        return _Stated(**{name: getattr(memory, name) for name in Entry.__struct_fields__})

    def _arrival(self, record: Record) -> _Arrival:
        body = read_body(record, _Body)
        try:
            memory = (
                draft(replace(body.memory, scope=self._store.scope), None, self._now) if body.memory else None
            )
        except InvalidInput as error:
            raise Unreadable(f"has a memory that cannot be stored: {error}") from None
        edition = Edition(replace(body.pedigree, is_common=body.pedigree.is_common or self._is_team), memory)
        if not is_memory_id(record.item) or (memory and memory.id != record.item):
            raise Unreadable("has a record that names no memory")
        if not edition.is_whole:
            raise TooNew
        reason, device = (storable(text[:MAX_NAME_CHARS]) for text in (body.cause.reason, body.cause.device))
        return _Arrival(record.item, edition, Cause(body.cause.actor, reason, device))

    def _absorb(self, arrivals: Sequence[_Arrival]) -> None:
        """In an order that a crash can cut short anywhere, since the bundle is then read again."""
        before = editions_of(self._store, {arrival.id for arrival in arrivals}, self._pen)
        after: dict[str, _Arrival] = {}
        lost = []
        for arrival in giving_way(arrivals):
            ours = after[arrival.id].edition if arrival.id in after else before.get(arrival.id)
            merged, copies = merge(ours, arrival.edition) if ours else (arrival.edition, [])
            lost += [_Arrival(copy.memory.id, copy, _LOST) for copy in copies if copy.memory]
            if merged != ours:
                after[arrival.id] = replace(arrival, edition=merged)
        if lost:
            self._absorb(lost)
        changes: dict[Cause, list[Memory]] = defaultdict(list)
        for name, arrival in after.items():
            edition, is_here = arrival.edition, self._store.catalog.head(name) is not None
            if edition.memory and (name not in before or edition.memory != before[name].memory):
                changes[arrival.cause].append(edition.memory)
                self.new += [] if is_here else [name]
            elif not (is_here and edition.memory is None):
                continue
            elif not edition.pedigree.is_forgotten:  # One that is will be erased with all its traces.
                cause = arrival.cause
                self._store.retract(name, cause.actor, scrub=cause.actor in _BY_HAND, reason=cause.reason)
            self.changed.add(name)
        if after:
            pedigrees = {name: arrival.edition.pedigree for name, arrival in after.items()}
            self.bank.write_changes(changes, partial(self._note, pedigrees))

    def _note(self, pedigrees: Mapping[str, Pedigree], cursor: Cursor) -> None:
        Pedigrees(self._store.database).put(cursor, pedigrees)
        tombstones = [(name, one) for name, pedigree in pedigrees.items() for one in pedigree.tombstones]
        self._store.tombstones.add(cursor, tombstones)
