"""`sidecar bench`."""

from functools import partial
from typing import TYPE_CHECKING

import click

from sidecar.cli import output
from sidecar.cli.sandbox import open_sandbox
from sidecar.cli.session import json_option
from sidecar.cli.workload import Workload
from sidecar.model.text import plural

if TYPE_CHECKING:
    from sidecar.cli.measure import Report

_LABELS = {
    "recall": "recall",
    "fetch": "fetch",
    "record": "record",
    "start": "start, daemon running",
    "cold_start": "start, no daemon",
    "cold_recall": "start to first recall",
}


@click.command()
@click.option(
    "--memories", type=click.IntRange(1), default=1000, metavar="N", help="Store size. By default, 1000."
)
@click.option(
    "--requests", type=click.IntRange(1), default=200, metavar="N", help="Of each kind. By default, 200."
)
@click.option(
    "--starts", type=click.IntRange(1), default=5, metavar="N", help="Restarts to time. By default, 5."
)
@click.option(
    "--budget-ms", type=click.FloatRange(0), metavar="MS", help="Exit 1 if recall's p95 is over this."
)
@json_option
def bench(memories: int, requests: int, starts: int, budget_ms: float | None, as_json: bool) -> None:
    """Measure latency and memory over real MCP, in a throwaway home.

    \b
    sidecar bench --memories 10000 --budget-ms 50
    """
    from rich.progress import Progress

    from sidecar.cli.measure import measure

    workload = Workload()
    console = output.console(stderr=True)
    with open_sandbox() as sandbox:
        sandbox.load(workload.memory() for _ in range(memories))
        queries = [workload.query() for _ in range(requests)]
        with Progress(
            console=console, transient=True, disable=not console.is_terminal, refresh_per_second=2
        ) as bar:
            task = bar.add_task("Measuring", total=2 * requests + starts)
            report = measure(sandbox, queries, starts, partial(bar.advance, task))
    if as_json:
        output.print_json(report)
    else:
        print_report(report)
    p95 = report.latency_ms["recall"].p95
    if budget_ms is not None and p95 > budget_ms:
        output.error(f"recall's p95 is {p95} ms, over the budget of {budget_ms:g} ms")
        click.get_current_context().exit(1)


def print_report(report: "Report") -> None:
    method = f"keyword and meaning ({report.model})" if report.model else "keyword only"
    output.say(f"{plural(report.memories, 'memory')}, recalled by {method}\n")
    output.say((f"{'milliseconds':24}{'p50':>9}{'p95':>9}{'p99':>9}{'samples':>9}", "dim"))
    for name, label in _LABELS.items():
        if times := report.latency_ms.get(name):
            output.say(f"{label:24}{times.p50:9.1f}{times.p95:9.1f}{times.p99:9.1f}{times.samples:9}")
    peak = f" (at its peak, {report.daemon_peak_mb:.0f})" if report.daemon_peak_mb else ""
    output.say(
        f"\nResident MB: daemon {report.daemon_mb:.0f}{peak}, each forwarder {report.forwarder_mb:.0f}"
    )
