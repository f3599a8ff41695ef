"""`sidecar mcp` and `sidecar lsp`: pass messages between standard streams and the daemon.

Hosts do not respawn a server that exits, so a forwarder outlives any daemon. It answers every
request, by passing it on, by repeating it to a new daemon, or with an error.
"""

import json
import os
import sys
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import partial
from queue import Empty, SimpleQueue
from typing import NoReturn

from sidecar.client import autostart, framing, install
from sidecar.client.home import Home
from sidecar.client.introduction import Introduction
from sidecar.client.link import Link
from sidecar.client.replay import Replay
from sidecar.client.transport import (
    INTERNAL_ERROR,
    Connection,
    Message,
    encode,
    error_reply,
    notification,
    reply,
)

_REQUEST_TIMEOUT_S = 50.0  # Most hosts give up at 60.
_ATTEMPTS = 4
_MAX_PENDING = 1000
_MAX_UNREAD = 10_000
_PAUSE_AFTER_FAILURE_S = 2.0
_FLUSH_TIMEOUT_S = 5.0
_REPLAY_ID = "sidecar-replay"
# Editors send these unasked, wait for every server's answer, and show any error in a pop-up.
_PASSIVE = {"textDocument/hover", "textDocument/codeLens", "textDocument/codeAction", "workspace/symbol"}
_PASSIVE_TIMEOUT_S = 1.0
_INTRODUCTION_TIMEOUT_S = 0.02  # A daemon that is up answers sooner.
_PUBLISH = "textDocument/publishDiagnostics"


def forward(channel: str) -> NoReturn:
    read, frame = framing.FRAMINGS[channel]

    def write(body: bytes) -> None:
        sys.stdout.buffer.write(frame(body))
        sys.stdout.buffer.flush()

    with suppress(BrokenPipeError, KeyboardInterrupt):
        Forwarder(Home.from_environment(), channel, write).run(read(sys.stdin.buffer))
    # A normal exit would wait for the thread that is still reading standard input.
    os._exit(0)


class _Request:
    def __init__(self, message: Message, late_result: Message | None) -> None:
        self.message = message
        self.late_result = late_result
        """What to answer if the daemon has not by the deadline."""
        self.is_passive = message["method"] in _PASSIVE
        timeout_s = _PASSIVE_TIMEOUT_S if self.is_passive else _REQUEST_TIMEOUT_S
        self.deadline = time.monotonic() + (_INTRODUCTION_TIMEOUT_S if late_result else timeout_s)
        self.attempts = 1


