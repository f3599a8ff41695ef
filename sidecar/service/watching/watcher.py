"""Looking at each clone once a second, and having it read when its refs have moved."""

from collections.abc import Callable
from datetime import datetime
from pathlib import Path

import anyio
from anyio import to_thread
from anyio.abc import TaskGroup

from sidecar.capture.checkout import Checkout
from sidecar.service.failures import Failures
from sidecar.service.projects import Project, Projects
from sidecar.service.settings import SettingsFile
from sidecar.service.ticks import tick
from sidecar.service.watching.clone import WatchedClone


class Watcher:
    def __init__(
        self,
        tasks: TaskGroup,
        projects: Projects,
        settings: SettingsFile,
        on_read: Callable[[str], None],
        now: Callable[[], datetime],
    ) -> None:
        """`on_read` is given the id of a project whose commits have just been read."""
        self.failures = Failures()
        self._tasks = tasks
        self._projects = projects
        self._settings = settings
        self._on_read = on_read
        self._now = now
        self._clones: dict[tuple[Path, str], WatchedClone] = {}
        self._reading: dict[WatchedClone, anyio.Event] = {}
        self._threads = anyio.CapacityLimiter(2)
        tasks.start_soon(self._watch)

    @property
    def pending(self) -> int:
        return len(self._reading)

    def follow(self, checkout: Checkout, project: Project) -> anyio.Event | None:
        """Watch this clone. If it has commits still to read, returns an event set once they are."""
        if checkout.git_folder is None or not self._settings.captures_commits(checkout.root):
            return None
        clone = self._clones.get((checkout.clone, project.id))
        if clone is None or clone.is_gone:
            clone = self._clones[checkout.clone, project.id] = WatchedClone(checkout, project.id)
        clone.read_into(project)
        if clone.has_moved:
            self._start_reading(clone)
        return self._reading.get(clone)

    async def _watch(self) -> None:
        while True:
            await tick()
            if self._clones or self.failures.problems:
                with self.failures.guarding((None, "watch")):
                    for clone in self._look_at_clones():
                        self._start_reading(clone)

    def _look_at_clones(self) -> list[WatchedClone]:
        """Those that are behind. One of a closed project is dropped until that is next used."""
        for place, clone in list(self._clones.items()):
            if clone.is_gone or not self._projects.is_open(clone.project_id):
                self._clones.pop(place, None)
        watched = list(self._clones.values())
        self.failures.drop(lambda job: isinstance(job[1], WatchedClone) and job[1] not in watched)
        return [
            clone for clone in watched if self._settings.captures_commits(clone.folder) and clone.has_moved
        ]

    def _start_reading(self, clone: WatchedClone) -> None:
        if clone not in self._reading and self.failures.may_try((clone.project_id, clone)):
            self._reading[clone] = anyio.Event()
            self._tasks.start_soon(self._read, clone)

    async def _read(self, clone: WatchedClone) -> None:
        with self.failures.guarding((clone.project_id, clone)):
            await to_thread.run_sync(self._catch_up, clone, limiter=self._threads)
        self._reading.pop(clone).set()
        self._on_read(clone.project_id)

    def _catch_up(self, clone: WatchedClone) -> None:
        with self._projects.using(clone.project_id) as project:
            while not clone.is_gone and clone.has_moved:
                clone.catch_up(project, self._projects, self._settings.current.capture, self._now)
