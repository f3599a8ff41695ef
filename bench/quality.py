"""Score the evaluation sets through the product's own import and recall, one project for each scope."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path
from statistics import fmean

import click

from bench.sets import DEFAULT_FOLDER, SETS, Item, Query, read_set
from sidecar.cli.sandbox import open_sandbox
from sidecar.model.results import ModelState

_DEPTH = 10


@click.command()
@click.argument("names", nargs=-1, type=click.Choice(SETS))
@click.option("--data", type=Path, default=DEFAULT_FOLDER, help="The folder that holds the sets.")
def main(names: tuple[str, ...], data: Path) -> None:
    print(f"{'set':28}{'queries':>8}{'hit@5':>8}{'hit@10':>8}{'MRR@10':>8}")
    for name in names or SETS:
        groups: dict[str, list[int | None]] = defaultdict(list)
        for query, rank in ranks(*read_set(data / name)):
            for group in (name, f"  scope {query.scope}", f"  {query.category}"):
                groups[group].append(rank)
        for group in sorted(groups, key=lambda group: (group != name, "scope" not in group, group)):
            hit5, hit10, mrr = scores(groups[group])
            print(f"{group:28}{len(groups[group]):8}{hit5:8.3f}{hit10:8.3f}{mrr:8.3f}", flush=True)


def ranks(items: Sequence[Item], queries: Sequence[Query]) -> Iterator[tuple[Query, int | None]]:
    """Each query with the rank of its first relevant hit."""
    for scope in dict.fromkeys(query.scope for query in queries):
        with open_sandbox() as sandbox:
            sandbox.load(item.as_import_line() for item in items if item.scope == scope)
            if (model := sandbox.settle().model).state is not ModelState.READY:
                raise SystemExit(f"the model is needed: {model.problem}")
            for query in queries:
                if query.scope == scope:
                    request = {"query": query.query, "limit": _DEPTH, "project": str(sandbox.project)}
                    hits = sandbox.client.call("recall", request)["hits"]
                    yield query, query.rank_in(hit["ref"] for hit in hits)


def scores(found: Sequence[int | None]) -> tuple[float, float, float]:
    """hit@5, hit@10 and MRR@10."""
    return (
        fmean(rank is not None and rank <= 5 for rank in found),
        fmean(rank is not None for rank in found),
        fmean(1 / rank if rank else 0.0 for rank in found),
    )


if __name__ == "__main__":
    main()
