"""A home whose daemon is started and killed at will, and clients that never send a request twice."""

import json
from contextlib import closing
from pathlib import Path
from typing import Any, Self

import psutil

from bench.crashes.ledger import Fault
from sidecar.cli.sandbox import Sandbox
from sidecar.client import autostart, system
from sidecar.client.transport import Connection, dial, encode, notification

PATIENCE_S = 120


class Line:
    """One connection, as a person's command makes it. Raises `ConnectionError` if the daemon dies."""

    channel = "rpc"

    def __init__(self, device: "Device") -> None:
        connection = dial(device.home, self.channel, timeout_s=PATIENCE_S)
        if connection is None:
            raise ConnectionRefusedError("no daemon listens")
        connection.set_timeout(PATIENCE_S)
        self._connection: Connection = connection
        self._last_id = 0

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self._connection.close()

    def call(self, method: str, arguments: dict[str, object]) -> Any:
        return self._request(method, arguments)

    def _request(self, method: str, params: object) -> Any:
        self._last_id += 1
        self._connection.send(encode(notification(method, params) | {"id": self._last_id}))
        while (reply := json.loads(self._connection.receive())).get("id") != self._last_id:
            pass
        if "error" in reply:
            raise Fault(f"{method} was refused: {reply['error']['message']}")
        return reply["result"]


class AgentLine(Line):
    """An agent's new memories take another way to the disk, through the journal."""

    channel = "mcp"

    def __enter__(self) -> Self:
        client = {"name": "crashes", "version": "0"}
        hello = {"protocolVersion": "2025-11-25", "capabilities": {}, "clientInfo": client}
        self._request("initialize", hello)
        self._connection.send(encode(notification("notifications/initialized", {})))
        return self

    def call(self, method: str, arguments: dict[str, object]) -> Any:
        result = self._request("tools/call", {"name": f"memory_{method}", "arguments": arguments})
        if result.get("isError"):
            raise Fault(f"{method} was refused: {result['content'][0]['text']}")
        return result


class Device:
    def __init__(self, sandbox: Sandbox, *, has_model: bool) -> None:
        self.home = sandbox.home
        self.has_model = has_model
        self.folder = sandbox.project.parent
        self.home.create()
        Path(self.home.settings).write_text(
            f"[model]\nenabled = {json.dumps(has_model)}\n"
            "[sync]\ninterval_seconds = 0\n[curate]\nautomatic = false\n"
        )

    def start(self) -> None:
        """Returns once the daemon listens, which is before it has opened any store."""
        with closing(autostart.connect(self.home, "probe")) as connection:
            self._daemon = psutil.Process(connection.daemon["pid"])

    def kill(self) -> None:
        if self._is_down(0):
            raise Fault(f"the daemon died by itself: {Path(self.home.crash_log).read_text()[-500:]}")
        self._daemon.kill()
        if not self._is_down(PATIENCE_S):
            raise Fault("the daemon's lock outlived it")

    def has_opened_a_store(self) -> bool:
        """Or has a child, in which to try one."""
        try:
            files = self._daemon.open_files()
            return any(file.path.endswith(".duckdb") for file in files) or bool(self._daemon.children())
        except psutil.NoSuchProcess:
            return False

    def _is_down(self, wait_s: float) -> bool:
        return system.FileLock(self.home.daemon_lock).wait_until_free(wait_s)
