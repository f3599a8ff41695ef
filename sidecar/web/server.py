"""Uvicorn on the daemon's own event loop."""

import asyncio
import os
import socket
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from pathlib import Path

import anyio
import uvicorn

from sidecar.model.errors import SidecarError
from sidecar.model.results import Served
from sidecar.service.service import Service
from sidecar.web.app import McpHandler, build_app
from sidecar.web.guard import Guard
from sidecar.web.routes import PREFIX
from sidecar.web.tokens import Tokens

_HOST = "127.0.0.1"
_GRACE_S = 0.5


class Server(uvicorn.Server):
    """Its port is bound once it is made. `run_until_stopped` answers there."""

    def __init__(
        self,
        service: Service,
        serve_mcp: McpHandler,
        port: int,
        tokens_file: Path,
        in_use: Callable[[], AbstractContextManager[None]],
    ) -> None:
        # A tab left open keeps sending its token to a port that anyone may have by then.
        self._tokens = Tokens(tokens_file if port else None)
        self._stopping, self._stopped = anyio.Event(), anyio.Event()
        guarded = Guard(build_app(service, serve_mcp), self._tokens, in_use)
        super().__init__(
            uvicorn.Config(
                guarded,
                interface="asgi3",
                http="h11",
                ws="none",
                lifespan="off",
                log_config=None,
                access_log=False,
                proxy_headers=False,
            )
        )
        self._socket = _bound(port)

    def address_for(self, folder: Path | None) -> Served:
        origin = f"http://{_HOST}:{self._socket.getsockname()[1]}"
        grant = self._tokens.grant(os.fsencode(folder or ""))
        return Served(
            url=f"{origin}/#token={grant.token}",
            api=origin + PREFIX,
            mcp=f"{origin}/mcp",
            token=grant.token,
            url_for_once=f"{origin}/#token={self._tokens.for_once(grant)}",
        )

    async def run_until_stopped(self) -> None:
        try:
            await self.serve([self._socket])
        finally:
            self._stopped.set()

    async def stop(self) -> None:
        self._stopping.set()
        await self._stopped.wait()

    async def main_loop(self) -> None:
        """Uvicorn's own wakes ten times a second."""
        await self._stopping.wait()

    async def shutdown(self, sockets: list[socket.socket] | None = None) -> None:
        """A stream of events never ends by itself, but does once its connection is gone."""

        def hang_up() -> None:
            for connection in list(self.server_state.connections):
                connection.transport.abort()

        timer = asyncio.get_running_loop().call_later(_GRACE_S, hang_up)
        await super().shutdown(sockets)
        timer.cancel()

    @contextmanager
    def capture_signals(self) -> Iterator[None]:
        """They are the daemon's."""
        yield


def _bound(port: int) -> socket.socket:
    try:
        bound = socket.create_server((_HOST, port))
    except OSError as error:
        reason = os.strerror(error.errno or 0).lower()
        raise SidecarError(
            f"cannot listen on port {port}: {reason}; change `web.port` in the settings"
        ) from None
    # Connections inherit it. Asyncio sets it only on sockets that it made itself.
    bound.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return bound
