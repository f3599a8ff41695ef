"""Archiving what has faded, and bringing back what is confirmed. Every call blocks."""

from collections.abc import Iterable
from datetime import datetime

from msgspec.structs import replace

from sidecar.curate.strength import FADED, is_spared, strength_of
from sidecar.model.memory import FOREIGN_SOURCES, Filter, Kind, Source, State
from sidecar.service.bank import Bank

# After any break, however long, the brief can still say where work stopped.
_SESSIONS_SPARED = 3
_MOST_AT_ONCE = 2000


def fade(bank: Bank, now: datetime) -> int:
    """Returns how many were archived. A card lasts as long as what it cites."""
    store = bank.store
    with store.lock:
        heads = store.heads(Filter(kinds=frozenset(Kind) - {Kind.CARD}))
        sessions = sorted((head for head in heads if head.kind is Kind.SESSION), key=lambda head: head.time)
        latest = {head.memory for head in sessions[-_SESSIONS_SPARED:]}
        faded = [
            head.memory
            for head in heads
            if not (is_spared(head) or head.memory in latest or head.source in FOREIGN_SOURCES)
            and strength_of(head, store.uses.of(head.memory), now) < FADED
        ]
        for start in range(0, len(faded), _MOST_AT_ONCE):
            memories = store.get(faded[start : start + _MOST_AT_ONCE])
            archived = [replace(memory, state=State.ARCHIVED, updated=now) for memory in memories]
            bank.write(archived, Source.SIDECAR, "faded: neither fetched nor confirmed for a long time")
    return len(faded)


def confirm(bank: Bank, ids: Iterable[str], now: datetime) -> None:
    """They were seen to hold. Any that had faded comes back, but none that someone chose to archive."""
    store = bank.store
    with store.lock:
        heads = [head for head in map(store.catalog.head, ids) if head]
        store.uses.add((head.memory for head in heads), now)
        archived = (head.memory for head in heads if head.state is State.ARCHIVED)
        if faded := store.get(name for name in archived if store.audit.last_actor(name) is Source.SIDECAR):
            revived = [replace(memory, state=State.ACTIVE, updated=now) for memory in faded]
            bank.write(revived, Source.SIDECAR, "confirmed again")
