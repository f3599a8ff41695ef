"""The same starts, recalls and records, put to any server."""

import json
import re
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from statistics import fmean

import psutil
from msgspec import Struct

from bench.machine import cpu_s
from bench.peers.data import PROBE, PROBE_QUERY
from bench.peers.peers import DEPTH
from bench.peers.servers import Server, Session
from bench.quality import scores
from bench.sets import Item, Query
from sidecar.cli.measuring.report import resident_mb
from sidecar.cli.measuring.stopwatch import Stopwatch
from sidecar.cli.peer import PeerFailed

_MEANING_WAIT_S = 30
_QUIET_WAIT_S = 120
_QUIET_S = 0.5
_QUIET_SHARE = 0.1


class Figures(Struct, frozen=True, kw_only=True):
    recall_p50_ms: float
    recall_p95_ms: float
    record_p50_ms: float
    start_ms: float
    """With nothing running."""
    warm_start_ms: float | None
    """With its daemon running, if it has one."""
    first_recall_ms: float
    hit5: float
    mrr: float
    resident_mb: float
    tools_chars: int
    hits_chars: float


def measure(server: Server, queries: Sequence[Query], to_record: Sequence[Item], starts: int) -> Figures:
    watch, dialect = Stopwatch(), server.dialect
    for _ in range(starts - 1):
        with _started(server, watch):
            pass
    ranks, lengths = [], []
    with _started(server, watch) as session:
        tools = session.request("tools/list")["tools"]
        _wait_until_quiet(session.processes())
        for query in queries:
            tool, arguments = dialect.recall(query.query)
            with watch.timing("recall"):
                reply = session.call(tool, **arguments)
            names = dialect.names_in(reply)[:DEPTH]
            ranks.append(rank_of(names, {server.names[ref] for ref in query.relevant}))
            if names:
                lengths.append(len(reply) * DEPTH / len(names))
        for item in to_record:
            tool, arguments = dialect.record(item)
            with watch.timing("record"):
                reply = session.call(tool, **arguments)
            if not re.search(dialect.recorded, reply):
                raise PeerFailed(f"{tool}: {reply[:200]}")
        _wait_until_quiet(session.processes())
        size_mb = sum(resident_mb(process.pid) for process in session.processes())
        for _ in range(starts if server.daemon else 0):
            started = time.perf_counter()
            with Session(server):
                watch.add("warm_start", started)
    hit5, _, mrr = scores(ranks)
    latencies = watch.latencies()
    return Figures(
        recall_p50_ms=latencies["recall"].p50,
        recall_p95_ms=latencies["recall"].p95,
        record_p50_ms=latencies["record"].p50,
        start_ms=latencies["start"].p50,
        warm_start_ms=latencies["warm_start"].p50 if server.daemon else None,
        first_recall_ms=latencies["first_recall"].p50,
        hit5=hit5,
        mrr=mrr,
        resident_mb=size_mb,
        tools_chars=len(json.dumps(tools, ensure_ascii=False, separators=(",", ":"))),
        hits_chars=fmean(lengths),
    )


def rank_of(names: Sequence[str], right: set[str]) -> int | None:
    return next((rank for rank, name in enumerate(names, start=1) if name in right), None)


@contextmanager
def _started(server: Server, watch: Stopwatch) -> Iterator[Session]:
    """From nothing running, until it has shown that it searches by meaning."""
    if server.daemon:
        server.daemon.stop()
    tool, arguments = server.dialect.recall(PROBE_QUERY)
    started = time.perf_counter()
    with Session(server) as session:
        watch.add("start", started)
        while not _shows_meaning(server, reply := session.call(tool, **arguments)):
            if time.perf_counter() - started > _MEANING_WAIT_S:
                raise PeerFailed(f"it does not search by meaning: {reply[:300]}")
            time.sleep(0.02)
        watch.add("first_recall", started)
        yield session


def _shows_meaning(server: Server, reply: str) -> bool:
    """No memory has a word of the probe's query, so even a page of other hits can only come from vectors."""
    names = server.dialect.names_in(reply)
    return server.names[PROBE.id] in names or (server.dialect.is_approximate and len(names) >= DEPTH)


def _wait_until_quiet(processes: set[psutil.Process]) -> None:
    """Work left from starting or recording must not count against what is measured next."""
    deadline = time.monotonic() + _QUIET_WAIT_S
    before_s = -1.0
    while (used_s := sum(map(cpu_s, processes))) - before_s > _QUIET_S * _QUIET_SHARE:
        if time.monotonic() > deadline:
            raise PeerFailed(f"it was still busy after {_QUIET_WAIT_S} s")
        before_s = used_s
        time.sleep(_QUIET_S)
