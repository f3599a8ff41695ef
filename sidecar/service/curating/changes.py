"""The history of changes, and undoing one. Every call blocks, and is safe to repeat."""

from collections import defaultdict
from collections.abc import Sequence
from datetime import datetime

from msgspec.structs import asdict, replace

from sidecar.model import requests
from sidecar.model.errors import InvalidInput, NotFound
from sidecar.model.ids import MIN_PREFIX_CHARS
from sidecar.model.memory import Action, Memory, Revision, Scope, Source, State
from sidecar.model.results import Change, Changes, Undone
from sidecar.service.bank import Bank
from sidecar.service.curating.review import CHOSEN
from sidecar.service.curating.tidying import MOVED
from sidecar.service.workspace import Workspace
from sidecar.store.audit import Span
from sidecar.store.memories import Store

_RECORDS_SHOWN = 100
_MADE = {
    Source.USER: "said by the user",
    Source.AGENT: "claimed by an agent",
    Source.EDITOR: "seen in the editor",
    Source.SHELL: "seen in a shell",
    Source.CONVERSATION: "summed up from a conversation",
    Source.GIT: "read from git",
    Source.IMPORT: "imported",
    Source.REPOSITORY: "came with the repository",
}
_WORDS = frozenset({"title", "text", "source", "origin", "author"})
_FATE = frozenset({"state", "successor"})


def history(workspace: Workspace, request: requests.Changes) -> Changes:
    """Newest first."""
    banks, memory_id = [held.bank for held in workspace.held], None
    if request.memory is not None:
        bank, memory_id = workspace.require(request.memory, or_forgotten=True)
        banks = [bank]
    changes = []
    for store in (bank.store for bank in banks):
        with_routine = request.all or memory_id is not None
        spans = store.audit.latest(
            request.limit, request.before, with_routine=with_routine, memory_id=memory_id
        )
        records: dict[str, list[Revision]] = defaultdict(list)
        for record in store.audit.first_of([span.change for span in spans], _RECORDS_SHOWN, memory_id):
            records[record.change].append(record)
        changes += [_change(span, records[span.change], store.scope, memory_id) for span in spans]
    return Changes(changes=sorted(changes, key=lambda change: change.time, reverse=True)[: request.limit])


def undo(workspace: Workspace, request: requests.Undo, actor: Source, now: datetime) -> Undone:
    """What a change made is archived, and what it altered is put back unless that was altered again."""
    bank, records = _find(workspace, request.change)
    store, change = bank.store, records[0].change
    if records[0].reason.startswith(MOVED):
        raise InvalidInput(f"change {change} was a move; `sidecar move` takes a memory back")
    if records[0].actor is Source.PACK:
        raise InvalidInput(f"change {change} was a pack's; `sidecar pack` adds, updates and removes one")
    if any(record.action in (Action.FORGET, Action.RETRACT) for record in records):
        raise InvalidInput(f"change {change} deleted what it touched, so there is nothing to put back")
    reason = f"undid change {change}"
    with store.lock:
        done = store.audit.with_reason(reason)
        if done and store.audit.of_memory(done[-1].memory)[-1].reason == reason:
            return Undone(
                change=change,
                restored=[record.memory for record in done if record.change == done[-1].change],
                left=[],
            )
        ids = list(dict.fromkeys(record.memory for record in records))
        made = {record.memory for record in records if record.action is Action.CREATE}
        memories, restored = store.get(ids), []
        for memory in memories:
            is_made = memory.id in made
            earlier = replace(memory, state=State.ARCHIVED) if is_made else _put_back(store, memory, change)
            if earlier != memory:
                restored.append(replace(earlier, updated=now))
                # To undo the judge is to say that both hold. To undo a choice is to have it back.
                if memory.successor and not is_made and not records[0].reason.startswith(CHOSEN):
                    store.pairs.settle(memory.id, memory.successor)
        if not restored:
            raise InvalidInput(f"all that change {change} did has since been changed again, or erased")
        bank.write(restored, actor, reason)
    ids_restored = {memory.id: None for memory in restored}
    return Undone(change=change, restored=list(ids_restored), left=[i for i in ids if i not in ids_restored])


def _change(span: Span, records: Sequence[Revision], scope: Scope, memory_id: str | None) -> Change:
    first = records[0]
    shown = sorted(records, key=lambda record: record.memory != memory_id)
    return Change(
        id=first.change,
        time=span.time,
        actor=first.actor,
        reason=first.reason or _usual_reason(first),
        scope=scope,
        revisions=shown,
        total=span.records,
    )


def _usual_reason(record: Revision) -> str:
    match record.action:
        case Action.CREATE:
            return _MADE.get(record.actor, "")
        case Action.FORGET:
            return "erased"
        case Action.RETRACT:
            return "taken back"
        case _:
            by_hand = {Source.USER: "changed by the user", Source.AGENT: "changed by an agent"}
            return by_hand.get(record.actor, f"{_MADE.get(record.actor, 'seen')} again")


def _find(workspace: Workspace, given: str) -> tuple[Bank, list[Revision]]:
    start = given.strip().lower()
    found = [
        (held.bank, records)
        for held in workspace.held
        if len(start) >= MIN_PREFIX_CHARS and (records := held.bank.store.audit.of_change(start))
    ]
    if not found:
        raise NotFound(f"no change has the id {given[:40]!r}; `sidecar history` lists them")
    if len({record.change for _, records in found for record in records}) > 1:
        raise InvalidInput(f"several changes start with {start!r}; give more of the id")
    return found[0]


def _put_back(store: Store, memory: Memory, change: str) -> Memory:
    changes, heads = zip(*store.audit.heads_of(memory.id), strict=True)
    place = changes.index(change)
    before, after = store.as_it_was(heads[place - 1]), store.as_it_was(heads[place])
    if before is None or after is None:
        return memory
    was, became, is_now = asdict(before), asdict(after), asdict(memory)
    altered = {name for name in was if was[name] != became[name]} - {"updated"}
    since = {name for name in was if became[name] != is_now[name]}
    # These go together, or an agent's later words could get the user's name back.
    since = since.union(*(fields for fields in (_WORDS, _FATE) if fields & since))
    return replace(memory, **{name: was[name] for name in altered - since})
