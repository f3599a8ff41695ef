"""The part of the service through which agents share a project: leases, signals and claims on tasks."""

from collections.abc import Callable
from datetime import datetime
from typing import TypeVar, TypeVarTuple
from weakref import WeakKeyDictionary

import anyio
import msgspec
from anyio import to_thread
from msgspec.structs import replace

from sidecar.model import requests
from sidecar.model.coordination import USER, Board, Coordinate, Coordinated, KeyedCoordinate
from sidecar.model.errors import InvalidInput
from sidecar.model.memory import Memory, Source, State
from sidecar.model.requests import Caller
from sidecar.service import writing
from sidecar.service.coordinating import planning
from sidecar.service.coordinating.actions import Action, board_of
from sidecar.service.coordinating.boards import Boards
from sidecar.service.coordinating.planning import Plan
from sidecar.service.workspace import Workspace, no_project
from sidecar.service.workspaces import Workspaces
from sidecar.store.memories import Store

# Any other is refused: `release` with a misplaced argument would let go of everything.
_ARGUMENTS = {
    "status": (),
    "lease": ("files", "id", "text", "minutes"),
    "release": ("files", "id", "text", "force"),
    "signal": ("text", "to", "minutes"),
    "add": ("text", "files", "needs"),
    "claim": ("id", "text", "minutes"),
    "close": ("id", "text"),
}
_SIGNALS_AT_ONCE = 10
_EMPTY = Board(agents=[], leases=[], signals=[], tasks=[], problems=[])

_T = TypeVar("_T")
_Ts = TypeVarTuple("_Ts")


class Coordination:
    def __init__(self, workspaces: Workspaces, boards: Boards, now: Callable[[], datetime]) -> None:
        self._workspaces = workspaces
        self._boards = boards
        self._now = now
        self._plans: WeakKeyDictionary[Store, Plan] = WeakKeyDictionary()
        self._planning: WeakKeyDictionary[Store, anyio.Lock] = WeakKeyDictionary()
        self._threads = anyio.CapacityLimiter(4)

    async def board(self, caller: Caller, request: requests.Request) -> Board:
        """For one who only looks on."""
        async with self._workspaces.opening(caller, request.project) as workspace:
            if workspace.checkout is None:
                raise no_project()
            if workspace.project is None:
                return _EMPTY
            plan = await self._plan_of(workspace.project.bank.store)
            return board_of(self._boards.swept(self._boards.of(workspace.project.id)), plan)

    async def coordinate(self, caller: Caller, request: KeyedCoordinate) -> Coordinated:
        _check_arguments(request)
        is_write = request.action in ("add", "close")
        opening = self._workspaces.writing if is_write else self._workspaces.opening
        # An agent that asks joins the board. A person only looks.
        is_look = request.action == "status" and caller.source is Source.USER
        async with opening(caller, request.project, create=not is_look) as workspace:
            if is_look and workspace.checkout and workspace.project is None:
                return Coordinated(name=request.name or USER, board=_EMPTY)
            if workspace.project is None or workspace.checkout is None:
                raise no_project()
            store = workspace.project.bank.store
            task = await self._run(planning.find_task, workspace, request.id) if request.id else None
            needs_plan = request.action in ("status", "claim", "close") or task is not None
            plan = await self._plan_of(store) if needs_plan else Plan()

            board, now = self._boards.of(workspace.project.id), self._now()
            board.sweep(now)
            call = msgspec.convert(request, Coordinate, from_attributes=True)
            member, name = board.members.of_request(caller, call, now)
            board.note_seen(member, workspace.checkout, now)
            action = Action(
                request=request, board=board, checkout=workspace.checkout, member=member, name=name, now=now
            )
            match request.action:
                case "status":
                    done = Coordinated(name=name, board=board_of(board, plan))
                case "lease" | "claim" if task:
                    done = action.claim(task, plan, store.catalog)
                case "claim":
                    done = action.claim_next(plan, store.catalog)
                case "lease":
                    done = action.lease()
                case "release":
                    done = action.release(task)
                case "signal":
                    done = action.signal()
                case "add":
                    added = await self._run(planning.add_task, workspace, request, caller.source, now)
                    done = Coordinated(name=name, task=added)
                case "close":
                    assert task is not None
                    done = action.refusal_to_close(task) or await self._close(
                        caller, workspace, action, task, plan
                    )
            # A full disk must not stop agents: what they hold is in RAM.
            problem = await board.save()
            unsaved = [f"Leases and signals will not outlast a restart: {problem}."] if problem else []
            notices, board.notices = [*done.notices, *board.notices, *unsaved], []

            # After the save, so that a crash during it does not lose them.
            signals = board.signals.waiting_for(member, name)[:_SIGNALS_AT_ONCE]
            board.signals.note_heard(signals, name)
            self._boards.save_soon(board)
            return replace(done, signals=signals, notices=notices)

    async def _close(
        self, caller: Caller, workspace: Workspace, action: Action, task: Memory, before: Plan
    ) -> Coordinated:
        bank, _ = workspace.require(task.id)
        update = requests.Update(id=task.id, state=State.CLOSED)
        await self._run(writing.update, workspace, update, caller.source, action.now)
        action.board.sweep(self._now())
        after = await self._plan_of(bank.store)
        return action.closed(await self._run(workspace.stored, bank, task.id), before, after)

    async def _plan_of(self, store: Store) -> Plan:
        """No older than this call. Agents that ask together share one reading."""
        asked_at = store.version
        async with self._planning.setdefault(store, anyio.Lock()):
            if self._plans.get(store, Plan()).version < asked_at:
                self._plans[store] = await self._run(planning.read_plan, store)
            return self._plans[store]

    async def _run(self, work: Callable[[*_Ts], _T], *arguments: *_Ts) -> _T:
        return await to_thread.run_sync(work, *arguments, limiter=self._threads)


def _check_arguments(request: KeyedCoordinate) -> None:
    taken = _ARGUMENTS[request.action]
    for name in ("files", "id", "needs", "to", "force"):
        if getattr(request, name) and name not in taken:
            advice = f"it takes: {', '.join(taken)}" if taken else "leave that out"
            raise InvalidInput(f"{request.action} does not take `{name}`; {advice}", name)
    if request.action == "lease" and request.files and request.id:
        raise InvalidInput("lease either `files` or a task's `id` in one call", "id")
    if request.action == "close" and not request.id:
        raise InvalidInput("close needs the task's `id`", "id")
