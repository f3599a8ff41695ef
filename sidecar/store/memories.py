"""The durable store of one project, or of the user scope."""

import threading
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from datetime import datetime
from functools import partial
from itertools import count, islice
from pathlib import Path

import msgspec
import numpy as np

from sidecar.model.backups import Occasion
from sidecar.model.events import Event
from sidecar.model.grounds import Grounds
from sidecar.model.ids import new_change_id, new_global_id
from sidecar.model.memory import Action, Cause, Filter, Memory, Scope, Source
from sidecar.model.steps import Step
from sidecar.model.times import from_microseconds, to_microseconds
from sidecar.store import backups, filters, journal
from sidecar.store.audit import Audit
from sidecar.store.catalog import Catalog, Head, Mask
from sidecar.store.contents import Content, Contents, content_of, items_of
from sidecar.store.database import Cursor, Database, Put, as_json, delete_database, insert
from sidecar.store.events import Events, erase_events, event_row
from sidecar.store.files import draft_of, write_atomically
from sidecar.store.grounds import GroundsIndex
from sidecar.store.marks import set_marks
from sidecar.store.migrations import migrate
from sidecar.store.pairs import Pairs
from sidecar.store.priority import giving_way
from sidecar.store.steps import Steps
from sidecar.store.tombstones import Tombstones, fingerprint, tombstone_of
from sidecar.store.unjudged import Unjudged
from sidecar.store.uses import Uses
from sidecar.store.versions import OF_MEMORIES, Versions

_KEYS_PER_QUERY = 1000
_STOCKED_AT_ONCE = 5000
_ERASING = "erasing"
_COMPACTION = b"compaction"
_LAST_ERASURE = "last erasure"
_GROUNDS = msgspec.json.Decoder(Grounds)
_WRITTEN = msgspec.msgpack.Decoder(tuple[list[Head], list[Grounds | None]])


