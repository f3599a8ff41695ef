"""Listening on TCP once that is asked for. Until then, none of the HTTP stack is loaded."""

import logging
from collections.abc import Awaitable, Callable
from contextlib import AbstractContextManager
from pathlib import Path
from types import ModuleType
from typing import TYPE_CHECKING, Any

import anyio
from anyio.abc import TaskGroup

from sidecar.client.home import Home
from sidecar.model import requests
from sidecar.model.errors import SidecarError
from sidecar.model.requests import Caller
from sidecar.model.results import Served

if TYPE_CHECKING:
    from sidecar.mcp.http import Endpoint
    from sidecar.service.service import Service
    from sidecar.web.server import Server

_log = logging.getLogger(__name__)


class Web:
    def __init__(
        self,
        home: Home,
        service: "Service",
        tasks: TaskGroup,
        load: Callable[[str], Awaitable[ModuleType]],
        in_use: Callable[[], AbstractContextManager[None]],
    ) -> None:
        """The daemon does not exit as idle within `in_use`."""
        self._tokens_file = Path(home.path, "tokens.json")
        self._service = service
        self._tasks = tasks
        self._load = load
        self._in_use = in_use
        self._server: Server | None = None
        self._port = 0
        self._mcp: Endpoint | None = None
        self._changing, self._starting_mcp = anyio.Lock(), anyio.Lock()

    async def open(self, caller: Caller, request: requests.Request) -> Served:
        root = self._service.root_of(caller, request)
        self._service.expect(Caller(source=caller.source, folder=str(root) if root else None))
        return (await self._listening()).address_for(root)

    async def close(self, caller: Caller, request: requests.Request) -> bool:
        """Also revokes every token. Says whether it was listening."""
        was_listening = self._server is not None
        await self.stop()
        self._tokens_file.unlink(missing_ok=True)
        return was_listening

    async def listen_if_always(self) -> None:
        if self._service.settings.web.always:
            try:
                await self._listening()
            except SidecarError as error:
                _log.error("%s", error)

    async def stop(self) -> None:
        async with self._changing:
            await self._stop_server()

    async def _stop_server(self) -> None:
        if server := self._server:
            self._server = None
            await server.stop()

    async def _listening(self) -> "Server":
        port = self._service.settings.web.port
        async with self._changing:
            if port != self._port:
                await self._stop_server()
            if (server := self._server) is None:
                module = await self._load("sidecar.web.server")
                server = module.Server(self._service, self._serve_mcp, port, self._tokens_file, self._in_use)
                self._server, self._port = server, port
                self._tasks.start_soon(_guarded, server)
            return server

    async def _serve_mcp(self, caller: Caller, *asgi: Any) -> None:
        async with self._starting_mcp:
            if (endpoint := self._mcp) is None:
                endpoint = (await self._load("sidecar.mcp.http")).Endpoint(self._service)
                await self._tasks.start(endpoint.run)
                self._mcp = endpoint
        await endpoint.serve(caller, *asgi)


async def _guarded(server: "Server") -> None:
    try:
        await server.run_until_stopped()
    except Exception:
        _log.exception("the HTTP server failed")
