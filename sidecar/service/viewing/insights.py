"""The part of the service with which a person looks around. It changes nothing."""

from collections.abc import AsyncIterator, Callable
from datetime import datetime
from functools import partial
from typing import TypeVar

import anyio
from anyio import to_thread
from msgspec.structs import replace

from sidecar.client.home import Home
from sidecar.client.hooks.agents import NAMES
from sidecar.model import insights, requests, results
from sidecar.model.requests import Caller
from sidecar.service.coordinating.boards import Boards
from sidecar.service.curating import estate
from sidecar.service.identifying import locate
from sidecar.service.projects import Projects
from sidecar.service.viewing import browsing, timelines, trends
from sidecar.service.viewing.news import Follower
from sidecar.service.workspace import Workspace
from sidecar.service.workspaces import Reading, Workspaces

_NEWS_EVERY_S = 0.5
_LOOK_FOR_PROJECT_EVERY_S = 1.5  # That runs git.

_T = TypeVar("_T")


class Insights:
    def __init__(
        self,
        home: Home,
        reading: Reading,
        workspaces: Workspaces,
        projects: Projects,
        sharing_problems: Callable[[Workspace], list[str]],
        boards: Boards,
        now: Callable[[], datetime],
    ) -> None:
        self._home = home
        self._reading = reading
        self._workspaces = workspaces
        self._projects = projects
        self._sharing_problems = sharing_problems
        self._boards = boards
        self._now = now
        self._threads = anyio.CapacityLimiter(2)  # Its own, so that no agent waits for a page.
        self._probing = anyio.CapacityLimiter(1)

    async def browse(self, caller: Caller, request: requests.Browse) -> results.Listed:
        async with self._reading(caller, request) as (workspace, notices):
            listed = await to_thread.run_sync(
                browsing.browse, workspace, request, self._now(), limiter=self._threads
            )
            return replace(listed, notices=notices)

    async def detail(self, caller: Caller, request: requests.ById) -> insights.Detail:
        return await self._read(caller, request, partial(browsing.detail, request=request, now=self._now()))

    async def review(self, caller: Caller, request: requests.Request) -> insights.Review:
        def look(workspace: Workspace) -> insights.Review:
            return browsing.to_review(workspace, self._sharing_problems(workspace), self._now())

        return await self._read(caller, request, look)

    async def conversations(self, caller: Caller, request: requests.Conversations) -> insights.Conversations:
        return await self._read(caller, request, partial(timelines.conversations, request=request))

    async def timeline(self, caller: Caller, request: requests.ById) -> insights.Timeline:
        return await self._read(caller, request, partial(timelines.timeline, request=request))

    async def trends(self, caller: Caller, request: requests.Trends) -> insights.Trends:
        return await self._read(caller, request, partial(trends.trends, request=request, now=self._now()))

    async def projects(self, caller: Caller, request: requests.Request) -> results.KnownProjects:
        """Opens none, and makes none."""
        current = self._id_if_known(caller, request)
        return await to_thread.run_sync(estate.listing, self._projects, current, limiter=self._threads)

    async def health(self, caller: Caller, request: requests.Request) -> insights.Health:
        checkout = locate(caller, request.project)

        def check() -> list[results.Check]:
            from sidecar.connect.health import check_connected  # With every tool's file format.

            return check_connected(self._home, checkout.root if checkout else None, self._now())

        return insights.Health(
            tools=await to_thread.run_sync(check, limiter=self._probing), agents=list(NAMES)
        )

    async def news(self, caller: Caller, request: requests.Request) -> AsyncIterator[insights.News]:
        """Keeps the project open and its commits watched, until that is removed."""
        follower, is_first, board_version = Follower(), True, 0
        while True:
            news = insights.News(revisions=[], total=0)
            async with self._workspaces.opening(caller, request.project) as workspace:
                self._workspaces.follow(workspace)
                if follower.is_behind(workspace):
                    news = await to_thread.run_sync(follower.catch_up, workspace, limiter=self._threads)
            board = workspace.project and self._boards.swept(self._boards.of(workspace.project.id))
            version = board.version if board else 0
            news = replace(news, board=not is_first and version != board_version)
            if news.total or news.board or is_first:
                yield news
            is_first, board_version = False, version
            await anyio.sleep(_NEWS_EVERY_S if workspace.own else _LOOK_FOR_PROJECT_EVERY_S)
            is_gone = workspace.project and workspace.project.id not in self._projects.registry.hints
            if is_gone and not self._id_if_known(caller, request):  # Or else it was linked to another.
                yield insights.News(revisions=[], total=0, removed=True)
                return

    def _id_if_known(self, caller: Caller, request: requests.Request) -> str | None:
        checkout = locate(caller, request.project)
        return self._projects.identifier.identify_unchanged(checkout) if checkout else None

    async def _read(self, caller: Caller, request: requests.Request, look: Callable[[Workspace], _T]) -> _T:
        async with self._reading(caller, request) as (workspace, _):
            return await to_thread.run_sync(look, workspace, limiter=self._threads)
