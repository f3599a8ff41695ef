"""`sidecar run`: a person's own command, passed through, and told of as an agent's hook would tell of it."""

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
    started = time.time()
    try:
        code, output = _run(
            arguments[0] if is_line else [shutil.which(arguments[0]) or arguments[0], *arguments[1:]]
        )
    except OSError as error:
        print(f"sidecar run: cannot run {arguments[0]}: {error.strerror}", file=sys.stderr, flush=True)
        os._exit(127 if isinstance(error, FileNotFoundError) else 126)
    if 0 <= code != _INTERRUPTED:
        with suppress(Exception):
            _tell(home, arguments[0] if is_line else shlex.join(arguments), code, output, started)
    system.exit_as(code)


def _run(command: str | list[str]) -> tuple[int, str]:
    # On a terminal, the command gets one too, and so keeps its colours and progress bars.
    terminal = system.open_terminal() if os.isatty(1) and os.isatty(2) else None
    pipes = {1: terminal} if terminal else {1: os.pipe(), 2: os.pipe()}
    ends = [end for _, end in pipes.values()]
    process = subprocess.Popen(command, shell=isinstance(command, str), stdout=ends[0], stderr=ends[-1])
    for end in ends:
        os.close(end)
    for number in system.TERMINATION_SIGNALS:
        # What is typed at a terminal reaches the command by itself.
        if number == signal.SIGINT and os.isatty(0):
            signal.signal(number, signal.SIG_IGN)
        else:
            signal.signal(number, lambda received, _: system.pass_signal(process, received))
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
