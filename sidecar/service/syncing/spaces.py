"""The part of the service that syncs: what a person asks of it, and what it does unasked."""

import logging
from collections.abc import AsyncIterator, Awaitable, Callable, Sequence
from contextlib import asynccontextmanager
from functools import partial
from pathlib import Path
from typing import TypeVar

import anyio
from anyio import from_thread, to_thread
from anyio.abc import TaskGroup
from msgspec.structs import replace

from sidecar.capture.checkout import Checkout
from sidecar.model.errors import BUG_MESSAGE, InvalidInput, NotFound, SidecarError, StoreError
from sidecar.model.requests import Caller, Request
from sidecar.model.sync import Choice, Init, Invited, Join, Leave, SpaceStatus, SyncStatus
from sidecar.service.projects import locate
from sidecar.service.settings import SettingsFile
from sidecar.service.syncing import entering
from sidecar.service.syncing.link import Link, Moved, Surroundings
from sidecar.service.syncing.schedule import Schedule
from sidecar.service.ticks import tick
from sidecar.service.workspace import Workspace, no_project
from sidecar.service.workspaces import Reading, Workspaces
from sidecar.store.holdings import Held
from sidecar.sync.spaces import memberships
from sidecar.sync.spaces.invites import write_invite
from sidecar.sync.spaces.memberships import Membership
from sidecar.sync.spaces.remotes import Remote, open_remote

_T = TypeVar("_T")
_R = TypeVar("_R", Init, Join)
_log = logging.getLogger(__name__)


class _Tie:
    def __init__(self, link: Link) -> None:
        self.link = link
        self.lock = anyio.Lock()
        self.schedule = Schedule(anyio.current_time())
        self.is_working = False

    def is_due(self, interval_s: float) -> bool:
        if not interval_s or self.lock.locked():
            return False
        return self.schedule.is_due(anyio.current_time(), interval_s, is_behind=self.link.is_behind)


