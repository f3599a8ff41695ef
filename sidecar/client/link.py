"""A forwarder's connection to the daemon, run on threads so that its client is never kept waiting."""

import threading
from collections.abc import Callable
from queue import SimpleQueue

from sidecar.client.transport import Connection, DaemonUnavailable

_MAX_QUEUED_BYTES = 256 * 2**20


class Link:
    """Calls `connect` in the background.

    Calls `on_line` for each line from the daemon, then `on_end` exactly once: with the reason
    if it never connected, and with None if an established connection ended.
    """

    def __init__(
        self,
        connect: Callable[[], Connection],
        on_line: Callable[[bytes], None],
        on_end: Callable[[str | None], None],
    ) -> None:
        self._on_line = on_line
        self._on_end = on_end
        self._outbox: SimpleQueue[bytes | None] = SimpleQueue()
        self._queued_bytes = self._sent_bytes = 0
        self._connection: Connection | None = None
        threading.Thread(target=self._receive, args=(connect,), daemon=True).start()

    def send(self, line: bytes) -> None:
        if self._connection is not None and self._queued_bytes == self._sent_bytes:
            line = self._connection.send_some(line)  # Usually all of it, and no thread need be woken.
            if not line:
                return
        if self._queued_bytes - self._sent_bytes < _MAX_QUEUED_BYTES:
            self._queued_bytes += len(line)
            self._outbox.put(line)
        elif self._connection is not None:
            self._connection.close()  # The daemon is frozen. A new link will replay the session.

    def finish(self) -> None:
        """Send what is queued, then tell the daemon that nothing follows."""
        self._outbox.put(None)

    def _receive(self, connect: Callable[[], Connection]) -> None:
        try:
            self._connection = connection = connect()
        except DaemonUnavailable as error:
            self._on_end(str(error))
            return
        threading.Thread(target=self._send_queued, args=(connection,), daemon=True).start()
        try:
            while True:
                self._on_line(connection.receive())
        except (OSError, ValueError):  # ValueError: `send` closed it.
            self.finish()
            connection.close()
            self._on_end(None)

    def _send_queued(self, connection: Connection) -> None:
        try:
            for line in iter(self._outbox.get, None):
                connection.send(line)
                self._sent_bytes += len(line)
        except OSError:
            return  # The receiving thread reports the end.
        connection.finish_sending()
