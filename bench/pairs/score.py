"""The shares of pairs that got each outcome."""

from collections import Counter
from collections.abc import Sequence

from bench.pairs.examples import Pair
from sidecar.curate.pairs.judge import Verdict


def report(name: str, pairs: Sequence[Pair], verdicts: Sequence[Verdict]) -> None:
    counts = Counter(pair.label for pair in pairs)
    print(f"{name}: {', '.join(f'{count} {label}' for label, count in sorted(counts.items()))}")
    for measure, share in score(pairs, verdicts).items():
        print(f"  {measure:16}{share:.3f}")


def score(pairs: Sequence[Pair], verdicts: Sequence[Verdict]) -> dict[str, float]:
    reversals, restatements, both = (
        [verdict for pair, verdict in zip(pairs, verdicts, strict=True) if pair.label == label]
        for label in ("reversal", "restatement", "both")
    )
    retired = [one in (Verdict.REVERSES, Verdict.RESTATES) for one in both]
    shares = {
        "superseded": [one is Verdict.REVERSES for one in reversals],
        "or queued": [one in (Verdict.REVERSES, Verdict.UNSURE) for one in reversals],
        "folded": [one is Verdict.RESTATES for one in restatements],
        "true retired": retired + [one is Verdict.REVERSES for one in restatements],
        "true queued": [one is Verdict.UNSURE for one in both + restatements],
    }
    return {name: sum(hits) / len(hits) for name, hits in shares.items() if hits}
