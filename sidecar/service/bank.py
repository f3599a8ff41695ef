"""A store together with its indexes, kept in step."""

import threading
from collections import Counter, deque
from collections.abc import Callable, Container, Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from datetime import datetime
from pathlib import Path

from sidecar.client.system import return_free_memory
from sidecar.embed.encoder import Encoder
from sidecar.model.memory import Cause, Memory, Scope, Source
from sidecar.recall.keywords import KeywordIndex
from sidecar.recall.meaning import MeaningIndex
from sidecar.service.sieve import Outcome, Sieve
from sidecar.store.database import Cursor, delete_database
from sidecar.store.files import KEYWORDS, STORE, VECTORS
from sidecar.store.memories import Store
from sidecar.store.priority import giving_way

_VECTORS_PER_STEP = 32
_BULK_MEMORIES = 500
_LARGE_MEMORIES = 5000
_HUGE_MEMORIES = 20_000


class Bank:
    """Safe for several threads, of which only one at a time may call `tidy` or `embed`. Every call blocks."""

    def __init__(self, folder: Path, scope: Scope, device: str, now: Callable[[], datetime]) -> None:
        folder.mkdir(parents=True, exist_ok=True)
        self.folder = folder
        self.store = Store(folder / STORE, scope, device, now)
        try:
            self.keywords = KeywordIndex(folder / KEYWORDS, self.store)
        except BaseException:
            self.store.close()
            raise
        self.meaning: MeaningIndex | None = None
        self._vectors_path = folder / VECTORS
        self._attaching = threading.Condition()
        self._meaning_users = 0
        self._fresh: deque[int] = deque(maxlen=_VECTORS_PER_STEP)
        self._embedded_since_trim = 0
        self._fillers: list[None] = []

    @property
    def failed(self) -> bool:
        """Whether a file has given an error, after which the bank must be opened afresh."""
        meaning = self.meaning
        vectors_failed = meaning is not None and meaning.file.database.failed
        return self.store.database.failed or self.keywords.failed or vectors_failed

    def count_without_vectors(self, encoder: Encoder | None) -> int:
        """Whoever asks may be waiting for them, so those that were put off become due."""
        with self._meaning_of(encoder) as meaning:
            if meaning:
                meaning.put_nothing_off()
            return len(meaning.missing()) if meaning else int(self.store.catalog.live().sum())

    def add(
        self,
        batches: Iterable[Sequence[Memory]],
        actor: Source,
        *,
        restored: Container[str] = (),
        marks: Mapping[str, str] | None = None,
        reason: str = "",
    ) -> Counter[Outcome]:
        """Store, all or none, those that are neither here already nor forgotten.

        `restored` are ids from an export: each is a memory of its own even if another has its text.
        """
        with self.store.lock:
            sieve = Sieve(self.store, restored)
            first_key = self.store.catalog.next_key
            self.store.write(map(sieve.new_among, batches), actor, marks=marks, reason=reason)
            keys = range(first_key, self.store.catalog.next_key)
            outcomes = sieve.outcomes
            if len(keys) >= _HUGE_MEMORIES:  # Make room for their terms.
                del sieve
                self.store.database.release_memory()
                return_free_memory()
            self.keywords.add(self.store.read(keys))
            if len(keys) <= _VECTORS_PER_STEP:
                self._fresh.extend(keys)
            return outcomes

    def write(
        self,
        memories: Sequence[Memory],
        actor: Source,
        reason: str = "",
        *,
        retracted: Iterable[str] = (),
        marks: Mapping[str, str] | None = None,
    ) -> None:
        """Write or retract a few, as one change. On return they are durable, and recall finds them."""
        with self.store.lock:
            first_key = self.store.catalog.next_key
            self.store.write([memories], actor, reason=reason, retracted=retracted, marks=marks)
            self._index(memories, first_key)

    def write_changes(
        self, changes: Mapping[Cause, Sequence[Memory]], besides: Callable[[Cursor], None]
    ) -> None:
        """As `write`, for each cause, and all in one transaction with what `besides` writes."""
        with self.store.lock:
            first_key = self.store.catalog.next_key
            self.store.write_changes({cause: [memories] for cause, memories in changes.items()}, besides)
            self._index([memory for memories in changes.values() for memory in memories], first_key)

    def write_unjudged(self, memory: Memory) -> None:
        """As `write`, and quicker, for a new memory that is still to be reconciled."""
        with self.store.lock:
            first_key = self.store.catalog.next_key
            self.store.write_unjudged(memory, memory.source)
            self._index([memory], first_key)

    @contextmanager
    def filling(self) -> Iterator[None]:
        """Around a run of large writes, after each of which the whole index would be sealed again."""
        self._fillers.append(None)
        try:
            yield
        finally:
            self._fillers.pop()

    @contextmanager
    def recalling(self, encoder: Encoder | None) -> Iterator[None]:
        """Search inside this, so that no other model's index takes the place of this one's meanwhile.

        It embeds what was just written, so that it is found by meaning too. A backlog is left to `embed`.
        """
        with self._meaning_of(encoder) as meaning:
            if meaning and len(missing := meaning.missing()):
                meaning.fill(missing.tolist() if len(missing) <= _VECTORS_PER_STEP else list(self._fresh))
            yield

    def tidy(self, encoder: Encoder | None) -> bool:
        """Scrub, stock, seal or release memory, saying whether any was needed."""
        collect = self.store.catalog.next_key >= _LARGE_MEMORIES
        if self.store.needs_scrub:
            with self._meaning_of(encoder):  # Or the vectors that stay would be thrown out too.
                self.store.scrub(self._scrub_indexes)
        elif not self.store.is_stocked:
            self.store.stock()
        elif self.keywords.needs_seal and not self._fillers:
            return_free_memory(collect=collect)  # What an import left, before the build adds to it.
            self.keywords.seal()
        elif self.store.database.is_swollen:
            self.store.database.release_memory()
            collect = True
        else:
            return False
        return_free_memory(collect=collect)
        return True

    def embed(self, encoder: Encoder | None) -> bool:
        """Embed a few of the newest memories that have no vector, saying whether there were any."""
        with self._meaning_of(encoder) as meaning:
            if meaning is None or not len(missing := meaning.missing()):
                return False
            meaning.fill(missing[-_VECTORS_PER_STEP:].tolist())
            self._embedded_since_trim += min(len(missing), _VECTORS_PER_STEP)
            if len(missing) <= _VECTORS_PER_STEP and self._embedded_since_trim >= _BULK_MEMORIES:
                self._embedded_since_trim = 0
                meaning.file.database.release_memory()
                self.store.database.release_memory()
                return_free_memory()
            return True

    def close(self) -> None:
        self.keywords.close()
        if self.meaning is not None:
            self.meaning.close()
        self.store.close()

    def _index(self, memories: Sequence[Memory], first_key: int) -> None:
        for memory in giving_way(memories):
            if (head := self.store.catalog.head(memory.id)) and head.key >= first_key:
                self.keywords.add([(head.key, memory)])
                self._fresh.append(head.key)

    @contextmanager
    def _meaning_of(self, encoder: Encoder | None) -> Iterator[MeaningIndex | None]:
        with self._attaching:
            meaning = self._attach(encoder) if encoder else None
            self._meaning_users += meaning is not None
        try:
            yield meaning
        finally:
            if meaning is not None:
                with self._attaching:
                    self._meaning_users -= 1
                    self._attaching.notify_all()

    def _attach(self, encoder: Encoder) -> MeaningIndex | None:
        """A new model's index replaces the old one once nobody uses that. A retired model gets none anew."""
        while self.meaning is None or self.meaning.encoder is not encoder:
            if encoder.is_retired:
                return None
            if self._meaning_users:
                self._attaching.wait()
                continue
            earlier, self.meaning = self.meaning, None
            if earlier is not None:
                earlier.close()
            self.meaning = MeaningIndex(self._vectors_path, self.store, encoder)
        return self.meaning

    def _scrub_indexes(self) -> None:
        self.keywords.seal()
        with ExitStack() as held:
            with self._attaching:
                # Whichever model's it is, since the one that `tidy` was given may have been retired.
                meaning = held.enter_context(self._meaning_of(self.meaning.encoder if self.meaning else None))
                if meaning is None:
                    delete_database(self._vectors_path)
                    return
            meaning.scrub()
