"""Storing what is imported, and following a source that has changed since. Blocks, and is safe to repeat."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from datetime import datetime

import msgspec
from msgspec.structs import replace

from sidecar.capture.drafts import draft
from sidecar.model import requests
from sidecar.model.errors import InvalidInput
from sidecar.model.memory import WRITTEN_KINDS, Filter, Memory, Scope, Source, State
from sidecar.model.results import Imported
from sidecar.service.bank import Bank
from sidecar.service.reconciling import reconcile_imported
from sidecar.service.sieve import Outcome
from sidecar.service.workspace import Workspace
from sidecar.store.memories import Store

_EVERY_STATE = frozenset(State)
_FOLLOWED = ("title", "text", "kind", "state", "files", "tags")


def import_entries(workspace: Workspace, request: requests.Import, now: datetime) -> Imported:
    """Every entry is checked before any is stored."""
    banks = {scope: bank for scope in request.pages for bank in workspace.banks(scope)}
    restored: set[str] = set()
    fresh: dict[Scope, list[str]] = {scope: [] for scope in banks}
    anchorer = workspace.anchorer()

    def checked(page: str) -> bytes:
        memories = []
        for line, entry in requests.read_page(page).items():
            try:
                memory = draft(entry, None if entry.id else workspace.root, now)
            except InvalidInput as error:
                raise InvalidInput(f"line {line}: {error}") from None
            memories.append(anchorer.ground_imported(memory) if anchorer and not entry.id else memory)
            if entry.id:
                restored.add(entry.id)
            else:
                fresh[memory.scope].append(memory.id)
        return msgspec.msgpack.encode(memories)

    drafted = {scope: [checked(page) for page in pages] for scope, pages in request.pages.items()}
    outcomes: Counter[Outcome] = Counter()
    updated = withdrawn = 0
    for scope, pages in drafted.items():
        bank = banks[scope]
        batches: Iterable[list[Memory]] = (msgspec.msgpack.decode(page, type=list[Memory]) for page in pages)
        with bank.store.lock:
            if request.key is not None:
                following = _Following(bank, request.key, now)
                batches = [following.new_among(batch) for batch in batches]
                outcomes[Outcome.KNOWN] += following.known
                updated += following.update()
                withdrawn += following.withdraw() if request.is_whole else 0
            outcomes += bank.add(batches, Source.IMPORT, restored=restored)
        reconcile_imported(bank, list(filter(bank.store.catalog.head, fresh[scope])), now)
    return Imported(
        imported=outcomes[Outcome.NEW],
        known=outcomes[Outcome.KNOWN],
        forgotten=outcomes[Outcome.FORGOTTEN],
        updated=updated,
        withdrawn=withdrawn,
    )


class _Following:
    """One source's entries, held against what it gave before. Whatever someone has changed since is left."""

    def __init__(self, bank: Bank, key: str, now: datetime) -> None:
        self.known = 0
        self._bank = bank
        self._now = now
        self._unmet = {memory.ref: memory for memory in _all(bank.store, Filter(ref_start=key))}
        self._changed: list[Memory] = []
        self._texts: dict[int, list[str]] | None = None

    def new_among(self, memories: Sequence[Memory]) -> list[Memory]:
        new = []
        for memory in memories:
            stored = self._unmet.pop(memory.ref, None)
            if stored is None and not self._is_said_elsewhere(memory):
                new.append(memory)
            elif stored and _followed(stored) != _followed(memory) and self._is_untouched(stored.id):
                renewed = replace(stored, grounds=memory.grounds, updated=self._now, **_followed(memory))
                if self._bank.store.was_forgotten(memory):
                    new.append(memory)  # For the sieve to count, and leave out.
                else:
                    self._changed.append(renewed)
            else:
                self.known += 1
        return new

    def update(self) -> int:
        if self._changed:
            self._bank.write(self._changed, Source.IMPORT, "it changed in its source")
        return len(self._changed)

    def withdraw(self) -> int:
        gone = [
            replace(memory, state=State.ARCHIVED, updated=self._now)
            for memory in self._unmet.values()
            if (memory.source, memory.state, memory.pinned) == (Source.IMPORT, State.ACTIVE, False)
        ]
        if gone:
            self._bank.write(gone, Source.IMPORT, "its file no longer says it")
        return len(gone)

    def _is_untouched(self, memory_id: str) -> bool:
        return self._bank.store.audit.last_actor(memory_id) is Source.IMPORT

    def _is_said_elsewhere(self, memory: Memory) -> bool:
        """Two files often have the same line. One that its own file has withdrawn does not count."""
        if memory.kind not in WRITTEN_KINDS:
            return False
        if self._texts is None:
            self._texts = {}
            for other in _all(self._bank.store, Filter(kinds=WRITTEN_KINDS)):
                self._texts.setdefault(_text_key(other), []).append(other.id)
        heads = map(self._bank.store.catalog.head, self._texts.get(_text_key(memory), []))
        return any(
            head and (head.state is State.ACTIVE or not self._is_untouched(head.memory)) for head in heads
        )


def _all(store: Store, wanted: Filter) -> Iterator[Memory]:
    keys = (head.key for head in store.heads(replace(wanted, states=_EVERY_STATE)))
    return (memory for _, memory in store.read(keys))


def _followed(memory: Memory) -> dict[str, object]:
    return {name: getattr(memory, name) for name in _FOLLOWED}


def _text_key(memory: Memory) -> int:
    return hash(" ".join(memory.titled_text.split()))
