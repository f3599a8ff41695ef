"""Importing a store, timing that, and keeping the result for later runs."""

import random
import shutil
import subprocess
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from statistics import harmonic_mean

import msgspec
from msgspec import Struct

from bench.banks import memory_of
from bench.encoding import load_encoder
from bench.sets import Item
from sidecar.cli.measuring.report import peak_resident_mb, resident_mb
from sidecar.cli.peer import SIDECAR, Agent
from sidecar.cli.sandbox import Sandbox
from sidecar.model.results import ModelState
from sidecar.recall.wording import passages_of

POLL_S = 0.1
_BARE_SAMPLE = 2000


class Build(Struct, frozen=True, kw_only=True):
    """Both rates count from spawning `sidecar import`."""

    keyword_rate: float
    vector_rate: float
    bare_rate: float
    first_passage_rate: float
    daemon_mb: float
    """In the daemon that did the import, once it has answered the queries too."""
    peak_mb: float | None


@contextmanager
def built(folder: Path, items: Sequence[Item], queries: Sequence[str]) -> Iterator[tuple[Sandbox, Build]]:
    """A fresh copy of the home that the folder keeps, built now if it has none. No daemon is running."""
    kept, figures = folder / "kept", folder / "build.json"
    folder.mkdir(parents=True, exist_ok=True)
    sandbox = Sandbox(folder)
    home = Path(sandbox.home.path)
    try:
        _clear(sandbox)
        if not figures.exists():
            build = _build(sandbox, items, queries)
            sandbox.stop()
            shutil.rmtree(kept, ignore_errors=True)
            home.rename(kept)
            figures.write_bytes(msgspec.json.encode(build))
        shutil.copytree(kept, home, ignore=shutil.ignore_patterns("run"))
        yield sandbox, msgspec.json.decode(figures.read_bytes(), type=Build)
    finally:
        _clear(sandbox)


@contextmanager
def importing(sandbox: Sandbox, items: Sequence[Item]) -> Iterator[tuple[subprocess.Popen[bytes], float]]:
    """A running `sidecar import`, and the reading of `perf_counter` at its start."""
    lines = sandbox.project.with_name("import.jsonl")
    lines.write_bytes(msgspec.json.Encoder().encode_lines(item.as_import_line() for item in items))
    started = time.perf_counter()
    with subprocess.Popen(
        [*SIDECAR, "import", lines], stdout=subprocess.DEVNULL, cwd=sandbox.project, env=sandbox.environment
    ) as process:
        try:
            yield process, started
        finally:
            process.terminate()
            lines.unlink()


def _build(sandbox: Sandbox, items: Sequence[Item], queries: Sequence[str]) -> Build:
    rates_before = _bare_rates(items)
    sandbox.git("init", "--quiet")
    if (status := sandbox.settle()).model.state is not ModelState.READY:
        raise SystemExit(f"the model is needed: {status.model.problem}")
    with importing(sandbox, items) as (process, started):
        while process.poll() is None and sandbox.status().memories < len(items):
            time.sleep(POLL_S)
        keyword_s = time.perf_counter() - started
        process.wait()
        vector_s = time.perf_counter() - started
    if process.returncode or (status := sandbox.settle()).without_vectors or status.memories != len(items):
        raise SystemExit("not everything was imported and embedded")
    # Before and after, since a shared machine's speed drifts.
    bare_rate, first_passage_rate = map(harmonic_mean, zip(rates_before, _bare_rates(items), strict=True))
    with Agent(sandbox.project, sandbox.environment) as agent:
        for query in queries:
            agent.call("memory_recall", query=query)
    return Build(
        keyword_rate=len(items) / keyword_s,
        vector_rate=len(items) / vector_s,
        bare_rate=bare_rate,
        first_passage_rate=first_passage_rate,
        daemon_mb=resident_mb(status.pid),
        peak_mb=peak_resident_mb(status.pid),
    )


def _bare_rates(items: Sequence[Item]) -> tuple[float, float]:
    """Memories a second: with all their passages, and with the first alone."""
    encoder, sample = load_encoder(), random.Random(0).sample(items, min(len(items), _BARE_SAMPLE))
    firsts_s = others_s = 0.0
    for first, *others in (passages_of(memory_of(item)) for item in sample):
        started = time.perf_counter()
        encoder.encode(first)
        between = time.perf_counter()
        for passage in others:
            encoder.encode(passage)
        firsts_s, others_s = firsts_s + between - started, others_s + time.perf_counter() - between
    return len(sample) / (firsts_s + others_s), len(sample) / firsts_s


def _clear(sandbox: Sandbox) -> None:
    sandbox.stop()
    shutil.rmtree(sandbox.home.path, ignore_errors=True)
