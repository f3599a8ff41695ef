"""The part of the service that syncs: what a person asks of it, and what it does unasked."""

import logging
from collections.abc import Awaitable, Callable, Sequence
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import TypeVar

import anyio
from anyio import to_thread
from anyio.abc import TaskGroup
from msgspec.structs import replace

from sidecar.capture.checkout import Checkout
from sidecar.model.errors import BUG_MESSAGE, InvalidInput, NoProject, NotFound, SidecarError, StoreError
from sidecar.model.requests import Caller, Request
from sidecar.model.sync import Choice, Init, Invited, Join, Leave, SpaceStatus, SyncStatus
from sidecar.service.identifying import locate
from sidecar.service.settings import SettingsFile
from sidecar.service.syncing import entering
from sidecar.service.syncing.connection import connect
from sidecar.service.syncing.link import Link, Moved, Surroundings
from sidecar.service.syncing.schedule import Schedule
from sidecar.service.ticks import tick
from sidecar.service.workspace import Workspace
from sidecar.service.workspaces import Reading, Workspaces
from sidecar.sync.spaces import memberships
from sidecar.sync.spaces.invites import write_invite
from sidecar.sync.spaces.memberships import Membership

_BRIEF_WAIT_S = 10.0
_LAST_WAIT_S = 2.0
_T = TypeVar("_T")
_R = TypeVar("_R", Init, Join)
_log = logging.getLogger(__name__)


