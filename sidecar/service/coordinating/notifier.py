"""What agents are told unasked of each other: signals, and the lease on a file that they are about to edit.

Only the event loop may call it. Where nothing is leased or signalled, it notes who is there and no more.
"""

from collections.abc import Callable
from contextlib import suppress
from datetime import datetime

from msgspec import Struct

from sidecar.capture.checkout import Checkout
from sidecar.client.wrapper import MAX_CHARS, unwrap, wrap
from sidecar.model.errors import InvalidInput
from sidecar.model.requests import Caller
from sidecar.model.spellings import read_call
from sidecar.model.steps import Step, StepType
from sidecar.recall.coordination import lease_section, signal_section
from sidecar.service.coordinating.boards import Boards, LiveBoard
from sidecar.service.coordinating.leases import Hold, covers
from sidecar.service.coordinating.members import Member
from sidecar.service.identifying import locate

_LEASES_SHOWN = 5
_BRIEFED_AT = (StepType.START, StepType.SUBAGENT_START, StepType.COMPACT)
_OTHERS = "Leased by others"
_IN_THE_WAY = "This edit touches what another has leased"
_REPEAT = (
    "It was turned back this once. memory_coordinate can signal the holder. "
    "If the edit is meant all the same, making it again goes through."
)


class Visit(Struct, frozen=True):
    """An agent's hook or call, in a project where something is leased or signalled."""

    board: LiveBoard
    member: Member
    unwarned: list[Hold] = []
    """Others' leases on the files that it writes, of which it has not been told."""
    listener: str = ""


class Notifier:
    def __init__(self, boards: Boards, now: Callable[[], datetime]) -> None:
        self._boards = boards
        self._now = now

    def receive(self, caller: Caller, step: Step, is_captured: Callable[[], bool]) -> Visit | None:
        """Each step of an agent comes here first. Where capture is off, it is noted only if it must be."""
        if (found := self._board_of(caller, None)) is None:
            return None
        (board, checkout), now = found, self._now()
        if not board.is_quiet:
            self._boards.swept(board)
        was_quiet = board.is_quiet
        if was_quiet and not board.members.in_session(step.conversation):
            if not (step.call is not None or "sidecar" in step.command or is_captured()):
                return None
            board.sweep(now)
        member = board.members.of_hook(step.agent, step.conversation, caller.pid, now)
        board.note_seen(member, checkout, now)
        if step.command and step.type is StepType.BEFORE_TOOL:
            member.ran = now
        if step.call is not None:
            with suppress(InvalidInput):  # The call itself will say so.
                board.members.announce(read_call(step.call), member, now)
        if step.type is StepType.END and not step.subagent:
            board.dismiss([member])
        if was_quiet:
            return None
        files = [board.path_of(checkout, step.folder, file) for file in step.files if step.writes]
        touched = board.leases.where(lambda lease: any(covers(lease.file, file) for file in files))
        own = [hold.lease for hold in touched if hold.lease.holder in member.names]
        board.leases.keep_up(own.__contains__, now)
        self._boards.save_soon(board)
        listener = f"{member.name} {step.subagent}"
        unwarned = [hold for hold in touched if hold.lease not in own and listener not in hold.warned]
        return Visit(board, member, unwarned, listener)

    def refusal(self, visit: Visit) -> str:
        """The reason for turning an edit back, which is given once for each lease."""
        lines = self._warning(visit)
        self._note_warned(visit)
        return wrap([*lines, _REPEAT])

    def add_to_hook(self, visit: Visit, step: Step, context: str) -> str:
        """What does not fit waits for the next step. Signals are left for a subagent's parent."""
        lines = unwrap(context)
        if _fits(warned := self._warning(visit) + lines):
            lines = warned
            self._note_warned(visit)
        if not step.subagent:
            lines = self._with_signals(visit, lines)
        if step.type in _BRIEFED_AT and _fits(briefed := lines + self._others_leases(visit)):
            lines = briefed
        return wrap(lines) if lines else ""

    def add_to_call(self, caller: Caller, project: str | None, result: str, *, is_brief: bool) -> str:
        """For any tool but the one that coordinates."""
        if (found := self._board_of(caller, project)) is None:
            return result
        (board, checkout), now = found, self._now()
        if not (board.is_quiet and board.members.on_connection(caller.connection)):
            self._boards.swept(board)
        if (member := board.members.of_connection(caller, None, now)) is None:
            return result
        board.note_seen(member, checkout, now)
        if board.is_quiet:
            return result
        visit = Visit(board, member)
        lines = self._with_signals(visit, self._others_leases(visit) if is_brief else [])
        return f"{result}\n{wrap(lines)}" if lines else result

    def _board_of(self, caller: Caller, project: str | None) -> tuple[LiveBoard, Checkout] | None:
        with suppress(InvalidInput):  # Whatever else answers it says so.
            if (checkout := locate(caller, project)) and (board := self._boards.at(checkout)):
                return board, checkout
        return None

    def _warning(self, visit: Visit) -> list[str]:
        return lease_section(_IN_THE_WAY, [hold.lease for hold in visit.unwarned], _LEASES_SHOWN, self._now())

    def _note_warned(self, visit: Visit) -> None:
        visit.board.leases.note_warned(visit.unwarned, visit.listener)
        self._boards.save_soon(visit.board)

    def _others_leases(self, visit: Visit) -> list[str]:
        holds = visit.board.leases.where(lambda lease: lease.holder not in visit.member.names)
        return lease_section(_OTHERS, [hold.lease for hold in holds], _LEASES_SHOWN, self._now())

    def _with_signals(self, visit: Visit, lines: list[str]) -> list[str]:
        waiting = visit.board.signals.waiting_for(visit.member, visit.member.name)
        count = 0
        while count < len(waiting) and _fits(signal_section(waiting[: count + 1], self._now()) + lines):
            count += 1
        visit.board.signals.note_heard(waiting[:count], visit.member.name)
        self._boards.save_soon(visit.board)
        return signal_section(waiting[:count], self._now()) + lines


def _fits(lines: list[str]) -> bool:
    return len(wrap(lines)) < MAX_CHARS
