"""Edits that lost to another device's. Each is a superseded memory until a person settles it. Blocks."""

from collections.abc import Container
from datetime import datetime

from msgspec.structs import replace

from sidecar.model.memory import Filter, Memory, Source, State, lost_edit_ref
from sidecar.model.requests import Keep
from sidecar.service.bank import Bank
from sidecar.store.memories import Store
from sidecar.store.pairs import Pair
from sidecar.sync.spaces.merging import WORTH_A_REVIEW

_WAITING = Filter(states=frozenset({State.SUPERSEDED}), ref_start=lost_edit_ref(""))
_KEPT = replace(_WAITING, states=frozenset({State.SUPERSEDED, State.ARCHIVED}))
_TAKEN_BACK = (*WORTH_A_REVIEW, "source", "origin", "author", "grounds")
_REASON = "it was edited on two devices at once, and the later edit stands for now"


def waiting_in(store: Store) -> list[Pair]:
    return [
        Pair(head.memory, head.successor, _REASON, is_settled=False)
        for head in store.heads(_WAITING)
        if head.successor and store.catalog.head(head.successor)
    ]


def of(store: Store, memory_ids: Container[str]) -> list[Memory]:
    """They are versions of those memories, and are moved and forgotten with them."""
    return store.get(store.succeeded_by(memory_ids, _KEPT))


def orphaned(store: Store) -> list[Memory]:
    """Those that wait, though the memory that beat them is not here."""
    return store.get(
        head.memory for head in store.heads(_WAITING) if not store.catalog.head(head.successor or "")
    )


def standing_alone(lost: Memory) -> Memory:
    return replace(lost, state=State.ACTIVE, successor=None, ref=None)


def lost_to(memory: Memory, other: Memory) -> bool:
    return memory.ref == lost_edit_ref(other.id) and memory.state in _KEPT.states


def settle(bank: Bank, lost: Memory, winner: Memory, keep: Keep, actor: Source, now: datetime) -> None:
    """The outcome is all in the two memories, so that it travels with them. Hold the store's lock."""
    settled = [replace(lost, state=State.ARCHIVED), winner]
    if keep == "both":
        settled[0] = standing_alone(lost)
        bank.store.pairs.settle(lost.id, winner.id)
    elif keep == "earlier":
        settled[1] = replace(winner, **{name: getattr(lost, name) for name in _TAKEN_BACK})
    if changed := [replace(memory, updated=now) for memory in settled if memory not in (lost, winner)]:
        bank.write(
            changed,
            actor,
            f"of two edits to {winner.id}, review kept {'both' if keep == 'both' else f'the {keep}'}",
        )