class _Tie:
    def __init__(self, link: Link) -> None:
        self.link = link
        self.lock = anyio.Lock()
        self.schedule = Schedule(anyio.current_time())
        self.is_working = False
        self.scope = anyio.CancelScope()
        """Of the sync that is under way."""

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
        return list(self._damaged_in(workspace).values()) + [
            f"{tie.link.membership.space.kind} space: {problem}"
            for tie in self._ties_of(workspace)
            for problem in filter(None, [tie.link.error, *tie.link.problems])
        ]

    async def catch_up(self, workspace: Workspace) -> None:
        """Sync now, waiting a few seconds at most."""
        await self._hurry(self._ties_of(workspace), _BRIEF_WAIT_S)

    async def wind_down(self) -> None:
        """Before an exit, or the last changes would wait for the next start."""
        await self._hurry([tie for tie in self._ties.values() if tie.link.is_behind], _LAST_WAIT_S)

    async def send_erasure(self, workspace: Workspace) -> list[str]:
        """Says how far it got."""
        await self.catch_up(workspace)
        notices = []
        for link in (tie.link for tie in self._ties_of(workspace)):
            space = f"The {link.membership.space.kind} space"
            if link.is_behind:
                why = f", as the last sync failed: {link.error}" if link.error else ""
                notices.append(f"{space} keeps its copy until the next sync{why}.")
            elif link.problems:
                notices.append(
                    f"{space} has objects that cannot be read or erased; see `sidecar sync status`."
                )
            else:
                notices.append(f"{space} has been cleared. Its other devices follow when they next sync.")
        return notices

    async def init(self, caller: Caller, request: Init) -> Invited:
        tie = await self._enter(caller, request, entering.found)
        return Invited(invite=write_invite(tie.link.membership.space), space=await self._sync_and_tell(tie))

    async def join(self, caller: Caller, request: Join) -> SyncStatus:
        tie = await self._enter(caller, request, entering.join)
        return SyncStatus(spaces=[await self._sync_and_tell(tie)])

    async def invite(self, caller: Caller, request: Choice) -> Invited:
        async with self._reading(caller, request) as (workspace, _):
            tie = _only(self._required(workspace, request.team))
            return Invited(invite=write_invite(tie.link.membership.space), space=await self._status(tie))

    async def now(self, caller: Caller, request: Request) -> SyncStatus:
        async with self._reading(caller, request) as (workspace, _):
            return SyncStatus(spaces=[await self._sync_and_tell(tie) for tie in self._required(workspace)])

    async def status(self, caller: Caller, request: Request) -> SyncStatus:
        async with self._reading(caller, request) as (workspace, _):
            with suppress(NotFound):
                return SyncStatus(spaces=[await self._status(tie) for tie in self._required(workspace)])
            return SyncStatus(spaces=[])

    async def leave(self, caller: Caller, request: Leave) -> SyncStatus:
        """Answers with the space that was left, if there was one."""
        async with self._entering, self._reading(caller, request) as (workspace, _):
            for path in self._damaged_in(workspace, request.team):
                path.unlink(missing_ok=True)
                del self._damaged[path]
            try:
                tie = _only(self._required(workspace, request.team))
            except NotFound:
                return SyncStatus(spaces=[])
            if not request.erase:
                tie.scope.cancel()  # A remote that hangs must not keep anyone from leaving.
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
        return memberships.file_of(self._registry.folder_of(project_id), membership.space.is_team)

    def _damaged_in(self, workspace: Workspace, is_team: bool | None = None) -> dict[Path, str]:
        kinds = (False, True) if is_team is None else (is_team,)
        paths = [memberships.file_of(held.bank.folder, kind) for held in workspace.held for kind in kinds]
        return {path: self._damaged[path] for path in paths if path in self._damaged}

    def _required(self, workspace: Workspace, is_team: bool | None = None) -> list[_Tie]:
        if workspace.checkout is None:
            raise _no_project()
        everyone = self._ties_of(workspace)
        if ties := [tie for tie in everyone if is_team in (None, tie.link.membership.space.is_team)]:
            return ties
        for problem in self._damaged_in(workspace, is_team).values():
            raise StoreError(problem)
        such = "such " if everyone else ""
        raise NotFound(f"this project is in no {such}space; see `sidecar sync init` and `sidecar sync join`")

    async def _enter(
        self,
        caller: Caller,
        request: _R,
        enter: Callable[[Checkout, _R, entering.Present, entering.Opener], Membership],
    ) -> _Tie:
        if (checkout := locate(caller, request.project)) is None:
            raise _no_project()
        async with (
            self._entering,
            self._workspaces.opening(caller, request.project, create=True) as workspace,
        ):
            if (project := workspace.project) is None:
                raise _no_project()
            if isinstance(request, Init):  # A new space would part it from the others, unnoticed.
                for problem in self._damaged_in(workspace, request.team).values():
                    raise StoreError(problem)
            present = {
                tie.link.membership.space.is_team: tie.link.membership for tie in self._ties_of(workspace)
            }
            membership = await self._run(partial(enter, checkout, request, present.get, connect))
            for link in (tie.link for tie in self._ties.values() if tie.link.project_id != project.id):
                if link.membership.space.id == membership.space.id:
                    raise InvalidInput("another project here is in this space; see `sidecar projects link`")
            # Before anything is encrypted with the key, or a crash could strand that.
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
                connect(link.membership), moved, lambda: setattr(tie, "is_working", True), is_asked=is_asked
            )

        async with tie.lock:
            if tie not in self._ties.values():  # It was left meanwhile.
                return moved
            try:
                try:
                    with anyio.CancelScope() as tie.scope:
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

    async def _hurry(self, ties: Sequence[_Tie], wait_s: float) -> None:
        with anyio.move_on_after(wait_s):
            for done in [self._start(tie) for tie in ties if self._interval_s]:
                await done.wait()

    def _start(self, tie: _Tie) -> anyio.Event:
        async def sync() -> None:
            await self._sync(tie, is_asked=False)
            done.set()

        done = anyio.Event()
        self._tasks.start_soon(sync)
        return done

    async def _watch(self) -> None:
        while True:
            await tick()
            for path, tie in list(self._ties.items()):
                if tie.link.project_id not in self._registry.hints:
                    del self._ties[path]
                elif tie.is_due(self._interval_s):
                    self._start(tie)

    async def _run(self, work: Callable[[], _T]) -> _T:
        return await to_thread.run_sync(work, limiter=self._threads)


def _empty(membership: Membership) -> None:
    remote = connect(membership)
    remote.delete(list(remote.list()))


def _only(ties: Sequence[_Tie]) -> _Tie:
    if len(ties) > 1:
        raise InvalidInput("this project is in a personal space and a team space; add --personal or --team")
    return ties[0]


def _no_project() -> NoProject:
    return NoProject("a space is for one project; run this in its folder, or give --project")