class Forwarder:
    """Its state is touched only under the lock.

    The thread that reads the client never takes that, and queues calls for the thread in `run`: a client
    may write a great deal before it reads. The daemon's lines are passed on by the thread that reads them.
    """

    def __init__(self, home: Home, channel: str, write: Callable[[bytes], None]) -> None:
        self._home = home
        self._channel = channel
        self._write = write
        self._calls: SimpleQueue[Callable[[], None]] = SimpleQueue()
        self._room = threading.Semaphore(_MAX_UNREAD)
        self._lock = threading.Lock()
        self._replay = Replay()
        self._introduction = Introduction() if channel == "mcp" else None
        self._pending: dict[object, _Request] = {}
        self._hinted: set[str] = set()
        self._link: Link | None = None
        self._has_had_daemon = False
        self._install = install.LOADED
        """Whose tools the client has been told of."""
        self._failure = ""
        self._retry_at = 0.0
        self._client_is_done = False

    def run(self, messages: Iterator[Message | framing.BadMessage]) -> None:
        threading.Thread(target=self._read_client, args=(messages,), daemon=True).start()
        with self._lock:
            while self._pending or not self._client_is_done:
                self._step(min((request.deadline for request in self._pending.values()), default=None))
            if self._link is not None:
                self._link.finish()
            deadline = time.monotonic() + _FLUSH_TIMEOUT_S
            while self._link is not None and time.monotonic() < deadline:
                self._step(deadline)

    def _step(self, deadline: float | None) -> None:
        if call := self._await_call(deadline):
            call()
        now = time.monotonic()
        for request_id, request in list(self._pending.items()):
            if request.late_result and request.deadline <= now:
                self._write(encode(reply(request_id, self._pending.pop(request_id).late_result)))
        self._fail(
            lambda request: request.deadline <= now,
            "the daemon did not answer in time; run `sidecar doctor`",
        )

    def _await_call(self, deadline: float | None) -> Callable[[], None] | None:
        self._lock.release()
        try:
            return self._calls.get(
                timeout=None if deadline is None else max(0.0, deadline - time.monotonic())
            )
        except Empty:
            return None
        finally:
            self._lock.acquire()

    def _read_client(self, messages: Iterator[Message | framing.BadMessage]) -> None:
        try:
            for message in messages:
                if isinstance(message, dict) and message.get("method") == "exit" and self._channel == "lsp":
                    break
                self._room.acquire()
                self._calls.put(partial(self._from_client, message))
        finally:
            self._calls.put(self._client_done)

    def _client_done(self) -> None:
        self._client_is_done = True

    def _from_client(self, message: Message | framing.BadMessage) -> None:
        self._room.release()
        if isinstance(message, framing.BadMessage):
            self._write(encode(message.reply))
            return
        method, request_id = message.get("method"), message.get("id")
        if self._link is None and not _is_worth_a_daemon(method):
            if method is not None and request_id is not None:
                self._write(encode(reply(request_id, {} if method == "ping" else None)))
            return
        if method is not None and request_id is not None and len(self._pending) >= _MAX_PENDING:
            self._refuse(request_id, method, f"{_MAX_PENDING:,} requests are waiting, which is the limit")
            return
        if self._link is None and time.monotonic() >= self._retry_at:
            self._reconnect()
        self._replay.note(message)
        if method is not None and request_id is not None:
            known = self._introduction.answer(method, message.get("params")) if self._introduction else None
            self._pending[request_id] = _Request(message, known)
        elif method == "notifications/cancelled":  # In MCP a cancelled request gets no reply.
            with suppress(KeyError, TypeError):
                del self._pending[message["params"]["requestId"]]
        if self._link is None:
            self._fail(lambda _: True, self._failure)
        else:
            self._link.send(encode(message))

    def _hear_daemon(self, line: bytes) -> None:
        with self._lock:
            try:
                self._from_daemon(line)
            except BrokenPipeError:
                self._pending.clear()
                self._client_is_done = True
            if self._client_is_done:
                self._calls.put(self._client_done)  # `run` may have been waiting for this answer alone.

    def _from_daemon(self, line: bytes) -> None:
        message = json.loads(line)
        if "method" not in message and message.get("id") is not None:
            request = self._pending.pop(message["id"], None)
            if request is None:
                return  # The replayed handshake, or a request that has had another answer.
            if "error" in message and request.message is self._replay.initialize:
                self._replay.initialize = None
            if "error" in message and request.is_passive:
                line = encode(reply(message["id"], None))
        elif message.get("method") == _PUBLISH:
            note = self._hinted.add if message["params"]["diagnostics"] else self._hinted.discard
            note(message["params"]["uri"])
        self._write(line)

    def _link_ended(self, failure: str | None) -> None:
        self._link = None
        while self._hinted:  # The next daemon would not know to take them back.
            self._write(encode(notification(_PUBLISH, {"uri": self._hinted.pop(), "diagnostics": []})))
        if failure is not None:
            print(f"sidecar: {failure}", file=sys.stderr, flush=True)
            self._failure, self._retry_at = failure, time.monotonic() + _PAUSE_AFTER_FAILURE_S
            self._fail(lambda _: True, failure)
            return
        self._fail(
            lambda request: request.is_passive or request.attempts >= _ATTEMPTS,
            "the daemon keeps exiting before it answers; see `sidecar logs`",
        )
        # With nothing pending, wait for the client's next message: `sidecar stop` should stick.
        if self._pending:
            for request in self._pending.values():
                request.attempts += 1
            self._reconnect()

    def _reconnect(self) -> None:
        self._link = link = Link(
            self._connect,
            on_line=self._hear_daemon,
            on_end=lambda failure: self._calls.put(partial(self._link_ended, failure)),
        )
        initialize = self._replay.initialize
        unanswered = [request.message for request in self._pending.values()]
        if initialize in unanswered:
            link.send(encode(unanswered.pop(unanswered.index(initialize))))
        elif initialize is not None:
            link.send(encode(initialize | {"id": _REPLAY_ID}))
        # Every request is safe to repeat: recording the same memory twice keeps one.
        for message in [*self._replay.notifications(), *unanswered]:
            link.send(encode(message))

    def _connect(self) -> Connection:
        """On the link's thread."""
        connect = autostart.reconnect if self._has_had_daemon else autostart.connect
        connection = connect(self._home, self._channel)
        self._has_had_daemon = True
        self._calls.put(partial(self._met, install.named_in(connection.daemon)))
        return connection

    def _met(self, daemons_install: Message) -> None:
        if self._introduction and daemons_install != self._install:
            self._install = daemons_install
            for method in self._introduction.withdraw():
                self._write(encode(notification(method, {})))

    def _fail(self, condition: Callable[[_Request], bool], reason: str) -> None:
        for request_id in [key for key, request in self._pending.items() if condition(request)]:
            self._refuse(request_id, self._pending.pop(request_id).message["method"], reason)

    def _refuse(self, request_id: object, method: str, reason: str) -> None:
        if method in _PASSIVE:
            self._write(encode(reply(request_id, None)))
        else:
            self._write(encode(error_reply(request_id, INTERNAL_ERROR, f"sidecar: {reason}")))


def _is_worth_a_daemon(method: str | None) -> bool:
    """The user may just have stopped it. A message with no method answers a daemon that is gone."""
    return not (method is None or method in ("ping", "shutdown", *_PASSIVE) or method.startswith("$/"))
