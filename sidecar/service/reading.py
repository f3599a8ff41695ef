"""The requests that only read. Every call blocks."""

import re
from collections.abc import Sequence
from contextlib import ExitStack, suppress
from datetime import datetime

from msgspec.structs import replace

from sidecar.capture.drafts import checked_tags, relative_path
from sidecar.client.places import is_catch_all
from sidecar.client.wrapper import wrap
from sidecar.embed.encoder import Encoder
from sidecar.model import requests
from sidecar.model.errors import InvalidInput, StoreError, blaming
from sidecar.model.memory import CURRENT_STATES, WRITTEN_KINDS, Filter, Kind, Memory, Scope
from sidecar.model.results import Brief, ExportPage, Fetched, Hit, Listed, ModelState, ModelStatus, Revisions
from sidecar.model.text import count_tokens, plural, valid_unicode
from sidecar.model.times import parse_since, parse_until
from sidecar.recall import brief
from sidecar.recall.candidates import ComingVector, Search, embed_ahead
from sidecar.recall.instructions import IsKnown, known_to, nothing_known
from sidecar.recall.search import find
from sidecar.service.knowing import Subject, entities_named
from sidecar.service.workspace import Workspace

_HITS_IN_BRIEF = 8
_FILES_IN_BRIEF = 4
_MEMORIES_PER_FILE = 3
_EXPORT_PAGE = 1000
_UNASKED_CHARS = 1500
_EMPTY = wrap(["Nothing is remembered here yet."])


def begin_recall(request: requests.Recall, encoder: Encoder | None) -> ComingVector | None:
    """The model takes half of a recall's time, and need not wait for the workspace. Does not block."""
    is_fit = len(request.query) <= requests.MAX_QUERY_CHARS
    return embed_ahead(encoder, valid_unicode(request.query)) if encoder and is_fit else None


def recall(
    workspace: Workspace,
    request: requests.Recall,
    encoder: Encoder | None,
    vector: ComingVector | None,
    now: datetime,
) -> list[Hit]:
    if not request.query.strip():
        raise InvalidInput("the query is empty", "query")
    wanted = filter_of(workspace, request, None, now)
    limit = min(request.limit, requests.MAX_HITS)
    explain = isinstance(request, requests.Search) and request.explain
    return search_in(
        workspace,
        request.scope,
        request.query,
        wanted,
        limit,
        encoder,
        now=now,
        vector=vector,
        explain=explain,
    )


def meaning_notices(workspace: Workspace, model: ModelStatus) -> list[str]:
    """Why a search may have missed what only its meaning would find."""
    if model.state is ModelState.UNAVAILABLE:
        return ["Searched by keyword only: the embedding model is not available (see `sidecar doctor`)."]
    if model.state is ModelState.OFF:
        return []
    if model.state is not ModelState.READY:
        return ["Searched by keyword only: the embedding model is still downloading."]
    indexes = [held.bank.meaning for held in workspace.held if held.bank.meaning]
    if waiting := sum(len(index.missing()) for index in indexes):
        return [f"{plural(waiting, 'memory')} searched by keyword only, until their vectors are ready."]
    return []


def lookup(workspace: Workspace, request: requests.Lookup, now: datetime) -> Listed:
    """The newest matches. For a file or an entity, what is known comes before what happened."""
    commit = (request.commit or "").strip().lower() or None
    if commit and not re.fullmatch("[0-9a-f]{4,64}", commit):
        raise InvalidInput("`commit` must be a commit's hash, or at least its first four digits", "commit")
    wanted = filter_of(workspace, request, commit, now)
    entities = entities_named(request.entity, workspace) if request.entity else []
    if wanted.file or entities:
        subject = Subject(workspace, request.scope, wanted, entities)
        known = subject.memories(request.limit)
        return Listed(memories=known, total=subject.total, notices=[], related=subject.related())
    found = [bank.store.newest(wanted, request.limit) for bank in workspace.banks(request.scope)]
    memories = sorted((memory for some, _ in found for memory in some), key=lambda m: m.time, reverse=True)
    newest = list(map(workspace.standings.apply, memories[: request.limit]))
    return Listed(memories=newest, total=sum(total for _, total in found), notices=[])


def fetch(workspace: Workspace, request: requests.Fetch, now: datetime) -> Fetched:
    """Counts as a use of each, which strengthens it."""
    found = peek(workspace, request)
    ids = [memory.id for memory in found.memories]
    for held in workspace.held:
        # Reading must still work when the disk is full.
        with suppress(StoreError):
            held.bank.store.uses.add(filter(held.bank.store.catalog.head, ids), now)
    return Fetched(memories=[workspace.with_strength(m, now) for m in found.memories], missing=found.missing)


def peek(workspace: Workspace, request: requests.Fetch) -> Fetched:
    """Ids that are not found are named in the result, unless none is found."""
    places = {given: workspace.find(given) for given in request.ids}
    found = {memory.id: memory for memory in workspace.get(place[1] for place in places.values() if place)}
    if not found:
        raise workspace.unknown(request.ids[0])
    missing = [
        valid_unicode(given[:40]) for given, place in places.items() if not place or place[1] not in found
    ]
    return Fetched(memories=list(found.values()), missing=missing)


def history(workspace: Workspace, request: requests.ById) -> Revisions:
    bank, memory_id = workspace.require(request.id, or_forgotten=True)
    return Revisions(revisions=bank.store.audit.of_memory(memory_id))


