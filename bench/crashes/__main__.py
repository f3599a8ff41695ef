"""Kill real daemons at random moments of six phases. No acknowledged write may be lost or doubled."""

import random
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor, as_completed
from itertools import cycle, islice

import click

from bench import machine
from bench.crashes.killer import Killer
from bench.crashes.ledger import Fault
from bench.crashes.phases import PHASES
from bench.crashes.series import open_series
from bench.markdown import table

_KILLS_IN_A_SERIES = 24
_SHARE_IN_RECOVERY = 0.08
_MODEL_EVERY = 4
_SIZE, _SIZE_WITH_MODEL = 500, 200
_LEFT = {
    "journal": "Lines in the journal",
    "store": "A draft of the store",
    "index": "A draft of the index",
    "vectors": "Vectors being written",
}


@click.command(context_settings={"show_default": True})
@click.option("--kills", type=click.IntRange(1), default=500, help="Those that land inside a phase.")
@click.option("--seed", default=0, help="It fixes the texts and the choices, but not the machine's timing.")
@click.option("--jobs", type=click.IntRange(1), default=2, help="How many pairs of homes are in use at once.")
def main(kills: int, seed: int, jobs: int) -> None:
    """Kill daemons in throwaway homes, and check what each next one finds. Exits 1 at the first fault."""
    started, killer = time.monotonic(), Killer(share_just_after=0.2)
    phases = list(islice(cycle(PHASES), kills))
    shares = [phases[first : first + _KILLS_IN_A_SERIES] for first in range(0, kills, _KILLS_IN_A_SERIES)]
    writes, over = 0, threading.Event()
    with ThreadPoolExecutor(jobs) as pool:
        running = [pool.submit(_run_series, killer, seed, *share, over) for share in enumerate(shares)]
        try:
            for number, ended in enumerate(as_completed(running), start=1):
                writes += ended.result()
                print(
                    f"{number} of {len(shares)} series, {time.monotonic() - started:.0f} s", file=sys.stderr
                )
        finally:
            over.set()
            pool.shutdown(cancel_futures=True)

    figures = {
        name.title(): [tally.kills, tally.inside, *(tally.left[kind] for kind in _LEFT)]
        for name, tally in killer.tallies.items()
    }
    figures["All"] = list(map(sum, zip(*figures.values(), strict=True)))
    print(f"{machine.describe()}. Seed {seed}, {(time.monotonic() - started) / 60:.0f} minutes.\n")
    rows = ([name, *map(str, row)] for name, row in figures.items())
    print(table(["Phase", "Kills", "Inside it", *_LEFT.values()], rows))
    print(f"\nOf {writes:,} acknowledged texts, none was lost, doubled or brought back. Every store opened.")


def _run_series(killer: Killer, seed: int, number: int, phases: list[str], over: threading.Event) -> int:
    """Returns how many texts were acknowledged."""
    chance, has_model = random.Random(f"{seed} {number}"), number % _MODEL_EVERY == 1
    chance.shuffle(phases)
    stage = "the start"
    try:
        with open_series(chance, _SIZE_WITH_MODEL if has_model else _SIZE, has_model=has_model) as series:
            for place, phase in enumerate(phases, start=1):
                if over.is_set():
                    return 0
                stage = f"kill {place}, in {phase}"
                killer.kill_inside(series, phase, and_in_recovery=chance.random() < _SHARE_IN_RECOVERY)
            stage = "the last look"
            series.conclude()
    except Fault as fault:
        raise click.ClickException(f"in series {number + 1}, at {stage}: {fault}") from None
    return len(series.shop.ledger.kept) + len(series.shop.ledger.gone)


if __name__ == "__main__":
    main()
