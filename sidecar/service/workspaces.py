"""Opening a request's workspace, for as long as the request takes."""

from collections.abc import AsyncIterator, Callable
from contextlib import AbstractAsyncContextManager, asynccontextmanager, suppress
from datetime import datetime

import anyio
from anyio import to_thread
from msgspec.structs import replace

from sidecar.capture.checkout import Checkout
from sidecar.model.requests import Caller, Request
from sidecar.model.text import plural
from sidecar.service.curating.deferral import reconcile_waiting
from sidecar.service.editing.editors import Editors
from sidecar.service.identifying import locate
from sidecar.service.mirroring.mirrors import Mirrors
from sidecar.service.projects import Projects
from sidecar.service.settings import SettingsFile
from sidecar.service.surveying.surveys import Surveys
from sidecar.service.upkeep import Upkeep
from sidecar.service.workspace import Workspace
from sidecar.store.projects import USER

_MIRROR_WAIT_S = 2.0

Reading = Callable[[Caller, Request], AbstractAsyncContextManager[tuple[Workspace, list[str]]]]
"""`Workspaces.reading`, once what agents have just said has been learned from."""


class Workspaces:
    """`project` is the path that a request names, if any."""

    def __init__(
        self,
        projects: Projects,
        settings: SettingsFile,
        upkeep: Upkeep,
        surveys: Surveys,
        editors: Editors,
        mirrors: Mirrors,
        problems: Callable[[Workspace], list[str]],
        now: Callable[[], datetime],
    ) -> None:
        self._projects = projects
        self._settings = settings
        self._upkeep = upkeep
        self._surveys = surveys
        self._editors = editors
        self._mirrors = mirrors
        self._problems = problems
        self._now = now

    @asynccontextmanager
    async def opening(
        self, caller: Caller, project: str | None, *, create: bool = False
    ) -> AsyncIterator[Workspace]:
        checkout = locate(caller, project)
        workspace = self._at_hand(checkout) or await to_thread.run_sync(self._acquire, checkout, create)
        try:
            yield workspace
        finally:
            self._projects.release(*workspace.held)

    @asynccontextmanager
    async def writing(
        self, caller: Caller, project: str | None, *, create: bool = False
    ) -> AsyncIterator[Workspace]:
        with self._upkeep.held_back():
            async with self.opening(caller, project, create=create) as workspace:
                await self._mirrors.caught_up(workspace, _MIRROR_WAIT_S)
                yield workspace
                self._mirrors.written(workspace)
                self.follow(workspace)
                self._upkeep.wake()
                self._editors.memories_changed()

    @asynccontextmanager
    async def learning(self, caller: Caller) -> AsyncIterator[Workspace]:
        """As `writing`, for capture, which goes by the standings that are at hand."""
        async with self.writing(caller, None, create=True) as workspace:
            standings, _ = await self._surveys.standings(workspace, 0)
            yield replace(workspace, standings=standings)

    @asynccontextmanager
    async def reading(
        self, caller: Caller, project: str | None, wait_s: float, *, after_editors: bool = True
    ) -> AsyncIterator[tuple[Workspace, list[str]]]:
        """Wait briefly for the editors, the judge, git and the code. Also gives what may be incomplete."""
        if after_editors:
            await self._editors.flush(wait_s / 4)
        async with self.opening(caller, project) as workspace:
            notices = []
            deadline = anyio.current_time() + wait_s
            await self.reconcile(workspace, wait_s / 4)
            if commits_read := self.follow(workspace):
                with anyio.CancelScope(deadline=deadline):
                    await commits_read.wait()
                if not commits_read.is_set():
                    notices.append("This repository's history is still loading.")
            if not await self._mirrors.caught_up(workspace, max(wait_s / 8, deadline - anyio.current_time())):
                notices.append("The files in .sidecar are still being read.")
            elif count := len(self._mirrors.problems(workspace)):
                notices.append(f"The mirror has {plural(count, 'problem')}; run `sidecar mirror`.")
            left_s = max(wait_s / 8, deadline - anyio.current_time())
            standings, are_level = await self._surveys.standings(workspace, left_s)
            if not are_level and not notices:
                notices.append("Memories are still being checked against the code.")
            focus = self._editors.activity.focus(workspace, self._now())
            notices += self.problem_notices(workspace)
            yield replace(workspace, standings=standings, focus=focus), notices

    async def reconcile(self, workspace: Workspace, wait_s: float) -> None:
        """Judge the memories that were left for later, so that a read has no reversed one."""
        for bank in (held.bank for held in workspace.held if held.bank.store.unjudged.waiting):
            await to_thread.run_sync(reconcile_waiting, bank, self._now(), wait_s)

    async def open_ahead(self, caller: Caller) -> None:
        with suppress(Exception):  # The request that needs it will meet the error, and report it.
            checkout = locate(caller, None)
            if checkout and self._projects.identifier.identify_unchanged(checkout):
                async with self.opening(caller, None):
                    self._upkeep.wake()

    def follow(self, workspace: Workspace) -> anyio.Event | None:
        """Watch its clone. If that has commits still to read, returns an event set once they are."""
        if workspace.checkout is None or workspace.project is None:
            return None
        return self._upkeep.follow(workspace.checkout, workspace.project)

    def problem_notices(self, workspace: Workspace) -> list[str]:
        count = len(self._problems(workspace))
        return [f"Capture or upkeep has {plural(count, 'problem')}; run `sidecar doctor`."] if count else []

    def _at_hand(self, checkout: Checkout | None) -> Workspace | None:
        """Nearly always both scopes are open, and a trip to a thread would cost more than the look."""
        project_id = self._projects.identifier.identify_unchanged(checkout) if checkout else None
        if project_id and (project := self._projects.acquire_if_open(project_id)):
            if user := self._projects.acquire_if_open(USER):
                return Workspace(checkout, project, user, self._settings.current.capture.exclude)
            self._projects.release(project)
        return None

    def _acquire(self, checkout: Checkout | None, create: bool) -> Workspace:
        create = create or (checkout is not None and self._mirrors.is_in(checkout))
        project_id = self._projects.identifier.identify(checkout, create=create) if checkout else None
        user = self._projects.acquire(USER)
        try:
            held = self._projects.acquire(project_id) if project_id else None
            return Workspace(checkout, held, user, self._settings.current.capture.exclude)
        except BaseException:
            self._projects.release(user)
            raise
