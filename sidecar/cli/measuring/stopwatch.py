"""Times, gathered by name, and their percentiles."""

import math
import time
from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import contextmanager

from msgspec import Struct


class Latency(Struct, frozen=True):
    samples: int
    p50: float
    p95: float
    p99: float


class Stopwatch:
    def __init__(self, pause_s: float = 0.0) -> None:
        self.samples_ms: dict[str, list[float]] = defaultdict(list)
        self._pause_s = pause_s

    @contextmanager
    def timing(self, name: str) -> Iterator[None]:
        """Pauses first, for what nobody does back to back."""
        if self._pause_s:
            time.sleep(self._pause_s)
        started = time.perf_counter()
        yield
        self.add(name, started)

    def add(self, name: str, started: float) -> None:
        """The time since that reading of `perf_counter`."""
        self.samples_ms[name].append((time.perf_counter() - started) * 1000)

    def latencies(self) -> dict[str, Latency]:
        return {name: latency_of(times) for name, times in self.samples_ms.items()}


def latency_of(times_ms: Iterable[float]) -> Latency:
    ordered = sorted(times_ms)
    p50, p95, p99 = (round(ordered[math.ceil(share * len(ordered)) - 1], 1) for share in (0.5, 0.95, 0.99))
    return Latency(len(ordered), p50, p95, p99)
