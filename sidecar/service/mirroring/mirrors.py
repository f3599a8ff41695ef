"""The Markdown mirror of each open project: watched, and brought level before a read and after a write."""

import os
import threading
import weakref
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from datetime import datetime
from pathlib import Path

import anyio
from anyio import to_thread
from anyio.abc import TaskGroup

from sidecar.capture.checkout import Checkout
from sidecar.capture.privacy import MIRROR
from sidecar.model.errors import InvalidInput
from sidecar.model.mirror import MirrorAction, MirrorStatus
from sidecar.service.failures import Failures
from sidecar.service.mirroring.mirror import Mirror, Surroundings
from sidecar.service.projects import Project, Projects
from sidecar.service.settings import SettingsFile
from sidecar.service.ticks import tick
from sidecar.service.workspace import Workspace, no_project
from sidecar.store.projects import USER
from sidecar.sync.folder import may_hold_mirror
from sidecar.sync.ledger import LEDGER


class Mirrors:
    def __init__(
        self,
        tasks: TaskGroup,
        home: Path,
        projects: Projects,
        settings: SettingsFile,
        now: Callable[[], datetime],
    ) -> None:
        self.failures = Failures()
        self.on_change: Callable[[], None] = lambda: None
        self._tasks = tasks
        self._home = home
        self._projects = projects
        self._settings = settings
        self._now = now
        self._mirrors: weakref.WeakKeyDictionary[Project, Mirror] = weakref.WeakKeyDictionary()
        self._opening = threading.Lock()
        self._running: dict[str, set[anyio.Event]] = {}
        self._threads = anyio.CapacityLimiter(4)
        tasks.start_soon(self._watch)

    @property
    def pending(self) -> int:
        return len(self._running) + sum(not mirror.is_settled for mirror in list(self._mirrors.values()))

    def is_in(self, checkout: Checkout) -> bool:
        return os.path.lexists(f"{checkout.root}/{MIRROR}") and may_hold_mirror(checkout.root, self._home)

    def problems(self, workspace: Workspace) -> list[str]:
        """They name files, so they are for this project's eyes alone, and not for the log."""
        mirror = workspace.project and self._mirrors.get(workspace.project)
        return mirror.problems.get(workspace.root, []) if mirror and workspace.root else []

    def written(self, workspace: Workspace) -> None:
        """What was just changed goes to the files of the working tree from which that was asked."""
        if workspace.project and self._concerns(workspace.project, workspace.checkout):
            self._start(workspace.project.id, workspace.root, is_writer=True)

    async def level(self, workspace: Workspace) -> None:
        """As `written`, and wait for each of the project's working trees, however long that takes."""
        if workspace.project and self._concerns(workspace.project, workspace.checkout):
            await self._start(workspace.project.id, workspace.root, is_writer=True).wait()

    def look_closely(self) -> None:
        """Have the next check skip nothing, because someone asks."""
        for mirror in list(self._mirrors.values()):
            mirror.look_closely()

    async def caught_up(self, workspace: Workspace, wait_s: float) -> bool:
        """Whether the files' changes were taken up in that time."""
        project = workspace.project
        if project is None or not self._concerns(project, workspace.checkout):
            return True
        if not self.failures.may_try((project.id, MIRROR)) or self._is_level(project, workspace.root):
            return True
        with anyio.move_on_after(wait_s) as waiting:
            # One that is under way may have begun before the latest change.
            for earlier in list(self._running.get(project.id, ())):
                await earlier.wait()
            await self._start(project.id, workspace.root).wait()
        return not waiting.cancelled_caught

    async def act(self, workspace: Workspace, action: MirrorAction) -> MirrorStatus:
        root, project = workspace.root, workspace.project
        if root is None:
            raise no_project()
        if not may_hold_mirror(root, self._home):
            raise InvalidInput(f"{root / MIRROR} is where sidecar keeps its own data, and cannot be a mirror")
        is_wanted = action in ("on", "trust")
        if project is None or not (is_wanted or self._concerns(project, workspace.checkout)):
            return MirrorStatus(folder=str(root / MIRROR))

        def act() -> MirrorStatus:
            with self._using(project.id) as (mirror, around):
                mirror.visit(root, is_writer=is_wanted)
                return mirror.act(around, root, action)

        status = await to_thread.run_sync(act)
        self.on_change()
        return status

    def _concerns(self, project: Project, checkout: Checkout | None) -> bool:
        if project in self._mirrors or (checkout is not None and self.is_in(checkout)):
            return True
        return project.id != USER and os.path.exists(f"{project.bank.folder}/{LEDGER}")

    def _is_level(self, project: Project, root: Path | None) -> bool:
        """Told without a thread, and so false in any doubt."""
        mirror = self._mirrors.get(project)
        if mirror is None or project.id in self._running or self.failures.problems:
            return False
        if root is not None:
            mirror.visit(root, is_writer=False)
        return mirror.is_plainly_level(project.bank.store)

    def _start(self, project_id: str, root: Path | None, *, is_writer: bool = False) -> anyio.Event:
        def catch_up() -> bool:
            with self._using(project_id) as (mirror, around):
                version = around.bank.store.version
                if root is not None:
                    mirror.visit(root, is_writer=is_writer)
                mirror.catch_up(around)
                return around.bank.store.version != version

        async def run() -> None:
            with self.failures.guarding((project_id, MIRROR)):
                if await to_thread.run_sync(catch_up, limiter=self._threads):
                    self.on_change()
            running.remove(done)
            if not running:
                del self._running[project_id]
            done.set()

        running, done = self._running.setdefault(project_id, set()), anyio.Event()
        running.add(done)
        self._tasks.start_soon(run)
        return done

    @contextmanager
    def _using(self, project_id: str) -> Iterator[tuple[Mirror, Surroundings]]:
        def is_ours(checkout: Checkout) -> bool:
            return self._projects.identifier.identify(checkout, create=False) == project_id

        with self._projects.using(project_id) as project, self._projects.using(USER) as user:
            with self._opening:
                if project not in self._mirrors:
                    folder = self._projects.registry.folder_of(project_id)
                    self._mirrors[project] = Mirror(folder, project.bank.store, self._home, self._settings)
            around = Surroundings(project.bank, user.bank.store, is_ours, self._now())
            yield self._mirrors[project], around

    async def _watch(self) -> None:
        while True:
            await tick()
            self.failures.drop(lambda job: job[0] is not None and not self._projects.is_open(job[0]))
            with self.failures.guarding((None, MIRROR)):
                if not any(map(self._may_be_behind, self._projects.now_open())):
                    continue
                for project_id in await to_thread.run_sync(self._behind):
                    if project_id not in self._running and self.failures.may_try((project_id, MIRROR)):
                        self._start(project_id, None)

    def _may_be_behind(self, project: Project) -> bool:
        return self._concerns(project, None) and not self._is_level(project, None)

    def _behind(self) -> list[str]:
        projects = self._projects.hold_open()
        try:
            return [
                project.id
                for project in projects
                if self._concerns(project, None)
                and (project not in self._mirrors or self._mirrors[project].is_behind(project.bank.store))
            ]
        finally:
            self._projects.release(*projects)
