"""Timing sidecar as it is met: through real `sidecar mcp`, `sidecar hook` and `sidecar lsp` processes."""

import math
import re
import time
from collections.abc import Callable, Sequence

import psutil
from msgspec import Struct

from sidecar.cli.measuring.editor import time_editor, write_sources
from sidecar.cli.measuring.hooks import HookTimer
from sidecar.cli.measuring.stopwatch import Latency, Stopwatch
from sidecar.cli.measuring.workload import Workload
from sidecar.cli.peer import Agent
from sidecar.cli.sandbox import Sandbox
from sidecar.client import system

_MB = 1e6
# A round of hooks spawns four processes, and one in the editor needs a file of its own.
_REQUESTS_PER_ROUND = 10
_PAUSE_S = 0.05  # Neither hooks nor hovers come back to back.


class Report(Struct, frozen=True, kw_only=True):
    memories: int
    model: str | None
    """None if recall was by keyword alone."""
    latency_ms: dict[str, Latency]
    daemon_mb: float
    """Resident, in the daemon that did the import and then served the agent's requests."""
    daemon_peak_mb: float | None
    """None where the system does not say."""
    forwarder_mb: float


def measure(sandbox: Sandbox, queries: Sequence[str], starts: int, on_step: Callable[[], None]) -> Report:
    """Recall each query, fetch its first hit and record as many. Then hooks, an editor and starts."""
    status = sandbox.settle()
    watch, paused = Stopwatch(), Stopwatch(_PAUSE_S)
    workload = Workload(seed=1)
    with Agent(sandbox.project, sandbox.environment) as agent:
        for query in queries:
            with watch.timing("recall"):
                hits = agent.call("memory_recall", query=query)
            if ids := re.findall(r"^- (\w+) ", hits, re.MULTILINE):
                with watch.timing("fetch"):
                    agent.call("memory_fetch", ids=ids[:1])
            on_step()
        for _ in queries:
            memory = workload.memory()
            with watch.timing("record"):
                agent.call("memory_record", text=memory["text"], files=memory["files"])
            on_step()
        sandbox.settle()
        daemon_mb, forwarder_mb = resident_mb(status.pid), resident_mb(agent.process.pid)
        peak_mb = peak_resident_mb(status.pid)

    rounds = _rounds(len(queries))
    hooks = HookTimer(sandbox)
    for _ in range(rounds):
        hooks.time_session(paused, workload.query())
        on_step()
    time_editor(sandbox, paused, write_sources(sandbox, rounds), fixes=rounds, on_step=on_step)

    for start in range(starts):
        sandbox.stop()
        for name in ("cold_start", "start"):
            started = time.perf_counter()
            with Agent(sandbox.project, sandbox.environment) as agent:
                watch.add(name, started)
                if name == "cold_start":
                    agent.call("memory_recall", query=queries[start % len(queries)])
                    watch.add("cold_recall", started)
        on_step()

    return Report(
        memories=status.memories,
        model=None if status.model.problem else status.model.name,
        latency_ms=watch.latencies() | paused.latencies(),
        daemon_mb=daemon_mb,
        daemon_peak_mb=peak_mb,
        forwarder_mb=forwarder_mb,
    )


def count_steps(queries: int, starts: int) -> int:
    return 2 * queries + 2 * _rounds(queries) + starts


def resident_mb(pid: int) -> float:
    return round(psutil.Process(pid).memory_info().rss / _MB, 1)


def peak_resident_mb(pid: int) -> float | None:
    peak = system.peak_resident_bytes(pid)
    return round(peak / _MB, 1) if peak else None


def _rounds(queries: int) -> int:
    return math.ceil(queries / _REQUESTS_PER_ROUND)
