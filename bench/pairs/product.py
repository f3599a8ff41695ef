"""What becomes of each pair when it is recorded, one text after the other, in a real service."""

import tempfile
from collections.abc import Sequence
from pathlib import Path

from bench.pairs.examples import Pair
from sidecar.client.home import Home
from sidecar.curate.pairs.judge import Verdict
from sidecar.model import requests
from sidecar.model.memory import Source
from sidecar.service.service import open_service

_BACKGROUND = (
    "The office plants are watered by whoever arrives first.",
    "The mascot is a heron called Bartholomew.",
    "Conference talks are rehearsed in front of two colleagues.",
    "Stickers are ordered from the print shop by the station.",
)


async def outcomes(pairs: Sequence[Pair]) -> list[Verdict]:
    verdicts = []
    with tempfile.TemporaryDirectory(prefix="sidecar-") as folder:
        home, project = Home(str(Path(folder, "home"))), Path(folder, "shop")
        home.create()
        project.mkdir()
        caller = requests.Caller(source=Source.USER, folder=str(project))
        async with open_service(home) as service:
            for text in _BACKGROUND:
                await service.record(caller, requests.Record(text=text))
            for pair in pairs:
                earlier = await service.record(caller, requests.Record(text=pair.earlier))
                later = await service.record(caller, requests.Record(text=pair.later))
                if later.id == earlier.id:
                    verdicts.append(Verdict.RESTATES)
                elif earlier.id in later.superseded:
                    verdicts.append(Verdict.REVERSES)
                else:
                    verdicts.append(Verdict.UNSURE if earlier.id in later.in_doubt else Verdict.APART)
                await service.forget(caller, requests.Forget(ids=tuple({earlier.id, later.id})))
    return verdicts
