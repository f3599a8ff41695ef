"""The service: each request finds its workspace, then runs on a thread."""

from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager
from datetime import datetime
from functools import partial
from pathlib import Path
from typing import TypeVar

import anyio
from anyio import from_thread, to_thread
from anyio.abc import TaskGroup
from msgspec.structs import replace

from sidecar.client.home import Home
from sidecar.model import requests, results
from sidecar.model.graph import Graph
from sidecar.model.memory import Scope, Source
from sidecar.model.mirror import MirrorRequest, MirrorStatus
from sidecar.model.packs import ChooseForPack
from sidecar.model.requests import Caller
from sidecar.model.results import ModelState
from sidecar.model.settings import Settings
from sidecar.model.times import utc_now
from sidecar.recall import pages
from sidecar.service import checks, graphs, importing, reading, writing
from sidecar.service.coordinating.boards import Boards
from sidecar.service.coordinating.coordination import Coordination
from sidecar.service.coordinating.notifier import Notifier
from sidecar.service.curating import forgetting
from sidecar.service.curating.curation import Curation
from sidecar.service.curating.curator import Curator
from sidecar.service.editing.editors import Editors
from sidecar.service.editing.views import Views
from sidecar.service.embedder import Embedder
from sidecar.service.identifying import locate, working_folder
from sidecar.service.listening.agents import Agents
from sidecar.service.listening.replaying import Replaying
from sidecar.service.listening.snapshots import Snapshots
from sidecar.service.mirroring.mirrors import Mirrors
from sidecar.service.packing import choosing
from sidecar.service.projects import Projects
from sidecar.service.reporting import Reporter
from sidecar.service.safekeeping.safekeeping import Safekeeping
from sidecar.service.settings import SettingsFile
from sidecar.service.surveying.surveys import Surveys
from sidecar.service.syncing.link import Surroundings
from sidecar.service.syncing.spaces import Spaces
from sidecar.service.throttle import Throttle
from sidecar.service.upkeep import Upkeep
from sidecar.service.viewing.insights import Insights
from sidecar.service.workspace import Workspace, no_project
from sidecar.service.workspaces import Workspaces
from sidecar.store.priority import urgently

# Long enough for a commit just made, and for the first sight of most repositories.
_CATCH_UP_WAIT_S = 2.0
_INBOX_WAIT_S = 1.0
_GLANCE_WAIT_S = 0.25

_T = TypeVar("_T")


@asynccontextmanager
async def open_service(home: Home, now: Callable[[], datetime] = utc_now) -> AsyncIterator["Service"]:
    """Only the holder of the home's daemon lock may call this. Leaving it closes every file."""
    projects = await to_thread.run_sync(Projects, Path(home.path), now)
    try:
        await to_thread.run_sync(projects.open_those_erasing)
        async with anyio.create_task_group() as tasks:
            yield Service(home, tasks, projects, now)
            tasks.cancel_scope.cancel()
    finally:
        projects.close()


