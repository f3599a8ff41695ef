"""The forgetting curve."""

from collections.abc import Sequence
from datetime import datetime

from sidecar.model.memory import Kind, Source
from sidecar.model.times import DAY_US, to_microseconds
from sidecar.store.catalog import Head

FADED = 0.1
WEAK = 0.25
HALF_LIFE_DAYS = {
    Kind.SESSION: 30,
    Kind.NOTE: 90,
    Kind.TASK: 90,
    Kind.COMMAND: 120,
    Kind.FIX: 180,
    Kind.FACT: 240,
    Kind.RISK: 240,
    Kind.CARD: 365,
    Kind.COMMIT: 365,
    Kind.DECISION: 365,
    Kind.PREFERENCE: 365,
    Kind.STYLE: 365,
}
_UNUSED = 0.7


def strength_of(head: Head, uses: Sequence[int], now: datetime) -> float:
    """It decays from the last change or use on this device, so an import starts fresh.

    Each use halves what it lacks of 1, and adds half of its kind's half-life.
    """
    days = max(0, to_microseconds(now) - max([head.clock, *uses])) / DAY_US
    half_life_days = HALF_LIFE_DAYS[head.kind] * (1 + len(uses) / 2)
    return float((1 - (1 - _UNUSED) / 2 ** len(uses)) * 0.5 ** (days / half_life_days))


def is_spared(head: Head) -> bool:
    return head.pinned or head.source is Source.USER