class Spaces:
    def __init__(
        self,
        tasks: TaskGroup,
        reading: Reading,
        workspaces: Workspaces,
        settings: SettingsFile,
        around: Surroundings,
        after_change: Callable[[str], Awaitable[None]],
    ) -> None:
        """`after_change` is given the project in which other devices' changes have been made."""
        self._tasks = tasks
        self._reading = reading
        self._workspaces = workspaces
        self._settings = settings
        self._around = around
        self._after_change = after_change
        self._registry = around.projects.registry
        self._ties: dict[Path, _Tie] = {}
        self._damaged: dict[Path, str] = {}
        self._entering = anyio.Lock()
        self._threads = anyio.CapacityLimiter(4)
        for project_id in self._registry.hints:
            for path in memberships.files_in(self._registry.folder_of(project_id)):
                try:
                    self._ties[path] = _Tie(Link(project_id, memberships.read(path), around))
                except StoreError as error:
                    self._damaged[path] = str(error)
        tasks.start_soon(self._watch)

    @property
    def is_busy(self) -> bool:
        """Looking at a remote does not keep the daemon up, nor does one that is down."""
        return any(tie.is_working and not tie.schedule.is_backing_off for tie in self._ties.values())

    @property
    def pending(self) -> int:
        """What waits for a remote that is down is a problem instead, or this might never reach zero."""
        return sum(
            tie.is_working
            or bool(self._interval_s and tie.link.is_behind and not tie.schedule.is_backing_off)
            for tie in self._ties.values()
        )

    def kinds_of(self, workspace: Workspace) -> list[str]:
        return [tie.link.membership.space.kind for tie in self._ties_of(workspace)]

    def problems(self, workspace: Workspace) -> list[str]:
        folder = workspace.project and workspace.project.bank.folder
        return [problem for path, problem in self._damaged.items() if path.parent == folder] + [
            f"{tie.link.membership.space.kind} space: {problem}"
            for tie in self._ties_of(workspace)
            for problem in filter(None, [tie.link.error, *tie.link.problems])
        ]

    async def init(self, caller: Caller, request: Init) -> Invited:
        tie = await self._enter(caller, request, entering.found)
        return Invited(invite=write_invite(tie.link.membership.space), space=await self._sync_and_tell(tie))

    async def join(self, caller: Caller, request: Join) -> SyncStatus:
        tie = await self._enter(caller, request, entering.join)
        return SyncStatus(spaces=[await self._sync_and_tell(tie)])

    async def invite(self, caller: Caller, request: Choice) -> Invited:
        async with self._opening(caller, request) as ties:
            tie = _chosen(ties, request)
            return Invited(invite=write_invite(tie.link.membership.space), space=await self._status(tie))

    async def now(self, caller: Caller, request: Request) -> SyncStatus:
        async with self._opening(caller, request) as ties:
            if not ties:
                raise _in_no_space()
            return SyncStatus(spaces=[await self._sync_and_tell(tie) for tie in ties])

    async def status(self, caller: Caller, request: Request) -> SyncStatus:
        async with self._opening(caller, request) as ties:
            return SyncStatus(spaces=[await self._status(tie) for tie in ties])

    async def leave(self, caller: Caller, request: Leave) -> SyncStatus:
        """Answers with the space that was left, if there was one."""
        async with self._entering, self._opening(caller, request) as ties:
            if not [tie for tie in ties if request.team in (None, tie.link.membership.space.is_team)]:
                return SyncStatus(spaces=[])
            tie = _chosen(ties, request)
            link = tie.link
            async with tie.lock:
                last = await self._status(tie)
                if request.erase:
                    await self._run(partial(_empty, link.membership))
                path = self._file_of(link.project_id, link.membership)
                path.unlink(missing_ok=True)
                del self._ties[path]
                await self._run(link.drop)
            return SyncStatus(spaces=[last])

    @property
    def _interval_s(self) -> float:
        # A settings file that cannot be read may have turned it off.
        return 0 if self._settings.problem else self._settings.current.sync.interval_seconds

    def _ties_of(self, workspace: Workspace) -> list[_Tie]:
        project = workspace.project
        return [tie for _, tie in sorted(self._ties.items()) if project and tie.link.project_id == project.id]

    def _file_of(self, project_id: str, membership: Membership) -> Path:
        return memberships.file_of(self._registry.folder_of(project_id), membership.space)

    @asynccontextmanager
    async def _opening(self, caller: Caller, request: Request) -> AsyncIterator[list[_Tie]]:
        async with self._reading(caller, request) as (workspace, _):
            if workspace.checkout is None:
                raise no_project()
            for path, problem in self._damaged.items():
                if workspace.project and path.parent == workspace.project.bank.folder:
                    raise StoreError(problem)
            yield self._ties_of(workspace)

    async def _enter(
        self,
        caller: Caller,
        request: _R,
        enter: Callable[[Checkout, _R, entering.Present, entering.Opener], Membership],
    ) -> _Tie:
        if (checkout := locate(caller, request.project)) is None:
            raise InvalidInput(
                "a space is for one project; run this in its folder, or give --project", "project"
            )
        async with (
            self._entering,
            self._workspaces.opening(caller, request.project, create=True) as workspace,
        ):
            if (project := workspace.project) is None:
                raise no_project()
            present = {
                tie.link.membership.space.is_team: tie.link.membership for tie in self._ties_of(workspace)
            }
            membership = await self._run(partial(enter, checkout, request, present.get, _connect))
            # Before anything is sealed with the key, or a crash could strand that.
            await self._run(partial(memberships.save, project.bank.folder, membership))
            path = self._file_of(project.id, membership)
            self._damaged.pop(path, None)
            tie = self._ties.setdefault(path, _Tie(Link(project.id, membership, self._around)))
            tie.link.membership = membership
            return tie

    async def _sync_and_tell(self, tie: _Tie) -> SpaceStatus:
        moved = await self._sync(tie, is_asked=True)
        return replace(await self._status(tie), sent=moved.sent, received=moved.received)

    async def _status(self, tie: _Tie) -> SpaceStatus:
        return await to_thread.run_sync(tie.link.status)

    async def _sync(self, tie: _Tie, *, is_asked: bool) -> Moved:
        """A failure is noted on the link, and never raised."""
        link, moved = tie.link, Moved()

        def sync() -> None:
            link.sync(
                _connect(link.membership), moved, lambda: setattr(tie, "is_working", True), is_asked=is_asked
            )

        async with tie.lock:
            if tie not in self._ties.values():  # It was left meanwhile.
                return moved
            try:
                try:
                    await self._run(sync)
                finally:
                    if moved.has_changed_here:
                        await self._after_change(link.project_id)
            except Exception as error:
                is_expected = isinstance(error, SidecarError | OSError)
                problem = str(error) if is_expected else BUG_MESSAGE
                if problem != link.error:
                    _log.error("sync failed: %s", problem, exc_info=not is_expected)
                link.error = problem
                tie.schedule.failed(anyio.current_time())
            else:
                link.error = None
                tie.schedule.succeeded(anyio.current_time())
            finally:
                tie.is_working = False
        return moved

    async def _watch(self) -> None:
        while True:
            await tick()
            for path, tie in list(self._ties.items()):
                if tie.link.project_id not in self._registry.hints:
                    del self._ties[path]
                elif tie.is_due(self._interval_s):
                    self._tasks.start_soon(partial(self._sync, tie, is_asked=False))

    async def _run(self, work: Callable[[], _T]) -> _T:
        return await to_thread.run_sync(work, limiter=self._threads)


class _Interruptible:
    """For a worker thread. The daemon can stop, and close its stores, while a remote hangs."""

    def __init__(self, remote: Remote) -> None:
        self._remote = remote

    def list(self) -> dict[str, Held]:
        return _interruptibly(self._remote.list)

    def get(self, name: str) -> bytes | None:
        return _interruptibly(partial(self._remote.get, name))

    def put(self, name: str, content: bytes) -> Held:
        return _interruptibly(partial(self._remote.put, name, content))

    def delete(self, names: Sequence[str]) -> None:
        _interruptibly(partial(self._remote.delete, names))


def _interruptibly(call: Callable[[], _T]) -> _T:
    return from_thread.run(partial(to_thread.run_sync, call, abandon_on_cancel=True))


def _connect(membership: Membership) -> Remote:
    space = membership.space
    return _Interruptible(_interruptibly(partial(open_remote, space.url, space.id, membership.access)))


def _empty(membership: Membership) -> None:
    remote = _connect(membership)
    remote.delete(list(remote.list()))


def _chosen(ties: Sequence[_Tie], request: Choice) -> _Tie:
    chosen = [tie for tie in ties if request.team in (None, tie.link.membership.space.is_team)]
    if len(chosen) > 1:
        raise InvalidInput("this project is in a personal space and a team space; add --personal or --team")
    if not chosen:
        raise _in_no_space("such " if ties else "")
    return chosen[0]


def _in_no_space(such: str = "") -> NotFound:
    return NotFound(f"this project is in no {such}space; see `sidecar sync init` and `sidecar sync join`")
