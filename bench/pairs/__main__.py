"""The judge's verdicts on the pairs it was fitted to, and on those held out."""

from bench.pairs.examples import read_pairs
from bench.pairs.score import score
from sidecar.curate.pairs.judge import judge


def main() -> None:
    for half in ("tuning", "heldout"):
        pairs = read_pairs(half)
        print(f"{half}: {len(pairs)} pairs")
        for name, share in score(
            pairs, [judge(one.earlier, one.later, None).verdict for one in pairs]
        ).items():
            print(f"  {name:14}{share:7.3f}")


if __name__ == "__main__":
    main()
