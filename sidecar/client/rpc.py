"""Calling the daemon's own JSON-RPC methods, as the command line does."""

import json
from typing import Any

from sidecar import __version__
from sidecar.client.autostart import connect
from sidecar.client.home import Home
from sidecar.client.transport import MAX_LINE_BYTES, Connection, DaemonUnavailable, encode

_ATTEMPTS = 3


class RequestFailed(Exception):
    """The daemon refused a request. The message is meant for the user."""

    def __init__(self, message: str, code: str = "invalid", field: str | None = None) -> None:
        super().__init__(message)
        self.code = code
        self.field = field


class Client:
    """Connects on the first call, and again if the daemon goes away."""

    def __init__(self, home: Home) -> None:
        self.home = home
        self._connection: Connection | None = None
        self._daemons_version = __version__

    def call(self, method: str, params: Any = None, *, timeout_s: float = 120.0) -> Any:
        request = encode({"jsonrpc": "2.0", "id": 1, "method": method, "params": params or {}})
        if len(request) > MAX_LINE_BYTES:
            raise RequestFailed(f"the request is over {MAX_LINE_BYTES >> 20} MB; send it in parts")
        # Every method is safe to repeat, so a request that a crash left unanswered is sent again.
        for _ in range(_ATTEMPTS):
            self._connection = connection = self._connection or connect(self.home, "rpc", timeout_s=timeout_s)
            self._daemons_version = connection.daemon["version"]
            try:
                connection.set_timeout(timeout_s)
                connection.send(request)
                reply = json.loads(connection.receive())
            except TimeoutError:
                self.close()
                raise DaemonUnavailable(
                    f"the daemon did not answer in {timeout_s:g} s; see `sidecar logs`"
                ) from None
            except OSError:
                self.close()
                continue
            if error := reply.get("error"):
                about = error.get("data", {})
                raise RequestFailed(error["message"], about.get("code", "invalid"), about.get("field"))
            return reply["result"]
        raise DaemonUnavailable("the daemon keeps exiting before it answers; see `sidecar logs`")

    def misunderstood(self) -> DaemonUnavailable:
        """For an answer that is not of the type expected, as when a newer daemon knows another kind."""
        return DaemonUnavailable(
            f"the running daemon is sidecar {self._daemons_version}, which this client "
            f"({__version__}) cannot understand; upgrade this install"
        )

    def close(self) -> None:
        if self._connection is not None:
            self._connection.close()
            self._connection = None
