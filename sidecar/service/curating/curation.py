"""The part of the service with which a person looks after the memories, and forgets them."""

from collections.abc import Awaitable, Callable
from contextlib import suppress
from datetime import datetime
from functools import partial
from typing import TypeVar, TypeVarTuple

import anyio
from anyio import to_thread
from msgspec.structs import astuple, replace

from sidecar.model import requests, results
from sidecar.model.errors import SidecarError
from sidecar.model.memory import Scope, Source
from sidecar.model.packs import AddPack, PackChange, Packs, RemovePack
from sidecar.model.requests import Caller
from sidecar.model.steps import Step
from sidecar.service import reading
from sidecar.service.coordinating.boards import Boards
from sidecar.service.curating import changes, estate, forgetting, review, tidying
from sidecar.service.curating.curator import Curator
from sidecar.service.curating.forgetting import Erasure
from sidecar.service.identifying import locate
from sidecar.service.listening.agents import Agents
from sidecar.service.packing import packs
from sidecar.service.projects import Projects
from sidecar.service.syncing.spaces import Spaces
from sidecar.service.workspace import Workspace, no_project
from sidecar.service.workspaces import Workspaces

_CATCH_UP_WAIT_S = 2.0

_T = TypeVar("_T")
_Ts = TypeVarTuple("_Ts")
_R = TypeVar("_R", bound=requests.Request)


