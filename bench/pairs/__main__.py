"""Outcomes for the pairs that the judge was never fitted to, recorded in a real service."""

from collections import Counter

import anyio

from bench.pairs.examples import read_pairs, strangers_of
from bench.pairs.product import outcomes
from bench.pairs.score import report
from sidecar.curate.pairs.judge import judge


def main() -> None:
    pairs = read_pairs("held-out")
    report("held out", pairs, anyio.run(outcomes, pairs))
    verdicts = Counter(judge(pair.earlier, pair.later).verdict for pair in strangers_of(pairs))
    print(f"neighbours on other subjects: {', '.join(f'{count} {name}' for name, count in verdicts.items())}")


if __name__ == "__main__":
    main()
