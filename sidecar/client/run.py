"""`sidecar run`: a person's own command, passed through, and told of as an agent's hook would tell of it."""

import errno
import os
import shlex
import shutil
import signal
import subprocess
import sys
import threading
import time
from collections.abc import Sequence
from contextlib import suppress
from typing import NoReturn

from sidecar.client import places, system
from sidecar.client.autostart import start_unwaited
from sidecar.client.home import Home
from sidecar.client.hooks.delivery import deliver
from sidecar.client.hooks.step import TERMINAL, Step
from sidecar.client.wrapper import unwrap

_KEPT_BYTES = 2**16
_WAIT_S = 2.0
_DRAIN_S = 0.5  # A server that the command left running never closes the pipe.
_INTERRUPTED = 130
_writing = threading.Lock()


def run(arguments: Sequence[str]) -> NoReturn:
    """Exits as the command does, whatever becomes of sidecar."""
    home = Home.from_environment()
    with suppress(OSError):
        start_unwaited(home)
    is_line = len(arguments) == 1 and " " in arguments[0] and not shutil.which(arguments[0])
    line, started = arguments[0] if is_line else shlex.join(arguments), time.time()
    try:
        # On a terminal the command gets one too, and so keeps its colours, its pager and its keys.
        with system.lending_terminal() as terminal:
            code, output = _run(line if is_line else arguments, terminal)
    except OSError as error:
        print(f"sidecar run: cannot run {arguments[0]}: {error.strerror}", file=sys.stderr, flush=True)
        os._exit(127 if isinstance(error, FileNotFoundError) else 126)
    if 0 <= code != _INTERRUPTED:
        with suppress(Exception):
            _tell(home, line, code, output, started)
    system.exit_as(code)


def _run(command: str | Sequence[str], terminal: tuple[int, int] | None) -> tuple[int, str]:
    # Two streams that go to one place share a pipe, which keeps them in order.
    is_one_stream = terminal or system.is_same_stream(1, 2)
    pipes = {1: terminal or os.pipe()} if is_one_stream else {1: os.pipe(), 2: os.pipe()}
    ends = [end for _, end in pipes.values()]
    process = _spawn(command, ends, has_terminal=terminal is not None)
    for end in ends:
        os.close(end)
    for number in system.TERMINATION_SIGNALS:
        # What is typed at a terminal reaches the command by itself.
        if number == signal.SIGINT and not terminal and any(map(os.isatty, range(3))):
            signal.signal(number, signal.SIG_IGN)
        else:
            signal.signal(number, lambda received, _: system.pass_signal(process, received))
    if terminal:
        threading.Thread(target=_pass_keys, args=(os.dup(terminal[0]),), daemon=True).start()
    kept = bytearray()
    pumps = [
        threading.Thread(target=_pump, args=(source, stream, kept), daemon=True)
        for stream, (source, _) in pipes.items()
    ]
    for pump in pumps:
        pump.start()
    code = process.wait()
    for pump in pumps:
        pump.join(_DRAIN_S)
        # What is still in the pipe must reach a slow reader, such as a pager.
        while pump.is_alive() and _writing.locked():
            pump.join(_DRAIN_S)
    return code, kept.decode(errors="replace")


def _spawn(
    command: str | Sequence[str], ends: Sequence[int], *, has_terminal: bool
) -> "subprocess.Popen[bytes]":
    def spawn(arguments: str | list[str], shell: str | None = None) -> "subprocess.Popen[bytes]":
        return subprocess.Popen(
            arguments,
            shell=isinstance(arguments, str),
            executable=shell,
            stdin=ends[0] if has_terminal else None,
            stdout=ends[0],
            stderr=ends[-1],
            close_fds=False,  # A shell may have passed some on, as for `<(…)`.
            preexec_fn=system.take_terminal if has_terminal else None,
        )

    if isinstance(command, str):
        return spawn(command, system.shell())
    try:
        return spawn([shutil.which(command[0]) or command[0], *command[1:]])
    except OSError as error:
        if error.errno != errno.ENOEXEC:
            raise
        return spawn(shlex.join(command))  # A script with no `#!` line.


def _pass_keys(terminal: int) -> None:
    with suppress(OSError):
        while keys := os.read(0, 1024):
            os.write(terminal, keys)


def _pump(source: int, stream: int, kept: bytearray) -> None:
    # A terminal's end is an error. If the reader has gone, closing tells the command so.
    with (
        suppress(OSError),
        open(source, "rb", buffering=0) as reader,
        open(stream, "wb", closefd=False) as writer,
    ):
        while chunk := reader.read(_KEPT_BYTES):
            with _writing:
                kept += chunk
                del kept[_KEPT_BYTES:-_KEPT_BYTES]
                writer.write(chunk)
                writer.flush()


def _tell(home: Home, line: str, code: int, output: str, started: float) -> None:
    step: Step = {
        "type": "after_tool",
        "agent": TERMINAL,
        "session": f"{TERMINAL} {places.find_root('.')[0]}",
        "command": line,
        "output": output,
        "failed": code != 0,
        "started": started,
        "hears": code != 0,
    }
    fix, _, _ = deliver(home, step, time.time() + _WAIT_S)
    if fix:
        _heading, tag, *lines, _end = unwrap(fix)
        memory_id = tag.split('"')[1]
        print(
            f"\nsidecar: this was fixed before, in {memory_id}", "\n".join(lines), file=sys.stderr, flush=True
        )