class Curation:
    def __init__(
        self,
        workspaces: Workspaces,
        projects: Projects,
        agents: Agents,
        boards: Boards,
        curator: Curator,
        spaces: Spaces,
        level_copies: Callable[[Workspace], Awaitable[None]],
        now: Callable[[], datetime],
    ) -> None:
        """`level_copies` brings up to date whatever holds memories' words outside the stores."""
        self._workspaces = workspaces
        self._projects = projects
        self._agents = agents
        self._boards = boards
        self._curator = curator
        self._spaces = spaces
        self._level_copies = level_copies
        self._now = now
        self._threads = anyio.CapacityLimiter(4)

    async def peek(self, caller: Caller, request: requests.Fetch) -> results.Fetched:
        return await self._read(caller, request, partial(reading.peek, request=request))

    async def changes(self, caller: Caller, request: requests.Changes) -> results.Changes:
        return await self._read(caller, request, partial(changes.history, request=request))

    async def undo(self, caller: Caller, request: requests.Undo) -> results.Undone:
        return await self._change(caller, request, changes.undo)

    async def doubts(self, caller: Caller, request: requests.Request) -> results.Doubts:
        return await self._read(caller, request, review.doubts)

    async def settle(self, caller: Caller, request: requests.Settle) -> results.Doubts:
        return await self._change(caller, request, review.settle)

    async def merge(self, caller: Caller, request: requests.Merge) -> results.Fetched:
        return await self._change(caller, request, tidying.merge)

    async def move(self, caller: Caller, request: requests.Move) -> results.Fetched:
        return await self._change(caller, request, tidying.move, create=request.scope is Scope.PROJECT)

    async def prunable(self, caller: Caller, request: requests.Prune) -> results.Prunable:
        return await self._read(caller, request, partial(tidying.prunable, request=request, now=self._now()))

    async def consolidate(self, caller: Caller, request: requests.Request) -> results.Consolidated:
        def both_scopes(workspace: Workspace, *_: object) -> results.Consolidated:
            done = (self._curator.consolidate(held, workspace.user, compact=True) for held in workspace.held)
            return results.Consolidated(*map(sum, zip(*map(astuple, done), strict=True)))

        await self._read(caller, request, lambda _: None)  # Which takes in new commits and saves.
        return await self._change(caller, request, both_scopes)

    async def forget(self, caller: Caller, request: requests.Forget) -> results.Forgotten:
        if request.erase:
            return await self._erase(caller, request, partial(forgetting.plan_for_ids, ids=request.ids))
        return await self._change(caller, request, forgetting.archive)

    async def prune(self, caller: Caller, request: requests.Retire) -> results.Forgotten:
        if request.erase:
            return await self._erase(caller, request, partial(forgetting.plan_for_pruning, ids=request.ids))
        return await self._change(caller, request, forgetting.archive)

    async def erase(self, caller: Caller, request: requests.Erase) -> results.Forgotten:
        async with self._workspaces.opening(caller, request.project) as workspace:
            await self._spaces.catch_up(workspace)  # Or what other devices have just sent would stay.
        plan = partial(forgetting.plan, request=request)
        planned = await self._read(caller, request, plan)
        if request.dry_run:
            return results.Forgotten(ids=planned.ids, erased=False, notices=[])
        return await self._erase(caller, request, plan)

    async def projects(self, caller: Caller, request: requests.Request) -> results.KnownProjects:
        async with self._workspaces.reading(caller, request.project, _CATCH_UP_WAIT_S) as (workspace, _):
            await self._level_copies(workspace)
            current = workspace.project.id if workspace.project else None
            return await self._run(estate.listing, self._projects, current)

    async def find_project(self, caller: Caller, request: requests.OtherProject) -> results.KnownProject:
        return await self._run(estate.describe_named, self._projects, caller, request.other)

    async def link_project(self, caller: Caller, request: requests.OtherProject) -> results.KnownProject:
        other = await self._run(estate.find_to_link, self._projects, caller, request)
        await self._agents.inbox.caught_up(_CATCH_UP_WAIT_S)
        async with self._workspaces.writing(caller, request.project, create=True) as workspace:
            if (project := workspace.project) is None:
                raise no_project()
            await self._run(estate.link, self._projects, other, project, caller.source)
            await self._level_copies(workspace)
            return await self._run(estate.described, self._projects, project.id, project.id)

    async def remove_project(self, caller: Caller, request: requests.OtherProject) -> results.KnownProject:
        await self._agents.inbox.caught_up(_CATCH_UP_WAIT_S)
        return await self._run(estate.remove, self._projects, caller, request.other)

    async def packs(self, caller: Caller, request: requests.Request) -> Packs:
        return await self._read(caller, request, packs.listing)

    async def add_pack(self, caller: Caller, request: AddPack) -> PackChange:
        return await self._change(caller, request, packs.add, create=request.scope is Scope.PROJECT)

    async def remove_pack(self, caller: Caller, request: RemovePack) -> PackChange:
        return await self._change(caller, request, packs.remove)

    async def _erase(
        self, caller: Caller, request: requests.Request, plan: Callable[[Workspace], Erasure]
    ) -> results.Forgotten:
        inbox = self._agents.inbox
        await inbox.caught_up(_CATCH_UP_WAIT_S)
        async with self._workspaces.writing(caller, request.project) as workspace:
            erasure = await self._run(plan, workspace)
            await inbox.discard(partial(self._is_doomed, workspace, erasure))
            await self._boards.erase(workspace, erasure)
            erase = partial(forgetting.erase, workspace, erasure, caller.source, self._agents.scribe)
            forgotten = await self._run(erase, self._projects, self._now())
            await self._level_copies(workspace)
        return replace(forgotten, notices=forgotten.notices + await self._spaces.send_erasure(workspace))

    def _is_doomed(self, workspace: Workspace, erasure: Erasure, step: Step) -> bool:
        if erasure.is_whole_project:
            with suppress(SidecarError):
                there = locate(Caller(source=Source.AGENT, folder=step.folder), step.project or None)
                project_id = self._projects.identifier.identify(there, create=False) if there else None
                return workspace.project is not None and project_id == workspace.project.id
        said = f"{step.text}\n{step.command}\n{step.output}"
        return step.conversation == erasure.conversation or any(phrase in said for phrase in erasure.phrases)

    async def _read(self, caller: Caller, request: requests.Request, look: Callable[[Workspace], _T]) -> _T:
        await self._agents.inbox.caught_up(_CATCH_UP_WAIT_S)
        async with self._workspaces.reading(caller, request.project, _CATCH_UP_WAIT_S) as (workspace, _):
            return await self._run(look, workspace)

    async def _change(
        self,
        caller: Caller,
        request: _R,
        change: Callable[[Workspace, _R, Source, datetime], _T],
        *,
        create: bool = False,
    ) -> _T:
        await self._agents.inbox.caught_up(_CATCH_UP_WAIT_S)
        async with self._workspaces.writing(caller, request.project, create=create) as workspace:
            result = await self._run(change, workspace, request, caller.source, self._now())
            await self._level_copies(workspace)
            return result

    async def _run(self, work: Callable[[*_Ts], _T], *arguments: *_Ts) -> _T:
        return await to_thread.run_sync(work, *arguments, limiter=self._threads)
