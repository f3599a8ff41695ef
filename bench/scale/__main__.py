import random
import sys
import tempfile
from collections.abc import Mapping, Sequence
from contextlib import ExitStack
from pathlib import Path

import click

from bench import machine
from bench.markdown import table
from bench.scale import busy, idle, texts
from bench.scale.building import Build, built
from bench.sets import DEFAULT_FOLDER, read_set
from sidecar.cli.measuring.report import resident_mb
from sidecar.cli.measuring.stopwatch import Latency, Stopwatch
from sidecar.cli.peer import Agent
from sidecar.cli.sandbox import Sandbox

_PARTS = ("recall", "busy", "idle", "closing")
_FURTHER_CLIENTS = 5


@click.command(context_settings={"show_default": True})
@click.option("--size", "sizes", multiple=True, type=click.IntRange(1), default=(1000, 10_000, 100_000))
@click.option(
    "--part",
    "parts",
    multiple=True,
    type=click.Choice(_PARTS),
    default=_PARTS,
    help="`idle` and `closing` use the smallest size, and `closing` waits some ten minutes.",
)
@click.option("--queries", type=click.IntRange(1), default=300)
@click.option("--added", type=click.IntRange(1), default=10_000, help="The size of `busy`'s import.")
@click.option("--idle-seconds", type=click.IntRange(1), default=60)
@click.option(
    "--keep", type=Path, help="A folder for the built homes. Reused, they repeat their import's figures."
)
@click.option("--data", type=Path, default=DEFAULT_FOLDER, help="The folder that holds `coding`.")
def main(
    sizes: tuple[int, ...],
    parts: tuple[str, ...],
    queries: int,
    added: int,
    idle_seconds: int,
    keep: Path | None,
    data: Path,
) -> None:
    """Measure sidecar as its store grows, while it is busy, and while it is idle."""
    commits, every_query = read_set(data / "coding")
    asked = [query.query for query in random.Random(0).sample(every_query, min(queries, len(every_query)))]
    print(f"{machine.describe()}. {len(asked)} queries.", flush=True)
    columns: dict[int, dict[str, str]] = {}
    medians = []
    with tempfile.TemporaryDirectory(prefix="sidecar-") as scratch:
        for size in sorted(set(sizes)):
            print(f"Measuring at {size:,} memories", file=sys.stderr)
            folder = (keep or Path(scratch)).resolve() / f"memories-{size}"
            with built(folder, texts.memories(commits, size), asked) as (sandbox, build):
                column = columns[size] = _import_rows(build)
                if "recall" in parts:
                    latency, memory_rows = _recall(sandbox, asked)
                    medians.append(latency.p50)
                    column["Recall p50 / p95, ms"] = f"{latency.p50} / {latency.p95}"
                    column["&emsp;p50 over the smallest store's"] = f"{latency.p50 / medians[0]:.2f}×"
                    column |= memory_rows
                if "idle" in parts and size == min(sizes):
                    column["Idle, share of a core"] = (
                        f"{idle.core_share(sandbox, asked[0], idle_seconds):.2%}"
                    )
                if "closing" in parts and size == min(sizes):
                    waited_s = idle.seconds_until_closed(sandbox, asked[0])
                    column["An idle project is closed after"] = (
                        "never" if waited_s is None else f"{waited_s:.0f} s"
                    )
                if "busy" in parts:
                    more = texts.recombined(commits, added, seed=1)
                    column |= _busy_rows(busy.recall_by_phase(sandbox, asked, more))
    labels = dict.fromkeys(label for column in columns.values() for label in column)
    rows = ([label, *(column.get(label, "–") for column in columns.values())] for label in labels)
    print("\n" + table(["Memories", *(f"{size:,}" for size in columns)], rows))


def _import_rows(build: Build) -> dict[str, str]:
    peak = f" ({build.peak_mb:.0f})" if build.peak_mb else ""
    return {
        "Import until searchable by keyword, a second": f"{build.keyword_rate:,.0f}",
        "Import until all have vectors, a second": f"{build.vector_rate:,.0f}",
        "&emsp;share of the model's bare rate": f"{build.vector_rate / build.bare_rate:.0%}",
        "&emsp;or of its rate on first passages alone": f"{build.vector_rate / build.first_passage_rate:.0%}",
        "Daemon after the import and queries (peak), MB": f"{build.daemon_mb:.0f}{peak}",
    }


def _recall(sandbox: Sandbox, queries: Sequence[str]) -> tuple[Latency, dict[str, str]]:
    watch, pid = Stopwatch(), sandbox.settle().pid
    with ExitStack() as stack:
        agent = stack.enter_context(Agent(sandbox.project, sandbox.environment))
        for query in queries:
            with watch.timing("recall"):
                agent.call("memory_recall", query=query)
        daemon_mb, forwarders_mb = resident_mb(pid), 0.0
        for _ in range(_FURTHER_CLIENTS):
            agent = stack.enter_context(Agent(sandbox.project, sandbox.environment))
            agent.call("memory_recall", query=queries[0])
            forwarders_mb += resident_mb(agent.process.pid)
        client_mb = (forwarders_mb + max(0, resident_mb(pid) - daemon_mb)) / _FURTHER_CLIENTS
    return watch.latencies()["recall"], {
        "Daemon after a restart and queries, MB": f"{daemon_mb:.0f}",
        "Each further client, with what it adds to the daemon, MB": f"{client_mb:.1f}",
    }


def _busy_rows(latencies: Mapping[str, Latency]) -> dict[str, str]:
    idle_p95 = latencies["idle"].p95
    rows = {"Recall p95 with pauses between, idle, ms": str(idle_p95)}
    for phase, label in busy.PHASES.items():
        times = latencies.get(phase)
        rows[f"&emsp;{label} (samples)"] = (
            f"{times.p95}, {times.p95 / idle_p95:.1f}× ({times.samples})" if times else "–"
        )
    return rows


if __name__ == "__main__":
    main()
