"""Outcomes for the pairs that the judge was never fitted to, recorded in a real service."""

from collections import Counter

import anyio

from bench.pairs.examples import read_pairs, strangers_of
from bench.pairs.product import outcomes
from bench.pairs.score import score
from sidecar.curate.pairs.judge import judge
from sidecar.curate.pairs.likeness import wording_of

_CLOSE = 0.6


def main() -> None:
    pairs = read_pairs("held-out")
    outcome = dict(zip(pairs, anyio.run(outcomes, pairs), strict=True))
    close = [pair for pair in pairs if wording_of(pair.earlier, pair.later)["words alike"] >= _CLOSE]
    for name, some in (
        ("all", pairs),
        ("worded alike", close),
        ("reworded", [p for p in pairs if p not in close]),
    ):
        counts = Counter(pair.label for pair in some)
        print(f"{name}: {', '.join(f'{count} {label}' for label, count in sorted(counts.items()))}")
        for measure, share in score(some, [outcome[pair] for pair in some]).items():
            print(f"  {measure:16}{share:.3f}")
    verdicts = Counter(judge(pair.earlier, pair.later).verdict for pair in strangers_of(pairs))
    print(f"neighbours on other subjects: {', '.join(f'{count} {name}' for name, count in verdicts.items())}")


if __name__ == "__main__":
    main()
