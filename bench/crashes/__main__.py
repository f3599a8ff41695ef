"""Kill real daemons at random moments of six phases. No acknowledged write may be lost or doubled."""

import random
import sys
import time
from itertools import cycle, islice

import click

from bench import machine
from bench.crashes.killer import RECOVERY, Killer
from bench.crashes.ledger import Fault
from bench.crashes.phases import PHASES
from bench.crashes.series import open_series
from bench.markdown import table

_KILLS_IN_A_SERIES = 24
_SHARE_IN_RECOVERY = 0.08
_MODEL_EVERY = 4
_SIZE, _SIZE_WITH_MODEL = 1000, 300
_LEFT = {
    "journal": "Lines in the journal",
    "store": "A draft of the store",
    "index": "A draft of the index",
    "vectors": "Vectors being written",
}


@click.command(context_settings={"show_default": True})
@click.option("--kills", type=click.IntRange(1), default=500, help="Those that land inside a phase.")
@click.option("--seed", default=0, help="It fixes the texts and the choices, but not the machine's timing.")
def main(kills: int, seed: int) -> None:
    """Kill daemons in throwaway homes, and check what each next one finds. Exits 1 at the first fault."""
    chance, started = random.Random(seed), time.monotonic()
    killer, phases = Killer(chance, share_just_after=0.2), list(islice(cycle(PHASES), kills))
    writes = 0
    for number, done in enumerate(range(0, kills, _KILLS_IN_A_SERIES)):
        some, has_model = phases[done : done + _KILLS_IN_A_SERIES], number % _MODEL_EVERY == 1
        chance.shuffle(some)
        stage = "the start"
        try:
            with open_series(chance, _SIZE_WITH_MODEL if has_model else _SIZE, has_model=has_model) as series:
                for place, phase in enumerate(some, start=done + 1):
                    stage = f"kill {place}, in {phase}"
                    killer.kill_inside(series, phase, and_in_recovery=chance.random() < _SHARE_IN_RECOVERY)
                stage = f"the last look, after kill {place}"
                series.conclude()
        except Fault as fault:
            raise click.ClickException(f"at {stage}: {fault}") from None
        writes += len(series.shop.ledger.kept) + len(series.shop.ledger.gone)
        print(f"{done + len(some)} kills in {time.monotonic() - started:.0f} s", file=sys.stderr)

    tallies = {name: killer.tallies[name] for name in (*PHASES, RECOVERY)}
    figures = {
        name.title(): [tally.kills, tally.inside, *(tally.left[kind] for kind in _LEFT)]
        for name, tally in tallies.items()
    }
    figures["All"] = list(map(sum, zip(*figures.values(), strict=True)))
    print(f"{machine.describe()}. Seed {seed}, {(time.monotonic() - started) / 60:.0f} minutes.\n")
    rows = ([name, *map(str, row)] for name, row in figures.items())
    print(table(["Phase", "Kills", "Inside it", *_LEFT.values()], rows))
    print(f"\nOf {writes:,} acknowledged texts, none was lost, doubled or brought back. Every store opened.")


if __name__ == "__main__":
    main()
