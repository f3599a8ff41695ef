"""Which project a request is about, and keeping projects open while they are in use."""

import logging
import os
import shutil
import threading
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from datetime import datetime
from functools import partial
from pathlib import Path

from sidecar.capture import identity
from sidecar.capture.checkout import Checkout, find_checkout, is_catch_all
from sidecar.model.errors import InvalidInput, StoreError
from sidecar.model.memory import Scope
from sidecar.model.requests import Caller
from sidecar.service.bank import Bank
from sidecar.store import recovery
from sidecar.store.files import STORE
from sidecar.store.former import FormerProjects
from sidecar.store.projects import USER, Clone, Hints, Registry, device_id
from sidecar.store.scrubbing import is_erasing

_CLOSE_WAIT_S = 60
_log = logging.getLogger(__name__)


def locate(caller: Caller, project: str | None) -> Checkout | None:
    """The checkout named by the request, else by `SIDECAR_PROJECT`, else by the caller's folder."""
    if named := project or caller.project:
        path = working_folder(caller, project)
        if not os.path.isabs(path) or not os.path.isdir(path):
            what = "`project`" if project else "SIDECAR_PROJECT"
            raise InvalidInput(
                f"{what} must be the path of a folder that exists, and {named[:200]!r} is not", "project"
            )
        return find_checkout(path)
    if caller.folder is None or not os.path.isdir(caller.folder):
        return None
    checkout = find_checkout(caller.folder)
    return None if is_catch_all(checkout.root) else checkout


def working_folder(caller: Caller, project: str | None) -> str:
    """The folder that is named, or that holds the file that is named, or else the caller's."""
    named = project or caller.project
    if not named:
        return caller.folder or ""
    path = os.path.join(caller.folder or "", named if "\0" in named else os.path.expanduser(named))
    return os.path.dirname(path) if os.path.isabs(path) and os.path.isfile(path) else path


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
        self.former = FormerProjects(home)
        self.device = device_id(home)
        self._home = home
        self._now = now
        self._open: dict[str, Project] = {}
        self._lock = threading.Lock()
        self._identifying = threading.RLock()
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

    def identify(self, checkout: Checkout, *, create: bool) -> str | None:
        """The project's id. A folder with no commit or remote gets one only to store something."""
        if project_id := self.identify_unchanged(checkout):
            return project_id
        known = dict(self.registry.hints)
        earlier = identity.earlier_sighting(checkout, known)
        seen = identity.observe(checkout, known[earlier[0]][earlier[1]].root if earlier else None)
        return self._place(checkout, seen, create=create)

    def identify_unchanged(self, checkout: Checkout) -> str | None:
        """The id, if it can be told without asking git."""
        return identity.unchanged_project(checkout, dict(self.registry.hints))

    def look_again(self, checkout: Checkout, project_id: str) -> None:
        """Take up a first commit, or a root commit that was rewritten."""
        seen = identity.observe(checkout, None)
        with self._identifying:
            if project_id in self.registry.hints:  # Or else it was removed meanwhile.
                self._place(checkout, seen, create=True)

    def join(self, other_id: str, project_id: str) -> None:
        """Have the other's folders stand for this project."""
        with self._identifying:
            known = self.registry.hints
            self.registry.save(project_id, known[project_id] | known.get(other_id, {}))
            self.registry.strike(other_id)

    def remove(self, project_id: str, last_look: Callable[[Project], None] = lambda _: None) -> None:
        """Delete its files, once whoever is using it has finished."""
        with self._identifying:
            self.registry.strike(project_id)
        with self.closed(project_id, last_look) as store:
            shutil.rmtree(store.parent, ignore_errors=True)

    def adopt(self, project_id: str, hints: Hints) -> None:
        """Have a project from another home known here. A folder that is known already stays whose it is."""
        with self._identifying:
            known = self.registry.hints
            new = {path: hints[path] for path in hints if not any(path in other for other in known.values())}
            self.registry.save(project_id, known.get(project_id, {}) | new)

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

    def _place(self, checkout: Checkout, seen: Clone, *, create: bool) -> str | None:
        here = str(checkout.clone)
        with self._identifying:
            known = self.registry.hints
            if not os.path.isdir(here):  # An editor may still have it open. What was known of it must stay.
                return identity.recognise(here, seen, known)
            if earlier := identity.earlier_sighting(checkout, known):
                name, was = earlier
                hints = known[name]
                if not identity.has_left(was, seen, hints):
                    kept = {here if path == was else path: clone for path, clone in hints.items()}
                    return self.registry.save(name, kept | {here: seen})
                self.registry.save(name, {path: clone for path, clone in hints.items() if path != was})
            project_id = identity.unchanged_project(checkout, known) or identity.recognise(here, seen, known)
            if project_id is None and not (seen.root or seen.remote or create):
                return None
            return self.registry.save(project_id, known.get(project_id or "", {}) | {here: seen})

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
