"""Recall while a bulk import is stored, sealed and embedded."""

import threading
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from itertools import cycle

import msgspec

from bench.scale.building import POLL_S, importing
from bench.sets import Item
from sidecar.cli.measuring.stopwatch import Latency, Stopwatch
from sidecar.cli.peer import Agent
from sidecar.cli.sandbox import Sandbox
from sidecar.client.rpc import Client
from sidecar.model.results import Status

PHASES = {"import": "during a bulk import", "reseal": "during a reseal", "embed": "while vectors are made"}
_PAUSE_S = 0.02


def recall_by_phase(sandbox: Sandbox, queries: Sequence[str], added: Sequence[Item]) -> dict[str, Latency]:
    """With `idle`, at the same pace. A recall counts toward each phase that was seen as it began or ended."""
    watch = Stopwatch(_PAUSE_S)
    total = sandbox.settle().memories + len(added)
    with Agent(sandbox.project, sandbox.environment) as agent, _watching(sandbox) as seen:
        for query in queries:
            with watch.timing("idle"):
                agent.call("memory_recall", query=query)
        with importing(sandbox, added) as (process, _):
            for query in cycle(queries):
                time.sleep(_PAUSE_S)
                phases, started = _phases(seen[-1], total), time.perf_counter()
                agent.call("memory_recall", query=query)
                for phase in phases | _phases(seen[-1], total):
                    watch.add(phase, started)
                has_enough = phases == {"embed"} and len(watch.samples_ms["embed"]) >= len(queries)
                if has_enough or process.poll() is not None:
                    break
            if process.returncode:
                raise SystemExit("`sidecar import` failed")
    return watch.latencies()


def _phases(status: Status, total: int) -> set[str]:
    if status.memories < total:
        return {"import"}
    return {"reseal"} if status.work.index else {"embed"} if status.work.vectors else set()


@contextmanager
def _watching(sandbox: Sandbox) -> Iterator[list[Status]]:
    """From a thread. Asked between recalls, a status would sit out the stalls that are to be measured."""
    seen, done = [sandbox.status()], threading.Event()
    client = Client(sandbox.home)

    def poll() -> None:
        while not done.wait(POLL_S):
            seen.append(msgspec.convert(client.call("status", {"project": str(sandbox.project)}), Status))

    thread = threading.Thread(target=poll)
    thread.start()
    try:
        yield seen
    finally:
        done.set()
        thread.join()
        client.close()
