"""What follows from other devices' changes, once all of them are in. Every call blocks."""

from datetime import datetime

from msgspec.structs import replace

from sidecar.model.memory import Kind, Scope, Source, State
from sidecar.recall.terms import is_distinctive
from sidecar.service.bank import Bank
from sidecar.service.curating import forgetting, lost_edits
from sidecar.service.curating.forgetting import Erasure
from sidecar.service.curating.reconciling import reconcile_across
from sidecar.service.workspace import Workspace
from sidecar.store.memories import Store
from sidecar.store.pairs import Pair
from sidecar.store.pedigrees import Pedigrees
from sidecar.sync.spaces.exchange import Progress

_ELSEWHERE = "forgotten on another device"
_FREED = "the edit that it lost to was taken back"
_CIRCLE = "each was superseded by the other, on different devices"


def erasures_due(workspace: Workspace, bank: Bank, progress: Progress) -> list[Erasure]:
    """Told from what is stored, so that one which a crash cut short is not missed."""
    store, table = bank.store, Pedigrees(bank.store.database)
    forgotten = table.forgotten()
    doomed = table.of([name for name in forgotten if store.catalog.head(name)])
    alone = [name for name, pedigree in doomed.items() if pedigree.is_pruned]
    alone += [lost.id for lost in lost_edits.of(store, forgotten)]
    traced = [name for name, pedigree in doomed.items() if not pedigree.is_pruned]
    for other in (held.bank.store for held in workspace.held if held.bank is not bank):
        traced += _forgotten_before_its_move(store, other, progress.position)
    due = [Erasure(ids=alone, memories=[])] if alone else []
    if traced:
        due.append(forgetting.plan_in([store], traced))
    if store.scope is Scope.PROJECT:
        # It may be a teammate's word, which must not reach the user scope, or texts that share a few words.
        due = [
            replace(one, phrases=list(filter(is_distinctive, one.phrases)), is_confined=True) for one in due
        ]
    return [replace(erasure, reason=_ELSEWHERE) for erasure in due]


def retract_cards(bank: Bank, erasure: Erasure) -> None:
    """Each device makes its own, so no other's erasure names them."""
    store = bank.store
    with store.lock:
        for card in store.get(store.versions.citing(erasure.ids)):
            if (card.kind, card.source) == (Kind.CARD, Source.SIDECAR):
                store.retract(card.id, Source.SIDECAR, scrub=True, reason=f"what it cites was {_ELSEWHERE}")


def reconcile_arrivals(bank: Bank, progress: Progress, now: datetime) -> None:
    """Against those made here alone that their senders had not seen: the rest were judged there."""
    if progress.heard is not None:
        audit = bank.store.audit
        unseen, arrived = (
            audit.made(progress.heard, is_here=True),
            audit.made(progress.position, is_here=False),
        )
        reconcile_across(bank, unseen, arrived, now)
        for name in audit.touched(progress.position):
            _break_circle(bank, name, now)
        _free_orphans(bank, now)


def _forgotten_before_its_move(store: Store, other: Store, position: int) -> list[str]:
    """Those that the user forgot here in the other scope, while another device moved them to this one."""
    arrived = store.audit.made(position, is_here=False)
    moved = [name for name in arrived if other.catalog.is_forgotten(name) and store.catalog.head(name)]
    causes = other.audit.last_causes(moved) if moved else {}
    return [name for name in causes if causes[name].reason != _ELSEWHERE]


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
