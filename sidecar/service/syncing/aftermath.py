"""What follows from other devices' changes, once all of them are in. Every call blocks."""

from datetime import datetime

from msgspec.structs import replace

from sidecar.model.memory import Source, State
from sidecar.service import forgetting, lost_edits
from sidecar.service.bank import Bank
from sidecar.service.forgetting import Erasure
from sidecar.service.reconciling import reconcile_across
from sidecar.service.syncing.memory_lane import MemoryLane
from sidecar.service.workspace import Workspace
from sidecar.store.pairs import Pair
from sidecar.store.pedigrees import Pedigrees

_ELSEWHERE = "forgotten on another device"
_FREED = "the edit that it lost to was taken back"
_CIRCLE = "each was superseded by the other, on different devices"


def erasures_due(workspace: Workspace, bank: Bank) -> list[Erasure]:
    """Told from what is stored, so that one which a crash cut short is not missed."""
    store, table = bank.store, Pedigrees(bank.store.database)
    forgotten = table.forgotten()
    doomed = table.of([name for name in forgotten if store.catalog.head(name)])
    alone = [name for name, pedigree in doomed.items() if pedigree.is_pruned]
    alone += [lost.id for lost in lost_edits.of(store, forgotten)]
    due = [Erasure(ids=alone, memories=[], reason=_ELSEWHERE)] if alone else []
    if with_traces := [name for name, pedigree in doomed.items() if not pedigree.is_pruned]:
        due.append(replace(forgetting.plan_for_ids(workspace, with_traces), reason=_ELSEWHERE))
    return due


def reconcile_arrivals(lane: MemoryLane, now: datetime) -> None:
    """Against those made here alone that their senders had not seen: the rest were judged there."""
    store = lane.bank.store
    if lane.heard is not None:
        arrived = set(lane.new)
        unseen = [name for name in store.audit.made_on(store.device, lane.heard) if name not in arrived]
        reconcile_across(lane.bank, unseen, lane.new, now)
    for name in lane.changed:
        _break_circle(lane.bank, name, now)
    _free_orphans(lane.bank, now)


def _free_orphans(bank: Bank, now: datetime) -> None:
    """An edit that lost to a memory which was then taken back. One that has yet to arrive is waited for."""
    with bank.store.lock:
        orphans = lost_edits.orphaned(bank.store)
        winners = (
            Pedigrees(bank.store.database).of([lost.successor or "" for lost in orphans]) if orphans else {}
        )
        gone = {name for name, one in winners.items() if not (one.is_there or one.is_forgotten)}
        if freed := [lost_edits.standing_alone(lost) for lost in orphans if lost.successor in gone]:
            bank.write([replace(memory, updated=now) for memory in freed], Source.SIDECAR, _FREED)


def _break_circle(bank: Bank, start: str, now: datetime) -> None:
    """Two people who settle one pair in opposite ways would otherwise lose both memories."""
    store, name = bank.store, start
    chain: dict[str, None] = {}
    with store.lock:
        while name not in chain and (head := store.catalog.head(name)) and head.state is State.SUPERSEDED:
            chain[name], name = None, head.successor or ""
        if name == start and len(chain) > 1:
            circle = sorted(store.get(chain), key=lambda memory: memory.time)
            revived = [replace(memory, state=State.ACTIVE, successor=None, updated=now) for memory in circle]
            bank.write(revived, Source.SIDECAR, _CIRCLE)
            store.pairs.put(Pair(circle[0].id, circle[-1].id, _CIRCLE, is_settled=False))
