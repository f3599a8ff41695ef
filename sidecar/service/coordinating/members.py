"""Who is at work in a project. Only the event loop may call it.

One agent reaches the daemon by its hooks, which name a session, by an MCP connection, which seldom does, and
by commands in its shell. What ties them together is the session where it is told, a hook that announces a
call, and the process that started them all.
"""

import re
from collections import deque
from collections.abc import Iterable
from datetime import datetime, timedelta

from msgspec import Struct

from sidecar.client.redaction import redact
from sidecar.model.coordination import EVERYONE, USER, Coordinate
from sidecar.model.errors import Conflict, InvalidInput
from sidecar.model.ids import derived_memory_id
from sidecar.model.memory import Source
from sidecar.model.requests import Caller
from sidecar.service.coordinating.processes import Process, ancestors_of, find_process, host_of, is_running

_NAME = re.compile(r"\w[\w.-]{0,39}")
_MAX_NAME_CHARS = 200  # As it is given.
_MAX_NAMES = 100
_MAX_MEMBERS = 200
_SILENT_FOR = timedelta(hours=8)
_ANNOUNCED_FOR = timedelta(minutes=10)  # The user may be asked to approve the call.


class Member(Struct, kw_only=True, eq=False):
    names: list[str]
    """Its own, and then any others under which it has acted."""
    seen: datetime
    folder: str = ""
    session: str = ""
    connection: str = ""
    forwarder: Process | None = None
    host: Process | None = None

    @property
    def name(self) -> str:
        return self.names[0]

    @property
    def is_gone(self) -> bool:
        process = self.forwarder or self.host
        return process is not None and not is_running(process)


class _Announcement(Struct, frozen=True):
    call: Coordinate
    agent: str
    member: Member
    time: datetime


class Members:
    def __init__(self, members: list[Member]) -> None:
        self.all = members
        self.version = 0
        self._announcements: deque[_Announcement] = deque(maxlen=_MAX_MEMBERS)

    def named(self, name: str) -> Member | None:
        return next((member for member in self.all if name in member.names), None)

    def in_session(self, session: str) -> Member | None:
        return next((member for member in self.all if member.session == session), None)

    def of_hook(self, agent: str, session: str, pid: int | None, now: datetime) -> Member:
        if member := self.in_session(session):
            return member
        hook = find_process(pid)
        host = hook and host_of(hook)
        unhooked = [member for member in self.all if host and member.host == host and not member.session]
        member = unhooked[0] if len(unhooked) == 1 else self._admit(self._name_for(agent, session), now)
        member.session, member.host = session, host
        self.version += 1
        return member

    def announce(self, call: Coordinate, agent: str, member: Member, now: datetime) -> None:
        """A hook has seen that its session is about to make this call."""
        self._announcements.appendleft(_Announcement(call, agent, member, now))

    def of_connection(self, caller: Caller, call: Coordinate | None, now: datetime) -> Member | None:
        """For a call over MCP. None if nothing tells the caller from any other."""
        forwarder = find_process(caller.pid)
        host = forwarder and host_of(forwarder)
        connection = f"{caller.pid} {forwarder and forwarder.started}" if caller.pid else caller.connection
        session = caller.session or self._announcer_of(call, caller.agent, connection, host, now)
        if not (session or connection):
            return None
        connected = [member for member in self.all if connection and member.connection == connection]
        unhooked = next((member for member in connected if not member.session), None)
        if session:
            found = self.in_session(session) or unhooked
        else:
            found = _latest([*connected, *(m for m in self._hooked_in(host) if not m.connection)])
        member = found or self._admit(self._name_for(caller.agent, session or connection), now)
        if unhooked and unhooked is not member:
            member.names += unhooked.names
            self.dismiss([unhooked])
        if session and not member.session:
            member.session = session
            self.version += 1
        if connection and not member.connection:
            member.connection, member.forwarder, member.host = connection, forwarder, member.host or host
            self.version += 1
        return member

    def of_request(self, caller: Caller, call: Coordinate, now: datetime) -> tuple[Member, str]:
        """Who asks, and the name under which it acts."""
        name = checked_name(call.name, "name") if call.name else None
        if name == EVERYONE or (name == USER and caller.source is Source.AGENT):
            raise InvalidInput(f"the name {name!r} is reserved; choose another", "name")
        if caller.source is not Source.AGENT:
            member = None if name else self._in_whose_shell(caller.pid)
        elif (member := self.of_connection(caller, call, now)) is None and name is None:
            raise InvalidInput("nothing tells this client from others; give `name` in every call", "name")
        if member is None:
            return self.named(name or USER) or self._admit(name or USER, now), name or USER
        if name and name not in member.names:
            if self.named(name):
                raise Conflict(f"another agent here is named {name!r}; choose another `name`, or give none")
            if len(member.names) >= _MAX_NAMES:
                raise InvalidInput(
                    f"one agent can have at most {_MAX_NAMES} names; use an earlier one", "name"
                )
            member.names.append(name)
            self.version += 1
        return member, name or member.name

    def departed(self, holders: Iterable[str], now: datetime) -> list[Member]:
        """Those whose process has ended and, unless they hold something, the long silent and the surplus."""
        holding = set(holders)
        by_recency = sorted(self.all, key=lambda member: member.seen, reverse=True)
        return [
            member
            for place, member in enumerate(by_recency)
            if member.is_gone
            or (
                holding.isdisjoint(member.names)
                and (place >= _MAX_MEMBERS or now - member.seen > _SILENT_FOR)
            )
        ]

    def dismiss(self, members: Iterable[Member]) -> None:
        for member in members:
            self.all.remove(member)
            self.version += 1

    def _admit(self, name: str, now: datetime) -> Member:
        self.all.append(member := Member(names=[name], seen=now))
        self.version += 1
        return member

    def _name_for(self, agent: str, seed: str) -> str:
        """The same each time, so that a session which is resumed has its name back."""
        name = f"{agent if _NAME.fullmatch(agent) else 'agent'}-{derived_memory_id(seed)[:4]}"
        return self._name_for(agent, f"{seed}+") if self.named(name) else name

    def _hooked_in(self, host: Process | None) -> list[Member]:
        return [member for member in self.all if host and member.host == host and member.session]

    def _in_whose_shell(self, pid: int | None) -> Member | None:
        command = find_process(pid)
        hosts = ancestors_of(command) if command else []
        return next(filter(None, (_latest(self._hooked_in(host)) for host in hosts)), None)

    def _announcer_of(
        self, call: Coordinate | None, agent: str, connection: str, host: Process | None, now: datetime
    ) -> str:
        """Its session. Two agents may make the same call at once, so processes decide where they can."""
        beside = self._hooked_in(host)
        for told in self._announcements:
            is_free = told.agent == agent and told.member.connection in ("", connection)
            is_near = told.member in beside if beside else is_free
            if is_near and told.call == call and now - told.time < _ANNOUNCED_FOR:
                self._announcements.remove(told)
                return told.member.session
        return ""


def checked_name(given: str, field: str) -> str:
    name = redact("-".join(given[:_MAX_NAME_CHARS].split())).lower()
    if not _NAME.fullmatch(name):
        raise InvalidInput(f"`{field}` must be a name of up to 40 letters, digits, dots and dashes", field)
    return name


def _latest(members: Iterable[Member]) -> Member | None:
    return max(members, key=lambda member: member.seen, default=None)
