"""Score the evaluation sets through the product's own import, recall and hook, a project for each scope."""

from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path
from statistics import fmean

import click
from msgspec import Struct
from msgspec.structs import replace

from bench.floor import strangers_to, told
from bench.sets import ALL_SETS, DEFAULT_FOLDER, Item, Query, read_set
from sidecar.cli.sandbox import open_sandbox
from sidecar.model.results import ModelState

_DEPTH = 10
_COLUMNS = ("queries", "hit@5", "hit@10", "MRR@10", "firsts given", "top 5 given", "strangers silent")


class Outcomes(Struct):
    ranks: list[int | None] = []
    """Of each query's first right hit."""
    given: list[tuple[int, bool]] = []
    """For each rank within five, whether a right hit is also given unasked."""
    silences: list[bool] = []


@click.command()
@click.argument("names", nargs=-1, type=click.Choice(ALL_SETS))
@click.option("--data", type=Path, default=DEFAULT_FOLDER, help="The folder that holds the sets.")
@click.option("--kind", help="Import the memories as this kind, such as `commit`.")
def main(names: tuple[str, ...], data: Path, kind: str | None) -> None:
    """Set SIDECAR_MODEL for another model than the default."""
    print(f"{'set':28}{''.join(f'  {name:>7}' for name in _COLUMNS)}")
    for name in names or ALL_SETS:
        items, queries = read_set(data / name)
        groups: dict[str, Outcomes] = defaultdict(Outcomes)
        for scope in dict.fromkeys(query.scope for query in queries):
            own = [replace(item, kind=kind or item.kind) for item in items if item.scope == scope]
            _ask(own, queries, name, groups)
        for group in sorted(groups, key=lambda group: (group != name, "scope" not in group, group)):
            cells = zip(_cells(groups[group]), _COLUMNS, strict=True)
            print(
                f"{group:28}{''.join(f'  {cell:>{max(7, len(name))}}' for cell, name in cells)}", flush=True
            )


def scores(found: Sequence[int | None]) -> tuple[float, float, float]:
    """hit@5, hit@10 and MRR@10."""
    return (
        fmean(rank is not None and rank <= 5 for rank in found),
        fmean(rank is not None for rank in found),
        fmean(1 / rank if rank else 0.0 for rank in found),
    )


def _ask(items: Sequence[Item], queries: Sequence[Query], name: str, groups: dict[str, Outcomes]) -> None:
    scope = items[0].scope
    with open_sandbox() as sandbox:
        sandbox.load(item.as_import_line() for item in items)
        if (model := sandbox.settle().model).state is not ModelState.READY:
            raise SystemExit(f"the model is needed: {model.problem}")
        sandbox.client.call("pause")
        wholes = [groups[name], groups[f"  scope {scope}"]]
        for query in queries:
            if query.scope == scope and query.relevant:
                request = {"query": query.query, "limit": _DEPTH, "project": str(sandbox.project)}
                hits = sandbox.client.call("recall", request)["hits"]
                rank, context = query.rank_in(hit["ref"] for hit in hits), told(sandbox, query.query)
                is_given = any(hit["id"] in context for hit in hits if hit["ref"] in query.relevant)
                for outcomes in [*wholes, groups[f"  {query.category}"]]:
                    outcomes.ranks.append(rank)
                    outcomes.given += [(rank, is_given)] if rank and rank <= 5 else []
        silences = [not told(sandbox, query.query) for query in strangers_to(scope, queries)]
        for outcomes in wholes:
            outcomes.silences += silences


def _cells(outcomes: Outcomes) -> list[str]:
    shares = (
        [is_given for rank, is_given in outcomes.given if rank == 1],
        [is_given for _, is_given in outcomes.given],
        outcomes.silences,
    )
    figures = [f"{score:.3f}" for score in scores(outcomes.ranks)]
    return [str(len(outcomes.ranks)), *figures, *(f"{fmean(share):.3f}" if share else "" for share in shares)]


if __name__ == "__main__":
    main()