class Service:
    def __init__(self, home: Home, tasks: TaskGroup, projects: Projects, now: Callable[[], datetime]) -> None:
        self.now = now
        self._tasks = tasks
        self._home = Path(home.path)
        self._projects = projects
        self._settings = SettingsFile(home)
        self._embedder = Embedder(self._settings)
        self._surveys = Surveys(tasks, projects, now)
        snapshots = Snapshots(self._surveys.latest_of, now)
        curator = Curator(self._settings, self._surveys.latest_of, now)
        self._upkeep = Upkeep(
            tasks, projects, self._embedder, self._settings, snapshots, curator, self._surveys, now
        )
        throttle = Throttle(now)
        self.editors = Editors(projects, self._settings, self._surveys, throttle, now)
        self._mirrors = Mirrors(tasks, self._home, projects, self._settings, now)
        self._mirrors.on_change = self.editors.memories_changed
        self._workspaces = Workspaces(
            projects,
            self._settings,
            self._upkeep,
            self._surveys,
            self.editors,
            self._mirrors,
            lambda workspace: self._reporter.problems(workspace),
            now,
        )
        self._boards = Boards(tasks, projects, now)
        self.notifier = Notifier(self._boards, now)
        self.coordination = Coordination(self._workspaces, self._boards, now)
        self._agents = Agents(
            home, self._workspaces, self._embedder, self._settings, self.notifier, throttle, now
        )
        self._replaying = Replaying(
            self._home, self._workspaces, self._agents.inbox, self._embedder, self._settings, now
        )
        around = Surroundings(projects, self._erase_synced, now)
        reading_events = partial(self._reading, with_events=True)
        self.spaces = Spaces(
            tasks, reading_events, self._workspaces, self._settings, around, self._take_in_synced
        )
        self.curation = Curation(
            self._workspaces,
            projects,
            self._agents,
            self._boards,
            curator,
            self.spaces,
            self._level_copies,
            now,
        )
        self._reporter: Reporter = Reporter(
            home=self._home,
            projects=projects,
            settings=self._settings,
            embedder=self._embedder,
            upkeep=self._upkeep,
            surveys=self._surveys,
            editors=self.editors,
            inbox=self._agents.inbox,
            mirrors=self._mirrors,
            spaces=self.spaces,
            throttle=throttle,
        )
        self.insights = Insights(
            home,
            reading_events,
            self._workspaces,
            projects,
            self._reporter.sharing_problems,
            self._boards,
            now,
        )
        self.safekeeping = Safekeeping(projects, self._settings, self._catch_up, self._take_in_restored, now)
        self.views = Views(self._home)
        self.views.clear()
        # Apart, so that reads never queue behind writes that wait for a bulk import.
        self._readers = anyio.CapacityLimiter(4)
        self._writers = anyio.CapacityLimiter(8)
        tasks.start_soon(self._embedder.run)
        tasks.start_soon(self.editors.hints.run)
        tasks.start_soon(self._agents.inbox.run)

    @property
    def is_busy(self) -> bool:
        model = self._embedder.status
        # Without the daemon, no hook tells of a lease.
        is_working = self._upkeep.is_busy or self.spaces.is_busy or self._boards.is_any_leased
        return is_working or model.is_switching or model.state is ModelState.DOWNLOADING

    @property
    def settings(self) -> Settings:
        return self._settings.current

    def expect(self, caller: Caller) -> None:
        """Begin to open the caller's project, if it has been used before."""
        self._tasks.start_soon(self._workspaces.open_ahead, caller)

    def root_of(self, caller: Caller, request: requests.Request) -> Path | None:
        checkout = locate(caller, request.project)
        return checkout.root if checkout else None

    async def recall(self, caller: Caller, request: requests.Recall) -> results.Recalled:
        begun_with = self._embedder.encoder
        vector = reading.begin_recall(request, begun_with)
        async with self._reading(caller, request) as (workspace, notices):
            await self._embedder.wait_for_local_model()
            encoder = self._embedder.encoder
            vector = vector if encoder is begun_with else None
            hits = await to_thread.run_sync(
                reading.recall, workspace, request, encoder, vector, self.now(), limiter=self._readers
            )
            return results.Recalled(
                hits=hits, notices=reading.meaning_notices(workspace, self._embedder.status) + notices
            )

    async def lookup(self, caller: Caller, request: requests.Lookup) -> results.Listed:
        async with self._reading(caller, request) as (workspace, notices):
            listed = await to_thread.run_sync(
                reading.lookup, workspace, request, self.now(), limiter=self._readers
            )
            memories = [workspace.with_strength(memory, self.now()) for memory in listed.memories]
            return replace(listed, memories=memories, notices=notices)

    async def graph(self, caller: Caller, request: requests.Graph) -> Graph:
        async with self._reading(caller, request) as (workspace, notices):
            found = await to_thread.run_sync(graphs.graph, workspace, request, limiter=self._readers)
            return replace(found, notices=notices)

    async def context(self, caller: Caller, request: requests.Context) -> results.Brief:
        async with self._reading(caller, request) as (workspace, notices):
            await self._embedder.wait_for_local_model()
            budget, encoder = self._settings.current.recall.budget_tokens, self._embedder.encoder

            def compose() -> results.Brief:
                is_known = reading.known_to_caller(workspace, caller)
                return reading.context(workspace, request, is_known, budget, encoder, self.now())

            brief = await to_thread.run_sync(compose, limiter=self._readers)
            return replace(
                brief,
                notices=(reading.meaning_notices(workspace, self._embedder.status) if request.task else [])
                + notices,
            )

    async def preview(self, caller: Caller, request: requests.Preview) -> results.Brief:
        """The brief of an agent that was started where the request points."""
        named = request.project or caller.project or ""
        folder = working_folder(caller, request.project) or None
        return await self.context(
            replace(caller, agent=request.agent, folder=folder, project=named and folder),
            replace(request, project=request.project and folder),
        )

    async def next_brief(self, caller: Caller, request: requests.NextBrief) -> results.Brief:
        """What a hook would give at a start, or with a first prompt."""
        async with self._reading(caller, request) as (workspace, _):
            await self._embedder.wait_for_local_model()
            folder = working_folder(caller, request.project)
            return await to_thread.run_sync(
                self._agents.brief, workspace, request, folder, limiter=self._readers
            )

    async def capture(self, caller: Caller, request: requests.Capture) -> results.Captured:
        if self.root_of(caller, request) is None:
            raise no_project()
        return await self._agents.capture(request, working_folder(caller, request.project))

    async def fetch(self, caller: Caller, request: requests.Fetch) -> results.Fetched:
        async with self._reading(caller, request) as (workspace, _):
            return await to_thread.run_sync(
                reading.fetch, workspace, request, self.now(), limiter=self._readers
            )

    async def page(self, caller: Caller, request: requests.ById) -> results.Page:
        fetched = await self.fetch(caller, requests.Fetch(ids=(request.id,), project=request.project))
        [memory] = fetched.memories
        return results.Page(id=memory.id, title=memory.title, markdown=pages.page(memory, self.now()))

    async def glance(self, caller: Caller, look: Callable[[Workspace], _T]) -> _T:
        """Run one of `annotations`. An editor is waiting, so it gets what is known by now."""
        async with self._workspaces.opening(caller, None) as workspace:
            standings, _ = await self._surveys.standings(workspace, _GLANCE_WAIT_S)
            return await to_thread.run_sync(
                look, replace(workspace, standings=standings), limiter=self._readers
            )

    async def hook(self, caller: Caller, request: requests.Hook) -> results.Answer:
        with self._replaying.held_back(), urgently():
            return await self._agents.answer(request, caller.pid)

    async def replay(self, caller: Caller, request: requests.Replay) -> results.Replayed:
        return await self._replaying.replay(caller, request)

    async def wind_down(self) -> None:
        """Before an exit: what was just said should be in the brief that hooks read meanwhile."""
        await self._agents.inbox.caught_up(_CATCH_UP_WAIT_S)
        await to_thread.run_sync(self._upkeep.refresh_snapshots)
        await self.spaces.wind_down()

    async def pause(self, caller: Caller, request: requests.Request) -> results.Paused:
        return await self._set_paused(True)

    async def resume(self, caller: Caller, request: requests.Request) -> results.Paused:
        return await self._set_paused(False)

    async def history(self, caller: Caller, request: requests.ById) -> results.Revisions:
        async with self._workspaces.opening(caller, request.project) as workspace:
            return await to_thread.run_sync(reading.history, workspace, request, limiter=self._readers)

    async def export(self, caller: Caller, request: requests.Export) -> results.ExportPage:
        await self._agents.inbox.caught_up(_CATCH_UP_WAIT_S)
        async with self._workspaces.opening(caller, request.project) as workspace:
            if commits_read := self._workspaces.follow(workspace):
                await commits_read.wait()
            await self._workspaces.reconcile(workspace, _CATCH_UP_WAIT_S)
            await self._mirrors.level(workspace)
            # A fix gets its commit from the survey.
            await self._surveys.standings(workspace, _CATCH_UP_WAIT_S)
            return await to_thread.run_sync(reading.export, workspace, request, limiter=self._readers)

    async def choose_for_pack(self, caller: Caller, request: ChooseForPack) -> results.Listed:
        async with self._reading(caller, request) as (workspace, notices):
            await self._embedder.wait_for_local_model()
            choose = partial(choosing.choose, workspace, request, self._embedder.encoder, self.now())
            chosen = await to_thread.run_sync(choose, limiter=self._readers)
            return results.Listed(memories=chosen, total=len(chosen), notices=notices)

    async def record(self, caller: Caller, request: requests.Record) -> results.Written:
        async with self._workspaces.writing(
            caller, request.project, create=request.scope is Scope.PROJECT
        ) as workspace:
            record = partial(writing.record, workspace, request, caller.source)
            return await to_thread.run_sync(record, self.now(), limiter=self._writers)

    async def update(self, caller: Caller, request: requests.Update) -> results.Written:
        async with self._workspaces.writing(caller, request.project) as workspace:
            update = partial(writing.update, workspace, request, caller.source)
            return await to_thread.run_sync(update, self.now(), limiter=self._writers)

    async def forget(self, caller: Caller, request: requests.Forget) -> results.Forgotten:
        return await self.curation.forget(caller, request)

    async def import_entries(self, caller: Caller, request: requests.Import) -> results.Imported:
        self._embedder.retry()
        async with self._workspaces.writing(
            caller, request.project, create=Scope.PROJECT in request.pages
        ) as workspace:
            return await to_thread.run_sync(
                importing.import_entries, workspace, request, self.now(), limiter=self._writers
            )

    async def mirror(self, caller: Caller, request: MirrorRequest) -> MirrorStatus:
        create = request.action in ("on", "trust")
        async with self._workspaces.opening(caller, request.project, create=create) as workspace:
            status = await self._mirrors.act(workspace, request.action)
            await self._level_copies(workspace)
            return status

    async def status(self, caller: Caller, request: requests.Request) -> results.Status:
        self._mirrors.look_closely()
        self._surveys.look_closely()
        async with self._reading(caller, request, with_events=True) as (workspace, _):
            await self._embedder.wait_for_local_model()
            queued = self._reporter.queued()
            return await to_thread.run_sync(self._reporter.status, workspace, queued, limiter=self._readers)

    async def check(self, caller: Caller, request: requests.Request) -> list[results.Check]:
        """Try each part for real."""
        self._embedder.retry()
        await self._embedder.wait_for_local_model()
        async with self._reading(caller, request) as (workspace, _):
            language_model, llm = self._agents.scribe.language_model, self.settings.llm
            return await to_thread.run_sync(
                checks.check_all, self._home, workspace, self._embedder, language_model, llm
            )

    async def watch(self, caller: Caller) -> None:
        """Open the caller's project, read its new commits, and begin to check its memories."""
        async with self._workspaces.opening(caller, None) as workspace:
            if commits_read := self._workspaces.follow(workspace):
                await commits_read.wait()
            await self._surveys.standings(workspace, wait_s=0)

    async def _level_copies(self, workspace: Workspace) -> None:
        await self._mirrors.level(workspace)
        await to_thread.run_sync(self._upkeep.refresh_snapshots)
        await to_thread.run_sync(self.views.clear)

    def _erase_synced(self, workspace: Workspace, erasure: forgetting.Erasure) -> None:
        from_thread.run(self._boards.erase, workspace, erasure)
        forgetting.erase(workspace, erasure, Source.SIDECAR, self._agents.scribe, self._projects, self.now())
        self.views.clear()

    async def _take_in_synced(self, project_id: str) -> None:
        self._upkeep.wake()
        self._surveys.refresh(project_id)
        self.editors.memories_changed()
        await to_thread.run_sync(self._upkeep.refresh_snapshots)

    async def _catch_up(self) -> None:
        await self.editors.flush(_CATCH_UP_WAIT_S)
        await self._agents.inbox.caught_up(_CATCH_UP_WAIT_S)

    async def _take_in_restored(self) -> None:
        self._upkeep.wake()
        self.editors.memories_changed()
        await to_thread.run_sync(self.views.clear)

    async def _set_paused(self, paused: bool) -> results.Paused:
        await self.editors.flush(_CATCH_UP_WAIT_S)
        await to_thread.run_sync(self._settings.set_paused, paused)
        if paused:
            self.editors.activity.clear()
        return results.Paused(paused=paused)

    @asynccontextmanager
    async def _reading(
        self, caller: Caller, request: requests.Request, *, with_events: bool = False
    ) -> AsyncIterator[tuple[Workspace, list[str]]]:
        inbox = self._agents.inbox
        await (inbox.caught_up if with_events else inbox.lessons_learned)(_INBOX_WAIT_S)
        with urgently():
            async with self._workspaces.reading(caller, request.project, _CATCH_UP_WAIT_S) as opened:
                yield opened
