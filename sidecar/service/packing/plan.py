"""What a version of a pack would change in a store, sparing all that was done to its memories here."""

from collections.abc import Sequence
from datetime import datetime
from typing import Any

from msgspec.structs import asdict, replace

from sidecar.model.memory import CURRENT_STATES, EVERY_STATE, Filter, Memory, Source, State
from sidecar.model.packs import Pack, PackChange, Revised
from sidecar.store.memories import Store

_FOLLOWED = frozenset({"title", "text", "kind", "files", "tags", "state", "pinned"})


def ref_start(name: str) -> str:
    """A memory keeps its ref when it is reworded, exported or synced, so that is what ties it to its file."""
    return f"pack/{name}/"


class Plan:
    """Blocks. Hold the store's lock until it is carried out. To remove a pack, give no memories."""

    def __init__(self, store: Store, name: str, memories: Sequence[Memory], now: datetime) -> None:
        self.removed: list[Memory] = []
        self._added: list[Memory] = []
        self._changed: list[Revised] = []
        self._archived: list[Memory] = []
        self._forgotten = self._current = 0
        self._store = store
        self._now = now
        stored = _stored(store, name)
        self._kept = [memory.id for memory in stored if memory.source is not Source.PACK]
        self._touched = store.audit.changed_by_others((m.id for m in [*stored, *memories]), Source.PACK)
        # Sync, or linking two projects, can give one file two memories. A reworded one then stands.
        by_ref = {memory.ref: memory for memory in sorted(stored, key=lambda m: m.source is not Source.PACK)}
        for memory in memories:
            if (known := by_ref.get(memory.ref)) is None:
                self._add(memory)
            elif known.source is Source.PACK:
                self._follow(known, memory)
        standing = {by_ref[memory.ref].id for memory in memories if memory.ref in by_ref}
        for memory in stored:
            if memory.source is Source.PACK and memory.id not in standing:
                self._withdraw(memory, is_removal=not memories)

    @property
    def written(self) -> list[Memory]:
        return [*self._added, *(revised.after for revised in self._changed), *self._archived]

    def as_change(self, pack: Pack, *, applied: bool) -> PackChange:
        return PackChange(
            pack=replace(pack, memories=self._current + len(self._added)),
            applied=applied,
            added=self._added,
            changed=self._changed,
            removed=self.removed,
            archived=self._archived,
            kept=self._kept,
            forgotten=self._forgotten,
        )

    def _add(self, memory: Memory) -> None:
        store = self._store
        if store.was_forgotten(memory):
            self._forgotten += 1
        elif memory.id in self._touched and store.audit.last_actor(memory.id) is not Source.PACK:
            self._kept.append(memory.id)  # Reworded, and then moved to the other scope or given another ref.
        else:
            self._added.append(memory)

    def _follow(self, known: Memory, memory: Memory) -> None:
        after = replace(known, **{name: getattr(memory, name) for name in _FOLLOWED - self._altered(known)})
        if after.text != known.text and self._store.was_forgotten(after):
            self._forgotten += 1
            after = known
        elif after != known:
            time = known.time if after.text == known.text else memory.time
            after = replace(after, time=time, updated=self._now)
            if after.state is known.state:
                self._changed.append(Revised(known, after))
            else:
                self._added.append(after)
                return
        self._current += after.state in CURRENT_STATES

    def _withdraw(self, memory: Memory, *, is_removal: bool) -> None:
        altered = self._altered(memory)
        if not altered:
            self.removed.append(memory)
        elif memory.state in CURRENT_STATES:
            if is_removal or "state" not in altered:
                self._archived.append(replace(memory, state=State.ARCHIVED, updated=self._now))
            else:
                self._current += 1  # It was withdrawn before, and someone has brought it back.

    def _altered(self, memory: Memory) -> set[str]:
        """The fields that are not as the pack last set them."""
        if memory.id not in self._touched:
            return set()
        store = self._store
        given: dict[str, Any] = {}
        before: dict[str, Any] = {}
        records = zip(store.audit.of_memory(memory.id), store.audit.heads_of(memory.id), strict=True)
        for record, (_, head) in records:
            if (version := store.as_it_was(head)) is None:
                continue
            after = asdict(version)
            if not before:
                given = after | {"state": State.ACTIVE, "pinned": False}
            elif record.actor is Source.PACK:
                given |= {name: after[name] for name in _FOLLOWED if after[name] != before[name]}
            before = after
        return {name for name in _FOLLOWED if getattr(memory, name) != given[name]}


def _stored(store: Store, name: str) -> list[Memory]:
    """All that came from the pack, in any state, and whoever's they are by now."""
    filed = store.heads(Filter(states=EVERY_STATE, ref_start=ref_start(name)))
    # An import can name a pack, and give any ref or none.
    labelled = store.heads(Filter(states=EVERY_STATE, source=Source.PACK))
    memories = store.get(dict.fromkeys(head.memory for head in filed + labelled))
    return [memory for memory in memories if memory.pack == name or memory.source is not Source.PACK]
