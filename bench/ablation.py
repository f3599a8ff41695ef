"""Fit the ranking's weights, and score it without each of its parts on scopes that it was not fitted to."""

import re
from collections.abc import Collection, Iterable, Iterator, Sequence
from pathlib import Path
from unittest.mock import patch

import click
import numpy as np
from msgspec import Struct
from numpy.typing import NDArray

from bench.banks import bank_of
from bench.encoding import load_encoder
from bench.quality import scores
from bench.sets import ALL_SETS, DEFAULT_FOLDER, NOTES, Query, read_set
from sidecar.embed.encoder import Encoder
from sidecar.model.times import utc_now
from sidecar.recall import glossary, signals, wording
from sidecar.recall.candidates import Search, gather
from sidecar.recall.meaning import MeaningIndex
from sidecar.recall.signals import WEIGHTS
from sidecar.service.bank import Bank

_FOLDS = 5
_DEPTH = 10
_SHRINKAGE = 2e-4
_STEPS = 40
# They have the fewest queries, and are the most like what sidecar is for.
_NOTES_COUNTED = 3
_PARTS = {
    "BM25": ["words"],
    "the share of the query held": ["cover"],
    "titles": ["title"],
    "paths": ["paths"],
    "meaning": ["meaning"],
    "neighbouring turns": ["around", "asked"],
    "speakers": ["other speaker"],
    "dates": ["date"],
}
Floats = NDArray[np.float64]


class Case(Struct, frozen=True):
    set: str
    fold: int
    signals: Floats
    """A row for each candidate, and a column for each of `WEIGHTS`."""
    is_right: NDArray[np.bool_]


@click.command()
@click.option("--data", type=Path, default=DEFAULT_FOLDER, help="The folder that holds the sets.")
@click.option("--keep", type=Path, help="A folder in which to keep the vectors for the next run.")
def main(data: Path, keep: Path | None) -> None:
    encoder = load_encoder()
    cases = list(cases_of(data, encoder, keep))
    fitted = fit(cases, WEIGHTS)
    print("Fitted to all:", dict(zip(WEIGHTS, fitted.round(1).tolist(), strict=True)))
    print(f"\n| hit@5 / MRR@10 | {' | '.join(ALL_SETS)} |\n|---{'|---:' * len(ALL_SETS)}|")
    shipped = np.array(list(WEIGHTS.values()))
    _print_row("The weights in use", cases, [shipped] * _FOLDS)
    held_out = _held_out(cases, WEIGHTS)
    _print_row("Fitted to other scopes", cases, held_out)
    by_set = [Case(one.set, ALL_SETS.index(one.set), one.signals, one.is_right) for one in cases]
    _print_row("Fitted to other sets", by_set, _held_out(by_set, WEIGHTS))
    for part, names in _PARTS.items():
        _print_row(f"Without {part}", cases, _held_out(cases, WEIGHTS.keys() - names))
    _print_row("BM25 alone", cases, _held_out(cases, ["words"]))
    with (
        patch.object(glossary, "_pattern", lambda: re.compile("(?!)")),
        patch.object(wording, "in_english", lambda text: text),
    ):
        bare = list(cases_of(data, encoder, keep and keep / "bare", [n for n in ALL_SETS if "zh" in n]))
    _print_row("Without the glossary", bare, held_out)
    with patch.object(wording, "MAX_PARTS", 1):
        short = list(cases_of(data, encoder, keep and keep / "short", [NOTES.name]))
    _print_row("Without later passages", short, held_out)
    with patch.object(signals, "trust_in_words", lambda documents, cover: 1.0):
        trusting = list(cases_of(data, encoder, keep))
    _print_row("Without adapting to the store's size", trusting, _held_out(trusting, WEIGHTS))
    with patch.object(MeaningIndex, "shortlist", lambda self, query, mask, size: np.flatnonzero(mask)):
        _print_row("Every vector scored", cases_of(data, encoder, keep), held_out)


def cases_of(
    data: Path, encoder: Encoder, keep: Path | None, names: Sequence[str] = ALL_SETS
) -> Iterator[Case]:
    for name in names:
        items, queries = read_set(data / name)
        for place, scope in enumerate(dict.fromkeys(query.scope for query in queries)):
            fold = (ALL_SETS.index(name) + place) % _FOLDS
            kept = keep and keep / name / scope
            with bank_of((item for item in items if item.scope == scope), encoder, kept) as bank:
                refs = [memory.ref for _, memory in bank.store.read(range(bank.store.catalog.next_key))]
                for query in queries:
                    if query.scope == scope and query.relevant:
                        yield Case(name, fold, *_signals(bank, refs, query, encoder))


def fit(cases: Sequence[Case], names: Collection[str]) -> Floats:
    """The weights under which a softmax over the candidates most often picks a right one."""
    answerable = (case for case in cases if case.is_right.any())
    cases = [case for case in answerable for _ in range(_NOTES_COUNTED if case.set == NOTES.name else 1)]
    table = np.concatenate([case.signals for case in cases]) * [name in names for name in WEIGHTS]
    is_right = np.concatenate([case.is_right for case in cases])
    sizes = [len(case.is_right) for case in cases]
    starts, weights = np.cumsum([0, *sizes[:-1]]), np.zeros(len(WEIGHTS))
    shrinkage = 2 * _SHRINKAGE * len(cases)
    for _ in range(_STEPS):  # Newton's method, damped.
        odds = np.exp(table @ weights)
        chances, if_right = (
            some / np.add.reduceat(some, starts).repeat(sizes) for some in (odds, odds * is_right)
        )
        weighted = table * chances[:, None]
        means = np.add.reduceat(weighted, starts)
        curvature = weighted.T @ table - means.T @ means + shrinkage * np.eye(len(weights))
        weights -= 0.3 * np.linalg.solve(curvature, (chances - if_right) @ table + shrinkage * weights)
    return weights


def _signals(
    bank: Bank, refs: Sequence[str | None], query: Query, encoder: Encoder
) -> tuple[Floats, NDArray[np.bool_]]:
    gathered = gather([bank], Search(query.query, _DEPTH, now=utc_now()), encoder)
    [found] = gathered.by_bank
    columns = [found.signals.get(name, np.zeros(len(found.keys))) * gathered.scales[name] for name in WEIGHTS]
    return np.column_stack(columns), np.array([refs[key] in query.relevant for key in found.keys], np.bool_)


def _held_out(cases: Sequence[Case], names: Collection[str]) -> list[Floats]:
    return [fit([case for case in cases if case.fold != fold], names) for fold in range(_FOLDS)]


def _print_row(label: str, cases: Iterable[Case], weights_by_fold: Sequence[Floats]) -> None:
    ranks: dict[str, list[int | None]] = {name: [] for name in ALL_SETS}
    for case in cases:
        best = case.is_right[np.argsort(-case.signals @ weights_by_fold[case.fold], kind="stable")[:_DEPTH]]
        ranks[case.set].append(int(best.argmax()) + 1 if best.any() else None)
    cells = ["{0:.3f} / {2:.3f}".format(*scores(found)) if found else "" for found in ranks.values()]
    print(f"| {label} | {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    main()
