"""Tidying by hand: merging, moving between scopes and pruning. Every call blocks, and is safe to repeat."""

from datetime import datetime

from msgspec.structs import replace

from sidecar.capture.drafts import revise
from sidecar.curate.strength import WEAK, is_spared, strength_of
from sidecar.model import requests
from sidecar.model.errors import InvalidInput
from sidecar.model.ids import derived_memory_id
from sidecar.model.memory import (
    MAX_FILES,
    WRITTEN_KINDS,
    Filter,
    Memory,
    Scope,
    Source,
    State,
)
from sidecar.model.results import Fetched, Prunable
from sidecar.model.times import parse_since
from sidecar.service import reading
from sidecar.service.bank import Bank
from sidecar.service.curating.forgetting import versions_apart
from sidecar.service.curating.reconciling import FOLDED, inheriting, superseded
from sidecar.service.workspace import Workspace
from sidecar.store.pedigrees import Pedigrees

MOVED = "moved"
_PRUNABLE_SHOWN = 50


def merge(workspace: Workspace, request: requests.Merge, actor: Source, now: datetime) -> Fetched:
    """The first takes the others' words, files and tags, and they are superseded by it."""
    places = list(dict.fromkeys(map(workspace.require, request.ids)))
    bank = places[0][0]
    if len(places) < 2 or any(other is not bank for other, _ in places):
        raise InvalidInput("name two or more different memories of one scope; `sidecar move` changes a scope")
    with bank.store.lock:
        first, *others = (workspace.stored(*place) for place in places)
        _check_is_written([first, *others], "merged")
        if others := [
            other for other in others if other.successor != first.id or other.id not in first.sources
        ]:
            texts = dict.fromkeys(
                [first.text, *(other.text for other in others if other.text not in first.text)]
            )
            update = requests.Update(
                id=first.id,
                text=request.text or "\n\n".join(texts),
                title=request.title,
                state=State.ACTIVE,
                files=tuple(dict.fromkeys(file for m in (first, *others) for file in m.files))[:MAX_FILES],
            )
            merged = inheriting(revise(first, update, actor, workspace.root, now), others, now)
            sources = tuple(dict.fromkeys([*first.sources, *(other.id for other in others)]))[-MAX_FILES:]
            needs = dict.fromkeys(need for m in (first, *others) for need in m.needs)
            outer = tuple(need for need in needs if need != first.id and need not in sources)[:MAX_FILES]
            first = replace(merged, sources=sources, needs=outer, updated=now)
            bank.write(
                [first, *(superseded(m, first, now) for m in others)], actor, f"merged into {first.id}"
            )
    return Fetched(memories=[first], missing=[])


def move(workspace: Workspace, request: requests.Move, actor: Source, now: datetime) -> Fetched:
    """Each keeps its id. Its earlier versions, and its ties to this project's code, do not go with it."""
    ids = list(dict.fromkeys(workspace.require(given)[1] for given in request.ids))
    _check_is_written(workspace.get(ids), "moved")
    [target] = workspace.banks(request.scope)
    for bank in (held.bank for held in workspace.held if held.bank is not target):
        memories = bank.store.get(ids)
        for memory in [*versions_apart(bank.store, memories), *memories]:
            grounds = None if request.scope is Scope.USER else memory.grounds
            moved = replace(memory, scope=request.scope, grounds=grounds, updated=now)
            reason = f"{MOVED} from the {bank.store.scope} scope"
            reason += "" if memory.id in ids else f"; {FOLDED} {memory.successor}"
            # In this order, so that a crash leaves two and not none.
            target.write([replace(moved, id=_id_in(target, memory.id))], actor, reason)
            bank.store.retract(memory.id, actor, scrub=True, reason=f"{MOVED} to the {request.scope} scope")
    return Fetched(memories=target.store.get(_id_in(target, name) for name in ids), missing=[])


def _id_in(bank: Bank, memory_id: str) -> str:
    """Its own, unless another device has forgotten that there, so that the next sync would erase it."""
    pedigree = Pedigrees(bank.store.database).of([memory_id]).get(memory_id)
    is_barred = pedigree is not None and pedigree.is_forgotten
    return _id_in(bank, derived_memory_id(f"moved {memory_id}")) if is_barred else memory_id


def prunable(workspace: Workspace, request: requests.Prune, now: datetime) -> Prunable:
    """Those that meet every condition given or, with none given, those that are weak. Weakest first."""
    wanted = reading.filter_of(workspace, request, None, now)
    if request.older_than:
        wanted = replace(wanted, until=parse_since(request.older_than, now))
    is_open_ended = request.confidence_below is None and wanted == workspace.among(Filter())
    found, spared = [], 0
    for store in (bank.store for bank in workspace.banks(request.scope)):
        for head in store.heads(wanted):
            strength = strength_of(head, store.uses.of(head.memory), now)
            is_doubtful = request.confidence_below is None or head.confidence < request.confidence_below
            if is_doubtful and not (is_open_ended and strength >= WEAK):
                if head.pinned or (is_spared(head) and not request.stated_too):
                    spared += 1
                else:
                    found.append((strength, head.time, head.memory))
    ids = [memory_id for *_, memory_id in sorted(found)]
    shown = [workspace.with_strength(memory, now) for memory in workspace.get(ids[:_PRUNABLE_SHOWN])]
    return Prunable(ids=ids, memories=shown, spared=spared)


def _check_is_written(memories: list[Memory], verb: str) -> None:
    for memory in memories:
        if memory.kind not in WRITTEN_KINDS:
            raise InvalidInput(
                f"{memory.id} is a {memory.kind}, which sidecar keeps up itself: it cannot be {verb}"
            )
        if memory.source is Source.PACK:
            raise InvalidInput(
                f"{memory.id} is a pack's, so it cannot be {verb}; rewording it makes it yours"
            )
