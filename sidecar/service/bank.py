"""A store together with its indexes, kept in step."""

import threading
from collections import deque
from collections.abc import Callable, Collection, Mapping, Sequence
from datetime import datetime
from enum import Enum, auto
from pathlib import Path

from sidecar.client.system import return_free_memory
from sidecar.embed.encoder import Encoder
from sidecar.model.events import Event
from sidecar.model.memory import Memory, Scope, Source
from sidecar.recall.keywords import KeywordIndex
from sidecar.recall.meaning import MeaningIndex
from sidecar.store.database import delete_database
from sidecar.store.memories import Store

_VECTORS_PER_STEP = 32
_BULK_MEMORIES = 500


class Outcome(Enum):
    NEW = auto()
    KNOWN = auto()
    FORGOTTEN = auto()


class Bank:
    """Safe for several threads, of which only one at a time may call `work`. Every call blocks."""

    def __init__(self, folder: Path, scope: Scope, device: str, now: Callable[[], datetime]) -> None:
        folder.mkdir(parents=True, exist_ok=True)
        self.store = Store(folder / "memory.duckdb", scope, device, now)
        try:
            self.keywords = KeywordIndex(folder / "keywords.duckdb", self.store)
        except BaseException:
            self.store.database.close()
            raise
        self.meaning: MeaningIndex | None = None
        self._vectors_path = folder / "vectors.duckdb"
        self._attaching = threading.Lock()
        self._fresh: deque[int] = deque(maxlen=_VECTORS_PER_STEP)
        self._embedded_since_trim = 0

    @property
    def failed(self) -> bool:
        """Whether a file has given an error, after which the bank must be opened afresh."""
        vectors_failed = self.meaning is not None and self.meaning.file.database.failed
        return self.store.database.failed or self.keywords.failed or vectors_failed

    def count_without_vectors(self, encoder: Encoder | None) -> int:
        return len(self._attach(encoder).missing()) if encoder else int(self.store.catalog.live().sum())

    def add(
        self,
        memories: Sequence[Memory],
        actor: Source,
        *,
        restored: Collection[str] = (),
        events: Sequence[Event] = (),
        marks: Mapping[str, str] | None = None,
    ) -> list[Outcome]:
        """Store, all or none, those that are neither here already nor forgotten.

        `restored` are ids from an export: each is a memory of its own even if another has its text.
        """
        with self.store.lock:
            catalog = self.store.catalog
            fingerprints = [self.store.fingerprint(memory) for memory in memories]
            twins = self.store.ids_by_fingerprint(fingerprints)
            stored = self.store.get({*(name for ids in twins.values() for name in ids), *restored})
            by_id = {memory.id: memory for memory in stored}
            identities = {_identity(memory) for memory in stored}
            new: dict[str, Memory] = {}
            outcomes = []
            for memory, fingerprint in zip(memories, fingerprints, strict=True):
                if memory.id in restored:
                    known = memory.id in new or (
                        memory.id in by_id and not _is_newer(memory, by_id[memory.id])
                    )
                else:
                    known = catalog.head(memory.id) is not None or _identity(memory) in identities
                if known:
                    outcomes.append(Outcome.KNOWN)
                elif any(map(catalog.is_forgotten, [memory.id, *twins.get(fingerprint, [])])):
                    outcomes.append(Outcome.FORGOTTEN)
                else:
                    outcomes.append(Outcome.NEW)
                    new[memory.id] = memory
                    identities.add(_identity(memory))
            self.write(list(new.values()), actor, events=events, marks=marks)
            return outcomes

    def find_twin(self, memory: Memory) -> Memory | None:
        """A stored memory that says exactly the same."""
        twins = self.store.ids_by_fingerprint([self.store.fingerprint(memory)])
        stored = self.store.get(name for ids in twins.values() for name in ids)
        return next((twin for twin in stored if _identity(twin) == _identity(memory)), None)

    def write(
        self,
        memories: Sequence[Memory],
        actor: Source,
        *,
        events: Sequence[Event] = (),
        marks: Mapping[str, str] | None = None,
    ) -> None:
        """Create or update. On return they are durable, and the next recall finds them."""
        with self.store.lock:
            fresh = self.store.write(memories, actor, events=events, marks=marks)
            self.keywords.add(fresh.items())
            if len(fresh) <= _VECTORS_PER_STEP:
                self._fresh.extend(fresh)

    def prepare_for_recall(self, encoder: Encoder) -> None:
        """Embed what was just written, so that it is found by meaning too. A backlog is left to `work`."""
        meaning = self._attach(encoder)
        missing = meaning.missing()
        if len(missing):
            meaning.fill(missing.tolist() if len(missing) <= _VECTORS_PER_STEP else list(self._fresh))

    def work(self, encoder: Encoder | None) -> bool:
        """Do one piece of background work, saying whether there was any."""
        meaning = self._attach(encoder) if encoder else None
        if self.store.needs_scrub:
            self.store.scrub(self._scrub_indexes)
            return_free_memory()
        elif self.keywords.needs_seal:
            self.keywords.seal()
            return_free_memory()
        elif meaning and len(missing := meaning.missing()):
            meaning.fill(missing[-_VECTORS_PER_STEP:].tolist())
            self._embedded_since_trim += min(len(missing), _VECTORS_PER_STEP)
            if len(missing) <= _VECTORS_PER_STEP and self._embedded_since_trim >= _BULK_MEMORIES:
                self._embedded_since_trim = 0
                meaning.file.database.release_memory()
                self.store.database.release_memory()
                return_free_memory()
        else:
            return False
        return True

    def close(self) -> None:
        self.keywords.close()
        if self.meaning is not None:
            self.meaning.close()
        self.store.database.close()

    def _attach(self, encoder: Encoder) -> MeaningIndex:
        with self._attaching:
            if self.meaning is None:
                self.meaning = MeaningIndex(self._vectors_path, self.store, encoder)
            return self.meaning

    def _scrub_indexes(self) -> None:
        self.keywords.seal()
        with self._attaching:
            if self.meaning is None:
                delete_database(self._vectors_path)
                return
        self.meaning.scrub()


def _identity(memory: Memory) -> tuple[object, ...]:
    # A time that merely says when it was stored does not make it another memory.
    time = None if memory.time == memory.created else memory.time
    return memory.text, memory.title, memory.kind, memory.files, memory.ref, memory.session, time


def _is_newer(exported: Memory, stored: Memory) -> bool:
    # A commit that was only just read from git again knows less than its exported memory.
    is_reloaded = stored.source is Source.GIT and stored.created == stored.updated > exported.created
    return is_reloaded or exported.updated > stored.updated
