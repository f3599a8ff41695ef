"""Storing what is imported, and following a source that has changed since. Blocks, and is safe to repeat."""

import zlib
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from datetime import datetime

import msgspec
from msgspec.structs import replace

from sidecar.capture.drafts import draft
from sidecar.model import requests
from sidecar.model.errors import InvalidInput
from sidecar.model.memory import EVERY_STATE, WRITTEN_KINDS, Filter, Memory, Scope, Source, State
from sidecar.model.paging import entries_on
from sidecar.model.results import Imported
from sidecar.service.bank import Bank
from sidecar.service.curating.fading import confirm
from sidecar.service.curating.forgotten import bars_import
from sidecar.service.curating.reconciling import reconcile_imported
from sidecar.service.sieve import Outcome
from sidecar.service.workspace import Workspace
from sidecar.store.memories import Store
from sidecar.store.priority import as_bulk, giving_way

_FOLLOWED = ("title", "text", "kind", "state", "files", "tags")


@as_bulk()
def import_entries(workspace: Workspace, request: requests.Import, now: datetime) -> Imported:
    """Every entry is checked before any is stored."""
    banks = {scope: bank for scope in request.pages for bank in workspace.banks(scope)}
    outcomes: Counter[Outcome] = Counter()
    restored: set[str] = set()
    fresh: dict[Scope, list[str]] = {scope: [] for scope in banks}
    anchorer = workspace.anchorer()

    def checked(page: str) -> bytes:
        memories = []
        for line, entry in giving_way(entries_on(page).items()):
            try:
                memory = draft(entry, None if entry.id else workspace.root, now)
            except InvalidInput as error:
                raise InvalidInput(f"line {line}: {error}", "entries") from None
            if bars_import(workspace, memory):
                outcomes[Outcome.FORGOTTEN] += 1
                continue
            memories.append(anchorer.ground_imported(memory) if anchorer and not entry.id else memory)
            if entry.id:
                restored.add(entry.id)
            else:
                fresh[memory.scope].append(memory.id)
        return zlib.compress(msgspec.msgpack.encode(memories), level=1)

    drafted = {scope: [checked(page) for page in pages] for scope, pages in request.pages.items()}
    updated = withdrawn = 0
    for scope, pages in drafted.items():
        bank = banks[scope]
        batches: Iterable[list[Memory]] = _unpacked(pages)
        with bank.store.lock:
            if request.key is not None:
                following = _Following(bank, workspace.user.bank.store, request.key, now)
                batches = [following.new_among(batch) for batch in batches]
                outcomes[Outcome.KNOWN] += following.known
                updated += following.update()
                withdrawn += following.conclude() if request.is_whole else 0
            outcomes += bank.add(batches, Source.IMPORT, restored=restored)
        reconcile_imported(bank, list(filter(bank.store.catalog.head, fresh[scope])), now)
    return Imported(
        imported=outcomes[Outcome.NEW],
        known=outcomes[Outcome.KNOWN],
        forgotten=outcomes[Outcome.FORGOTTEN],
        updated=updated,
        withdrawn=withdrawn,
    )


def _unpacked(pages: list[bytes]) -> Iterator[list[Memory]]:
    """Each is let go as it is read."""
    while pages:
        yield msgspec.msgpack.decode(zlib.decompress(pages.pop(0)), type=list[Memory])


class _Following:
    """One source's entries, held against what it gave before. Whatever someone has changed since is left."""

    def __init__(self, bank: Bank, user: Store, key: str, now: datetime) -> None:
        self.known = 0
        self._bank = bank
        self._stores = dict.fromkeys([bank.store, user])
        self._now = now
        self._still_said: list[str] = []
        # Two devices that imported one source before they synced have each entry twice.
        self._unmet: dict[str | None, list[Memory]] = defaultdict(list)
        for memory in _all(bank.store, Filter(ref_start=key)):
            self._unmet[memory.ref].append(memory)
        self._changed: list[Memory] = []
        self._texts: dict[int, list[tuple[Store, str, State]]] | None = None

    def new_among(self, memories: Sequence[Memory]) -> list[Memory]:
        new = []
        for memory in memories:
            twins = self._unmet.pop(memory.ref, [])[::-1]
            stored = min(twins, key=lambda twin: twin.state is State.SUPERSEDED, default=None)
            if self._bank.store.was_forgotten(memory) and not (stored and stored.text == memory.text):
                new.append(memory)  # For the sieve to count, and leave out.
            elif stored is None and not self._is_said_elsewhere(memory):
                new.append(memory)
            elif stored and (changes := self._changes(stored, memory)):
                self._changed.append(replace(stored, grounds=memory.grounds, updated=self._now, **changes))
            else:
                self.known += 1
                self._still_said += [stored.id] if stored and memory.state is State.ACTIVE else []
        return new

    def update(self) -> int:
        if self._changed:
            self._bank.write(self._changed, Source.IMPORT, "it changed in its source")
        return len(self._changed)

    def conclude(self) -> int:
        """For a file read whole: what it still says is confirmed, and the rest archived. Returns how many."""
        confirm(self._bank, self._still_said, self._now)
        gone = [
            replace(memory, state=State.ARCHIVED, updated=self._now)
            for twins in self._unmet.values()
            if any(map(self._was_imported_here, twins))
            for memory in twins
            if memory.state is State.ACTIVE and self._as_imported(memory.id)
        ]
        if gone:
            self._bank.write(gone, Source.IMPORT, "its file no longer says it")
        return len(gone)

    def _changes(self, stored: Memory, memory: Memory) -> dict[str, object]:
        """What the source has changed since, which leaves alone what upkeep has."""
        imported = _followed(stored) != _followed(memory) and self._as_imported(stored.id)
        changes = _followed(memory).items() - _followed(imported).items() if imported else ()
        return dict(changes) | ({"state": memory.state, "successor": None} if changes else {})

    def _as_imported(self, memory_id: str) -> Memory | None:
        """None if a person or an agent has changed it since."""
        store = self._bank.store
        records = zip(store.audit.of_memory(memory_id), store.audit.heads_of(memory_id), strict=True)
        made = [(one.actor, head) for one, (_, head) in records if one.actor is not Source.SIDECAR]
        return store.as_it_was(made[-1][1]) if made and made[-1][0] is Source.IMPORT else None

    def _was_imported_here(self, memory: Memory) -> bool:
        """Another device's file of the same name may be another file."""
        store = self._bank.store
        return any(record.device == store.device for record in store.audit.of_memory(memory.id)[:1])

    def _is_said_elsewhere(self, memory: Memory) -> bool:
        """Two files often have the same line. One that its own file has withdrawn does not count."""
        if memory.kind not in WRITTEN_KINDS:
            return False
        if self._texts is None:
            self._texts = {}
            for store in self._stores:
                for other in _all(store, Filter(kinds=WRITTEN_KINDS, without_packs=True)):
                    self._texts.setdefault(_text_key(other), []).append((store, other.id, other.state))
        return any(
            state is State.ACTIVE or store.audit.last_actor(memory_id) is not Source.IMPORT
            for store, memory_id, state in self._texts.get(_text_key(memory), [])
        )


def _all(store: Store, wanted: Filter) -> Iterator[Memory]:
    keys = (head.key for head in store.heads(replace(wanted, states=EVERY_STATE)))
    return (memory for _, memory in store.read(keys))


def _followed(memory: Memory) -> dict[str, object]:
    return {name: getattr(memory, name) for name in _FOLLOWED}


def _text_key(memory: Memory) -> int:
    return hash(" ".join(memory.titled_text.split()))
