"""Keeping a store's knowledge cards level with what they cite. Every call blocks."""

from datetime import datetime

from msgspec.structs import replace

from sidecar.capture.drafts import draft
from sidecar.curate.cards import HEADINGS, cards_of, line_of
from sidecar.model.memory import FOREIGN_SOURCES, Filter, Kind, Memory, Source, State
from sidecar.model.standings import Standings
from sidecar.service.bank import Bank
from sidecar.store.memories import Store

_MAX_GATHERED = 3000
_ACTIVE = frozenset({State.ACTIVE})
_OURS = Filter(kinds=frozenset({Kind.CARD}), source=Source.SIDECAR, states=_ACTIVE)


def gather(bank: Bank, standings: Standings, now: datetime) -> int:
    """Returns how many cards were made, changed or archived."""
    store = bank.store
    wanted = Filter(kinds=frozenset(HEADINGS), states=_ACTIVE, derived_states=standings.states)
    # A card would hide that they are someone else's word.
    memories = [m for m in store.newest(wanted, _MAX_GATHERED)[0] if m.source not in FOREIGN_SOURCES]
    fresh = {card.id: card for entry in cards_of(memories) for card in [draft(entry, None, now)]}
    changed = 0
    with store.lock:
        # One may have been erased meanwhile, and its words must not be written again.
        if not all(store.catalog.head(memory.id) for memory in memories):
            return gather(bank, standings, now)
        stored = {
            card.id: card for card in store.get([*fresh, *(head.memory for head in store.heads(_OURS))])
        }
        for card in fresh.values():
            if (earlier := stored.get(card.id)) is None and not store.was_forgotten(card):
                bank.write([card], Source.SIDECAR, "these memories share a subject")
                changed += 1
            elif earlier and _is_outdated(store, earlier, card):
                renewed = replace(card, created=earlier.created, tags=earlier.tags, pinned=earlier.pinned)
                bank.write([renewed], Source.SIDECAR, "what it cites has changed")
                changed += 1
        for card in (card for name, card in stored.items() if name not in fresh):
            bank.write(
                [replace(card, state=State.ARCHIVED, updated=now)], Source.SIDECAR, "too little is left of it"
            )
            changed += 1
    return changed


def any_misleads(store: Store, standings: Standings) -> bool:
    """Whether a card cites what has since been retired, reworded or made stale. That cannot wait."""
    states = standings.states
    for card in store.get(head.memory for head in store.heads(_OURS)):
        heads = [store.catalog.head(name) for name in card.sources]
        if any(head is None or head.state is not State.ACTIVE or head.memory in states for head in heads):
            return True
        # Keys ascend, so a later one than the card's is later content.
        own = store.catalog.head(card.id)
        newer = store.get(head.memory for head in heads if head and own and head.key > own.key)
        if any(line_of(memory) not in card.text for memory in newer):
            return True
    return False


def _is_outdated(store: Store, stored: Memory, fresh: Memory) -> bool:
    """Words that someone gave it, like a choice to archive it, are left to stand."""
    if stored.source is not Source.SIDECAR:
        return False
    if stored.state is State.ACTIVE:
        return (stored.title, stored.text) != (fresh.title, fresh.text)
    return store.audit.last_actor(stored.id) is Source.SIDECAR
