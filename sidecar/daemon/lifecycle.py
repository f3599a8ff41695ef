"""The daemon's life: listen first, load the heavy parts as they are needed, and exit when idle."""

import gc
import hmac
import json
import logging
import os
import signal
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from importlib import import_module
from types import ModuleType
from typing import TYPE_CHECKING

import anyio
from anyio import to_thread
from anyio.abc import ByteStream

from sidecar import __version__
from sidecar.client import autostart, install, system
from sidecar.client.home import Home
from sidecar.client.transport import PROTOCOL, Message, encode
from sidecar.daemon.imports import import_with_lean_sdk
from sidecar.daemon.listener import Lines, is_reachable, listen
from sidecar.daemon.web import Web
from sidecar.model.memory import Source
from sidecar.model.requests import Caller
from sidecar.service.settings import SettingsFile
from sidecar.service.ticks import tick

if TYPE_CHECKING:
    from sidecar.service.service import Service

# Each channel's front end, and whose word is what arrives through it.
_FRONT_ENDS = {
    "rpc": ("sidecar.rpc.server", Source.USER),
    "lsp": ("sidecar.lsp.server", Source.USER),
    "mcp": ("sidecar.mcp.server", Source.AGENT),
}
_HELLO_TIMEOUT_S = 10.0
_MAX_HELLO_BYTES = 2**16
_EXIT_TIMEOUT_S = 5.0
_log = logging.getLogger(__name__)


class Daemon:
    def __init__(self, home: Home) -> None:
        self._home = home
        self._settings = SettingsFile(home)
        self._service: Service | None = None
        self._modules: dict[str, ModuleType] = {}
        self._clients = 0
        self._active_at = time.monotonic()

    async def run(self, on_listening: Callable[[], None]) -> None:
        self._stopping = anyio.Event()
        self._service_ready = anyio.Event()
        # Two threads importing overlapping packages can each see the other's half made.
        self._importing = anyio.CapacityLimiter(1)
        loopback = self._settings.current.daemon.transport == "loopback"
        async with (
            listen(self._home, loopback=loopback) as (listener, address),
            anyio.create_task_group() as tasks,
        ):
            self._address = address
            _log.info("sidecar %s started, pid %d", __version__, os.getpid())
            on_listening()
            tasks.start_soon(listener.serve, self._serve)
            tasks.start_soon(self._exit_when_idle)
            tasks.start_soon(self._give_way_when_upgraded)
            if system.LOOP_HEARS_SIGNALS:
                tasks.start_soon(self._exit_on_signal)
            module = await self._load("sidecar.service.service")
            await self._load(_FRONT_ENDS["rpc"][0])  # Hooks must not queue behind the MCP SDK.
            gc.freeze()  # What was imported stays for good, so no collection need go through it.
            async with module.open_service(self._home) as service:
                self._service = service
                self._web = Web(self._home, service, tasks, self._load, self._in_use)
                self._service_ready.set()
                tasks.start_soon(self._web.listen_if_always)
                await self._stopping.wait()
                await self._web.stop()
                await service.wind_down()
                tasks.cancel_scope.cancel()
        _log.info("stopped")

    async def _load(self, name: str) -> ModuleType:
        if name not in self._modules:
            load = import_with_lean_sdk if name.startswith("sidecar.mcp.") else import_module
            self._modules[name] = await to_thread.run_sync(load, name, limiter=self._importing)
        return self._modules[name]

    def _stop(self, reason: str) -> None:
        if not self._stopping.is_set():
            _log.info("stopping: %s", reason)
            self._stopping.set()
            # Threads cannot be cancelled, and all that they do is safe to cut short.
            deadline = threading.Timer(_EXIT_TIMEOUT_S, os._exit, [0])
            deadline.daemon = True
            deadline.start()

    async def _serve(self, stream: ByteStream) -> None:
        try:
            with self._in_use():
                async with stream:
                    await self._converse(Lines(stream))
        except Exception:
            _log.exception("a connection failed")

    @contextmanager
    def _in_use(self) -> Iterator[None]:
        self._clients += 1
        try:
            yield
        finally:
            self._clients -= 1
            self._active_at = time.monotonic()

    async def _converse(self, lines: Lines) -> None:
        hello = await self._read_hello(lines)
        if hello is None or self._stopping.is_set():
            return
        greeting = install.describe() | {"protocol": PROTOCOL, "pid": os.getpid()}
        await lines.send(
            encode(greeting | {"proof": self._address["proof"], "is_ready": self._service is not None})
        )
        if hello["channel"] == "stop":
            self._stop("asked to")
        elif hello["channel"] in _FRONT_ENDS:
            name, source = _FRONT_ENDS[hello["channel"]]
            await self._service_ready.wait()
            caller = Caller(
                source=source,
                folder=hello.get("folder"),
                project=hello.get("project"),
                pid=hello.get("pid"),
                connection=hello.get("client", ""),
            )
            if self._service is not None and name not in self._modules:
                self._service.expect(caller)  # DuckDB opens files on one core while the other imports.
            front_end = await self._load(name)
            own = (
                [{"view": self._web.open, "close_view": self._web.close}] if hello["channel"] == "rpc" else []
            )
            await front_end.serve(lines, self._service, caller, *own)

    async def _read_hello(self, lines: Lines) -> Message | None:
        with anyio.move_on_after(_HELLO_TIMEOUT_S):
            try:
                hello: Message = json.loads(await lines.receive(_MAX_HELLO_BYTES) or b"")
                if hmac.compare_digest(hello["token"], self._address["token"]) and "channel" in hello:
                    return hello
            except (ValueError, RecursionError, KeyError, TypeError):
                pass
        return None

    async def _exit_when_idle(self) -> None:
        while True:
            await tick()
            if (
                self._clients
                or self._service is None
                or self._service.is_busy
                or self._settings.current.web.always
            ):
                self._active_at = time.monotonic()
            if 0 < self._settings.current.daemon.idle_exit_seconds <= time.monotonic() - self._active_at:
                self._stop("idle")
            elif not is_reachable(self._home, self._address):
                self._stop("its address is gone")

    async def _give_way_when_upgraded(self) -> None:
        """What it has yet to import is no longer its own. If the new files do not run, it stays."""
        was_replaced = False
        while True:
            await tick()
            is_replaced = install.is_replaced()
            if was_replaced and is_replaced:  # The installer has had a beat in which to finish.
                with suppress(OSError):
                    autostart.start_from_library(self._home)
            was_replaced = is_replaced

    async def _exit_on_signal(self) -> None:
        with anyio.open_signal_receiver(signal.SIGTERM, signal.SIGINT) as signals:
            async for received in signals:
                self._stop(received.name)
