"""A connection to a running daemon.

Every channel carries one JSON object a line. The client's first line, the hello, names the
channel and where the client is working; the daemon's first line gives its install and pid.
"""

from __future__ import annotations

import json
import os
import socket
from contextlib import suppress

from sidecar import __version__
from sidecar.client import system
from sidecar.client.home import Home

TYPE_CHECKING = False  # Importing `typing` would add a fifth to a hook's time.
if TYPE_CHECKING:
    from typing import Any

Message = dict[str, "Any"]

# Raised when an older client could no longer talk to a newer daemon.
PROTOCOL = 1
MAX_LINE_BYTES = 256 * 2**20
HELLO_TIMEOUT_S = 10.0

# JSON-RPC's error codes.
PARSE_ERROR = -32700
INVALID_REQUEST = -32600
METHOD_NOT_FOUND = -32601
INVALID_PARAMS = -32602
INTERNAL_ERROR = -32603

# It outlasts a connection and, unlike a pid, differs between two containers.
_CLIENT = os.urandom(8).hex()


class DaemonUnavailable(Exception):
    """The daemon could not be reached or started. The message says why and what to do."""


class Connection:
    """One thread may send while another receives. Whoever dialled it closes it."""

    def __init__(self, stream: socket.socket) -> None:
        self._stream = stream
        self._reader = stream.makefile("rb")
        self.daemon: Message = {}

    def send(self, line: bytes) -> None:
        self._stream.sendall(line)

    def send_some(self, line: bytes) -> bytes:
        """Never waits or fails. Returns what is left to `send`."""
        return line[system.send_without_waiting(self._stream, line) :]

    def receive(self) -> bytes:
        """The next line. Raises `ConnectionError` at the end, and drops a line cut short by a crash."""
        line = self._reader.readline()
        if not line.endswith(b"\n"):
            raise ConnectionResetError("the daemon closed the connection")
        return line

    def set_timeout(self, timeout_s: float | None) -> None:
        self._stream.settimeout(timeout_s)

    def finish_sending(self) -> None:
        with suppress(OSError):
            self._stream.shutdown(socket.SHUT_WR)

    def close(self) -> None:
        with suppress(OSError):
            self._stream.shutdown(socket.SHUT_RDWR)
        self._reader.close()
        self._stream.close()


def dial(home: Home, channel: str, *, timeout_s: float = HELLO_TIMEOUT_S) -> Connection | None:
    """Connect and exchange hellos. Returns None if no daemon listens."""
    address = read_address(home)
    if address is None:
        return None
    connection = None
    try:
        connection = Connection(_open_socket(address, timeout_s))
        connection.send(encode(_hello(channel, address)))
        connection.daemon = json.loads(connection.receive())
        # After a crash the port may belong to another program, which cannot know the proof.
        if connection.daemon["proof"] != address["proof"]:
            raise ValueError("not this home's daemon")
    except (OSError, ValueError, KeyError, TypeError) as error:
        if connection is not None:
            connection.close()
        # A port that is left over may be a silent stranger's, and Windows takes two seconds to refuse.
        if isinstance(error, TimeoutError) and not system.FileLock(home.daemon_lock).wait_until_free(0):
            raise DaemonUnavailable(
                f"the daemon (pid {address.get('pid')}) does not answer; end it with `sidecar stop`"
            ) from None
        return None
    connection.set_timeout(None)
    return connection


def read_address(home: Home) -> Message | None:
    """What the last daemon published. It may be dead: only its lock tells."""
    try:
        with open(home.address, "rb") as file:
            address = json.load(file)
    except (OSError, ValueError):
        return None
    return address if isinstance(address, dict) and isinstance(address.get("socket", ""), str) else None


def encode(message: Message) -> bytes:
    return json.dumps(message, separators=(",", ":")).encode() + b"\n"


def notification(method: str, params: object) -> Message:
    return {"jsonrpc": "2.0", "method": method, "params": params}


def reply(request_id: object, result: object) -> Message:
    return {"jsonrpc": "2.0", "id": request_id, "result": result}


def error_reply(request_id: object, code: int, message: str) -> Message:
    return {"jsonrpc": "2.0", "id": request_id, "error": {"code": code, "message": message}}


def _open_socket(address: Message, timeout_s: float) -> socket.socket:
    if "socket" not in address:
        stream = socket.create_connection(("127.0.0.1", address["port"]), timeout_s)
        stream.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        return stream
    path = os.fsdecode(address["socket"].encode(errors="surrogateescape"))
    if not system.is_private(os.path.dirname(path)):
        raise DaemonUnavailable(
            f"other users can reach {address['socket']}; run `chmod 700` on its folder, which must be yours"
        )
    stream = system.unix_socket()
    try:
        stream.settimeout(timeout_s)
        stream.connect(path)
    except OSError:
        stream.close()
        raise
    return stream


def _as_the_daemon_spells(path: str | None) -> str | None:
    """It reads names as UTF-8, which a program that imports the SDK may not."""
    return os.fsencode(path).decode(errors="surrogateescape") if path else None


def _hello(channel: str, address: Message) -> Message:
    try:
        folder = os.getcwd()
    except OSError:  # The working directory was deleted.
        folder = None
    if channel == "mcp":
        folder = os.environ.get("CLAUDE_PROJECT_DIR") or folder
    return {
        "channel": channel,
        "version": __version__,
        "token": address["token"],
        "pid": os.getpid(),
        "client": _CLIENT,
        "folder": _as_the_daemon_spells(folder),
        "project": _as_the_daemon_spells(os.environ.get("SIDECAR_PROJECT")),
    }
