"""Play the year, and say what is on disk and in the brief as it goes. Nothing is consolidated by command."""

from collections import Counter
from datetime import timedelta
from pathlib import Path

import anyio
import click

from bench.year.words import REVERSALS, RULES
from bench.year.workday import Clock, Workday
from sidecar.cli.sandbox import Sandbox, open_sandbox
from sidecar.model import requests
from sidecar.model.memory import RULE_KINDS, Source, State
from sidecar.model.times import utc_now
from sidecar.service.service import Service, open_service

# Long enough for the daemon to notice that it is idle.
_NIGHT_S = 1.2
_DAYS_BETWEEN_ROWS = 25


@click.command()
@click.option("--days", default=250, help="Working days, five to a week.")
def main(days: int) -> None:
    with open_sandbox() as sandbox:
        sandbox.git("init", "--quiet", "--initial-branch=main")
        sandbox.home.create()
        anyio.run(_play, sandbox, days)


async def _play(sandbox: Sandbox, days: int) -> None:
    clock = Clock(utc_now())
    caller = requests.Caller(source=Source.EDITOR, folder=str(sandbox.project))
    async with open_service(sandbox.home, clock) as service, service.editors.session(caller) as editor:
        editor.territory.folders = [sandbox.project]
        workday, start, most_mb = Workday(sandbox, service, editor, clock), clock(), 0.0
        print(
            f"{'day':>4}{'events':>9}{'kept':>8}{'MB':>7}{'current':>9}{'archived':>10}{'tokens':>8}  rules"
        )
        for day in range(days):
            clock.time = start + timedelta(days=day // 5 * 7 + day % 5)
            said = RULES[3 * day : 3 * day + 3] + (list(REVERSALS.values()) if day == days // 2 else [])
            await workday.play(said)
            status = await workday.settle()
            assert status.project and not status.problems, status.problems
            clock.time += timedelta(hours=2)
            await anyio.sleep(_NIGHT_S)
            await workday.settle()
            megabytes = _megabytes(Path(sandbox.home.path))
            most_mb = max(most_mb, megabytes)
            if (day + 1) % _DAYS_BETWEEN_ROWS == 0 or day + 1 == days:
                counts = f"{day + 1:4}{workday.events:9,}{status.project.events:8,}"
                counts += f"{megabytes:7.1f}{status.memories:9,}"
                print(counts + await _brief(service, workday.caller), flush=True)
        kinds = Counter(status.kinds).most_common()
        print(
            f"At most {most_mb:.1f} MB. Current: {', '.join(f'{count:,} {kind}' for kind, count in kinds)}."
        )
        text = (await service.context(caller, requests.Context())).text
        planted = [REVERSALS.get(rule, rule) for rule in RULES[: 3 * days]]
        print(f"In the brief: {sum(rule in text for rule in planted)} of the {len(planted)} rules that hold,")
        print(f"and {sum(rule in text for rule in REVERSALS)} of the {len(REVERSALS)} that were reversed.")


async def _brief(service: Service, caller: requests.Caller) -> str:
    brief = await service.context(caller, requests.Context())
    archived = await service.lookup(caller, requests.Lookup(state=State.ARCHIVED, limit=1))
    rules = [
        memory.id
        for kind in RULE_KINDS
        for memory in (await service.lookup(caller, requests.Lookup(kind=kind, limit=1000))).memories
        if memory.source is Source.USER
    ]
    return f"{archived.total:10,}{brief.tokens:8,}  {len(set(rules) & set(brief.ids))} of {len(rules)}"


def _megabytes(folder: Path) -> float:
    return sum(path.stat().st_size for path in folder.rglob("*") if path.is_file()) / 1e6


if __name__ == "__main__":
    main()
