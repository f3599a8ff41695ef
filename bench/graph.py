"""What the graph adds to recall, for questions about a file made mechanically from the `coding` set.

A question's right answer is the commit that the project's own changelog gives, whichever file it names.
Only the questions with no topic are judged by the commits' files, which the graph itself is built from.
"""

import random
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path
from statistics import fmean, median
from time import process_time
from unittest.mock import patch

import click
from msgspec import Struct
from msgspec.structs import replace

from bench.banks import bank_of
from bench.encoding import load_encoder
from bench.sets import DEFAULT_FOLDER, Item, Query, read_set
from sidecar.embed.encoder import Encoder
from sidecar.recall.candidates import Search
from sidecar.recall.graph import signal
from sidecar.recall.search import find
from sidecar.service.bank import Bank

_TUNING = ("pytest",)
_DEPTH = 10
_TOPIC_WORDS = 3
_WITHOUT_TOPIC = (
    "what do we know about {file}?",
    "{file}",
    "history of {file}",
    "anything I should know before I edit {file}",
)
_WITH_TOPIC = (
    "{topic} in {file}",
    "{file}: {topic}",
    "what changed in {file} about {topic}?",
    "I am working on {file}. Is there anything on {topic}?",
)


class Question(Struct, frozen=True):
    group: str
    text: str
    relevant: frozenset[str]


class Outcome(Struct, frozen=True):
    hit: bool
    reciprocal_rank: float
    precision: float
    cpu_ms: float


@click.command()
@click.argument("scopes", nargs=-1)
@click.option("--data", type=Path, default=DEFAULT_FOLDER, help="The folder that holds the sets.")
@click.option("--keep", type=Path, help="A folder for the stores, so that the next run embeds nothing.")
@click.option("--entries", default=150, help="How many of each repository's changelog entries to use.")
@click.option("--no-model", is_flag=True, help="Search without embeddings.")
def main(scopes: tuple[str, ...], data: Path, keep: Path | None, entries: int, no_model: bool) -> None:
    items, queries = read_set(data / "coding")
    encoder = None if no_model else load_encoder()
    outcomes: dict[str, dict[str, list[tuple[Outcome, Outcome]]]] = defaultdict(lambda: defaultdict(list))
    for scope in scopes or dict.fromkeys(query.scope for query in queries):
        commits = [item for item in items if item.scope == scope]
        asked = questions(commits, [query for query in queries if query.scope == scope][:entries])
        as_commits = [replace(commit, kind="commit") for commit in commits]
        with bank_of(as_commits, encoder, keep and keep / scope) as bank:
            for question in asked:
                with patch.object(signal, "_shares", lambda query, worth: {}):
                    without = _ask(bank, question, encoder)
                half = "tuning" if scope in _TUNING else "held out"
                outcomes[half][question.group].append((without, _ask(bank, question, encoder)))
    for half, groups in outcomes.items():
        columns = "".join(f"{name:>15}" for name in ("hit@5", "MRR@10", "precision@10", "CPU ms p50"))
        print(f"{half + ': without, with':36}{'asked':>6}{columns}{'better':>8}{'worse':>6}")
        for group, pairs in sorted(groups.items()):
            print(f"{group:36}{len(pairs):6}{_figures(pairs)}")


def questions(commits: Sequence[Item], queries: Sequence[Query]) -> Iterator[Question]:
    chance = random.Random(0)
    by_id = {commit.id: commit for commit in commits}
    changing: dict[str, list[Item]] = defaultdict(list)
    for commit in commits:
        for file in commit.files:
            changing[file].append(commit)
    every_change = [file for commit in commits for file in commit.files]
    for query in queries:
        yield Question("1 changelog entry as it is", query.query, query.relevant)
        own = sorted({file for name in query.relevant for file in by_id[name].files})
        # Plain words only, as from someone who half remembers a change.
        words = re.findall(r"(?<!\S)[A-Za-z][a-z]{3,}(?=[.,]?(?!\S))", query.query)
        if not own or len(words) < _TOPIC_WORDS:
            continue
        start = chance.randrange(len(words) - _TOPIC_WORDS + 1)
        topic, file = " ".join(words[start : start + _TOPIC_WORDS]), chance.choice(own)
        name = file.rpartition("/")[2]
        phrasing, bare = chance.choice(_WITH_TOPIC), chance.choice(_WITHOUT_TOPIC)
        beside = [other for commit in changing[file] for other in commit.files if other not in own]
        unrelated = next(other for other in iter(lambda: chance.choice(every_change), "") if other not in own)
        for group, about, place in (
            ("2 entry and path", query.query, file),
            ("3 topic and path", topic, file),
            ("4 topic and file name", topic, name),
            ("5 topic and a neighbour's path", topic, chance.choice(beside) if beside else None),
            ("6 entry and a wrong path", query.query, unrelated),
        ):
            if place:
                yield Question(group, phrasing.format(topic=about, file=place), query.relevant)
        namesakes = [other for other in changing if other.rpartition("/")[2] == name]
        for group, place, files in (("7 path alone", file, [file]), ("8 file name alone", name, namesakes)):
            relevant = frozenset(commit.id for other in files for commit in changing[other])
            yield Question(group, bare.format(file=place), relevant)


def _ask(bank: Bank, question: Question, encoder: Encoder | None) -> Outcome:
    start = process_time()
    hits = find([bank], Search(question.text, _DEPTH), encoder)
    cpu_ms = 1000 * (process_time() - start)
    right = [hit.ref in question.relevant for hit in hits]
    return Outcome(
        hit=any(right[:5]),
        reciprocal_rank=1 / (right.index(True) + 1) if any(right) else 0.0,
        precision=sum(right) / min(_DEPTH, len(question.relevant)),
        cpu_ms=cpu_ms,
    )


def _figures(pairs: Sequence[tuple[Outcome, Outcome]]) -> str:
    """The last two count the questions whose first right answer rose, and fell."""
    sides = list(zip(*pairs, strict=True))
    means = "".join(
        "   " + " ".join(f"{fmean(getattr(outcome, name) for outcome in side):.3f}" for side in sides) + " "
        for name in ("hit", "reciprocal_rank", "precision")
    )
    times = "".join(f"{median(outcome.cpu_ms for outcome in side):7.1f}" for side in sides)
    better = sum(after.reciprocal_rank > before.reciprocal_rank for before, after in pairs)
    worse = sum(after.reciprocal_rank < before.reciprocal_rank for before, after in pairs)
    return f"{means}{times} {better:8}{worse:6}"


if __name__ == "__main__":
    main()
