"""What sidecar costs while an agent is connected and asks nothing."""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import psutil

from bench.machine import cpu_s
from sidecar.cli.peer import Agent
from sidecar.cli.sandbox import Sandbox

_AFTERMATH_S = 5
_CLOSING_WAIT_S = 1200


def core_share(sandbox: Sandbox, query: str, seconds: float) -> float:
    """Of the daemon and the forwarder together."""
    with _left_alone(sandbox, query) as processes:
        time.sleep(_AFTERMATH_S)
        before_s = sum(map(cpu_s, processes))
        time.sleep(seconds)
        return (sum(map(cpu_s, processes)) - before_s) / seconds


def seconds_until_closed(sandbox: Sandbox, query: str) -> float | None:
    """Told by the daemon's open files, since any request would count as use."""
    project = sandbox.status().project
    assert project and project.id
    with _left_alone(sandbox, query) as (daemon, _):
        started = time.monotonic()
        while any(project.id in Path(file.path).parts for file in daemon.open_files()):
            if time.monotonic() - started > _CLOSING_WAIT_S:
                return None
            time.sleep(1)
        return time.monotonic() - started


@contextmanager
def _left_alone(sandbox: Sandbox, query: str) -> Iterator[tuple[psutil.Process, psutil.Process]]:
    pid = sandbox.settle().pid
    with Agent(sandbox.project, sandbox.environment) as agent:
        agent.call("memory_recall", query=query)
        yield psutil.Process(pid), psutil.Process(agent.process.pid)
