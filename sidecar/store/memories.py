"""The durable store of one project, or of the user scope."""

import threading
from collections.abc import Callable, Container, Iterable, Iterator, Mapping, Sequence
from datetime import datetime
from functools import partial
from itertools import count, islice
from pathlib import Path

import msgspec
import numpy as np

from sidecar.model.events import Event
from sidecar.model.grounds import Grounds
from sidecar.model.ids import new_change_id
from sidecar.model.memory import Action, Cause, Filter, Memory, Scope, Source, State
from sidecar.model.steps import Step
from sidecar.store import filters, journal
from sidecar.store.audit import Audit
from sidecar.store.catalog import Catalog, Head, Mask, head_of
from sidecar.store.contents import Content, Contents, content_of, memory_of
from sidecar.store.database import Cursor, Database, Put, delete_database, insert
from sidecar.store.deleting import delete_contents, delete_diagnostics
from sidecar.store.events import Events, event_row
from sidecar.store.files import draft_of
from sidecar.store.grounds import GroundsIndex
from sidecar.store.marks import set_marks
from sidecar.store.migrations import migrate
from sidecar.store.pairs import Pairs
from sidecar.store.paths import NamedPaths
from sidecar.store.priority import giving_way
from sidecar.store.recording import NewChange, Recorder
from sidecar.store.scrubbing import Scrubbing
from sidecar.store.steps import Steps
from sidecar.store.tombstones import Tombstones, fingerprint, tombstone_of
from sidecar.store.unjudged import Unjudged
from sidecar.store.uses import Uses
from sidecar.store.versions import Versions

_KEYS_PER_QUERY = 1000
_STOCKED_AT_ONCE = 5000
_LAST_ERASURE = "last erasure"
_SUPERSEDED = Filter(states=frozenset({State.SUPERSEDED}))
_WRITTEN = msgspec.msgpack.Decoder(tuple[list[Head], list[Grounds | None]])


