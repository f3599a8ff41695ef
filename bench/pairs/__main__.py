"""Outcomes for the pairs that the judge was fitted to and for those held out, alone and in the product."""

import anyio

from bench.pairs.examples import read_pairs
from bench.pairs.product import outcomes
from bench.pairs.score import score
from sidecar.curate.pairs.judge import judge


def main() -> None:
    for half in ("held-out", "tuning"):
        pairs = read_pairs(half)
        alone = score(pairs, [judge(pair.earlier, pair.later).verdict for pair in pairs])
        recorded = score(pairs, anyio.run(outcomes, pairs))
        print(f"{f'{half}: {len(pairs)} pairs':22}{'recorded':>10}{'judge alone':>13}")
        for name, share in recorded.items():
            print(f"  {name:20}{share:10.3f}{alone[name]:13.3f}", flush=True)


if __name__ == "__main__":
    main()
