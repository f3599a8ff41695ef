"""How fast a project takes events in, so that a runaway agent or editor cannot fill the disk."""

import threading
from collections.abc import Callable
from datetime import datetime, timedelta
from enum import StrEnum

from msgspec import Struct

BURST_EVENTS = 20_000
EVENTS_PER_MINUTE = 300
EVENT_CHARS = 10_000
"""A larger event counts as several."""
_REPORTED_FOR = timedelta(days=1)


class Stream(StrEnum):
    """Each has an allowance of its own, so that a loop of tool calls costs no prompt."""

    PROMPTS = "prompts"
    STEPS = "agents' steps"
    EDITORS = "editors' events"


class _Allowance(Struct):
    left: float
    time: datetime
    dropped: int = 0
    dropped_at: datetime | None = None


class Throttle:
    """Safe for several threads."""

    def __init__(self, now: Callable[[], datetime]) -> None:
        self._now = now
        self._lock = threading.Lock()
        self._allowances: dict[tuple[str, Stream], _Allowance] = {}

    @property
    def problems(self) -> list[str]:
        with self._lock:
            return [
                f"{root}: {stream} came faster than the limit of {EVENTS_PER_MINUTE} a minute, "
                f"and sidecar dropped {count:,}; is something in a loop?"
                for root, stream in self._allowances
                if (count := self._current(root, stream).dropped)
            ]

    def admits(self, root: str, stream: Stream, chars: int) -> bool:
        """What it does not is counted as dropped."""
        cost = 1 + chars // EVENT_CHARS
        with self._lock:
            allowance = self._current(root, stream)
            if allowance.left >= cost:
                allowance.left -= cost
                return True
        self.count_dropped(root, stream)
        return False

    def count_dropped(self, root: str, stream: Stream) -> None:
        with self._lock:
            allowance = self._current(root, stream)
            allowance.dropped, allowance.dropped_at = allowance.dropped + 1, allowance.time

    def _current(self, root: str, stream: Stream) -> _Allowance:
        now = self._now()
        allowance = self._allowances.setdefault((root, stream), _Allowance(BURST_EVENTS, now))
        minutes = max(0, (now - allowance.time) / timedelta(minutes=1))  # The clock may be set back.
        allowance.left, allowance.time = min(BURST_EVENTS, allowance.left + minutes * EVENTS_PER_MINUTE), now
        if allowance.dropped_at and abs(now - allowance.dropped_at) > _REPORTED_FOR:
            allowance.dropped, allowance.dropped_at = 0, None
        return allowance
