"""Twenty clients for half an hour. The daemon must stay flat, lose nothing and leave no process behind."""

import ctypes
import json
import random
import subprocess
import sys
import time
from collections.abc import Iterator
from concurrent.futures import FIRST_EXCEPTION, ThreadPoolExecutor, wait
from contextlib import suppress
from pathlib import Path

import click
import psutil

from bench import machine
from bench.crashes.ledger import Fault
from bench.soak.clients import come_and_go
from bench.soak.site import Site
from bench.soak.windows import WINDOWS, Window, judge, verdicts_table, windows_table
from sidecar.cli.peer import SIDECAR
from sidecar.cli.sandbox import open_sandbox
from sidecar.model.results import ModelState

_PR_SET_CHILD_SUBREAPER = 36
_SAMPLE_EVERY_S = 1.0
_OVERRUN = 1.1


@click.command(context_settings={"show_default": True})
@click.option("--minutes", type=click.FloatRange(0.5), default=30.0)
@click.option("--clients", type=click.IntRange(1), default=20)
@click.option("--projects", type=click.IntRange(1), default=10)
@click.option("--events", type=click.IntRange(2000), default=100_000)
@click.option("--seed", default=0)
def main(minutes: float, clients: int, projects: int, events: int, seed: int) -> None:
    """Keep a daemon busy in a throwaway home, with the real model. Exits 1 unless all is well."""
    # Orphans, the daemon among them, become this process's children, so that none can go unseen.
    if sys.platform != "linux" or ctypes.CDLL(None).prctl(_PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0):
        raise click.ClickException("this needs Linux")
    with open_sandbox() as sandbox:
        site = Site(sandbox, projects, events, minutes, seed)
        subprocess.check_output([*SIDECAR, "status"], cwd=sandbox.project, env=sandbox.environment)
        if (status := sandbox.settle()).model.state is not ModelState.READY:
            raise click.ClickException("this needs the embedding model; see `sidecar doctor`")
        daemon, started = psutil.Process(status.pid), time.monotonic()
        windows = _soak(site, daemon, clients, events, seed)
        taken_min, cpu_min = (time.monotonic() - started) / 60, machine.cpu_s(daemon) / 60
        faults = list(_faults_in(site, daemon))
    faults += [f"left behind: {command}" for command in _end_strays()]
    if taken_min > minutes * _OVERRUN:
        faults.append(f"the clients could not keep the pace, and took {taken_min:.1f} minutes")
    verdicts = judge(windows)
    faults += [f"not flat: {verdict.name}" for verdict in verdicts if not verdict.is_flat]

    print(f"{machine.describe()}. {clients} clients at a time in {projects} projects.")
    print(f"{taken_min:.1f} minutes, with {cpu_min:.1f} of processor time in the daemon and its children.")
    print(", ".join(f"{count:,} {name}" for name, count in site.counts.most_common()) + ".\n")
    print(f"{windows_table(windows)}\n\n{verdicts_table(verdicts)}\n")
    if faults:
        raise click.ClickException("\n".join(faults))
    print("Each acknowledged write exists once, and no process is left.")


def _soak(site: Site, daemon: psutil.Process, clients: int, events: int, seed: int) -> list[Window]:
    windows = [Window() for _ in range(WINDOWS)]
    with ThreadPoolExecutor(clients) as pool:
        running = [pool.submit(come_and_go, site, random.Random(f"{seed} {n}")) for n in range(clients)]
        try:
            for number, window in enumerate(windows, start=1):
                site.watch, first, cpu_s = window.watch, site.counts["events"], machine.cpu_s(daemon)
                while window.events < events * number // WINDOWS:
                    window.sample(daemon, site.sandbox.home)
                    for ended in wait(running, _SAMPLE_EVERY_S, FIRST_EXCEPTION).done:
                        ended.result()
                    window.events = site.counts["events"]
                window.cpu_ms = (machine.cpu_s(daemon) - cpu_s) * 1000 / max(1, window.events - first)
                print(f"{window.events:,} events", file=sys.stderr)
            for client in running:
                client.result()
        finally:
            site.is_over.set()
    return windows


def _faults_in(site: Site, daemon: psutil.Process) -> Iterator[str]:
    status = site.sandbox.settle()
    yield from status.problems
    if status.pid != daemon.pid:
        yield "the daemon was replaced"
    for repository in site.repositories:
        ledger = repository.ledger
        exported = subprocess.check_output(
            [*SIDECAR, "export"], cwd=repository.folder, env=site.sandbox.environment
        )
        texts = (json.loads(line)["text"] for line in exported.splitlines())
        try:
            ledger.check([text for text in texts if text in ledger.kept or text in ledger.gone])
        except Fault as fault:
            yield f"{repository.folder.name}: {fault}"
    log = Path(site.sandbox.home.log).read_text("utf-8")
    yield from [line for line in log.splitlines() if " ERROR " in line][:10]


def _end_strays() -> list[str]:
    """The commands of those of this process's descendants that still run."""
    commands = []
    for process in psutil.Process().children(recursive=True):
        with suppress(psutil.NoSuchProcess):
            if process.status() != psutil.STATUS_ZOMBIE:
                commands.append(" ".join(process.cmdline()))
                process.kill()
    return commands


if __name__ == "__main__":
    main()