class Store:
    """A write is on disk when its method returns.

    Hold `lock` around a read and the write that depends on it. Reads alone need no lock.
    """

    def __init__(self, path: Path, scope: Scope, device: str, now: Callable[[], datetime]) -> None:
        self.scope = scope
        self.lock = threading.RLock()
        self.grounds = GroundsIndex()
        self.database = Database(path, memory_mb=1024, prepare=migrate)
        self.steps = Steps(self.database)
        self.events = Events(self.database)
        self.audit = Audit(self.database)
        self.versions = Versions(self.database)
        self._contents = Contents(self.database)
        self._paths = NamedPaths(self._contents)
        self._scrubbing = Scrubbing(self.database)
        self._version = 0
        self.is_stocked = False
        self.device = device
        self._now = now
        self.opened_at = self.written_at = now()
        try:
            delete_database(draft_of(path))
            with self.database.writing() as cursor:
                journal.recover(cursor, path)
            self.catalog = Catalog(self.audit.as_columns())
            self._recorder = Recorder(self.database, device, now)
            self._load()
            self.uses = Uses(self.database)
            self.pairs = Pairs(self.database)
            self.unjudged = Unjudged(self.database)
            self.tombstones = Tombstones(self.database)
        except BaseException:
            self.close()
            raise

    @property
    def id(self) -> str:
        return self._marks["id"]

    @property
    def version(self) -> int:
        """Changes once a change to any memory can be read."""
        return self._version

    @property
    def position(self) -> int:
        """Of the audit log's last record."""
        return self._recorder.position

    @property
    def needs_scrub(self) -> bool:
        """Whether erased text may still be in some file's bytes."""
        return self._scrubbing.erasures > 0

    @property
    def last_erasure(self) -> str:
        """Changes with each, so that copies elsewhere can be scrubbed too."""
        return self.mark(_LAST_ERASURE)

    def mark(self, name: str) -> str:
        return self._marks.get(name, "")

    def marked_time(self, name: str) -> datetime | None:
        return datetime.fromisoformat(text) if (text := self.mark(name)) else None

    def read_marks(self) -> dict[str, str]:
        with self.database.reading() as cursor:
            return dict(cursor.execute("SELECT name, value FROM marks").fetchall())

    def fingerprint(self, memory: Memory) -> int:
        return fingerprint(memory.text, memory.ref, self._marks["secret"])

    def was_forgotten(self, memory: Memory) -> bool:
        """By its id or by its words."""
        return self.catalog.is_forgotten(memory.id) or self.tombstones.covers(memory)

    def write(
        self,
        batches: Iterable[Sequence[Memory]],
        actor: Source,
        *,
        marks: Mapping[str, str] | None = None,
        reason: str = "",
        retracted: Iterable[str] = (),
    ) -> None:
        """Create, update or retract memories, all or none. Only one batch at a time need be in RAM.

        The reason may name ids and commits, and must not quote a memory.
        """
        with self.lock:
            self.write_changes(
                {Cause(actor, reason): batches}, partial(set_marks, marks=marks or {}), retracted
            )
            self._marks |= marks or {}

    def write_marks(self, marks: Mapping[str, str]) -> None:
        with self.lock:
            self.write_changes({}, partial(set_marks, marks=marks))
            self._marks |= marks

    def write_events(self, events: Sequence[Event | Step]) -> None:
        with self.lock:
            self.database.append("events", list(map(event_row, events)))
            self.written_at = self._now()

    def write_changes(
        self,
        changes: Mapping[Cause, Iterable[Sequence[Memory]]],
        besides: Callable[[Cursor], None],
        retracted: Iterable[str] = (),
    ) -> None:
        """Each cause's batches as one change, and all in one transaction with what `besides` writes.

        Retractions are part of the last change.
        """
        with self.lock:
            packed: list[bytes] = []  # What is to be put in RAM once it is committed.
            new_keys = count(self.catalog.next_key)
            with self.database.transaction() as cursor:
                for cause, batches in changes.items():
                    change = NewChange(cause)
                    for batch in batches:
                        heads = self._append_memories(partial(insert, cursor), batch, change, new_keys)
                        packed.append(msgspec.msgpack.encode((heads, [memory.grounds for memory in batch])))
                if gone := list(filter(None, map(self.catalog.head, retracted))):
                    self._delete(cursor, gone, Action.RETRACT, change)
                besides(cursor)
            self._unpublish(gone, Action.RETRACT)
            self.written_at = self._now()
            for heads, grounds in map(_WRITTEN.decode, packed):
                self._publish(heads, grounds)

    def write_unjudged(self, memory: Memory, actor: Source) -> None:
        """Create a memory by way of the journal, and list it as waiting for the judge."""
        with self.lock:
            rows: dict[str, Sequence[object]] = {}
            new_keys = count(self.catalog.next_key)
            [head] = self._append_memories(rows.__setitem__, [memory], NewChange(Cause(actor)), new_keys)
            self.unjudged.add(rows.__setitem__, head)
            journal.append(self.database, head.key, rows)
            self.written_at = self._now()
            self._publish([head], [memory.grounds])

    def erase(self, memory_ids: Iterable[str], actor: Source, reason: str = "") -> None:
        """Delete every version's content and its events. `scrub` then clears the file's bytes."""
        with self.lock:
            heads = [head for memory_id in memory_ids if (head := self.catalog.head(memory_id))]
            self.begin_erasure()
            with self.database.transaction() as cursor:
                self._bury(cursor, ids := [head.memory for head in heads])
                delete_diagnostics(cursor, ids)
                self._delete(cursor, heads, Action.FORGET, NewChange(Cause(actor, reason)))
            self._unpublish(heads, Action.FORGET)

    def inherit_tombstones(self, other: "Store") -> None:
        with self.lock, self.database.transaction() as cursor:
            self.tombstones.add(cursor, [(None, tombstone) for tombstone in other.tombstones.all()])

    def retract(self, memory_id: str, actor: Source, *, scrub: bool = False, reason: str = "") -> None:
        """Delete a memory that should not have been made. The same may be stored again."""
        with self.lock:
            if head := self.catalog.head(memory_id):
                if scrub:
                    self.begin_erasure()
                with self.database.transaction() as cursor:
                    self._delete(cursor, [head], Action.RETRACT, NewChange(Cause(actor, reason)))
                self._unpublish([head], Action.RETRACT)

    def begin_erasure(self) -> None:
        """Have the files scrubbed of whatever is deleted while the lock is still held. The backups go too."""
        self._begin_scrubbing(taints_backups=True)

    def begin_compaction(self) -> None:
        """As `begin_erasure`, for what is deleted only to save room, and may stay in the backups."""
        self._begin_scrubbing(taints_backups=False)

    def scrub(self, scrub_indexes: Callable[[], None]) -> None:
        with self.lock:
            erasures = self._scrubbing.erasures
            self.database.rewrite()
            self.stock()
            self._paths = NamedPaths(self._contents)
            self._scrubbing.replace_tainted_backups(self._now())
        scrub_indexes()
        with self.lock:
            self._scrubbing.finish(erasures)

    def stock(self) -> None:
        """Fill the shelf. A large store opens without, in half the time, and reads slowly until then."""
        with self.lock:
            self._contents.restock(self.catalog.live())
            self.is_stocked = True

    def get(self, memory_ids: Iterable[str]) -> list[Memory]:
        heads = (self.catalog.head(memory_id) for memory_id in memory_ids)
        return [memory for _, memory in self._join(filter(None, heads), self._contents.current)]

    def as_it_was(self, head: Head) -> Memory | None:
        """For a head from the audit log. None once its content is erased."""
        return next((memory for _, memory in self._join([head], self._contents.stored)), None)

    def read(self, keys: Iterable[int]) -> Iterator[tuple[int, Memory]]:
        """In the order asked, leaving out keys that are no longer current."""
        return self._join(filter(None, map(self.catalog.head_at, keys)), self._contents.current)

    def select(self, wanted: Filter) -> Mask:
        return filters.select(self.database, self.catalog, self._paths, wanted)

    def heads(self, wanted: Filter) -> list[Head]:
        """Oldest content first."""
        heads = map(self.catalog.head_at, np.flatnonzero(self.select(wanted)).tolist())
        return [head for head in heads if head]

    def succeeded_by(self, memory_ids: Container[str], wanted: Filter = _SUPERSEDED) -> list[str]:
        """The ids of those whose successor is one of these, oldest content first."""
        return self.catalog.ids_succeeded_by(memory_ids, self.select(wanted))

    def newest(self, wanted: Filter, limit: int) -> tuple[list[Memory], int]:
        """The latest matches, and how many match in all."""
        keys = self.catalog.newest_first(self.select(wanted))
        return [memory for _, memory in self.read(keys[:limit].tolist())], len(keys)

    def twins_of(self, memory: Memory) -> list[str]:
        """The memories, forgotten ones included, that have ever had its text."""
        return self.catalog.ids_with([self.fingerprint(memory)])

    def close(self) -> None:
        self.database.close()
        self._contents.close()

    def _load(self) -> None:
        self._marks = self.read_marks()
        if self.catalog.next_key <= _STOCKED_AT_ONCE:
            self.stock()
        current = ((self.catalog.head_at(key), grounds) for key, grounds in self._contents.grounds())
        self.grounds.put((head.memory, grounds) for head, grounds in current if head)

    def _publish(self, heads: Sequence[Head], grounds: Sequence[Grounds | None]) -> None:
        self.catalog.put(heads)
        self.grounds.put(zip((head.memory for head in heads), grounds, strict=True))
        self._version += len(heads)

    def _begin_scrubbing(self, *, taints_backups: bool) -> None:
        self._scrubbing.begin(taints_backups=taints_backups)
        marks = {_LAST_ERASURE: new_change_id()}
        with self.database.transaction() as cursor:
            set_marks(cursor, marks)
        self._marks |= marks

    def _bury(self, cursor: Cursor, memory_ids: Sequence[str]) -> None:
        versions = self._join(self.audit.versions_of(memory_ids), self._contents.stored)
        secret = self._marks["secret"]
        self.tombstones.add(cursor, {(memory.id, tombstone_of(memory, secret)) for _, memory in versions})

    def _delete(self, cursor: Cursor, heads: Sequence[Head], action: Action, change: NewChange) -> None:
        delete_contents(cursor, [head.memory for head in heads])
        self._recorder.append(partial(insert, cursor), [(action, head) for head in heads], change)

    def _unpublish(self, heads: Sequence[Head], action: Action) -> None:
        (self.catalog.forget if action is Action.FORGET else self.catalog.retract)(heads)
        self.grounds.put((head.memory, None) for head in heads)
        self._version += len(heads)

    def _append_memories(
        self, put: Put, memories: Sequence[Memory], change: NewChange, new_keys: Iterator[int]
    ) -> list[Head]:
        before = {memory.id: content_of(memory) for memory in self.get(memory.id for memory in memories)}
        contents, records = {}, []
        for memory in giving_way(memories):
            head, content = self.catalog.head(memory.id), content_of(memory)
            if head and before[memory.id] == content:
                key = head.key
            else:
                key = next(new_keys)
                contents[key] = content
            action = Action.UPDATE if head else Action.CREATE
            records.append((action, head_of(memory, key, self.fingerprint(memory))))
        self._contents.add(put, contents)
        return self._recorder.append(put, records, change)

    def _join(
        self, heads: Iterable[Head], fetch: Callable[[Sequence[int]], Mapping[int, Content]]
    ) -> Iterator[tuple[int, Memory]]:
        unread = iter(heads)
        while batch := list(islice(unread, _KEYS_PER_QUERY)):
            contents = fetch([head.key for head in batch])
            for head in batch:
                if head.key in contents:  # Otherwise it was erased a moment ago.
                    yield head.key, memory_of(head, contents[head.key], self.scope)
