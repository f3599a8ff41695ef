"""Doubting a clock that has leapt ahead, which cannot be told from a long absence. Blocks."""

from datetime import datetime, timedelta

from sidecar.store.memories import Store

LEAP = timedelta(days=90)
_DOUBTED_FOR = timedelta(days=7)
_NOTED_EVERY = timedelta(days=1)
_BELIEVED = "clock last believed"
_LEAPT = "clock leapt to"


def is_clock_believed(store: Store, now: datetime) -> bool:
    """Ask before anything is expired or archived unasked. A wrong clock is given a week to be put right."""
    believed, leapt = store.marked_time(_BELIEVED), store.marked_time(_LEAPT)
    if believed and now - believed > LEAP:
        if leapt is None or now < leapt:
            store.write_marks({_LEAPT: (leapt := now).isoformat()})
        if now - leapt < _DOUBTED_FOR:
            return False
    if leapt or believed is None or abs(now - believed) >= _NOTED_EVERY:
        store.write_marks({_BELIEVED: now.isoformat(), _LEAPT: ""})
    return True
