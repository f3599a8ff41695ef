"""Timing sidecar as an agent meets it: through a real `sidecar mcp` process."""

import math
import re
import time
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

import psutil
from msgspec import Struct

from sidecar.cli.peer import Agent
from sidecar.cli.sandbox import Sandbox
from sidecar.cli.workload import Workload

_MB = 1e6


class Latency(Struct, frozen=True):
    samples: int
    p50: float
    p95: float
    p99: float


class Report(Struct, frozen=True, kw_only=True):
    memories: int
    model: str | None
    """None if recall was by keyword alone."""
    latency_ms: dict[str, Latency]
    daemon_mb: float
    """Resident, in the daemon that did the import and then served every request."""
    daemon_peak_mb: float | None
    """None where the system does not say."""
    forwarder_mb: float


def measure(sandbox: Sandbox, queries: Sequence[str], starts: int, on_step: Callable[[], None]) -> Report:
    """Recall each query and fetch its first hit, record as many memories, then start over and over."""
    status = sandbox.settle()
    samples: dict[str, list[float]] = defaultdict(list)

    @contextmanager
    def timed(name: str) -> Iterator[None]:
        started = time.perf_counter()
        yield
        samples[name].append((time.perf_counter() - started) * 1000)

    workload = Workload(seed=1)
    with Agent(sandbox.project, sandbox.environment) as agent:
        for query in queries:
            with timed("recall"):
                hits = agent.call("memory_recall", query=query)
            if ids := re.findall(r"^- (\w+) ", hits, re.MULTILINE):
                with timed("fetch"):
                    agent.call("memory_fetch", ids=ids[:1])
            on_step()
        for _ in queries:
            memory = workload.memory()
            with timed("record"):
                agent.call("memory_record", text=memory["text"], files=memory["files"])
            on_step()
        sandbox.settle()
        daemon_mb, forwarder_mb = (
            round(psutil.Process(pid).memory_info().rss / _MB, 1) for pid in (status.pid, agent.process.pid)
        )
        peak_mb = _peak_mb(status.pid)

    for start in range(starts):
        sandbox.stop()
        for name in ("cold_start", "start"):
            started = time.perf_counter()
            with Agent(sandbox.project, sandbox.environment) as agent:
                samples[name].append((time.perf_counter() - started) * 1000)
                if name == "cold_start":
                    agent.call("memory_recall", query=queries[start % len(queries)])
                    samples["cold_recall"].append((time.perf_counter() - started) * 1000)
        on_step()

    return Report(
        memories=status.memories,
        model=None if status.model.problem else status.model.name,
        latency_ms={name: latency_of(times) for name, times in samples.items()},
        daemon_mb=daemon_mb,
        daemon_peak_mb=peak_mb,
        forwarder_mb=forwarder_mb,
    )


def _peak_mb(pid: int) -> float | None:
    status = Path(f"/proc/{pid}/status")
    peak = re.search(r"VmHWM:\s*(\d+) kB", status.read_text()) if status.exists() else None
    return round(int(peak[1]) * 1024 / _MB, 1) if peak else None


def latency_of(times_ms: list[float]) -> Latency:
    ordered = sorted(times_ms)
    p50, p95, p99 = (round(ordered[math.ceil(share * len(ordered)) - 1], 1) for share in (0.5, 0.95, 0.99))
    return Latency(len(ordered), p50, p95, p99)
