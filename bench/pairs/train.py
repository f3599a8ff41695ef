"""Fit the weights of the judge's signs to the tuning pairs, and write them into the package."""

import json
from collections.abc import Iterator, Sequence

from sklearn.feature_extraction import DictVectorizer
from sklearn.linear_model import LogisticRegression

from bench.pairs.examples import Pair, read_pairs
from sidecar.curate.pairs.evidence import Signs
from sidecar.curate.pairs.judge import WEIGHTS_FILE, candidates, chance_of
from sidecar.curate.pairs.reading import read

_LOOSENESS = 1.5
_ROUNDS = 3
# Strangers are many, and a few of them do contradict each other.
_STRANGER_WEIGHT = 0.15


def main() -> None:
    WEIGHTS_FILE.write_text(json.dumps(fit(read_pairs("tuning")), indent=0) + "\n")


def fit(pairs: Sequence[Pair]) -> dict[str, float]:
    """A reversal is labelled as a whole, so each round takes its likeliest conflict for the real one."""
    reversals = [
        found for one in pairs if one.label == "reversal" and (found := _signs(one.earlier, one.later))
    ]
    true = [signs for one in pairs if one.label != "reversal" for signs in _signs(one.earlier, one.later)]
    strangers = list(_of_strangers(pairs))
    weights = {"share of earlier": 1.0, "share of later": 1.0}
    for _ in range(_ROUNDS):
        real = [
            max((chance_of(signs, weights), place, signs) for place, signs in enumerate(found))[2]
            for found in reversals
        ]
        table = DictVectorizer(sparse=False)
        model = LogisticRegression(C=_LOOSENESS, fit_intercept=False, max_iter=500).fit(
            table.fit_transform([*real, *true, *strangers]),
            [1] * len(real) + [0] * (len(true) + len(strangers)),
            [1.0] * (len(real) + len(true)) + [_STRANGER_WEIGHT] * len(strangers),
        )
        weights = {
            name: round(float(weight), 2)
            for name, weight in zip(table.feature_names_, model.coef_[0], strict=True)
        }
    return weights


def _signs(earlier: str, later: str) -> list[Signs]:
    return [signs for _, signs in candidates(read(earlier), read(later))]


def _of_strangers(pairs: Sequence[Pair]) -> Iterator[Signs]:
    """Texts of different pairs with one term in common, as most of a new memory's neighbours are."""
    keys = [read(pair.earlier).keys for pair in pairs]
    for pair in pairs:
        later = read(pair.later).keys
        others = [
            one for one, held in zip(pairs, keys, strict=True) if one is not pair and len(held & later) == 1
        ]
        for other in others[:: len(others) // 4 + 1]:
            yield from _signs(other.earlier, pair.later)


if __name__ == "__main__":
    main()
