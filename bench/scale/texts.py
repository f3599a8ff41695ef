"""As many memories as are wanted, from the commits of `coding`."""

import random
from collections.abc import Sequence

from msgspec.structs import replace

from bench.sets import Item

_WORDS_FROM_EACH = 4


def memories(commits: Sequence[Item], count: int) -> list[Item]:
    """Real commits while they last. The rest are short, because embedding takes most of a run."""
    real = random.Random(0).sample(commits, min(count, len(commits)))
    return real + recombined(commits, count - len(real), seed=0)


def recombined(commits: Sequence[Item], count: int, seed: int) -> list[Item]:
    """The start of one subject and the end of another, with the first one's time and one of its files."""
    chance = random.Random(seed)
    made = []
    for number in range(count):
        first, second = chance.sample(commits, 2)
        start, end = (item.text.splitlines()[0].split() for item in (first, second))
        text = " ".join(start[:_WORDS_FROM_EACH] + end[-_WORDS_FROM_EACH:])
        made.append(replace(first, id=f"made:{seed}:{number}", title=text, text=text, files=first.files[:1]))
    return made
