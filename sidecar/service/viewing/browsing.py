"""Paging through memories, and all that is tied to one. None of it counts as a use. Every call blocks."""

from datetime import datetime

import numpy as np
from msgspec.structs import replace

from sidecar.capture.conversation import prefix_of
from sidecar.model import requests
from sidecar.model.insights import Detail, Mention, Review, SyncConflict, Version
from sidecar.model.memory import Memory, State
from sidecar.model.results import Listed
from sidecar.service import reading
from sidecar.service.curating import changes, review
from sidecar.service.workspace import Workspace
from sidecar.store.memories import Store

_VERSIONS_SHOWN = 50
_MOST_TO_REVIEW = 100


def browse(workspace: Workspace, request: requests.Browse, now: datetime) -> Listed:
    """Only the page itself is read, however deep it lies."""
    wanted = reading.filter_of(workspace, request, None, now)
    wanted = replace(wanted, source=request.source, pinned=request.pinned)
    stores = [bank.store for bank in workspace.banks(request.scope)]
    found = [store.catalog.newest_first(store.select(wanted)) for store in stores]
    if not found:
        return Listed(memories=[], total=0, notices=[])
    owners = np.repeat(np.arange(len(stores)), list(map(len, found)))
    times = np.concatenate([store.catalog.times()[keys] for store, keys in zip(stores, found, strict=True)])
    page = np.argsort(-times, kind="stable")[request.offset : request.offset + request.limit]
    places = zip(owners[page].tolist(), np.concatenate(found)[page].tolist(), strict=True)
    heads = (stores[owner].catalog.head_at(key) for owner, key in places)
    memories = [
        replace(workspace.with_strength(memory, now), text=memory.text[: request.excerpt])
        for memory in workspace.get(head.memory for head in heads if head)
    ]
    return Listed(memories=memories, total=len(times), notices=[])


def detail(workspace: Workspace, request: requests.ById, now: datetime) -> Detail:
    from sidecar.recall.markdown import elements_of  # Only the viewer needs its parser.

    bank, memory_id = workspace.require(request.id)
    store = bank.store
    memory = workspace.standings.apply(workspace.stored(bank, memory_id))
    conversation = prefix_of(memory.session) if memory.session else ""
    can_replay = (
        conversation and workspace.own and workspace.own.bank.store.steps.outlines(conversation, 0, 1)[0]
    )
    first_line, _, rest = memory.text.partition("\n")
    return Detail(
        memory=workspace.with_strength(memory, now),
        body=elements_of(rest if first_line == memory.title else memory.text),
        sources=list(map(mention, workspace.get(memory.sources))),
        needs=list(map(mention, workspace.get(memory.needs))),
        successor=next(map(mention, workspace.get([memory.successor or ""])), None),
        supersedes=list(map(mention, workspace.get(store.succeeded_by([memory_id])))),
        conversation=conversation if can_replay else None,
        history=_versions(workspace, store, memory_id),
    )


def to_review(workspace: Workspace, conflicts: list[str], now: datetime) -> Review:
    pairs = sorted(review.doubts(workspace).pairs, key=lambda pair: pair.later.updated, reverse=True)
    asked = requests.Browse(state=State.STALE, limit=_MOST_TO_REVIEW, scope=workspace.widest_scope)
    stale = browse(workspace, asked, now)
    return Review(
        contradictions=pairs[:_MOST_TO_REVIEW],
        contradictions_total=len(pairs),
        stale=stale.memories,
        stale_total=stale.total,
        conflicts=[SyncConflict(message=message) for message in conflicts],
    )


def mention(memory: Memory) -> Mention:
    return Mention(id=memory.id, title=memory.title, kind=memory.kind, state=memory.state)


def _versions(workspace: Workspace, store: Store, memory_id: str) -> list[Version]:
    texts: dict[str, str] = {}
    last = None
    for change, head in store.audit.heads_of(memory_id)[-_VERSIONS_SHOWN - 1 :]:
        if (was := store.as_it_was(head)) and was.text != last:
            texts[change] = last = was.text
    made = changes.history(workspace, requests.Changes(memory=memory_id, limit=_VERSIONS_SHOWN)).changes
    return [Version(change=change, text=texts.get(change.id)) for change in made]
