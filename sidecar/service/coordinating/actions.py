"""What each action does on a board. Nothing here waits, so each is atomic."""

import os
import re
from collections.abc import Callable, Sequence
from contextlib import suppress
from datetime import datetime

from msgspec import Struct
from msgspec.structs import replace

from sidecar.capture.checkout import Checkout
from sidecar.client.redaction import PRIVATE, redact
from sidecar.curate.dependencies import is_open
from sidecar.model.coordination import (
    EVERYONE,
    MAX_NOTE_CHARS,
    USER,
    Agent,
    Board,
    Coordinated,
    KeyedCoordinate,
    Lease,
    Task,
)
from sidecar.model.errors import InvalidInput, NotFound
from sidecar.model.memory import Memory
from sidecar.model.text import plural, shorten, storable
from sidecar.model.uris import path_of
from sidecar.recall.coordination import target_of
from sidecar.service.coordinating.boards import LiveBoard
from sidecar.service.coordinating.leases import covers
from sidecar.service.coordinating.members import Member, checked_name
from sidecar.service.coordinating.planning import Plan
from sidecar.store.catalog import Catalog

_LIST_WIDTH = 400
_ALL_BENEATH = re.compile(r"(^|/)(\*{1,2}|\*\*/\*)$")


class Action(Struct, frozen=True, kw_only=True):
    """One request, and who makes it."""

    request: KeyedCoordinate
    board: LiveBoard
    checkout: Checkout
    member: Member
    name: str
    now: datetime

    def lease(self) -> Coordinated:
        """Without files, it renews all that the caller holds."""
        leases, files = self.board.leases, self._files()
        if not files:
            own = leases.where(self._is_own)
            return self._done([leases.renew(hold, self.request.minutes, self.now) for hold in own])
        if in_the_way := self._held_by_others(
            lambda lease: any(covers(lease.file, file) or covers(file, lease.file) for file in files)
        ):
            return self._refused(in_the_way)
        return self._done(self._take([replace(self._new_lease(), file=file) for file in files]))

    def release(self, task: Memory | None) -> Coordinated:
        """Without files or a task, all that the caller holds."""
        files = self._files()
        if self.request.force and not (files or task):
            raise InvalidInput("name the files or the task to release by force", "force")

        def is_named(lease: Lease) -> bool:
            return any(covers(file, lease.file) for file in files) or (
                task is not None and lease.task == task.id
            )

        def is_meant(lease: Lease) -> bool:
            return is_named(lease) if files or task else self._is_own(lease)

        if self.request.force:
            return self._done(self._seize(is_meant))
        released = self.board.leases.release(
            lambda lease: is_meant(lease) and lease.holder in self.member.names
        )
        if not released and (in_the_way := self._held_by_others(is_named)):
            return self._refused(in_the_way)
        around = self.board.leases.where(lambda lease: any(covers(lease.file, file) for file in files))
        notices = [f"A lease on a folder stays: {target_of(hold.lease)}." for hold in around[:1]]
        return replace(self._done(released), notices=notices)

    def signal(self) -> Coordinated:
        text, to = self._note(), checked_name(self.request.to or EVERYONE, "to")
        if not text.replace(PRIVATE, "").strip():
            raise InvalidInput("a signal needs `text`", "text")
        if to == self.name:
            raise InvalidInput(f"{to} is your own name; signal another agent, or all", "to")
        others = [member for member in self.board.members.all if member is not self.member]
        if to not in (EVERYONE, USER) and not self.board.members.named(to):
            names = dict.fromkeys([EVERYONE, USER, *(name for member in others for name in member.names)])
            raise NotFound(f"no agent here is named {to!r}; use one of: {_listed(list(names))}")
        sent = self.board.signals.send(self.name, to, text, self.request.minutes, self.request.key, self.now)
        return Coordinated(name=self.name, sent=sent)

    def claim_next(self, plan: Plan, catalog: Catalog) -> Coordinated:
        claims = {hold.lease.task: hold for hold in self.board.leases.holds}
        # HTTP clients that give no name are all the user.
        can_be_a_repeat = bool(self.request.key or self.request.name)
        repeated = (
            task
            for task in plan.tasks
            if can_be_a_repeat
            and (hold := claims.get(task.id))
            and (hold.lease.holder, hold.key) == (self.name, self.request.key)
        )
        # The plan was read on a thread, and a task may have been closed since.
        ready = (
            task
            for task in plan.tasks
            if task.id not in claims and not plan.awaited[task.id] and is_open(task.id, catalog)
        )
        if task := next(repeated, None) or next(ready, None):
            return self._claimed(task, plan)
        claimed = sum(task.id in claims for task in plan.tasks)
        notice = f"No task is ready: {claimed:,} claimed, {len(plan.tasks) - claimed:,} waiting for others."
        return self._unready(plan, notice if plan.tasks else "There are no open tasks.")

    def claim(self, task: Memory, plan: Plan, catalog: Catalog) -> Coordinated:
        if in_the_way := self._held_by_others(lambda lease: lease.task == task.id):
            return replace(self._refused(in_the_way), open_tasks=len(plan.tasks))
        if task.id not in plan.awaited or not is_open(task.id, catalog):
            return self._unready(plan, f"{task.id} is not open.")
        if awaited := plan.awaited[task.id]:
            return self._unready(plan, f"{task.id} waits for {_listed(awaited)}.")
        self.board.leases.release(lambda lease: lease.task == task.id and lease.holder != self.name)
        return self._claimed(task, plan)

    def refusal_to_close(self, task: Memory) -> Coordinated | None:
        """The person may close any task."""
        claims = self.board.leases.where(lambda lease: lease.task == task.id)
        in_the_way = [hold.lease for hold in claims if hold.lease.holder not in self.member.names]
        return self._refused(in_the_way) if in_the_way and self.name != USER else None

    def closed(self, task: Memory, before: Plan, after: Plan) -> Coordinated:
        freed = [name for name, awaited in after.awaited.items() if not awaited and before.awaited.get(name)]
        notices = [f"Now ready: {_listed(freed)}."] if freed else []
        return Coordinated(name=self.name, task=task, notices=notices)

    def _claimed(self, task: Memory, plan: Plan) -> Coordinated:
        taken = self._take([replace(self._new_lease(), task=task.id)])
        held = self.board.leases.where(lambda lease: lease.holder == self.name)
        others = [hold.lease.task for hold in held if hold.lease.task and hold.lease.task != task.id]
        notices = [f"You also hold {plural(len(others), 'task')}: {_listed(others)}."] if others else []
        return replace(self._done(taken), task=task, open_tasks=len(plan.tasks), notices=notices)

    def _seize(self, matches: Callable[[Lease], bool]) -> list[Lease]:
        """Their holders are told."""
        seized = self.board.leases.release(matches)
        for holder in {lease.holder for lease in seized}.difference(self.member.names):
            lost = _listed([target_of(lease) for lease in seized if lease.holder == holder])
            with suppress(InvalidInput):  # Too many signals wait, which must not keep a lease in place.
                text = f"I released your lease on {lost}."
                self.board.signals.send(self.name, holder, text, None, "", self.now)
        return seized

    def _is_own(self, lease: Lease) -> bool:
        return lease.holder in (self.member.names if self.name == self.member.name else [self.name])

    def _held_by_others(self, matches: Callable[[Lease], bool]) -> list[Lease]:
        """A member's other names may be subagents', who keep out each other but not the member."""
        return [
            hold.lease
            for hold in self.board.leases.where(matches)
            if not self._is_own(hold.lease) and hold.lease.holder != self.member.name
        ]

    def _new_lease(self) -> Lease:
        return Lease(holder=self.name, reason=self._note(), taken=self.now, expires=self.now)

    def _take(self, wanted: Sequence[Lease]) -> list[Lease]:
        return self.board.leases.take(wanted, self.request.minutes, self.request.key)

    def _files(self) -> list[str]:
        paths = {}
        for file in self.request.files:
            named = _ALL_BENEATH.sub(r"\1.", str(path_of(file) or file).strip())
            if not named or re.search(r"[*\n\r]", named):
                raise InvalidInput(f"{file[:100]!r} is not a path; name a file, or a whole folder", "files")
            named = os.path.expanduser(named) if named.startswith("~/") else named
            if (path := self.board.path_of(self.checkout, self.checkout.root, named)) is None:
                raise InvalidInput(
                    f"{file[:100]!r} is not in this project; give a path from its top", "files"
                )
            paths[path.casefold()] = path
        return list(paths.values())

    def _note(self) -> str:
        if len(text := self.request.text) > MAX_NOTE_CHARS:
            raise InvalidInput(
                f"the text is too long: {len(text):,} characters, and the limit is {MAX_NOTE_CHARS:,}; "
                "record it as a memory, and give its id",
                "text",
            )
        return " ".join(redact(storable(text)).split())[:MAX_NOTE_CHARS]

    def _done(self, leases: list[Lease]) -> Coordinated:
        return Coordinated(name=self.name, leases=leases)

    def _refused(self, in_the_way: list[Lease]) -> Coordinated:
        return Coordinated(name=self.name, ok=False, leases=in_the_way)

    def _unready(self, plan: Plan, notice: str) -> Coordinated:
        return Coordinated(
            name=self.name, ok=False, open_tasks=len(plan.tasks), notices=[notice, *plan.problems]
        )


def board_of(board: LiveBoard, plan: Plan) -> Board:
    holders = {hold.lease.task: hold.lease.holder for hold in board.leases.holds}
    return Board(
        agents=[
            Agent(name=member.name, aliases=member.names[1:], folder=member.folder, seen=member.seen)
            for member in board.members.all
            if member.name != USER
        ],
        leases=[hold.lease for hold in board.leases.holds],
        signals=list(board.signals.by_id.values()),
        tasks=[
            Task(
                id=task.id,
                title=task.title,
                status="claimed" if task.id in holders else "waiting" if plan.awaited[task.id] else "ready",
                holder=holders.get(task.id),
                awaits=plan.awaited[task.id],
            )
            for task in plan.tasks
        ],
        problems=plan.problems,
    )


def _listed(names: Sequence[str]) -> str:
    return shorten(", ".join(names), _LIST_WIDTH)
