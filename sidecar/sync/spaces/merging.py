"""Stamping a device's own edits, and merging two states of a memory the same way everywhere.

Merging is commutative, associative and idempotent, so order and repetition do not matter.
"""

from collections.abc import Iterable

from msgspec import Struct
from msgspec.structs import replace

from sidecar.model.ids import derived_memory_id
from sidecar.model.memory import Kind, Memory, State, lost_edit_ref
from sidecar.model.pedigree import FORGOTTEN, Pedigree, Stamp, hash_of
from sidecar.model.times import to_microseconds

# Edits to different parts both stand. Devices must agree on these, so a change here is a new format.
_PARTS = {
    "words": ("title", "text", "source", "origin"),
    "kind": ("kind",),
    "files": ("files",),
    "tags": ("tags",),
    "needs": ("needs",),
    "pin": ("pinned",),
    "fate": ("state", "successor"),
    "grounds": ("grounds", "confidence", "commits", "sources", "ref", "time", "created"),
    "updated": ("updated",),
}
WORTH_A_REVIEW = ("title", "text", "kind", "files", "tags", "needs")
"""An edit to one of these is kept if it loses."""


class Edition(Struct, frozen=True):
    """One state of a memory."""

    pedigree: Pedigree
    memory: Memory | None = None
    """None if it was taken back or forgotten."""

    @property
    def is_whole(self) -> bool:
        """Whether its two halves go together, as those from another device should."""
        if self.memory is None:
            return not (self.pedigree.is_there or self.pedigree.stamps)
        return self.pedigree.is_there and self.pedigree.stamps.keys() == _PARTS.keys()


def edited(earlier: Pedigree | None, memory: Memory, pen: str, worded: int | None = None) -> Pedigree:
    """With a stamp on each part that is not as it was. `worded` is when its text last changed."""
    earlier = earlier or Pedigree(life=0)
    changed = changed_parts(earlier, memory)
    if changed.keys() <= {"updated"}:  # Fading moves it, and is this device's affair.
        return earlier
    past = max(earlier.seen.values(), default=0)
    clock = max(to_microseconds(memory.updated), past) + 1
    stamps = {part: Stamp(clock, pen, value) for part, value in changed.items()}
    if worded is not None and "words" in stamps:  # Or a later pin would make an earlier edit win.
        stamps["words"] = replace(stamps["words"], clock=min(clock, max(worded, past) + 1))
    return replace(
        earlier,
        life=earlier.life | 1,
        stamps=earlier.stamps | stamps,
        seen=earlier.seen | {pen: clock},
        # What came through a file or another tool is either private, or in each member's clone.
        is_common=earlier.is_common or not (memory.kind is Kind.SESSION or memory.origin),
    )


def cleared(pedigree: Pedigree) -> Pedigree:
    return replace(pedigree, cleared=max(pedigree.cleared, *pedigree.seen.values(), 0) + 1)


def changed_parts(earlier: Pedigree | None, memory: Memory) -> dict[str, int]:
    """With the hash of each one's value."""
    stamps = earlier.stamps if earlier else {}
    hashes = {
        part: hash_of([getattr(memory, name) for name in names], size=6) for part, names in _PARTS.items()
    }
    return {part: value for part, value in hashes.items() if part not in stamps or stamps[part].hash != value}


def retracted(earlier: Pedigree) -> Pedigree:
    return replace(earlier, life=earlier.life + earlier.is_there, stamps={})


def forgotten(earlier: Pedigree | None, *, is_pruned: bool) -> Pedigree:
    return Pedigree(life=FORGOTTEN, is_common=earlier is not None and earlier.is_common, is_pruned=is_pruned)


def merge(ours: Edition, theirs: Edition) -> tuple[Edition, list[Edition]]:
    """Also gives, as memories of their own, the edits that lost to one made in ignorance of them."""
    both = ours.pedigree, theirs.pedigree
    life, is_common = max(one.life for one in both), any(one.is_common for one in both)
    if life == FORGOTTEN:
        is_pruned = all(one.is_pruned for one in both if one.is_forgotten)
        return Edition(Pedigree(life=life, is_common=is_common, is_pruned=is_pruned)), []
    seen = {pen: max(one.seen.get(pen, 0) for one in both) for one in both for pen in one.seen}
    pedigree = Pedigree(life=life, seen=seen, is_common=is_common, cleared=max(one.cleared for one in both))
    if ours.memory and theirs.memory and ours.pedigree.life == theirs.pedigree.life:
        stamps = {part: max(one.stamps[part] for one in both) for part in _PARTS}
        won = [part for part in _PARTS if stamps[part] != ours.pedigree.stamps[part]]
        memory = _with_conversation(
            _with_parts(ours.memory, theirs.memory, won), theirs.memory, "updated" in won
        )
        if theirs.memory.author is None and stamps["words"] == theirs.pedigree.stamps["words"]:
            memory = replace(memory, author=None)  # One's own words, which came by way of the team first.
        merged = Edition(replace(pedigree, stamps=stamps), memory)
    else:
        later = max(ours, theirs, key=lambda edition: edition.pedigree.life)
        merged = Edition(replace(pedigree, stamps=later.pedigree.stamps), later.memory)
    lost = [_lost(ours, theirs.pedigree, merged), _lost(theirs, ours.pedigree, merged)]
    return merged, [edition for edition in lost if edition]


def _with_parts(memory: Memory, other: Memory, parts: Iterable[str]) -> Memory:
    names = [name for part in parts for name in _PARTS[part]]
    names += ["author"] if "text" in names else []
    return replace(memory, **{name: getattr(other, name) for name in names})


def _with_conversation(memory: Memory, other: Memory, is_other_later: bool) -> Memory:
    """Its conversation and events are in no part, since a team's copy comes without them."""
    first, second = (other, memory) if is_other_later else (memory, other)
    return replace(memory, session=first.session or second.session, events=first.events or second.events)


def _lost(edition: Edition, rival: Pedigree, merged: Edition) -> Edition | None:
    """Every device that meets the same two edits makes the same memory, with the same stamps."""
    own, stands = edition.memory, merged.memory
    if own is None or own.kind is Kind.SESSION:
        return None
    unseen = {
        part: stamp
        for part, stamp in edition.pedigree.stamps.items()
        if stamp != merged.pedigree.stamps.get(part)
        and not rival.has_seen(stamp)
        and any(
            name in WORTH_A_REVIEW and (stands is None or getattr(own, name) != getattr(stands, name))
            for name in _PARTS[part]
        )
    }
    if not unseen:
        return None
    stamp = max(unseen.values())
    name = derived_memory_id(f"lost edit {own.id} {[unseen[part].hash for part in sorted(unseen)]}")
    if stands is None:  # There is nothing to hold it against, so it stands by itself.
        copy = replace(own, id=name)
    else:
        copy = replace(
            _with_parts(stands, own, [*unseen, "updated"]),
            id=name,
            state=State.SUPERSEDED,
            successor=own.id,
            pinned=False,
            ref=lost_edit_ref(own.id),
        )
    # As old as the edit, or a device that met it late would undo what a person had settled.
    stamps = {part: replace(stamp, hash=value) for part, value in changed_parts(None, copy).items()}
    return Edition(
        Pedigree(stamps=stamps, seen={stamp.pen: stamp.clock}, is_common=merged.pedigree.is_common), copy
    )
