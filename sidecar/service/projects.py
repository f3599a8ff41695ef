"""Keeping projects open while they are in use."""

import logging
import shutil
import threading
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from datetime import datetime
from functools import partial
from pathlib import Path

from sidecar.model.errors import StoreError
from sidecar.model.memory import Scope
from sidecar.service.bank import Bank
from sidecar.service.identifying import Identifier
from sidecar.store import recovery
from sidecar.store.files import STORE
from sidecar.store.former import FormerProjects
from sidecar.store.projects import USER, Registry, device_id
from sidecar.store.scrubbing import is_erasing

_CLOSE_WAIT_S = 60
_log = logging.getLogger(__name__)


class Project:
    """An open project, or the user scope."""

    def __init__(self, project_id: str, bank: Bank) -> None:
        self.id = project_id
        self.bank = bank
        self.holders = 0
        self.used_at = time.monotonic()


class Projects:
    """Safe for several threads. Whoever acquires or holds a project releases it."""

    def __init__(self, home: Path, now: Callable[[], datetime]) -> None:
        self.registry = Registry(home)
        self.identifier = Identifier(self.registry)
        self.former = FormerProjects(home)
        self.device = device_id(home)
        self._home = home
        self._now = now
        self._open: dict[str, Project] = {}
        self._lock = threading.Lock()
        # Opening and closing are slow, so each project has a lock of its own for them.
        self._gates: dict[str, threading.Lock] = {}
        self._suspects: set[str] = set()
        self._set_aside: dict[Path, str] = {}
        for project_id in (USER, *self.registry.hints):
            self._set_aside |= recovery.accounts_in(self.store_of(project_id).parent)

    def problems(self, held: Iterable[Project]) -> list[str]:
        """The home's, and those of these projects. A recovery is one until what was set aside is deleted."""
        folders = {project.bank.folder for project in held}
        return [
            f"cannot read {path}; run `sidecar projects link {path.parent.name}` in that project's folder"
            for path in self.registry.damaged
        ] + [
            f"{account} The files as they were found are in {aside}; delete it once you have no use for it."
            for aside, account in self.set_aside.items()
            if aside.parent in folders
        ]

    @property
    def set_aside(self) -> dict[Path, str]:
        """The folders with damaged stores' files, and what happened."""
        return {folder: account for folder, account in list(self._set_aside.items()) if folder.exists()}

    def remove(self, project_id: str, last_look: Callable[[Project], None] = lambda _: None) -> None:
        """Delete its files, once whoever is using it has finished."""
        self.identifier.strike(project_id)
        with self.closed(project_id, last_look) as store:
            shutil.rmtree(store.parent, ignore_errors=True)

    @contextmanager
    def closed(
        self, project_id: str, last_look: Callable[[Project], None] = lambda _: None
    ) -> Iterator[Path]:
        """Its store's path, once whoever is using it has finished. Nobody can open it meanwhile."""
        deadline = time.monotonic() + _CLOSE_WAIT_S
        while time.monotonic() < deadline:
            # Not while waiting: those who hold a project may need the user scope before they let go.
            with self._gates.setdefault(project_id, threading.Lock()):
                if (project := self._open.get(project_id)) and not project.holders:
                    last_look(project)
                    self._close_if(project_id, lambda _: True)
                if project_id not in self._open:
                    yield self.store_of(project_id)
                    return
            time.sleep(0.01)
        raise StoreError("the project is in use; try again")

    def store_of(self, project_id: str) -> Path:
        return (self._home / USER if project_id == USER else self.registry.folder_of(project_id)) / STORE

    def open_those_erasing(self) -> None:
        """An erasure that a crash cut short must not wait until its project is next used."""
        for project_id in (USER, *self.registry.hints):
            if is_erasing(self.store_of(project_id).parent):
                try:
                    self.release(self.acquire(project_id))
                except StoreError as error:
                    _log.error("%s", error)

    def acquire(self, project_id: str) -> Project:
        with self._gates.setdefault(project_id, threading.Lock()):
            self._close_if(project_id, lambda project: project.bank.failed)
            return self._use(self._open.get(project_id) or self._open_bank(project_id))

    def acquire_if_open(self, project_id: str) -> Project | None:
        """Never waits, so the event loop may call it."""
        gate = self._gates.get(project_id)
        if gate is None or not gate.acquire(blocking=False):
            return None
        try:
            project = self._open.get(project_id)
            return self._use(project) if project and not project.bank.failed else None
        finally:
            gate.release()

    @contextmanager
    def using(self, project_id: str) -> Iterator[Project]:
        project = self.acquire(project_id)
        try:
            yield project
        finally:
            self.release(project)

    @contextmanager
    def visiting(self, project_id: str) -> Iterator[Project]:
        """As `using`, but one that was closed is closed again, so that a tour of all takes little RAM."""
        was_open = self.is_open(project_id)
        try:
            with self.using(project_id) as project:
                yield project
        finally:
            if not was_open:
                with self._gates[project_id]:
                    self._close_if(project_id, lambda visited: not visited.bank.store.needs_scrub)

    def is_open(self, project_id: str) -> bool:
        return project_id in self._open

    def now_open(self) -> list[Project]:
        """For a look at what is in RAM: any of them may be closed meanwhile."""
        return list(self._open.values())

    def hold_open(self) -> list[Project]:
        """Every project that is open now. Holding one does not count as using it."""
        with self._lock:
            for project in self._open.values():
                project.holders += 1
            return list(self._open.values())

    def release(self, *projects: Project) -> None:
        with self._lock:
            for project in projects:
                project.holders -= 1

    def close_idle(self, idle_s: float, has_work: Callable[[Bank], bool]) -> None:
        cutoff = time.monotonic() - idle_s
        self._close_all_if(lambda project: project.used_at < cutoff and not has_work(project.bank))

    def close(self) -> None:
        self._close_all_if(lambda _: True)

    def _use(self, project: Project) -> Project:
        with self._lock:
            self._open[project.id] = project
            project.holders += 1
            project.used_at = time.monotonic()
        return project

    def _close_all_if(self, condition: Callable[[Project], bool]) -> None:
        for project_id in list(self._open):
            with self._gates[project_id]:
                self._close_if(project_id, condition)

    def _close_if(self, project_id: str, condition: Callable[[Project], bool]) -> None:
        with self._lock:
            project = self._open.get(project_id)
            if project is None or project.holders or not condition(project):
                return
            del self._open[project_id]
        project.bank.close()
        if project.bank.store.database.failed:
            self._suspects.add(project_id)
        _log.info("closed %s", project_id)

    def _open_bank(self, project_id: str) -> Project:
        if not self._home.is_dir():  # The daemon is about to notice, and must not make it again.
            raise StoreError(f"{self._home} has been deleted")
        if project_id != USER and project_id not in self.registry.hints:
            raise StoreError("the project was removed or linked a moment ago; try again")
        store, scope = self.store_of(project_id), Scope.USER if project_id == USER else Scope.PROJECT
        opening = partial(Bank, store.parent, scope, self.device, self._now)
        try:
            bank = recovery.open_mending(store, opening, self._now(), has_failed=project_id in self._suspects)
            self._set_aside |= recovery.accounts_in(store.parent)
        except OSError as error:
            raise StoreError(f"cannot open {store.parent}: {error.strerror}") from error
        self._suspects.discard(project_id)
        _log.info("opened %s", project_id)
        return Project(project_id, bank)
