"""The daemon's socket, the address that it publishes, and a connection as lines."""

import json
import os
import secrets
import tempfile
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from pathlib import Path
from typing import Any

import anyio
from anyio.abc import ByteStream, Listener, SocketAttribute
from anyio.streams.buffered import BufferedByteReceiveStream

from sidecar.client import system
from sidecar.client.home import Home
from sidecar.client.transport import (
    INVALID_REQUEST,
    MAX_LINE_BYTES,
    Message,
    encode,
    error_reply,
    read_address,
)
from sidecar.store.files import write_atomically

_SOCKET = "daemon.sock"
_SPARE_PREFIX = "sidecar-socket-"
_GONE = (anyio.IncompleteRead, anyio.BrokenResourceError, anyio.ClosedResourceError, OSError)


@asynccontextmanager
async def listen(home: Home, *, loopback: bool) -> AsyncIterator[tuple[Listener[Any], Message]]:
    """Only the holder of the daemon lock may call this, since it clears a dead daemon's socket."""
    os.chmod(home.run, 0o700)
    _remove_spare_folder(read_address(home) or {})
    address: Message = {"pid": os.getpid(), "token": secrets.token_hex(16), "proof": secrets.token_hex(16)}
    listener: Listener[Any]
    if loopback or not system.HAS_UNIX_SOCKETS:
        listener = await anyio.create_tcp_listener(local_host="127.0.0.1")
        address["port"] = listener.extra(SocketAttribute.local_port)
    else:
        address["socket"] = os.path.join(home.run, _SOCKET)
        if len(os.fsencode(address["socket"])) > system.MAX_SOCKET_PATH_BYTES:
            spare = tempfile.mkdtemp(prefix=_SPARE_PREFIX, dir=system.SHORT_FOLDER)
            address["socket"] = os.path.join(spare, _SOCKET)
        listener = await anyio.create_unix_listener(address["socket"], mode=0o600)
    try:
        write_atomically(Path(home.address), json.dumps(address).encode())
        yield listener, address
    finally:
        # If the home was deleted and made again, what is there now is another daemon's.
        if read_address(home) == address:
            with suppress(PermissionError):  # On Windows, while a client reads it.
                os.unlink(home.address)
            Path(home.run, _SOCKET).unlink(missing_ok=True)
        _remove_spare_folder(address)
        with anyio.CancelScope(shield=True):
            await listener.aclose()


def is_reachable(home: Home, address: Message) -> bool:
    """False once the home has been deleted, or a cleaner of /tmp has taken the socket."""
    return read_address(home) == address and os.path.exists(address.get("socket", home.run))


class Lines:
    """A `Channel` on a stream, which its owner closes."""

    def __init__(self, stream: ByteStream) -> None:
        self._stream = stream
        self._buffered = BufferedByteReceiveStream(stream)
        self._sending = anyio.Lock(fast_acquire=True)

    async def receive(self, max_bytes: int) -> bytes | None:
        try:
            return await self._buffered.receive_until(b"\n", max_bytes)
        except anyio.DelimiterNotFound:
            problem = f"the message is over the limit of {max_bytes:,} bytes"
            await self.send(encode(error_reply(None, INVALID_REQUEST, problem)))
            return None
        except _GONE:
            return None

    async def __aiter__(self) -> AsyncIterator[bytes]:
        while (line := await self.receive(MAX_LINE_BYTES)) is not None:
            yield line

    async def send(self, line: bytes) -> None:
        async with self._sending:
            with suppress(*_GONE):
                await self._stream.send(line)


def _remove_spare_folder(address: Message) -> None:
    folder = Path(address.get("socket", "")).parent
    with suppress(OSError):
        if folder.name.startswith(_SPARE_PREFIX) and system.is_private(str(folder)):
            (folder / _SOCKET).unlink(missing_ok=True)
            folder.rmdir()
