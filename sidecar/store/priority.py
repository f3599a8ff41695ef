"""Bulk work stands aside for a recall.

They share the interpreter's lock, and a recall lets go of it dozens of times. Each time, a busy thread
would keep it for a millisecond. That lock is the process's, and so is this.
"""

import threading
import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import TypeVar

# A read that takes longer may be waiting for a lock that the bulk work holds.
_URGENT_FOR_S = 0.1
# However many recalls there are, bulk work keeps this share of the time that it has waited.
_SHARE_KEPT = 0.1

_T = TypeVar("_T")
_changed = threading.Condition()
_urgent = 0
_urgent_until = 0.0
_is_bulk = ContextVar("is_bulk", default=False)


@contextmanager
def urgently() -> Iterator[None]:
    global _urgent, _urgent_until
    with _changed:
        _urgent, _urgent_until = _urgent + 1, time.monotonic() + _URGENT_FOR_S
    try:
        yield
    finally:
        with _changed:
            _urgent -= 1
            _changed.notify_all()


@contextmanager
def as_bulk() -> Iterator[None]:
    """For this thread. Not for work that a recall waits for, such as reading new commits."""
    token = _is_bulk.set(True)
    try:
        yield
    finally:
        _is_bulk.reset(token)


def giving_way(items: Iterable[_T]) -> Iterable[_T]:
    """In bulk work, pause between items while something is urgent."""
    return _pausing(items) if _is_bulk.get() else items


def _pausing(items: Iterable[_T]) -> Iterator[_T]:
    free_until = 0.0
    for item in items:
        yield item
        if _urgent and free_until < (started := time.monotonic()) < _urgent_until:
            with _changed:
                _changed.wait_for(lambda: not _urgent, _urgent_until - started)
            free_until = time.monotonic() + (time.monotonic() - started) * _SHARE_KEPT
