"""MCP over Streamable HTTP. One server answers every host, so each request is located afresh."""

from typing import Any

import anyio
from anyio.abc import TaskStatus
from mcp.server.context import ServerRequestContext
from mcp.server.streamable_http_manager import StreamableHTTPSessionManager
from msgspec.structs import replace
from starlette.requests import Request
from starlette.types import Message, Receive, Scope, Send

from sidecar.mcp.server import build_server, readable
from sidecar.mcp.whereabouts import Whereabouts
from sidecar.model.requests import Caller
from sidecar.service.service import Service

_CALLER = "sidecar.caller"


class Endpoint:
    """Whoever calls it has checked the token, `Host` and `Origin`, and has the body in one piece."""

    def __init__(self, service: Service) -> None:
        self._manager = StreamableHTTPSessionManager(build_server(service, _locate))

    async def run(self, *, task_status: TaskStatus[None]) -> None:
        async with self._manager.run():
            task_status.started()
            await anyio.sleep_forever()

    async def serve(self, caller: Caller, scope: Scope, receive: Receive, send: Send) -> None:
        async def receive_readable() -> Message:
            message = await receive()
            return {**message, "body": readable(message["body"]).encode()} if "body" in message else message

        await self._manager.handle_request({**scope, _CALLER: caller}, receive_readable, send)


async def _locate(context: ServerRequestContext[Any]) -> Caller:
    assert isinstance(context.request, Request)
    connection = context.request.headers.get("mcp-session-id", "")
    return await Whereabouts(replace(context.request.scope[_CALLER], connection=connection)).locate(context)
