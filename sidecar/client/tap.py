"""`sidecar tap`: run a language server, pass its bytes through, and let sidecar listen in.

To the editor this process is the server. Nothing here parses a message or waits for the daemon.
"""

import os
import shutil
import signal
import subprocess
import sys
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from functools import partial
from queue import SimpleQueue
from typing import NoReturn

from sidecar.client import system
from sidecar.client.forwarder import Forwarder
from sidecar.client.home import Home
from sidecar.client.overhearing import Side, overhear

_STDIN, _STDOUT = 0, 1
_CHUNK_BYTES = 2**16
_MAX_QUEUED_BYTES = 64 * 2**20
_QUIET_S = 0.2
_FLUSH_TIMEOUT_S = 2.0
# By default a pump could wait 5 ms for the copying thread to let go of the interpreter.
_SWITCH_INTERVAL_S = 0.0001
# Parsing JSON never lets go of it, so the rest of a message, and a quick reply, are left to pass first.
_HEAD_START_S = 0.01


def tap(command: Sequence[str]) -> NoReturn:
    server = _start(command)
    assert server.stdin is not None and server.stdout is not None
    handlers = {
        number: signal.signal(number, lambda number, _: system.pass_signal(server, number))
        for number in system.TERMINATION_SIGNALS
    }
    sys.setswitchinterval(_SWITCH_INTERVAL_S)
    copy = _Copy()
    _Pump(_STDIN, server.stdin.fileno(), partial(copy.put, Side.EDITOR))
    output = _Pump(server.stdout.fileno(), _STDOUT, partial(copy.put, Side.SERVER))
    code = server.wait()
    for number, handler in handlers.items():
        signal.signal(number, signal.SIG_DFL if callable(handler) else handler)
    output.drain()
    copy.flush()
    system.exit_as(code)


def _start(command: Sequence[str]) -> subprocess.Popen[bytes]:
    # Without this search, Windows does not find the `.cmd` files that npm installs.
    program = shutil.which(command[0]) or command[0]
    try:
        return subprocess.Popen(
            [program, *command[1:]],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            preexec_fn=system.die_with_parent(),
        )
    except OSError as error:
        is_missing = isinstance(error, FileNotFoundError)
        reason = "it was not found; install it, or give its full path" if is_missing else error.strerror
        print(f"sidecar: cannot run {command[0]!r}: {reason}", file=sys.stderr)
        sys.exit(127 if is_missing else 126)


class _Pump:
    """Moves bytes on a thread. When either end closes, it closes the other."""

    def __init__(self, source: int, sink: int, copy: Callable[[bytes], None]) -> None:
        self._chunks = 0
        self._is_writing = False
        self._thread = threading.Thread(target=self._run, args=(source, sink, copy), daemon=True)
        self._thread.start()

    def drain(self) -> None:
        """Wait for the source to end or go quiet: a child of the server may be holding it open."""
        seen = -1
        while self._thread.is_alive() and (self._is_writing or seen != self._chunks):
            seen = self._chunks
            self._thread.join(_QUIET_S)

    def _run(self, source: int, sink: int, copy: Callable[[bytes], None]) -> None:
        with suppress(OSError):
            system.set_blocking(source, sink)
            while chunk := os.read(source, _CHUNK_BYTES):
                self._is_writing = True
                copy(chunk)  # First, so that no reply is queued ahead of what caused it.
                while chunk:
                    chunk = chunk[os.write(sink, chunk) :]
                self._chunks += 1
                self._is_writing = False
        # Replaced, not closed, so that no socket is given the number of a standard stream.
        with open(os.devnull, "r+b") as nothing:
            for descriptor in (source, sink):
                os.dup2(nothing.fileno(), descriptor)


class _Copy:
    """Takes both streams to the daemon, on threads. If that fails or falls behind, it stops for good."""

    def __init__(self) -> None:
        self._queue: SimpleQueue[tuple[Side, bytes] | None] = SimpleQueue()
        # Each count has one writer, so none needs a lock.
        self._queued_bytes = dict.fromkeys(Side, 0)
        self._taken_bytes = 0
        self._is_open = True
        self._thread = threading.Thread(target=self._run, daemon=True)
        self._thread.start()

    def put(self, side: Side, chunk: bytes) -> None:
        if self._is_open:
            self._queued_bytes[side] += len(chunk)
            self._is_open = sum(self._queued_bytes.values()) - self._taken_bytes <= _MAX_QUEUED_BYTES
            self._queue.put((side, chunk) if self._is_open else None)

    def flush(self) -> None:
        self._queue.put(None)
        self._thread.join(_FLUSH_TIMEOUT_S)

    def _run(self) -> None:
        try:
            Forwarder(Home.from_environment(), "lsp", write=lambda _: None).run(overhear(self._take()))
        finally:
            self._is_open = False

    def _take(self) -> Iterator[tuple[Side, bytes]]:
        was_idle = True
        while (item := self._queue.get()) is not None:
            if was_idle:
                time.sleep(_HEAD_START_S)
            self._taken_bytes += len(item[1])
            yield item
            was_idle = self._queue.empty()
        if not self._is_open:
            print("sidecar: the tap fell behind; restart this server to capture again", file=sys.stderr)
