"""What the sign-bit shortlist loses against scoring every vector, on a whole set in one store."""

import tempfile
from contextlib import closing
from pathlib import Path
from statistics import fmean
from unittest.mock import patch

import click
import numpy as np

from bench.quality import scores
from bench.sets import DEFAULT_FOLDER, SETS, read_set
from sidecar.capture.drafts import draft
from sidecar.embed import models
from sidecar.embed.encoder import Encoder
from sidecar.model.memory import Filter, Scope, Source
from sidecar.model.requests import Entry, decode
from sidecar.model.times import utc_now
from sidecar.recall.meaning import MeaningIndex
from sidecar.recall.search import search
from sidecar.service.bank import Bank


@click.command()
@click.argument("name", type=click.Choice(SETS), default="coding")
@click.option("--data", type=Path, default=DEFAULT_FOLDER, help="The folder that holds the sets.")
def main(name: str, data: Path) -> None:
    items, queries = read_set(data / name)
    encoder = Encoder(models.find("minilm") or models.download("minilm", lambda done, total: None))
    with (
        tempfile.TemporaryDirectory() as folder,
        closing(Bank(Path(folder), Scope.PROJECT, "bench", utc_now)) as bank,
    ):
        bank.add(
            [[draft(decode(item.as_import_line(), Entry), None, utc_now()) for item in items]], Source.IMPORT
        )
        while bank.tidy(encoder) or bank.embed(encoder):
            pass

        def top_ten() -> list[list[str | None]]:
            return [
                [hit.ref for hit in search([bank], query.query, Filter(), 10, encoder)] for query in queries
            ]

        shortlisted = top_ten()
        with patch.object(MeaningIndex, "shortlist", lambda self, query, mask, size: np.flatnonzero(mask)):
            scanned = top_ten()
    for label, results in (("shortlist", shortlisted), ("full scan", scanned)):
        hit5, _, mrr = scores([query.rank_in(refs) for query, refs in zip(queries, results, strict=True)])
        print(f"{label}: hit@5 {hit5:.3f}, MRR@10 {mrr:.3f}")
    kept = fmean(
        len(set(some) & set(every)) / len(every) for some, every in zip(shortlisted, scanned, strict=True)
    )
    print(f"The shortlist keeps {kept:.1%} of the full scan's top ten")


if __name__ == "__main__":
    main()
