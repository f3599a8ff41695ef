"""The pairs that wait for a person's word. Every call blocks, and is safe to repeat."""

from datetime import datetime

from sidecar.model import requests
from sidecar.model.errors import InvalidInput
from sidecar.model.memory import CURRENT_STATES, Source, State
from sidecar.model.results import Doubt, Doubts
from sidecar.service.curating import lost_edits
from sidecar.service.curating.reconciling import as_heir, superseded
from sidecar.service.workspace import Workspace
from sidecar.store.memories import Store
from sidecar.store.pairs import Pair

CHOSEN = "review kept"


def waiting_in(store: Store) -> list[Pair]:
    """Edits that lost, and pairs in doubt, which they are only while both are current."""
    return lost_edits.waiting_in(store) + [
        pair
        for pair in store.pairs.all()
        if not pair.is_settled
        and all(head and head.state in CURRENT_STATES for head in map(store.catalog.head, pair.ids))
    ]


def doubts(workspace: Workspace) -> Doubts:
    pairs = [pair for held in workspace.held for pair in waiting_in(held.bank.store)]
    memories = {memory.id: memory for memory in workspace.get(name for pair in pairs for name in pair.ids)}
    return Doubts(
        pairs=[
            Doubt(earlier=memories[pair.earlier], later=memories[pair.later], reason=pair.reason)
            for pair in pairs
            if memories.keys() >= set(pair.ids)
        ]
    )


def settle(workspace: Workspace, request: requests.Settle, actor: Source, now: datetime) -> Doubts:
    """Any two memories of one scope may be named. Returns the pairs that still wait."""
    (bank, one), (other_bank, other) = map(workspace.require, request.ids)
    if one == other or bank is not other_bank:
        raise InvalidInput("name two different memories of one scope", "ids")
    with bank.store.lock:
        memories = [workspace.stored(bank, name) for name in (one, other)]
        pair = bank.store.pairs.get(one, other)
        earlier, later = sorted(memories, key=lambda m: m.id != pair.earlier if pair else m.time)
        if edits := [two for two in (memories, memories[::-1]) if lost_edits.lost_to(*two)]:
            lost_edits.settle(bank, edits[0][0], edits[0][1], request.keep, actor, now)
        elif request.keep == "both":
            bank.store.pairs.settle(earlier.id, later.id)
        else:
            kept, dropped = (earlier, later) if request.keep == "earlier" else (later, earlier)
            if kept.state is not State.ACTIVE:
                raise InvalidInput(
                    f"{kept.id} is {kept.state}; `sidecar edit {kept.id} --state active` first"
                )
            if dropped.successor != kept.id:
                heir = as_heir(kept, dropped, now)
                changed = [superseded(dropped, kept, now), *([] if heir is kept else [heir])]
                bank.write(changed, actor, f"{CHOSEN} {kept.id}")
            bank.store.uses.add([kept.id], now)
    return doubts(workspace)
