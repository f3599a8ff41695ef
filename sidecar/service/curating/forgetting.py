"""Archiving memories, and erasing them with every trace of their words. Blocks, and is safe to repeat."""

from collections.abc import Iterable, Sequence
from datetime import datetime

from msgspec import Struct
from msgspec.structs import replace

from sidecar.capture.conversation import prefix_of
from sidecar.model import requests
from sidecar.model.backups import Occasion
from sidecar.model.errors import InvalidInput, StoreError, UnknownMemory
from sidecar.model.ids import summary_memory_id
from sidecar.model.memory import (
    EVERY_STATE,
    WRITTEN_KINDS,
    Filter,
    Kind,
    Memory,
    Scope,
    Source,
    State,
    opens_with_title,
)
from sidecar.model.results import Forgotten
from sidecar.recall.terms import is_distinctive
from sidecar.service.bank import Bank
from sidecar.service.curating import lost_edits
from sidecar.service.curating.forgotten import forgetting_mark
from sidecar.service.curating.quotations import take_out
from sidecar.service.curating.reconciling import was_ever_folded_into
from sidecar.service.listening import summaries
from sidecar.service.listening.scribe import Scribe
from sidecar.service.projects import Projects
from sidecar.service.workspace import Workspace
from sidecar.store.backups import backups_of
from sidecar.store.memories import Store

# Anything shorter is in other texts by chance.
_MIN_PHRASE_CHARS = 8
# A step keeps only the start of a long text.
_PHRASE_CHARS = 300
_MAX_STEPS = 1000
_IDS_NAMED = 10
_PRUNED, _WITH_THE_PROJECT = "pruned", "erased with the whole project"
ALONE = (_PRUNED, _WITH_THE_PROJECT)
"""The reasons of an erasure that did not look for a memory's traces."""


class Erasure(Struct, frozen=True, kw_only=True):
    """What is to go. It is worked out first, so that the spool can be cleared before the stores."""

    ids: list[str]
    memories: list[Memory]
    phrases: list[str] = []
    conversation: str | None = None
    is_whole_project: bool = False
    is_confined: bool = False
    """To the project."""
    reason: str = ""


def archive(
    workspace: Workspace, request: requests.Forget | requests.Retire, actor: Source, now: datetime
) -> Forgotten:
    """If any id is unknown, nothing is archived."""
    whole = list(dict.fromkeys(workspace.require(given)[1] for given in request.ids))
    why = _PRUNED if isinstance(request, requests.Retire) else ""
    for bank in (held.bank for held in workspace.held):
        with bank.store.lock:
            current = [memory for memory in bank.store.get(whole) if memory.state is not State.ARCHIVED]
            if current:
                bank.write([replace(m, state=State.ARCHIVED, updated=now) for m in current], actor, why)
    return Forgotten(ids=whole, erased=False, notices=[])


def plan_for_ids(workspace: Workspace, ids: Iterable[str]) -> Erasure:
    return plan_in(workspace.stores, plan_for_pruning(workspace, ids).ids)


def plan_in(stores: Sequence[Store], whole: Sequence[str]) -> Erasure:
    memories = _with_copies(stores, [memory for store in stores for memory in store.get(whole)])
    phrases = []
    for store in stores:
        for title, text in store.versions.words_of(memory.id for memory in memories):
            phrases += [text] if opens_with_title(text, title) else [text, title]
    return Erasure(
        ids=list(dict.fromkeys([*whole, *(memory.id for memory in memories)])),
        memories=memories,
        phrases=sorted({one.strip()[:_PHRASE_CHARS] for one in phrases if len(one) >= _MIN_PHRASE_CHARS}),
    )


def plan_for_pruning(workspace: Workspace, ids: Iterable[str]) -> Erasure:
    """These alone: they go for being of no use, and what was made of them may well be."""
    whole = dict.fromkeys(workspace.require(given, or_forgotten=True)[1] for given in ids)
    return Erasure(ids=list(whole), memories=[], reason=_PRUNED)


def plan(workspace: Workspace, request: requests.Erase) -> Erasure:
    if request.everything == (request.conversation is not None):
        raise InvalidInput("name either a conversation or everything")
    if request.conversation is None:
        banks = workspace.banks(Scope.PROJECT)
        ids = [head.memory for bank in banks for head in bank.store.heads(Filter(states=EVERY_STATE))]
        return Erasure(ids=ids, memories=[], is_whole_project=True, reason=_WITH_THE_PROJECT)
    name = _conversation_named(workspace, request.conversation.strip())
    return replace(plan_for_ids(workspace, _ids_from(workspace, name)), conversation=name)


