"""Which program started a client, and whether a process still runs.

psutil is imported on first use: a daemon that serves only editors and commands never needs it.
"""

import time
from collections.abc import Iterator
from contextlib import suppress
from functools import lru_cache
from typing import TYPE_CHECKING, Annotated

from msgspec import Meta, Struct

from sidecar.client import system

if TYPE_CHECKING:
    import psutil

# What an agent may start a hook or a server through.
_LAUNCHERS = {
    *("sh", "ash", "dash", "bash", "zsh", "ksh", "fish", "cmd", "powershell", "pwsh"),
    *("env", "timeout", "uv", "uvx", "pipx", "sidecar"),
}


class Process(Struct, frozen=True):
    pid: Annotated[int, Meta(gt=0, lt=2**31)]
    started: float
    """Pids are used again."""


def find_process(pid: int | None) -> Process | None:
    """None unless it runs, and can be seen from here."""
    import psutil

    with suppress(psutil.Error):
        if pid and (found := psutil.Process(pid)).status() != psutil.STATUS_ZOMBIE:
            return _identified(found)
    return None


def is_running(process: Process) -> bool:
    """Each request asks this of every agent, so a zombie or a reused pid is looked for once a second."""
    return system.may_be_running(process.pid) and _was_running(process, int(time.monotonic()))


@lru_cache(maxsize=256)
def host_of(client: Process) -> Process | None:
    """The nearest ancestor that is more than a way to start it."""
    import psutil

    with suppress(psutil.Error):
        arguments = psutil.Process(client.pid).cmdline()[1:]
        for ancestor in _ancestors(client):
            is_launcher = ancestor.name().lower().removesuffix(".exe") in _LAUNCHERS
            # On Windows, a virtual environment's Python starts the real one.
            if not is_launcher and ancestor.cmdline()[1:] != arguments:
                return _identified(ancestor)
    return None


def ancestors_of(client: Process) -> list[Process]:
    """Nearest first, as far as they can be seen."""
    import psutil

    found: list[Process] = []
    with suppress(psutil.Error):
        found.extend(map(_identified, _ancestors(client)))
    return found


@lru_cache(maxsize=256)
def _was_running(process: Process, second: int) -> bool:
    return find_process(process.pid) == process


def _ancestors(client: Process) -> Iterator["psutil.Process"]:
    import psutil

    process = psutil.Process(client.pid).parent()
    while process is not None:
        yield process
        process = process.parent()


def _identified(process: "psutil.Process") -> Process:
    import psutil

    since = psutil.boot_time() if system.start_times_count_from_boot() else 0
    return Process(process.pid, round(process.create_time() - since, 2))
