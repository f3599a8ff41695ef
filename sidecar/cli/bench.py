"""`sidecar bench`."""

from collections.abc import Mapping
from functools import partial
from typing import TYPE_CHECKING

import click

from sidecar.cli import output
from sidecar.cli.measuring.stopwatch import Latency
from sidecar.cli.measuring.workload import Workload
from sidecar.cli.options import json_option
from sidecar.cli.sandbox import open_sandbox
from sidecar.model.text import plural

if TYPE_CHECKING:
    from sidecar.cli.measuring.report import Report

LABELS = {
    "recall": "recall",
    "fetch": "fetch",
    "record": "record",
    "start": "start, daemon running",
    "cold_start": "start, no daemon",
    "cold_recall": "start to first recall",
    "hook_floor": "a bare Python, for scale",
    "hook_capture": "hook, capturing a command",
    "hook_prompt": "hook, a prompt with recall",
    "hook_start": "hook, a start with the brief",
    "hint": "editor, hint",
    "hover": "editor, hover",
    "empty_hover": "editor, hover with no memory",
    "code_lens": "editor, code lens",
    "editor_record": "editor, record and anchor",
}


@click.command()
@click.option(
    "--memories", type=click.IntRange(1), default=1000, metavar="N", help="Store size. By default, 1000."
)
@click.option(
    "--requests",
    type=click.IntRange(1),
    default=200,
    metavar="N",
    help="Of each kind; hooks and the editor make a tenth as many. By default, 200.",
)
@click.option(
    "--starts", type=click.IntRange(1), default=5, metavar="N", help="Restarts to time. By default, 5."
)
@click.option(
    "--budget-ms", type=click.FloatRange(0), metavar="MS", help="Exit 1 if recall's p95 is over this."
)
@json_option
def bench(memories: int, requests: int, starts: int, budget_ms: float | None, as_json: bool) -> None:
    """Measure speed and memory, in a throwaway home.

    It times real MCP requests, hooks and editor requests.

    \b
    sidecar bench --memories 10000 --budget-ms 50
    """
    from rich.progress import Progress

    from sidecar.cli.measuring.report import count_steps, measure

    workload = Workload()
    console = output.console(stderr=True)
    with open_sandbox() as sandbox:
        sandbox.load(workload.memory() for _ in range(memories))
        queries = [workload.query() for _ in range(requests)]
        with Progress(
            console=console, transient=True, disable=not console.is_terminal, refresh_per_second=2
        ) as bar:
            task = bar.add_task("Measuring", total=count_steps(requests, starts))
            report = measure(sandbox, queries, starts, partial(bar.advance, task))
    if as_json:
        output.print_json(report)
    else:
        print_report(report)
    if budget_ms is not None and (problem := overrun(report, budget_ms)):
        output.error(problem)
        click.get_current_context().exit(1)


def overrun(report: "Report", budget_ms: float) -> str | None:
    p95 = report.latency_ms["recall"].p95
    return f"recall's p95 is {p95} ms, over the budget of {budget_ms:g} ms" if p95 > budget_ms else None


def print_report(report: "Report") -> None:
    method = f"keyword and meaning ({report.model})" if report.model else "keyword only"
    output.say(f"{plural(report.memories, 'memory')}, recalled by {method}\n")
    print_latencies(report.latency_ms)
    peak = f" (at its peak, {report.daemon_peak_mb:.0f})" if report.daemon_peak_mb else ""
    output.say(
        f"\nResident MB: daemon {report.daemon_mb:.0f}{peak}, each forwarder {report.forwarder_mb:.0f}"
    )


def print_latencies(latencies: Mapping[str, Latency]) -> None:
    output.say((f"{'milliseconds':30}{'p50':>9}{'p95':>9}{'p99':>9}{'samples':>9}", "dim"))
    for name, label in LABELS.items():
        if times := latencies.get(name):
            output.say(f"{label:30}{times.p50:9.1f}{times.p95:9.1f}{times.p99:9.1f}{times.samples:9}")
