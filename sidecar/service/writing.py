"""Recording a memory, and changing one. Every call blocks, and is safe to repeat."""

from datetime import datetime

from msgspec.structs import replace

from sidecar.capture.drafts import checked_tags, draft, revise, was_redacted
from sidecar.capture.extraction.kinds import classify
from sidecar.model import requests
from sidecar.model.errors import Conflict, InvalidInput
from sidecar.model.grounds import Grounds
from sidecar.model.memory import CURRENT_STATES, Kind, Memory, Source, State
from sidecar.model.results import Written
from sidecar.service.coordinating.planning import checked_needs
from sidecar.service.curating.deferral import reconcile_waiting, write_deferring
from sidecar.service.curating.reconciling import (
    Reconciled,
    heir_of,
    is_folded_into,
    is_judged,
    outweighs,
    reconcile,
)
from sidecar.service.sieve import find_twin
from sidecar.service.workspace import Workspace

_CATCH_UP_WAIT_S = 0.1
_CHANGEABLE = ("text", "title", "kind", "files", "state", "tags", "pinned", "needs")


def record(workspace: Workspace, request: requests.Record, actor: Source, now: datetime) -> Written:
    """Unlike capture and import, this stores a text even if it was once forgotten."""
    entry = requests.Entry(
        text=request.text,
        title=request.title,
        files=request.files,
        tags=request.tags,
        scope=request.scope,
        source=actor,
    )
    memory = draft(entry, workspace.root, now)
    kind, tasks = (request.kind, []) if request.kind else classify(memory.text)
    outcome, changed = _say(workspace, replace(memory, kind=kind), now)
    task = replace(entry, title=None, kind=Kind.TASK, sources=(outcome.memory.id,))
    [bank] = workspace.banks(request.scope)
    drafts = (draft(replace(task, text=text), workspace.root, now) for text in tasks)
    # A repeat of the request adds those that it had not got to, and opens none that is closed.
    picked = [
        _say(workspace, one, now)[0].memory.id for one in drafts if changed or not bank.store.twins_of(one)
    ]
    return replace(_written(outcome, changed, f"{request.title} {request.text}"), tasks=picked)


def update(workspace: Workspace, request: requests.Update, actor: Source, now: datetime) -> Written:
    if all(getattr(request, name) is None for name in _CHANGEABLE):
        raise InvalidInput("nothing to change: give a text, title, kind, files, state, tags, pinned or needs")
    bank, memory_id = workspace.require(request.id)
    reconcile_waiting(bank, now, _CATCH_UP_WAIT_S)
    # Whoever rewords a memory, or calls it active, vouches for it against the code as it is now.
    # That can take a search, so it is done before the lock is taken.
    vouched = [
        _grounded(workspace, revised).grounds
        for memory in bank.store.get([memory_id])
        for revised in [revise(memory, request, actor, workspace.root, now)]
        if (revised.text, revised.files) != (memory.text, memory.files) or request.state is State.ACTIVE
    ]
    with bank.store.lock:
        memory = workspace.stored(bank, memory_id)
        if request.needs:
            request = replace(request, needs=checked_needs(workspace, memory, request.needs))
        revised = revise(memory, request, actor, workspace.root, now)
        seen = request.if_updated if isinstance(request, requests.Edit) else None
        # An edit that would change nothing is a repeat of itself, or agrees with the other.
        if seen not in (None, memory.updated) and revised is not memory:
            raise Conflict(
                f"{memory.id} was changed after you read it, so your edit was not made; read it again"
            )
        if vouched and not _says_the_same(vouched[0], memory.grounds):
            revised = replace(revised, grounds=vouched[0], updated=now)
        # An agent may undo what it did itself, but cannot bring a rule back in the user's name.
        is_revived = memory.state not in CURRENT_STATES and revised.state in CURRENT_STATES
        if is_revived and actor is Source.AGENT and bank.store.audit.last_actor(memory_id) is not actor:
            revised = replace(revised, source=actor, origin=None, author=None)
        if revised is not memory:
            bank.write([revised], actor)
        if memory.successor and revised.state is State.ACTIVE and actor is Source.USER:
            bank.store.pairs.settle(memory.id, memory.successor)
    if request.state is State.ACTIVE:
        bank.store.uses.add([memory_id], now)
    outcome = Reconciled(memory=revised)
    if revised.text != memory.text:
        outcome = reconcile(bank, revised, now, is_edit=True)
    return _written(outcome, revised is not memory, f"{memory.text} {request.title} {request.text}")


def _say(workspace: Workspace, said: Memory, now: datetime) -> tuple[Reconciled, bool]:
    """Also returns whether the store now says something that it did not."""
    [bank] = workspace.banks(said.scope)
    memory = said = _grounded(workspace, said)
    with bank.store.lock:
        # A person gets the whole verdict, and so does whatever has been said before.
        if said.source is Source.AGENT and is_judged(said) and not bank.store.twins_of(said):
            outcome = write_deferring(bank, said, now)
            return outcome, outcome.memory.id == said.id or bool(outcome.superseded)
        reconcile_waiting(bank, now, _CATCH_UP_WAIT_S)
        twin = find_twin(bank.store, said)
        heir = twin and heir_of(bank.store, twin)
        if twin and heir and is_folded_into(twin, heir) and not outweighs(said, heir):
            bank.store.uses.add([heir.id], now)
            return Reconciled(memory=heir), False
        if twin:
            memory = _said_again(twin, said)
            bank.store.uses.add([twin.id], now)
        if memory != twin:
            bank.write([memory := replace(memory, updated=now)], said.source)
    outcome = reconcile(bank, memory, now, heir)
    return outcome, (memory != twin and outcome.memory.id == memory.id) or bool(outcome.superseded)


def _said_again(twin: Memory, said: Memory) -> Memory:
    """It comes back and is the latest word. An agent cannot bring it back in the user's name."""
    is_theirs = said.source is Source.USER or twin.state is not State.ACTIVE
    return replace(
        twin,
        state=State.ACTIVE,
        successor=None,
        source=said.source if is_theirs else twin.source,
        origin=None if is_theirs else twin.origin,
        author=None if is_theirs else twin.author,
        time=twin.time if twin.state is State.ACTIVE else said.time,
        tags=checked_tags(twin.tags + said.tags),
        grounds=twin.grounds if _says_the_same(twin.grounds, said.grounds) else said.grounds,
    )


def _grounded(workspace: Workspace, memory: Memory) -> Memory:
    anchorer = workspace.anchorer()
    return anchorer.ground(memory) if anchorer else memory


def _says_the_same(one: Grounds | None, other: Grounds | None) -> bool:
    """A later commit on the same branch is no news."""
    one, other = one or Grounds(), other or Grounds()
    return (one.branch, one.anchors) == (other.branch, other.anchors)


def _written(outcome: Reconciled, changed: bool, given: str) -> Written:
    memory = outcome.memory
    return Written(
        id=memory.id,
        title=memory.title,
        kind=memory.kind,
        state=memory.state,
        scope=memory.scope,
        changed=changed,
        redacted=was_redacted(memory, given),
        superseded=outcome.superseded,
        in_doubt=outcome.in_doubt,
    )
