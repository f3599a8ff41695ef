"""Waiting for the daemon's background work, with bars when there is a terminal to draw them on."""

import time
from collections.abc import Callable
from contextlib import suppress

from sidecar.cli import output
from sidecar.model.results import ModelState, Status
from sidecar.model.text import plural

_POLL_S = 0.15
_SLOW_POLL_S = 1.0
_MANY_VECTORS = 400
_STALLED_S = 4.0
_STUCK_S = 20.0
_MB = 1e6


def wait_until(done: Callable[[Status], bool], read_status: Callable[[], Status]) -> Status:
    """Also returns if the work has stopped moving and the daemon reports why."""
    status = read_status()
    if done(status):
        return status
    from rich.progress import BarColumn, Progress, TaskID, TextColumn, TimeRemainingColumn

    console = output.console(stderr=True)
    columns = [
        TextColumn("{task.description}"),
        BarColumn(),
        TextColumn("{task.fields[count]}"),
        TimeRemainingColumn(),
    ]
    with Progress(*columns, console=console, transient=True, disable=not console.is_terminal) as bars:
        tasks: dict[str, TaskID] = {}
        most_vectors = 0
        moved_at = time.monotonic()
        while not done(status) and not (status.problems and time.monotonic() - moved_at > _STUCK_S):
            most_vectors = max(most_vectors, status.work.vectors)
            label, completed, total, count = _stage(status, most_vectors)
            if label not in tasks:
                for task in tasks.values():
                    bars.remove_task(task)
                tasks = {label: bars.add_task(label, total=total, count=count)}
            bars.update(tasks[label], completed=completed, total=total, count=count)
            # Each look takes the daemon a few milliseconds, which it could have spent embedding.
            time.sleep(_SLOW_POLL_S if status.work.vectors > _MANY_VECTORS else _POLL_S)
            previous, status = status, read_status()
            if (previous.work, previous.model) != (status.work, status.model):
                moved_at = time.monotonic()
    return status


def is_settled(status: Status) -> bool:
    return status.pending == 0 and model_is_decided(status)


def model_is_decided(status: Status) -> bool:
    return (status.model.next or status.model).state not in (ModelState.LOADING, ModelState.DOWNLOADING)


def show_download(read_status: Callable[[], Status]) -> None:
    """In a terminal, show a model's download for as long as it moves. Ctrl-C leaves it to the daemon."""
    if not output.console(stderr=True).is_terminal:
        return
    seen_bytes, moved_at = 0, time.monotonic()

    def is_over(status: Status) -> bool:
        nonlocal seen_bytes, moved_at
        if status.model.downloaded_bytes != seen_bytes:
            seen_bytes, moved_at = status.model.downloaded_bytes, time.monotonic()
        return (
            model_is_decided(status)
            or status.model.next is not None
            or time.monotonic() - moved_at > _STALLED_S
        )

    with suppress(KeyboardInterrupt):
        wait_until(is_over, read_status)


def _stage(status: Status, most_vectors: int) -> tuple[str, int, int | None, str]:
    model, work = status.model.next or status.model, status.work
    if not model_is_decided(status):
        count = (
            f"{model.downloaded_bytes / _MB:.1f} of {model.total_bytes / _MB:.1f} MB"
            if model.total_bytes
            else ""
        )
        return (
            "Loading the embedding model"
            if model.state is ModelState.LOADING
            else "Downloading the embedding model, once",
            model.downloaded_bytes,
            model.total_bytes or None,
            count,
        )
    if work.erasure:
        return "Erasing", 0, None, ""
    if work.commits:
        return "Reading commits", 0, None, ""
    if work.vectors:
        return (
            "Embedding",
            most_vectors - work.vectors,
            most_vectors,
            f"{plural(work.vectors, 'memory')} left",
        )
    return "Indexing", 0, None, ""
