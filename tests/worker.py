"""An agent or the user, coordinating at the service."""

import os

from msgspec.structs import replace

from sidecar.mcp.coordination import coordinate
from sidecar.model import requests
from sidecar.model.coordination import KeyedCoordinate
from sidecar.model.decoding import decode
from sidecar.model.ids import new_global_id
from sidecar.model.memory import Source
from sidecar.model.spellings import read_call
from tests.talk import Talk


class Worker(Talk):
    """An agent whose calls name its session, as Codex's do. With no session, it is the user."""

    def __init__(self, api, session=None, **caller):
        super().__init__(api, session)
        agent = {"source": Source.AGENT, "agent": "codex", "session": session} if session else {}
        self.caller = replace(api.caller, **agent | caller)

    async def do(self, action, **arguments):
        request = decode({"action": action, "key": new_global_id(), **arguments}, KeyedCoordinate)
        return await self.api.service.coordination.coordinate(self.caller, request)

    async def tool(self, action, **arguments):
        return await coordinate(self.api.service, self.caller, read_call({"action": action, **arguments}))

    async def name(self):
        return (await self.do("lease")).name

    async def add(self, text, *needs):
        return (await self.do("add", text=text, needs=needs)).task.id

    async def board(self):
        return await self.api.service.coordination.board(self.caller, requests.Request())

    async def held(self):
        return [lease.file or lease.task for lease in (await self.board()).leases]

    async def awaited(self):
        return {task.id: task.awaits for task in (await self.board()).tasks}

    async def refusal(self, file, **fields):
        edit = {"files": [str(self.folder / file)], "writes": True, "can_refuse": True}
        return (await self.answer("before_tool", **edit, **fields)).refusal

    def after_a_call(self, **options):
        return self.api.service.notifier.add_to_call(self.caller, None, "", **{"is_brief": False} | options)


def client(api, connection, agent="codex", session=None):
    """An MCP connection. It has the pid and the parent of all the others, and of the hooks."""
    api.caller = replace(api.caller, pid=os.getpid())
    return Worker(api, session, source=Source.AGENT, agent=agent, connection=connection)
