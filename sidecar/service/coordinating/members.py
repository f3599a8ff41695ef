"""Who is at work in a project. Only the event loop may call it.

One agent reaches the daemon by its hooks, which name a session, by an MCP connection, which seldom does, and
by commands in its shell. What ties them together is the session where it is told, a hook that announces a
call, and the process that started them all. In doubt they are kept apart: an agent that is split in two is
warned of its own lease, but two that are taken for one both hold it. So no member has two connections.
"""

import re
import unicodedata
from collections import deque
from collections.abc import Iterable
from datetime import datetime, timedelta
from typing import Annotated

from msgspec import Meta, Struct

from sidecar.client.redaction import redact
from sidecar.model.coordination import EVERYONE, USER, Coordinate, Moment
from sidecar.model.errors import Conflict, InvalidInput
from sidecar.model.ids import derived_memory_id
from sidecar.model.memory import Source
from sidecar.model.requests import Caller
from sidecar.service.coordinating.processes import Process, ancestors_of, find_process, host_of, is_running

_NAME = re.compile(r"\w[\w.-]{0,39}")
_SYNONYMS = {"everyone": EVERYONE, "everybody": EVERYONE, "*": EVERYONE, "human": USER}
# What is said under these would pass for the word of the person, or of the agent's own host.
_RESERVED = (EVERYONE, "you", "system", "sidecar")
_MAX_NAME_CHARS = 200  # As it is given.
_MAX_NAMES = 100
_MAX_MEMBERS = 200
_SILENT_FOR = timedelta(hours=8)
_ANNOUNCED_FOR = timedelta(minutes=10)  # The user may be asked to approve the call.


class Member(Struct, kw_only=True, eq=False):
    names: Annotated[list[str], Meta(min_length=1)]
    """Its own, and then any others under which it has acted."""
    seen: Moment
    folder: str = ""
    agent: str = ""
    """As its hooks name it."""
    session: str = ""
    connection: str = ""
    forwarder: Process | None = None
    host: Process | None = None
    ran: Moment | None = None
    """When it last began a shell command."""

    @property
    def name(self) -> str:
        return self.names[0]

    @property
    def is_gone(self) -> bool:
        process = self.forwarder or self.host
        return process is not None and not is_running(process)


class _Announcement(Struct, frozen=True):
    call: Coordinate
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

    def on_connection(self, connection: str) -> list[Member]:
        """An editor's chats share one."""
        return [member for member in self.all if connection and member.connection == connection]

    def of_hook(self, agent: str, session: str, pid: int | None, now: datetime) -> Member:
        member = self.in_session(session) or self._admit(self._name_for(agent, session), now)
        if not member.agent:
            hook = find_process(pid)
            member.agent, member.session, member.host = agent, session, hook and host_of(hook)
            self.version += 1
        return member

    def announce(self, call: Coordinate, member: Member, now: datetime) -> None:
        """A hook has seen that its session is about to make this call."""
        self._announcements.appendleft(_Announcement(call, member, now))

    def of_connection(self, caller: Caller, call: Coordinate | None, now: datetime) -> Member | None:
        """For a call over MCP. None if nothing tells the caller from any other."""
        connection, connected = caller.connection, self.on_connection(caller.connection)
        forwarder = connected[0].forwarder if connected else find_process(caller.pid)
        session = self._session_of(caller, call, forwarder and host_of(forwarder), now)
        if not (session or connection):
            return None
        unhooked = next((member for member in connected if not member.session), None)
        found = (self.in_session(session) or unhooked) if session else _last_seen(connected)
        member = found or self._admit(self._name_for(caller.agent, session or connection), now)
        if unhooked and unhooked is not member:
            member.names += unhooked.names
            self.dismiss([unhooked])
        if session and not member.session:
            member.session = session
            self.version += 1
        if connection and not member.connection:
            member.connection, member.forwarder = connection, forwarder
            self.version += 1
        return member

    def of_request(self, caller: Caller, call: Coordinate, now: datetime) -> tuple[Member, str]:
        """Who asks, and the name under which it acts."""
        name = checked_name(call.name, "name") if call.name else None
        if name in _RESERVED or (name == USER and caller.source is Source.AGENT):
            raise InvalidInput(f"the name {name!r} is reserved; choose another", "name")
        if caller.source is not Source.AGENT:
            member = None if name else self._in_whose_shell(caller.pid)
        elif (member := self.of_connection(caller, call, now)) is None and name is None:
            raise InvalidInput("nothing tells this client from others; give `name` in every call", "name")
        if member is None:
            member = self.named(name := name or USER) or self._admit(name, now)
            if caller.source is Source.AGENT and (member.connection or member.session):
                raise _taken(name)
        elif name and name not in member.names:
            if self.named(name):
                raise _taken(name)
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
        return [member for member in self.all if host and member.host == host]

    def _in_whose_shell(self, pid: int | None) -> Member | None:
        """A script that starts agents is their host too, but its own commands are told by no hook."""
        running = {member: member.ran for member in self.all if member.host and member.ran}
        command = find_process(pid) if running else None
        for host in ancestors_of(command) if command else []:
            if there := [member for member in running if member.host == host]:
                return max(there, key=running.__getitem__)
        return None

    def _session_of(
        self, caller: Caller, call: Coordinate | None, host: Process | None, now: datetime
    ) -> str:
        """Empty unless there is good reason to say, and for a session that has another connection."""

        def is_free(member: Member | None) -> bool:
            return member is None or member.connection in ("", caller.connection)

        if caller.session:
            is_own = not caller.connection or is_free(self.in_session(caller.session))
            return caller.session if is_own else ""
        beside = self._hooked_in(host)
        for told in self._announcements:
            # Two agents may make the same call at once, so processes decide where they can.
            is_near = told.member in beside if beside else told.member.agent == caller.agent
            if is_near and is_free(told.member) and told.call == call and now - told.time < _ANNOUNCED_FOR:
                self._announcements.remove(told)
                return told.member.session
        alike = [member for member in beside if member.agent == caller.agent and is_free(member)]
        return alike[0].session if len(alike) == 1 and not self.on_connection(caller.connection) else ""


def checked_name(given: str, field: str) -> str:
    name = redact("-".join(unicodedata.normalize("NFKC", given[:_MAX_NAME_CHARS]).split())).lower()
    name = _SYNONYMS.get(name, name)
    if not _NAME.fullmatch(name):
        raise InvalidInput(f"`{field}` must be a name of up to 40 letters, digits, dots and dashes", field)
    return name


def _taken(name: str) -> Conflict:
    return Conflict(f"another agent here is named {name!r}; choose another `name`")


def _last_seen(members: Iterable[Member]) -> Member | None:
    return max(members, key=lambda member: member.seen, default=None)