def context(
    workspace: Workspace,
    request: requests.Context,
    is_known: IsKnown,
    default_budget: int,
    encoder: Encoder | None,
    now: datetime,
) -> Brief:
    budget = checked_budget(request.budget or default_budget)
    banks = workspace.banks()
    role = (request.role or "").strip().lower()
    # A role of the caller's own says what to look for, as a task does.
    query = f"{request.task or ''} {'' if role in brief.ROLES else role}".strip()
    wanted = workspace.among(Filter())
    with blaming("task"):
        hits = search_in(workspace, None, query, wanted, 2 * _HITS_IN_BRIEF, encoder) if query else []
    situation = _situation(workspace, [hit for hit in hits if not hit.weak], is_known)
    composed = brief.compose([bank.store for bank in banks], situation, role, budget, now)
    return composed if composed.text else replace(composed, text=_EMPTY, tokens=count_tokens(_EMPTY))


def checked_budget(tokens: int) -> int:
    if tokens < brief.MIN_BUDGET_TOKENS:
        raise InvalidInput(f"`budget` must be at least {brief.MIN_BUDGET_TOKENS} tokens", "budget")
    return tokens


def known_to_caller(workspace: Workspace, caller: requests.Caller) -> IsKnown:
    """An agent has read the files where it works, whichever project it asks about."""
    folder = caller.folder if caller.folder and not is_catch_all(caller.folder) else workspace.root
    return known_to(caller.agent, str(folder)) if folder else nothing_known


def brief_unasked(
    workspace: Workspace,
    prompt: str,
    is_known: IsKnown,
    budget: int,
    notices: Sequence[str],
    encoder: Encoder | None,
    now: datetime,
) -> Brief:
    """For a hook. Outside any project, it has what holds in all of them."""
    hits = relevant(workspace, prompt, Filter(), 2 * _HITS_IN_BRIEF, encoder) if prompt else []
    stores = workspace.stores
    return brief.compose(stores, _situation(workspace, hits, is_known), "", budget, now, notices)


def relevant(
    workspace: Workspace, text: str, wanted: Filter, limit: int, encoder: Encoder | None
) -> list[Hit]:
    """Only those that are worth giving unasked, which is often none."""
    return search_in(
        workspace,
        workspace.widest_scope,
        text[:_UNASKED_CHARS],
        workspace.among(wanted),
        limit,
        encoder,
        is_unasked=True,
    )


def export(workspace: Workspace, request: requests.Export) -> ExportPage:
    for bank in workspace.banks(request.scope):
        keys, next_offset = bank.store.catalog.page(request.offset, _EXPORT_PAGE)
        return ExportPage(memories=[memory for _, memory in bank.store.read(keys)], next_offset=next_offset)
    return ExportPage(memories=[], next_offset=None)


def unknown_among(workspace: Workspace, hits: Sequence[Hit], is_known: IsKnown) -> list[Hit]:
    known = {memory.id for memory in workspace.get(hit.id for hit in hits) if is_known(memory)}
    return [hit for hit in hits if hit.id not in known]


def _situation(workspace: Workspace, hits: Sequence[Hit], is_known: IsKnown) -> brief.Situation:
    return brief.Situation(
        relevant=unknown_among(workspace, hits, is_known)[:_HITS_IN_BRIEF],
        at_hand=[memory for memory in _at_hand(workspace) if not is_known(memory)],
        focus=workspace.focus,
        standings=workspace.standings,
        is_known=is_known,
    )


def _at_hand(workspace: Workspace) -> list[Memory]:
    """Fixes for the errors on screen, then what is known of the files being worked on."""
    if workspace.project is None:
        return []
    store, focus = workspace.project.bank.store, workspace.focus
    found = sorted(store.get(focus.fixes), key=lambda fix: fix.updated, reverse=True)[:_MEMORIES_PER_FILE]
    for file in list(focus.files)[:_FILES_IN_BRIEF]:
        found += store.newest(workspace.among(Filter(kinds=WRITTEN_KINDS, file=file)), _MEMORIES_PER_FILE)[0]
    return [memory for memory in map(workspace.standings.apply, found) if memory.state in CURRENT_STATES]


def search_in(
    workspace: Workspace,
    scope: Scope | None,
    query: str,
    wanted: Filter,
    limit: int,
    encoder: Encoder | None,
    *,
    now: datetime | None = None,
    is_unasked: bool = False,
    vector: ComingVector | None = None,
    explain: bool = False,
) -> list[Hit]:
    if len(query) > requests.MAX_QUERY_CHARS:
        sizes = f"{len(query):,} characters, and the limit is {requests.MAX_QUERY_CHARS:,}"
        raise InvalidInput(f"the query is too long: {sizes}", "query")
    banks = workspace.banks(scope)
    search = Search(
        valid_unicode(query), limit, wanted, workspace.standings, now, is_unasked, vector, explain
    )
    with ExitStack() as held:
        for bank in banks:
            held.enter_context(bank.recalling(encoder))
        return find(banks, search, encoder, workspace.focus)


def filter_of(workspace: Workspace, request: requests.Filtered, commit: str | None, now: datetime) -> Filter:
    file = relative_path(request.file.strip(), workspace.root).strip("/") if request.file else "."
    with blaming("tag"):
        tag = next(iter(checked_tags([request.tag])), request.tag) if request.tag else None
    with blaming("since"):
        since = parse_since(request.since, now) if request.since else None
    with blaming("until"):
        until = parse_until(request.until, now) if request.until else None
    wanted = Filter(
        kinds=frozenset([request.kind] if request.kind else Kind),
        states=frozenset([request.state]) if request.state else CURRENT_STATES,
        file=None if file == "." else file,
        commit=commit,
        tag=tag,
        since=since,
        until=until,
    )
    return workspace.among(wanted)
