"""Storing what a user stated or an agent claimed, unless it is known already. Every call blocks."""

from collections.abc import Sequence
from contextlib import suppress
from datetime import datetime

from msgspec.structs import replace

from sidecar.capture.drafts import draft
from sidecar.curate.anchors import Anchorer
from sidecar.model.errors import InvalidInput
from sidecar.model.memory import WRITTEN_KINDS, Filter, Memory, Scope, Source, State
from sidecar.model.requests import Entry
from sidecar.model.statements import Statement
from sidecar.model.steps import Step
from sidecar.model.times import utc_now
from sidecar.recall.search import search
from sidecar.recall.terms import share_held, terms_of
from sidecar.service.bank import Bank
from sidecar.service.workspace import Workspace

_NEIGHBOURS = 5
_ECHO_SHARE = 0.75
_MAX_FILES_OF_A_CLAIM = 4


def keep(
    workspace: Workspace, step: Step, said: Sequence[Statement], edited: Sequence[str], now: datetime
) -> tuple[str, ...]:
    """Returns the ids of the memories that it made, or that say the same."""
    source = Source.USER if step.is_users_prompt else Source.AGENT
    files = tuple(edited) if source is Source.AGENT and len(edited) <= _MAX_FILES_OF_A_CLAIM else ()
    kept = []
    for statement in said:
        # Outside any project, only what was meant to be remembered has a place.
        scope = Scope.USER if workspace.project is None and statement.confidence == 1 else statement.scope
        if scope is Scope.PROJECT and workspace.project is None:
            continue
        entry = Entry(
            text=statement.text,
            kind=statement.kind,
            scope=scope,
            source=source,
            confidence=statement.confidence,
            time=step.time,
            files=files,
            events=(step.id,),
            session=step.conversation,
        )
        with suppress(InvalidInput):
            kept.append(_keep(workspace, draft(entry, None, now)))
    return tuple(kept)


def were_forgotten(workspace: Workspace, said: Sequence[Statement]) -> bool:
    for statement in said:
        with suppress(InvalidInput):
            memory = draft(Entry(text=statement.text), None, utc_now())
            for held in workspace.held:
                twins = held.bank.store.twins_of(memory)
                if twins and all(map(held.bank.store.catalog.is_forgotten, twins)):
                    return True
    return False


def _keep(workspace: Workspace, memory: Memory) -> str:
    [bank] = workspace.banks(memory.scope)
    # A rule for every project need not be kept again for this one.
    for holder in dict.fromkeys([bank, workspace.user.bank]):
        if known := _known(holder, memory):
            if memory.source is Source.USER:
                _restate(holder, known.id, memory)
            return known.id
    if workspace.checkout:
        memory = Anchorer(workspace.checkout, workspace.exclude).ground(memory)
    bank.add([[memory]], memory.source)
    return memory.id


def _known(bank: Bank, said: Memory) -> Memory | None:
    """For the user, a memory in the same words. An agent often repeats in its own what it was told."""
    hits = search([bank], said.text, Filter(kinds=WRITTEN_KINDS), _NEIGHBOURS, None)
    twins = bank.store.twins_of(said)
    terms = terms_of(said.text)
    for memory in bank.store.get([*twins, *(hit.id for hit in hits)]):
        is_echo = said.source is Source.AGENT and share_held(said.text, memory.text) >= _ECHO_SHARE
        if memory.kind in WRITTEN_KINDS and (memory.id in twins or is_echo or terms_of(memory.text) == terms):
            return memory
    return None


def _restate(bank: Bank, memory_id: str, said: Memory) -> None:
    """Saying it again brings it back, and makes an agent's claim the user's word."""
    with bank.store.lock:
        for memory in bank.store.get([memory_id]):
            is_claim = memory.source is not Source.USER
            if (is_claim or memory.state is not State.ACTIVE) and said.time > memory.updated:
                changes = {"kind": said.kind, "confidence": said.confidence} if is_claim else {}
                restated = replace(memory, state=State.ACTIVE, source=Source.USER, **changes)
                bank.write([replace(restated, updated=said.updated)], Source.USER)
