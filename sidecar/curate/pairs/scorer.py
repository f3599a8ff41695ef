"""From signs to odds: the mean of a linear model and of boosted trees. `bench.pairs.train` fits both."""

from functools import cache
from pathlib import Path

import numpy as np
from msgspec import Struct
from numpy.typing import NDArray

from sidecar.curate.pairs.evidence import Signs

WEIGHTS_FILE = Path(__file__).with_name("weights.npz")
DEPTH = 5


class Scorer(Struct, frozen=True):
    """Each array's first axis has two places: for a reversal, and for a restatement."""

    columns: dict[str, int]
    weights: NDArray[np.float32]
    bias: NDArray[np.float32]
    # By tree and node. A leaf is its own child.
    tests: NDArray[np.int16]
    thresholds: NDArray[np.float32]
    children: NDArray[np.int8]
    leaves: NDArray[np.float32]

    def odds(self, signs: Signs) -> tuple[float, float]:
        """The log odds that the later text reverses the earlier, and that it restates it."""
        values = row_of(signs, self.columns)
        # Flat indexes are several times as fast as one for each axis.
        roots = np.arange(0, self.tests.size, self.tests.shape[2])
        nodes = roots
        for _ in range(DEPTH):
            is_above = values.take(self.tests.take(nodes)) > self.thresholds.take(nodes)
            nodes = roots + self.children.take(2 * nodes + is_above)
        leaves = self.leaves.take(nodes).reshape(len(self.tests), -1).sum(1)
        reverses, restates = (self.weights @ values + leaves + self.bias) / 2
        return float(reverses), float(restates)


def row_of(signs: Signs, columns: dict[str, int]) -> NDArray[np.float32]:
    row = np.zeros(len(columns), np.float32)
    for name in signs.keys() & columns.keys():
        row[columns[name]] = signs[name]
    return row


@cache
def shipped() -> Scorer:
    with np.load(WEIGHTS_FILE) as file:
        arrays = dict(file)
    return Scorer({str(name): column for column, name in enumerate(arrays.pop("names"))}, **arrays)
