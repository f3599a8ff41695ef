"""Storing what a user stated or an agent claimed, unless it is known already. Every call blocks."""

import os
import re
from collections.abc import Sequence
from contextlib import suppress
from datetime import datetime

from msgspec.structs import replace

from sidecar.capture.drafts import draft
from sidecar.curate.anchors import Anchorer
from sidecar.curate.pairs.judge import Verdict, judge
from sidecar.model.errors import InvalidInput
from sidecar.model.memory import WRITTEN_KINDS, Filter, Memory, Scope, Source, State
from sidecar.model.requests import Entry
from sidecar.model.statements import Statement
from sidecar.model.steps import Step
from sidecar.model.times import utc_now
from sidecar.recall.neighbours import neighbours
from sidecar.recall.terms import share_held, terms_of
from sidecar.service.bank import Bank
from sidecar.service.curating.reconciling import heir_of, is_folded_into, reconcile
from sidecar.service.workspace import Workspace

_NEIGHBOURS = 5
_ECHO_SHARE = 0.75
_MAX_FILES_OF_A_CLAIM = 4
_FOLDER = re.compile(r"(?<![\w/.-])[\w.-]{1,60}/[\w./-]{0,100}", re.ASCII)
_TURNED_DOWN = re.compile(
    r"(?:\b(?:over|instead of|rather than|not|never|dropped|away from) (?:(?:to|use|using|the|an?) ){0,2}"
    r"|(?:而不是|而非|不用|不要用|放弃) ?)`?([\w.@/-]{1,40})",
    re.IGNORECASE,
)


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
            files=files or (_folders_in(statement.text, workspace) if scope is Scope.PROJECT else ()),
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
                store = held.bank.store
                if store.was_forgotten(memory) and not any(map(store.catalog.head, store.twins_of(memory))):
                    return True
    return False


def restate(workspace: Workspace, ids: Sequence[str], time: datetime, now: datetime) -> bool:
    """For a prompt that is word for word an earlier one. False if what it says has been forgotten."""
    for held in workspace.held:
        for memory in held.bank.store.get(ids):
            _restate(held.bank, memory, replace(memory, time=time, updated=now))
    return not any(held.bank.store.catalog.is_forgotten(name) for held in workspace.held for name in ids)


def _folders_in(text: str, workspace: Workspace) -> tuple[str, ...]:
    """Files that a memory names become its anchors. Folders cannot, so they are listed."""
    names = (name.rstrip(".").removeprefix("./").rstrip("/") for name in _FOLDER.findall(text[:2000]))
    root = workspace.root
    return tuple(name for name in names if root and name and ".." not in name and os.path.isdir(root / name))[
        :8
    ]


def _keep(workspace: Workspace, memory: Memory) -> str:
    [bank] = workspace.banks(memory.scope)
    # A rule for every project need not be kept again for this one.
    for holder in dict.fromkeys([bank, workspace.user.bank]):
        if known := _known(holder, memory):
            return _restate(holder, known, memory) if memory.source is Source.USER else known.id
    if workspace.checkout:
        memory = Anchorer(workspace.checkout, workspace.exclude).ground(memory)
    bank.add([[memory]], memory.source)
    return reconcile(bank, memory, memory.updated).memory.id


def _known(bank: Bank, said: Memory) -> Memory | None:
    """For the user, a memory in the same words. An agent often repeats in its own what it was told."""
    twins, terms = bank.store.twins_of(said), terms_of(said.text)
    for memory in [*bank.store.get(twins), *_neighbours(bank, said)]:
        is_echo = said.source is Source.AGENT and (memory.id in twins or _echoes(said.text, memory.text))
        if memory.kind in WRITTEN_KINDS and (is_echo or terms_of(memory.text) == terms):
            return memory
    return None


def _neighbours(bank: Bank, said: Memory) -> list[Memory]:
    """What the user says is a memory of their own, even if a pack says it too."""
    wanted = Filter(kinds=WRITTEN_KINDS, without_packs=said.source is Source.USER)
    return neighbours(bank, said.text, wanted, _NEIGHBOURS)


def _echoes(claim: str, known: str) -> bool:
    """A reversal has the same words too, but takes up what the other turns down."""

    def takes_up(text: str, other: str) -> bool:
        turned_down = set(terms_of(" ".join(_TURNED_DOWN.findall(other))))
        return bool(turned_down.intersection(terms_of(_TURNED_DOWN.sub("", text))))

    return (
        share_held(claim, known) >= _ECHO_SHARE
        and not takes_up(claim, known)
        and not takes_up(known, claim)
        and judge(known, claim).verdict is not Verdict.REVERSES
    )


def _restate(bank: Bank, known: Memory, said: Memory) -> str:
    """Saying it again brings it back, makes a claim the user's word, and outranks what was said between.

    Returns the id of the memory that stands for it.
    """
    store, now = bank.store, said.updated
    heir = heir_of(store, known)
    if heir and heir.source is Source.USER and is_folded_into(known, heir):
        known, heir = heir, None
    is_overtaken = any(
        other.source is Source.USER
        and known.time < other.time < said.time
        and share_held(known.text, other.text) >= 0.5
        for other in _neighbours(bank, known)
    )
    store.uses.add([known.id], now)
    with store.lock:
        if store.get([known.id]) != [known]:
            return known.id
        is_claim = known.source is not Source.USER
        if known.state is State.ACTIVE:
            is_news = is_claim or is_overtaken
        else:
            # A step from the spool or a transcript may be older than what retired it.
            is_news = said.time > (heir.time if heir else known.updated)
        if not is_news:
            return known.id
        # None of a claim's words may stay: its title could say anything.
        own = {name: getattr(known, name) for name in ("id", "scope", "created", "tags", "pinned")}
        restated = replace(said, **own) if is_claim else replace(known, time=said.time, updated=now)
        restated = replace(restated, state=State.ACTIVE, successor=None)
        bank.write([restated], Source.USER, "said again")
    return reconcile(bank, restated, now, heir).memory.id
