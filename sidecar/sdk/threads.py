"""Keeping blocking work off a program's event loop."""

from collections.abc import Callable
from concurrent.futures import Future, InvalidStateError
from contextlib import suppress
from threading import Thread
from typing import TypeVar

_T = TypeVar("_T")


async def in_thread(work: Callable[[], _T]) -> _T:
    """If it is cancelled, the work goes on unwatched, and Python waits for it before it exits."""
    from anyio import CapacityLimiter, to_thread  # A program that only blocks need not load it.

    # Not the default limiter, which the program's own work may have filled.
    return await to_thread.run_sync(work, abandon_on_cancel=True, limiter=CapacityLimiter(1))


async def in_daemon_thread(work: Callable[[], _T]) -> _T:
    """For work that may take long: once cancelled, it does not keep the program from exiting."""
    outcome: Future[_T] = Future()

    def run() -> None:
        with suppress(InvalidStateError):
            try:
                outcome.set_result(work())
            except Exception as error:
                outcome.set_exception(error)

    def start_and_wait() -> _T:
        Thread(target=run, daemon=True).start()
        return outcome.result()

    try:
        return await in_thread(start_and_wait)
    finally:
        outcome.cancel()
