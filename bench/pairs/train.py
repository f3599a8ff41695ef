"""Fit the judge's scorer to the tuning pairs and write it into the package. First, cross-validate it."""

from collections import Counter
from collections.abc import Sequence
from typing import Any

import numpy as np
from scipy.sparse import csr_array
from sklearn.ensemble import GradientBoostingClassifier
from sklearn.linear_model import LogisticRegression

from bench.pairs.examples import Pair, read_pairs, strangers_of
from bench.pairs.score import report
from sidecar.curate.pairs.judge import Verdict, judge, weigh
from sidecar.curate.pairs.likeness import ALIKE, wording_of
from sidecar.curate.pairs.scorer import DEPTH, WEIGHTS_FILE, Scorer, row_of

_FOLDS = 5
_TREES = 200
_RATE = 0.08
_LOOSENESS = 0.7
_LEAST_SEEN = 3
# Strangers are many, and a few of them do contradict each other.
_STRANGER_WEIGHT = 0.3
_WORD_MARKS = ("+", "-", "=")


def main() -> None:
    pairs = read_pairs("tuning")
    verdicts: dict[Pair, Verdict] = {}
    for fold in range(_FOLDS):
        scorer = fit([pair for place, pair in enumerate(pairs) if place % _FOLDS != fold])
        verdicts |= {pair: judge(pair.earlier, pair.later, scorer).verdict for pair in pairs[fold::_FOLDS]}
    alike = [pair for pair in pairs if wording_of(pair.earlier, pair.later)["words alike"] >= ALIKE]
    for name, some in (("all", pairs), ("worded alike", alike)):
        report(name, some, [verdicts[pair] for pair in some])
    scorer = fit(pairs)
    arrays = {name: getattr(scorer, name) for name in Scorer.__struct_fields__ if name != "columns"}
    np.savez_compressed(WEIGHTS_FILE, names=np.array(list(scorer.columns)), **arrays)


def fit(pairs: Sequence[Pair]) -> Scorer:
    weighted = [(pair, 1.0) for pair in pairs] + [(pair, _STRANGER_WEIGHT) for pair in strangers_of(pairs)]
    rows = [
        (found[1], pair.label, weight)
        for pair, weight in weighted
        if (found := weigh(pair.earlier, pair.later))
    ]
    seen = Counter(name for signs, *_ in rows for name in signs)
    names = sorted(
        (name for name in seen if seen[name] >= _LEAST_SEEN), key=lambda n: (n.startswith(_WORD_MARKS), n)
    )
    columns = {name: column for column, name in enumerate(names)}
    table = np.array([row_of(signs, columns) for signs, *_ in rows])
    general = sum(not name.startswith(_WORD_MARKS) for name in names)
    heads = [
        _fit_head(table, general, [label == wanted for _, label, _ in rows], [weight for *_, weight in rows])
        for wanted in ("reversal", "restatement")
    ]
    return Scorer(columns, **{name: np.array([head[name] for head in heads]) for name in heads[0]})


def _fit_head(table: Any, general: int, labels: list[bool], weights: list[float]) -> dict[str, Any]:
    """Single words are too many and too rare for the trees."""
    linear = LogisticRegression(C=_LOOSENESS, max_iter=500).fit(csr_array(table), labels, weights)
    boosted = GradientBoostingClassifier(
        n_estimators=_TREES,
        learning_rate=_RATE,
        max_depth=DEPTH,
        max_features=0.15,
        min_samples_leaf=10,
        init="zero",
        random_state=0,
    ).fit(table[:, :general], labels, weights)
    shape = (_TREES, 2 ** (DEPTH + 1) - 1)
    tests, children = np.zeros(shape, np.int16), np.zeros((*shape, 2), np.int8)
    thresholds, leaves = np.zeros(shape, np.float32), np.zeros(shape, np.float32)
    for place, [estimator] in enumerate(boosted.estimators_):
        tree = estimator.tree_
        nodes = np.arange(tree.node_count)
        tests[place, nodes], thresholds[place, nodes] = tree.feature.clip(0), tree.threshold
        leaves[place, nodes] = tree.value[:, 0, 0] * _RATE * (tree.children_left < 0)
        for side, below in enumerate((tree.children_left, tree.children_right)):
            children[place, nodes, side] = np.where(below < 0, nodes, below)
    return {
        "weights": linear.coef_[0].astype(np.float32),
        "bias": np.float32(linear.intercept_[0]),
        "tests": tests,
        "thresholds": thresholds,
        "children": children,
        "leaves": leaves,
    }


if __name__ == "__main__":
    main()
