"""Precision and recall of extraction, by language, with and without the embedding model."""

from collections.abc import Sequence
from pathlib import Path

import click
import msgspec

from bench.encoding import load_encoder
from bench.prompts.examples import FOLDER, read_scored
from bench.prompts.score import Outcome, run, score


@click.command()
@click.argument("files", nargs=-1, type=click.Path(exists=True, dir_okay=False, path_type=Path))
@click.option("--errors", is_flag=True, help="List the mistakes made with the model.")
def main(files: Sequence[Path], errors: bool) -> None:
    """Score FILES, or else the tuning and held-out sets."""
    encoder = load_encoder()
    for file in files or filter(Path.exists, [FOLDER / "tuning.jsonl", FOLDER / "held-out.jsonl"]):
        try:
            examples = read_scored(file)
        except (msgspec.DecodeError, UnicodeError) as error:
            raise click.ClickException(f"{file} is not a set of labelled prompts: {error}") from error
        runs = {
            name: [run(one, model) for one in examples]
            for name, model in (("minilm", encoder), ("none", None))
        }
        print(f"\n{file.name}\n{'':27}{'per prompt':>20}{'per statement':>20}")
        print(
            f"{'model':8}{'language':10}{'prompts':>9}"
            + f"{'precision':>11}{'recall':>9}" * 2
            + f"{'kind':>9}"
        )
        for name, outcomes in runs.items():
            for language in ("English", "Chinese", "both"):
                if some := [one for one in outcomes if language in (one.example.language, "both")]:
                    figures = "{:11.3f}{:9.3f}{:11.3f}{:9.3f}{:9.3f}".format(
                        *msgspec.structs.astuple(score(some))
                    )
                    print(f"{name:8}{language:10}{len(some):9}{figures}")
        if errors:
            for outcome in runs["minilm"]:
                _print_mistakes(outcome)


def _print_mistakes(outcome: Outcome) -> None:
    found = dict(outcome.found)
    mistakes = [f"missed {label.kind}: {label.says}" for label in outcome.example.keep if label not in found]
    mistakes += [f"kept {one.kind} at {one.confidence:.2f}: {one.text!r}" for one in outcome.extra]
    mistakes += [
        f"{one.kind} for {label.kind}: {one.text!r}"
        for label, one in found.items()
        if one.kind is not label.kind
    ]
    if mistakes:
        print(f"\n{outcome.example.prompt[:300]!r}", *mistakes, sep="\n  ")


if __name__ == "__main__":
    main()
