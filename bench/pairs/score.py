"""The shares of pairs that got each outcome."""

from collections.abc import Sequence
from statistics import fmean

from bench.pairs.examples import Pair
from sidecar.curate.pairs.judge import Verdict


def score(pairs: Sequence[Pair], verdicts: Sequence[Verdict]) -> dict[str, float]:
    reversals, restatements, both = (
        [verdict for pair, verdict in zip(pairs, verdicts, strict=True) if pair.label == label]
        for label in ("reversal", "restatement", "both")
    )
    retired = [one in (Verdict.REVERSES, Verdict.RESTATES) for one in both]
    return {
        "superseded": fmean(one is Verdict.REVERSES for one in reversals),
        "or queued": fmean(one in (Verdict.REVERSES, Verdict.UNSURE) for one in reversals),
        "folded": fmean(one is Verdict.RESTATES for one in restatements),
        "true retired": fmean(retired + [one is Verdict.REVERSES for one in restatements]),
        "true queued": fmean(one is Verdict.UNSURE for one in both + restatements),
    }
