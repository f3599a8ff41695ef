"""Made-up but varied text: what a working day says must not compress better than the real thing."""

import random
import re
from itertools import accumulate
from pathlib import Path

_SOURCE = Path(__file__).parents[2] / "sidecar"
_FILES = 400
_RULES = [
    "always run the linter before you commit",
    "never push straight to main",
    "always use pnpm, never npm",
    "never edit generated files by hand",
    "always write commit subjects in the imperative",
    "never log personal data",
    "always keep money in integer cents",
    "never use default exports",
    "always put new feature flags in the flags module",
    "never add a dependency without asking me",
    "always store times in UTC",
    "never catch an exception without handling it",
    "always name database columns in snake_case",
    "never call the payment provider from a test",
    "always write a migration for a schema change",
    "never commit commented-out code",
    "always use British spelling in the docs",
    "never run the seed script against staging",
    "always paginate list endpoints",
    "never read environment variables outside the config module",
    "always validate request bodies at the edge",
    "never disable a failing test",
    "always squash commits before merging",
    "always update the changelog for a visible change",
    "never use inline styles in components",
    "always give a timeout to an outgoing request",
    "never rename a public route",
    "always sort imports",
    "never use barrel files",
    "always translate strings that users see",
]
RULES = [f"From now on, {rule}." for rule in _RULES]
REVERSALS = {
    RULES[place]: RULES[place].replace(
        *(("always", "never") if "always" in RULES[place] else ("never", "always"))
    )
    for place in (7, 22, 27, 28)
}


class Words:
    """Drawn from this project's own identifiers, the rarer ones less often."""

    def __init__(self, chance: random.Random) -> None:
        text = " ".join(path.read_text("utf-8") for path in sorted(_SOURCE.rglob("*.py")))
        self._chance = chance
        self._words = sorted(set(re.findall(r"(?<=_)[a-z]{4,12}\b", text)))
        chance.shuffle(self._words)
        self._weights = list(accumulate(1 / (rank + 10) for rank in range(len(self._words))))
        folders = [self.some(1) for _ in range(25)]
        self.files = sorted({f"src/{chance.choice(folders)}/{self.name()}.ts" for _ in range(_FILES)})

    def some(self, count: int) -> str:
        return " ".join(self._chance.choices(self._words, cum_weights=self._weights, k=count))

    def name(self) -> str:
        return self.some(1) + self.some(1).title()

    def request(self, file: str) -> str:
        verb = self._chance.choice(["Fix", "Refactor", "Implement", "Rewrite"])
        detail = self.some(self._chance.randint(3, 30))
        return f"{verb} the {self.some(3)} in {file}. Can you check the {detail}?"

    def closing(self, file: str) -> str:
        lines = [f"I updated `{self.name()}` in {file}."]
        lines += [f"- Changed the {self.some(12)}." for _ in range(self._chance.randint(2, 8))]
        if self._chance.random() < 0.1:
            lines.append(
                f"I chose `{self.name()}` over `{self.name()}` because the {self.some(6)} is simpler."
            )
        return "\n".join(lines)
