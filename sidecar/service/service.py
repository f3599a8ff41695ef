"""The service: each request finds its workspace, then runs on a thread."""

import os
from collections import Counter
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager
from datetime import datetime
from functools import partial
from pathlib import Path
from typing import TypeVar

import anyio
from anyio import to_thread
from anyio.abc import TaskGroup
from msgspec.structs import astuple, replace

from sidecar import __version__
from sidecar.client.home import Home
from sidecar.model import requests, results
from sidecar.model.memory import Kind, Scope
from sidecar.model.requests import Caller
from sidecar.model.results import ModelState
from sidecar.model.settings import Settings
from sidecar.model.text import plural
from sidecar.model.times import utc_now
from sidecar.recall import pages
from sidecar.service import checks, reading, writing
from sidecar.service.editors import Editors
from sidecar.service.embedder import Embedder
from sidecar.service.projects import USER, Projects, locate
from sidecar.service.settings import SettingsFile
from sidecar.service.surveys import Surveys
from sidecar.service.upkeep import Upkeep
from sidecar.service.views import Views
from sidecar.service.workspace import Workspace

# Long enough for a commit just made, and for the first sight of most repositories.
_CATCH_UP_WAIT_S = 2.0
_EDITOR_WAIT_S = 0.5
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
        self._home = Path(home.path)
        self._projects = projects
        self._settings = SettingsFile(Path(home.settings))
        self._embedder = Embedder(self._settings)
        self._surveys = Surveys(tasks, projects, now)
        self._upkeep = Upkeep(tasks, projects, self._embedder, self._settings, now, self._surveys.refresh)
        self.editors = Editors(projects, self._settings, self._surveys, now)
        self.views = Views(self._home)
        self.views.clear()
        # Apart, so that reads never queue behind writes that wait for a bulk import.
        self._readers = anyio.CapacityLimiter(4)
        self._writers = anyio.CapacityLimiter(8)
        tasks.start_soon(self._embedder.run)
        tasks.start_soon(self.editors.hints.run)

    @property
    def is_busy(self) -> bool:
        return self._upkeep.is_busy or self._embedder.status.state is ModelState.DOWNLOADING

    @property
    def settings(self) -> Settings:
        return self._settings.current

    async def recall(self, caller: Caller, request: requests.Recall) -> results.Recalled:
        async with self._reading(caller, request) as (workspace, notices):
            await self._embedder.wait_for_local_model()
            encoder = self._embedder.encoder
            hits = await to_thread.run_sync(
                reading.recall, workspace, request, encoder, self.now(), limiter=self._readers
            )
            return results.Recalled(hits=hits, notices=self._meaning_notices(workspace) + notices)

    async def lookup(self, caller: Caller, request: requests.Lookup) -> results.Listed:
        async with self._reading(caller, request) as (workspace, notices):
            memories, total = await to_thread.run_sync(
                reading.lookup, workspace, request, self.now(), limiter=self._readers
            )
            return results.Listed(memories=memories, total=total, notices=notices)

    async def context(self, caller: Caller, request: requests.Context) -> results.Brief:
        async with self._reading(caller, request) as (workspace, notices):
            await self._embedder.wait_for_local_model()
            budget, encoder = self._settings.current.recall.budget_tokens, self._embedder.encoder
            brief = await to_thread.run_sync(
                reading.context, workspace, request, budget, encoder, self.now(), limiter=self._readers
            )
            return replace(
                brief, notices=(self._meaning_notices(workspace) if request.task else []) + notices
            )

    async def fetch(self, caller: Caller, request: requests.Fetch) -> results.Fetched:
        async with self._reading(caller, request) as (workspace, _):
            return await to_thread.run_sync(reading.fetch, workspace, request, limiter=self._readers)

    async def page(self, caller: Caller, request: requests.Page) -> results.Page:
        fetched = await self.fetch(caller, requests.Fetch(ids=(request.id,), project=request.project))
        [memory] = fetched.memories
        return results.Page(id=memory.id, title=memory.title, markdown=pages.page(memory, self.now()))

    async def glance(self, caller: Caller, look: Callable[[Workspace], _T]) -> _T:
        """Run one of `annotations`. An editor is waiting, so it gets what is known by now."""
        async with self._workspace(caller, requests.Request()) as workspace:
            standings, _ = await self._surveys.standings(workspace, _GLANCE_WAIT_S)
            return await to_thread.run_sync(
                look, replace(workspace, standings=standings), limiter=self._readers
            )

    async def pause(self, caller: Caller, request: requests.Request) -> results.Paused:
        return await self._set_paused(True)

    async def resume(self, caller: Caller, request: requests.Request) -> results.Paused:
        return await self._set_paused(False)

    async def history(self, caller: Caller, request: requests.History) -> results.Revisions:
        async with self._workspace(caller, request) as workspace:
            return await to_thread.run_sync(reading.history, workspace, request, limiter=self._readers)

    async def export(self, caller: Caller, request: requests.Export) -> results.ExportPage:
        async with self._workspace(caller, request) as workspace:
            if commits_read := await self._follow(workspace):
                await commits_read.wait()
            # A fix gets its commit from the survey.
            await self._surveys.standings(workspace, _CATCH_UP_WAIT_S)
            return await to_thread.run_sync(reading.export, workspace, request, limiter=self._readers)

    async def record(self, caller: Caller, request: requests.Record) -> results.Written:
        async with self._writing(caller, request, create=request.scope is Scope.PROJECT) as workspace:
            return await to_thread.run_sync(
                writing.record, workspace, request, caller.source, self.now(), limiter=self._writers
            )

    async def update(self, caller: Caller, request: requests.Update) -> results.Written:
        async with self._writing(caller, request) as workspace:
            return await to_thread.run_sync(
                writing.update, workspace, request, caller.source, self.now(), limiter=self._writers
            )

    async def forget(self, caller: Caller, request: requests.Forget) -> results.Forgotten:
        async with self._writing(caller, request) as workspace:
            forgotten = await to_thread.run_sync(
                writing.forget, workspace, request, caller.source, self.now(), limiter=self._writers
            )
            if request.erase:
                await to_thread.run_sync(self.views.clear)
            return forgotten

    async def import_entries(self, caller: Caller, request: requests.Import) -> results.Imported:
        self._embedder.retry()
        async with self._writing(caller, request, create=Scope.PROJECT in request.pages) as workspace:
            return await to_thread.run_sync(
                writing.import_entries, workspace, request, self.now(), limiter=self._writers
            )

    async def status(self, caller: Caller, request: requests.Request) -> results.Status:
        self._surveys.look_closely()
        async with self._reading(caller, request) as (workspace, _):
            await self._embedder.wait_for_local_model()
            # Counted before the work that they lead to, so that none is missed in passing.
            events, surveys = self.editors.pending, self._surveys.pending
            return await to_thread.run_sync(self._status, workspace, events, surveys, limiter=self._readers)

    async def check(self, caller: Caller, request: requests.Request) -> list[results.Check]:
        """Try each part for real."""
        self._embedder.retry()
        await self._embedder.wait_for_local_model()
        attempts = [
            partial(
                checks.attempt, "recall", partial(checks.check_recall, self._home, self._embedder.encoder)
            ),
            partial(checks.attempt, "git", partial(checks.check_git, self._home), essential=False),
        ]
        async with self._reading(caller, request) as (workspace, _):
            for held in workspace.held:
                name = f"{held.bank.store.scope} store"
                attempts.append(partial(checks.attempt, name, partial(checks.check_store, held.bank)))
            return [await to_thread.run_sync(attempt) for attempt in attempts]

    async def watch(self, caller: Caller) -> None:
        """Open the caller's project, read its new commits, and begin to check its memories."""
        async with self._workspace(caller, requests.Request()) as workspace:
            if commits_read := await self._follow(workspace):
                await commits_read.wait()
            await self._surveys.standings(workspace, wait_s=0)

    async def _set_paused(self, paused: bool) -> results.Paused:
        await self.editors.flush(_CATCH_UP_WAIT_S)
        await to_thread.run_sync(self._settings.set_paused, paused)
        if paused:
            self.editors.activity.clear()
        return results.Paused(paused=paused)

    @asynccontextmanager
    async def _workspace(
        self, caller: Caller, request: requests.Request, *, create: bool = False
    ) -> AsyncIterator[Workspace]:
        workspace = await to_thread.run_sync(self._acquire, caller, request.project, create)
        try:
            yield workspace
        finally:
            self._projects.release(*workspace.held)

    @asynccontextmanager
    async def _writing(
        self, caller: Caller, request: requests.Request, *, create: bool = False
    ) -> AsyncIterator[Workspace]:
        async with self._workspace(caller, request, create=create) as workspace:
            yield workspace
            await self._follow(workspace)
            self._upkeep.wake()
            self.editors.memories_changed()

    def _acquire(self, caller: Caller, project: str | None, create: bool) -> Workspace:
        checkout = locate(caller, project)
        project_id = self._projects.identify(checkout, create=create) if checkout else None
        user = self._projects.acquire(USER)
        try:
            held = self._projects.acquire(project_id) if project_id else None
            return Workspace(checkout, held, user, self.settings.capture.exclude)
        except BaseException:
            self._projects.release(user)
            raise

    async def _follow(self, workspace: Workspace) -> anyio.Event | None:
        if workspace.checkout is None or workspace.project is None:
            return None
        return await self._upkeep.follow(workspace.checkout, workspace.project.id)

    @asynccontextmanager
    async def _reading(
        self, caller: Caller, request: requests.Request
    ) -> AsyncIterator[tuple[Workspace, list[str]]]:
        """Wait briefly for the editors, git and the code. Also gives whatever may make a read incomplete."""
        await self.editors.flush(_EDITOR_WAIT_S)
        async with self._workspace(caller, request) as workspace:
            notices = []
            deadline = anyio.current_time() + _CATCH_UP_WAIT_S
            if commits_read := await self._follow(workspace):
                with anyio.CancelScope(deadline=deadline):
                    await commits_read.wait()
                if not commits_read.is_set():
                    notices.append("This repository's history is still loading.")
            wait_s = max(_GLANCE_WAIT_S, deadline - anyio.current_time())
            standings, are_level = await self._surveys.standings(workspace, wait_s)
            if not are_level and not notices:
                notices.append("Memories are still being checked against the code.")
            if problems := self._problems():
                notices.append(
                    f"Capture or upkeep has {plural(len(problems), 'problem')}; run `sidecar doctor`."
                )
            focus = self.editors.activity.focus(workspace, self.now())
            yield replace(workspace, standings=standings, focus=focus), notices

    def _meaning_notices(self, workspace: Workspace) -> list[str]:
        model = self._embedder.status
        if model.state is ModelState.UNAVAILABLE:
            return ["Searched by keyword only: the embedding model is not available (see `sidecar doctor`)."]
        if model.state is not ModelState.READY:
            return ["Searched by keyword only: the embedding model is still downloading."]
        indexes = [held.bank.meaning for held in workspace.held if held.bank.meaning]
        if waiting := sum(len(index.missing()) for index in indexes):
            return [f"{plural(waiting, 'memory')} searched by keyword only, until their vectors are ready."]
        return []

    def _problems(self) -> list[str]:
        settings = [problem] if (problem := self._settings.problem) else []
        damaged = [f"cannot read {path}" for path in self._projects.registry.damaged]
        workers = (self._upkeep, self._surveys, self.editors)
        return settings + damaged + [problem for worker in workers for problem in worker.failures.problems]

    def _status(self, workspace: Workspace, events: int, surveys: int) -> results.Status:
        model, encoder = self._embedder.status, self._embedder.encoder
        work = replace(self._upkeep.outstanding(), events=events, staleness=surveys)
        kinds: Counter[Kind] = sum(
            (held.bank.store.catalog.count_kinds() for held in workspace.held), Counter()
        )
        project = None
        if workspace.project is not None:
            count, last = workspace.project.bank.store.count_events()
            project = results.ProjectStatus(
                id=workspace.project.id, root=str(workspace.root), events=count, last_event=last
            )
        elif workspace.root is not None:
            project = results.ProjectStatus(id=None, root=str(workspace.root))
        return results.Status(
            pid=os.getpid(),
            memories=kinds.total(),
            pending=sum(astuple(work)),
            work=work,
            without_vectors=sum(held.bank.count_without_vectors(encoder) for held in workspace.held),
            kinds=dict(kinds),
            project=project,
            model=model,
            paused=self._settings.is_paused,
            version=__version__,
            home=str(self._home),
            problems=self._problems(),
        )
