"""Sampling the daemon, and judging whether it stays flat from one stretch of the run to another."""

import hashlib
import os
from collections import defaultdict
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from statistics import median

import psutil
from msgspec import Struct

from bench.markdown import table
from sidecar.cli.measuring.stopwatch import Stopwatch, latency_of
from sidecar.client.home import Home

WINDOWS = 10
_EARLY, _LATE = slice(2, 5), slice(-3, None)
_TIMED = ("recall", "record", "hook")
_REFERENCE_BYTES = bytes(2**24)


class Window:
    def __init__(self) -> None:
        self.watch = Stopwatch()
        self.events = 0
        """From the start of the run to this one's end."""
        self.cpu_ms = 0.0
        """The daemon's and its children's, for each event of this one."""
        self.readings: dict[str, list[float]] = defaultdict(list)

    def sample(self, daemon: psutil.Process, home: Home) -> None:
        memory = daemon.memory_full_info()
        readings = {
            "Memory, MB": (memory.rss + memory.swap) / 1e6,
            "Descriptors": daemon.num_fds(),
            "Threads": daemon.num_threads(),
            "Children": len(daemon.children(recursive=True)),
            "Spool": len(os.listdir(home.spool)),
            "Home, MB": _bytes_in(Path(home.path)) / 1e6,
        }
        for name, value in readings.items():
            self.readings[name].append(value)
        with self.watch.timing("reference"):
            _reference()


class Verdict(Struct, frozen=True):
    name: str
    early: float
    late: float
    most: float

    @property
    def is_flat(self) -> bool:
        return self.late <= self.most


def judge(windows: Sequence[Window]) -> list[Verdict]:
    """The medians of the last three windows, against those of the three that follow the warm-up."""

    def read(name: str) -> list[float]:
        return [median(v for one in windows[part] for v in one.readings[name]) for part in (_EARLY, _LATE)]

    def timed(name: str) -> list[float]:
        return [
            median(ms for one in windows[part] for ms in one.watch.samples_ms[name])
            for part in (_EARLY, _LATE)
        ]

    def verdict(name: str, share: float, more: float) -> Verdict:
        early, late = read(name)
        return Verdict(name, early, late, early * (1 + share) + more)

    (home_early, home_late), (speed_early, speed_late) = read("Home, MB"), timed("reference")
    slowing = max(1, speed_late / speed_early)
    return [
        # What the stores have gained may be held in RAM as well.
        verdict("Memory, MB", 0.05, max(0, home_late - home_early)),
        verdict("Descriptors", 0.1, 0),
        verdict("Threads", 0.1, 4),
        verdict("Children", 0, 1),
        verdict("Spool", 0, 100),
        *(
            Verdict(f"{name.title()}, p50 ms", early, late, early * slowing * 1.5)
            for name in _TIMED
            for early, late in [timed(name)]
        ),
    ]


def windows_table(windows: Sequence[Window]) -> str:
    def times(window: Window, name: str) -> str:
        latency = latency_of(samples) if (samples := window.watch.samples_ms[name]) else None
        return f"{latency.p50:.1f} / {latency.p95:.0f}" if latency else ""

    names, timed = list(windows[0].readings), (*_TIMED, "reference")
    rows = (
        [
            f"{window.events:,}",
            *(f"{median(window.readings[name]):.0f}" for name in names),
            f"{window.cpu_ms:.1f}",
            *(times(window, name) for name in timed),
        ]
        for window in windows
    )
    return table(["Events", *names, "CPU, ms an event", *(f"{name.title()}, ms" for name in timed)], rows)


def verdicts_table(verdicts: Sequence[Verdict]) -> str:
    rows = (
        [one.name, *(f"{n:.1f}" for n in (one.early, one.late, one.most)), "yes" if one.is_flat else "NO"]
        for one in verdicts
    )
    return table(["", "Early", "Late", "Allowed", "Flat"], rows)


def _reference() -> None:
    """Always the same work, so its time is the machine's. It is long enough to feel other processes."""
    hashlib.blake2b(_REFERENCE_BYTES)


def _bytes_in(folder: Path) -> int:
    total = 0
    for parent, _, names in os.walk(folder):
        for name in names:
            with suppress(FileNotFoundError):
                total += Path(parent, name).stat().st_size
    return total