def erase(
    workspace: Workspace, erasure: Erasure, actor: Source, scribe: Scribe, projects: Projects, now: datetime
) -> Forgotten:
    """The memories themselves go last: after a crash, their words are needed to find the other traces."""
    notices = ["Earlier exports, backup zips, agents' transcripts and a committed mirror keep their copies."]
    holders: list[str] = []
    if erasure.is_whole_project:
        for bank in workspace.banks(Scope.PROJECT):
            _erase_project(bank, erasure, actor, scribe, now)
        notices.append("Memories of the user scope stay.")
    else:
        if any(memory.scope is Scope.USER for memory in erasure.memories):
            # Far from where it was said, a few common words are there by chance.
            afar = replace(erasure, phrases=list(filter(is_distinctive, erasure.phrases)))
            for project_id in projects.registry.hints.keys() - {held.id for held in workspace.held}:
                try:
                    with projects.using(project_id) as project:
                        _erase_in(project.bank, afar, actor, scribe, now)
                except StoreError as error:
                    notices.append(f"Another project may have its words, and could not be searched: {error}")
        for held in workspace.held[: 1 if erasure.is_confined else None]:
            holders += _erase_in(held.bank, erasure, actor, scribe, now)
    for store in (held.bank.store for held in workspace.held if held.bank.store.needs_scrub):
        if any(backup.occasion is Occasion.MANUAL for backup in backups_of(store.database.path)):
            notices.append(f"The {store.scope} store's backups had it too, and give way to a new one.")
    notices += [f"A damaged store may have it, until you delete {folder}." for folder in projects.set_aside]
    if holders:
        notices.append(f"These say it too, and were left: {', '.join(sorted(holders)[:_IDS_NAMED])}.")
    if erasure.is_whole_project or any(memory.kind is Kind.COMMIT for memory in erasure.memories):
        notices.append("A commit itself stays in git's history.")
    return Forgotten(ids=erasure.ids, erased=True, notices=notices)


def _conversation_named(workspace: Workspace, given: str) -> str:
    """By the agent's name for it, or by the id of any memory that came from it."""
    stores = workspace.stores
    prefix = prefix_of(given)
    if _ids_from(workspace, given) or any(
        store.steps.of_conversation(prefix, 1) or store.mark(forgetting_mark(given)) for store in stores
    ):
        return given
    if found := workspace.find(given):
        if name := workspace.stored(*found).session:
            return name
        raise InvalidInput(f"the memory {found[1]} came from no conversation")
    raise UnknownMemory(f"no conversation here is named {given[:60]!r}; see `sidecar list --kind session`")


def _ids_from(workspace: Workspace, conversation: str) -> list[str]:
    """Those made in it, and those that sidecar drew from its steps and others'."""
    made = Filter(states=EVERY_STATE, session=conversation)
    drawn = Filter(states=EVERY_STATE, source=Source.SIDECAR, event_start=prefix_of(conversation))
    return [
        h.memory for held in workspace.held for wanted in (made, drawn) for h in held.bank.store.heads(wanted)
    ]


def versions_apart(store: Store, memories: Sequence[Memory]) -> list[Memory]:
    """What says the same under another id: edits that lost to them, and restatements folded into them."""
    by_id = {memory.id: memory for memory in memories}
    folded = [
        memory
        for memory in store.get(store.succeeded_by(by_id))
        if memory.successor and was_ever_folded_into(store, memory, by_id[memory.successor])
    ]
    return list({memory.id: memory for memory in folded + lost_edits.of(store, by_id)}.values())


def _with_copies(stores: Sequence[Store], memories: Sequence[Memory]) -> list[Memory]:
    """And their other versions, and those picked out of them or drawn from them by sidecar."""
    found = {memory.id: memory for memory in memories}
    while memories:
        ids, copies = {memory.id for memory in memories}, []
        for store in stores:
            copies += versions_apart(store, memories) + [
                memory
                for memory in store.get(store.versions.citing(ids))
                if memory.kind in WRITTEN_KINDS
                and (memory.source is Source.SIDECAR or any(memory.text in other.text for other in memories))
                and not any(other.successor == memory.id for other in memories)
            ]
        memories = [memory for memory in copies if memory.id not in found]
        found |= {memory.id: memory for memory in memories}
    return list(found.values())


def _erase_project(bank: Bank, erasure: Erasure, actor: Source, scribe: Scribe, now: datetime) -> None:
    scribe.let_go(bank.store)
    with bank.store.lock:
        bank.store.write_marks({forgetting_mark(None): now.isoformat()})
        bank.store.erase(erasure.ids, actor, erasure.reason)
        bank.store.events.delete_all()


def _erase_in(bank: Bank, erasure: Erasure, actor: Source, scribe: Scribe, now: datetime) -> list[str]:
    """Returns the memories that stay although they have the words."""
    store = bank.store
    conversations = summaries.conversations_of(bank, erasure.memories)
    for phrase in filter(is_distinctive, erasure.phrases):
        conversations |= {step.conversation for step in store.steps.holding(phrase, _MAX_STEPS)}
    conversations |= {erasure.conversation} if erasure.conversation else set()
    for name in conversations:
        scribe.hush(name)
    with store.lock:
        if erasure.conversation:
            store.write_marks({forgetting_mark(erasure.conversation): now.isoformat()})
        # Deleted rows, such as events that have expired, may have the words too.
        if store.scope is Scope.PROJECT and erasure.memories:
            store.begin_erasure()
        for name in conversations:
            if summary_memory_id(name) not in erasure.ids:
                summaries.leave_out(bank, name, erasure.memories, actor, now)
        events = [store.events.delete_conversation(prefix_of(name)) for name in conversations]
        if any([*events, *map(store.events.delete_holding, erasure.phrases)]):
            store.begin_erasure()
        left = take_out(bank, erasure.memories, erasure.phrases, actor, now)
        if any(map(store.catalog.head, erasure.ids)):
            store.erase(erasure.ids, actor, erasure.reason)
    return left
