"""Scoring extraction on labelled prompts, by the path that a prompt takes through a hook."""

from collections.abc import Sequence

from msgspec import Struct

from bench.prompts.examples import Example, Label
from sidecar.capture.extraction.statements import statements_in
from sidecar.client.hooks.words import opts_out, own_words
from sidecar.embed.encoder import Encoder
from sidecar.model.statements import Statement

THRESHOLD = 0.5


class Outcome(Struct, frozen=True):
    example: Example
    kept: list[Statement]

    @property
    def found(self) -> list[tuple[Label, Statement]]:
        """Each label, with the first statement that holds its words."""
        pairs = ((label, [one for one in self.kept if _holds(one, label)]) for label in self.example.keep)
        return [(label, holders[0]) for label, holders in pairs if holders]

    @property
    def extra(self) -> list[Statement]:
        return [one for one in self.kept if not any(_holds(one, label) for label in self.example.keep)]


class Scores(Struct, frozen=True):
    precision: float
    """Of the prompts from which anything was kept, the share that held something to keep."""
    recall: float
    statement_precision: float
    statement_recall: float
    kind_accuracy: float


def run(example: Example, encoder: Encoder | None) -> Outcome:
    words = own_words(example.prompt)
    statements = [] if opts_out(words) else statements_in(words, encoder)
    return Outcome(example, [one for one in statements if one.confidence >= THRESHOLD])


def score(outcomes: Sequence[Outcome]) -> Scores:
    right = sum(bool(outcome.kept and outcome.example.keep) for outcome in outcomes)
    found = [pair for outcome in outcomes for pair in outcome.found]
    kept = sum(len(outcome.kept) for outcome in outcomes)
    return Scores(
        _share(right, sum(bool(outcome.kept) for outcome in outcomes)),
        _share(right, sum(bool(outcome.example.keep) for outcome in outcomes)),
        _share(kept - sum(len(outcome.extra) for outcome in outcomes), kept),
        _share(len(found), sum(len(outcome.example.keep) for outcome in outcomes)),
        _share(sum(label.kind is statement.kind for label, statement in found), len(found)),
    )


def _holds(statement: Statement, label: Label) -> bool:
    return label.says.casefold() in statement.text.casefold()


def _share(part: int, whole: int) -> float:
    return part / whole if whole else float("nan")
