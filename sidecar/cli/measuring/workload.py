"""Seeded, made-up memories and queries with the lengths and word frequencies of commit messages."""

import random
from itertools import accumulate, product

_VERBS = "add fix remove rename document test refactor cache retry validate log speed allow avoid".split()  # noqa: SIM905
_NOUNS = """
    request response error config user file path query index token session order payment cache worker queue
    schema parser socket timeout header cookie router template fixture plugin report thread buffer stream
    account invoice upload search filter layout button dialog migration backup release warning message event
""".split()  # noqa: SIM905
_JOINERS = "the a in of for when to with after before and on is not".split()  # noqa: SIM905
_VOCABULARY = _NOUNS + [
    first + second.title() for first, second in product(_NOUNS, _NOUNS) if first != second
]
# Zipf's law: the nth word is n times rarer than the first.
_WEIGHTS = list(accumulate(1 / rank for rank in range(1, len(_VOCABULARY) + 1)))


class Workload:
    def __init__(self, seed: int = 0) -> None:
        self._random = random.Random(seed)
        self._made = 0

    def memory(self) -> dict[str, object]:
        self._made += 1
        body = " ".join(self._sentence(12) for _ in range(self._random.choice([0, 0, 1, 2, 5])))
        files = [
            "src/{}/{}.py".format(*self._random.sample(_NOUNS, 2)) for _ in range(self._random.randint(1, 4))
        ]
        text = f"{self._sentence(6)}\n\n{body} Case {self._made}."
        return {"text": text, "files": files, "ref": str(self._made)}

    def query(self) -> str:
        return self._sentence(self._random.randint(4, 14))

    def _sentence(self, words: int) -> str:
        chosen = self._random.choices(_VOCABULARY, cum_weights=_WEIGHTS, k=words - 1)
        mixed = [
            self._random.choice(_JOINERS) if place % 3 == 2 else word for place, word in enumerate(chosen)
        ]
        return f"{self._random.choice(_VERBS).title()} {' '.join(mixed)}."