class _Change(msgspec.Struct, frozen=True):
    cause: Cause
    id: str = msgspec.field(default_factory=new_change_id)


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
        self._erasing = path.with_name(_ERASING)
        self._erasures = int(is_erasing(path.parent))
        self._are_backups_tainted = are_backups_tainted(path.parent)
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
        return int(self._position)

    @property
    def needs_scrub(self) -> bool:
        """Whether erased text may still be in some file's bytes."""
        return self._erasures > 0

    @property
    def last_erasure(self) -> str:
        """Changes with each, so that copies elsewhere can be scrubbed too."""
        return self.mark(_LAST_ERASURE)

    def mark(self, name: str) -> str:
        return self._marks.get(name, "")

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
        events: Sequence[Event | Step] = (),
        marks: Mapping[str, str] | None = None,
        reason: str = "",
        retracted: Iterable[str] = (),
    ) -> None:
        """Create, update or retract memories, all or none. Only one batch at a time need be in RAM.

        The reason may name ids and commits, and must not quote a memory.
        """

        def besides(cursor: Cursor) -> None:
            insert(cursor, "events", [event_row(event) for event in events])
            set_marks(cursor, marks or {})

        with self.lock:
            self.write_changes({Cause(actor, reason): batches}, besides, retracted)
            self._marks |= marks or {}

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
                    change = _Change(cause)
                    for batch in batches:
                        heads = self._append_memories(partial(insert, cursor), batch, change, new_keys)
                        packed.append(msgspec.msgpack.encode((heads, [memory.grounds for memory in batch])))
                if gone := list(filter(None, map(self.catalog.head, retracted))):
                    self._delete_rows(cursor, gone, Action.RETRACT, change)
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
            [head] = self._append_memories(rows.__setitem__, [memory], _Change(Cause(actor)), new_keys)
            self.unjudged.add(rows.__setitem__, head)
            journal.append(self.database, head.key, rows)
            self.written_at = self._now()
            self._publish([head], [memory.grounds])

    def erase(self, memory_ids: Iterable[str], actor: Source, reason: str = "") -> None:
        """Delete every version's content and its events. `scrub` then clears the file's bytes."""
        with self.lock:
            heads = [head for memory_id in memory_ids if (head := self.catalog.head(memory_id))]
            self.begin_erasure()
            self._delete(heads, Action.FORGET, _Change(Cause(actor, reason)))

    def inherit_tombstones(self, other: "Store") -> None:
        with self.lock, self.database.transaction() as cursor:
            self.tombstones.add(cursor, [(None, tombstone) for tombstone in other.tombstones.all()])

    def retract(self, memory_id: str, actor: Source, *, scrub: bool = False, reason: str = "") -> None:
        """Delete a memory that should not have been made. The same may be stored again."""
        with self.lock:
            if head := self.catalog.head(memory_id):
                if scrub:
                    self.begin_erasure()
                self._delete([head], Action.RETRACT, _Change(Cause(actor, reason)))

    def scrub(self, scrub_indexes: Callable[[], None]) -> None:
        with self.lock:
            erasures = self._erasures
            self.database.rewrite()
            self.stock()
            if self._are_backups_tainted:
                self._replace_backups()
        scrub_indexes()
        with self.lock:
            # An erasure made meanwhile needs a pass of its own.
            if self._erasures == erasures:
                self._erasing.unlink(missing_ok=True)
                self._erasures = 0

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
        return filters.select(self.database, self.catalog, wanted)

    def heads(self, wanted: Filter) -> list[Head]:
        """Oldest content first."""
        heads = map(self.catalog.head_at, np.flatnonzero(self.select(wanted)).tolist())
        return [head for head in heads if head]

    def newest(self, wanted: Filter, limit: int) -> tuple[list[Memory], int]:
        """The latest matches, and how many match in all."""
        keys = self.catalog.newest_first(self.select(wanted))
        return [memory for _, memory in self.read(keys[:limit].tolist())], len(keys)

    def twins_of(self, memory: Memory) -> list[str]:
        """The memories, forgotten ones included, that have ever had its text."""
        return self.catalog.ids_with([self.fingerprint(memory)])

    def begin_erasure(self) -> None:
        """Have the files scrubbed of whatever is deleted while the lock is still held. The backups go too."""
        self._are_backups_tainted = True
        self.begin_compaction()

    def begin_compaction(self) -> None:
        """As `begin_erasure`, for what is deleted only to save room, and may stay in the backups."""
        # A file of its own, so that the next daemon sees it without opening every store.
        write_atomically(self._erasing, b"" if self._are_backups_tainted else _COMPACTION)
        self._erasures += 1
        marks = {_LAST_ERASURE: new_change_id()}
        with self.database.transaction() as cursor:
            set_marks(cursor, marks)
        self._marks |= marks

    def close(self) -> None:
        self.database.close()
        self._contents.close()

    def _replace_backups(self) -> None:
        path = self.database.path
        if backups.backups_of(path):
            backups.add(path, Occasion.DAILY, self._now(), self.database.copy_to, alone=True)
        else:
            backups.delete_all(path)  # A draft, that is.
        self._are_backups_tainted = False

    def _load(self) -> None:
        self._marks = self.read_marks()
        if self.catalog.next_key <= _STOCKED_AT_ONCE:
            self.stock()
        with self.database.reading() as cursor:
            [(self._position, self._clock)] = cursor.execute(
                "SELECT coalesce(max(position), 0), coalesce(max(clock), 0) FROM records"
            ).fetchall()
            cursor.execute("SELECT key, grounds FROM contents WHERE grounds IS NOT NULL")
            while rows := cursor.fetchmany(_KEYS_PER_QUERY):
                current = ((self.catalog.head_at(key), grounds) for key, grounds in rows)
                self.grounds.put((head.memory, _GROUNDS.decode(grounds)) for head, grounds in current if head)

    def _publish(self, heads: Sequence[Head], grounds: Sequence[Grounds | None]) -> None:
        self.catalog.put(heads)
        self.grounds.put(zip((head.memory for head in heads), grounds, strict=True))
        self._version += len(heads)

    def _delete(self, heads: Sequence[Head], action: Action, change: _Change) -> None:
        ids = [as_json([head.memory for head in heads])]
        with self.database.transaction() as cursor:
            if action is Action.FORGET:
                versions = self._join(
                    self.audit.versions_of(head.memory for head in heads), self._contents.stored
                )
                secret = self._marks["secret"]
                self.tombstones.add(
                    cursor, {(memory.id, tombstone_of(memory, secret)) for _, memory in versions}
                )
                # Each list of a file's errors repeats those that were still there.
                erase_events(
                    cursor,
                    f"""type = 'diagnostics' AND (body ->> 'file') IN
                        (SELECT unnest({items_of("files")}) FROM contents
                         WHERE events <> '' AND {OF_MEMORIES})""",
                    ids,
                )
            self._delete_rows(cursor, heads, action, change)
        self._unpublish(heads, action)

    def _delete_rows(self, cursor: Cursor, heads: Sequence[Head], action: Action, change: _Change) -> None:
        ids = [as_json([head.memory for head in heads])]
        erase_events(
            cursor, f"id IN (SELECT unnest({items_of('events')}) FROM contents WHERE {OF_MEMORIES})", ids
        )
        cursor.execute(f"DELETE FROM contents WHERE {OF_MEMORIES}", ids)
        self._append_records(partial(insert, cursor), [(action, head) for head in heads], change)

    def _unpublish(self, heads: Sequence[Head], action: Action) -> None:
        (self.catalog.forget if action is Action.FORGET else self.catalog.retract)(heads)
        self.grounds.put((head.memory, None) for head in heads)
        self._version += len(heads)

    def _append_memories(
        self, put: Put, memories: Sequence[Memory], change: _Change, new_keys: Iterator[int]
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
            records.append((Action.UPDATE if head else Action.CREATE, self._head(memory, key)))
        self._contents.add(put, contents)
        return self._append_records(put, records, change)

    def _append_records(
        self, put: Put, records: Sequence[tuple[Action, Head]], change: _Change
    ) -> list[Head]:
        # A hybrid clock: wall time, but always past the last record even if the wall clock is set back.
        self._clock = max(self._clock, to_microseconds(self._now()))
        rows, heads = [], []
        for action, head in giving_way(records):
            self._position += 1
            self._clock += 1
            heads.append(msgspec.structs.replace(head, clock=self._clock))
            rows.append(
                msgspec.structs.asdict(heads[-1])
                | {
                    "position": self._position,
                    "id": new_global_id(),
                    "device": change.cause.device or self.device,
                    "action": action,
                    "actor": change.cause.actor,
                    "reason": change.cause.reason,
                    "change": change.id,
                }
            )
        put("records", rows)
        return heads

    def _head(self, memory: Memory, key: int) -> Head:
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
            fingerprint=self.fingerprint(memory),
            pinned=memory.pinned,
            successor=memory.successor,
        )

    def _join(
        self, heads: Iterable[Head], fetch: Callable[[Sequence[int]], Mapping[int, Content]]
    ) -> Iterator[tuple[int, Memory]]:
        unread = iter(heads)
        while batch := list(islice(unread, _KEYS_PER_QUERY)):
            contents = fetch([head.key for head in batch])
            for head in batch:
                if head.key in contents:  # Otherwise it was erased a moment ago.
                    yield head.key, self._memory(head, contents[head.key])

    def _memory(self, head: Head, content: Content) -> Memory:
        return Memory(
            id=head.memory,
            title=content.title,
            text=content.text,
            kind=head.kind,
            state=head.state,
            scope=self.scope,
            source=head.source,
            confidence=head.confidence,
            time=from_microseconds(head.time),
            created=from_microseconds(head.created),
            updated=from_microseconds(head.updated),
            files=content.files,
            commits=content.commits,
            events=content.events,
            ref=content.ref,
            session=content.session,
            grounds=_GROUNDS.decode(content.grounds) if content.grounds else None,
            tags=content.tags,
            pinned=head.pinned,
            successor=head.successor,
            sources=content.sources,
            origin=content.origin,
            author=content.author,
            needs=content.needs,
        )


def is_erasing(folder: Path) -> bool:
    return (folder / _ERASING).exists()


def are_backups_tainted(folder: Path) -> bool:
    """Whether they may still have words that were erased."""
    try:
        return (folder / _ERASING).read_bytes() != _COMPACTION
    except FileNotFoundError:
        return False
