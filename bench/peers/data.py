"""What every system is given and asked."""

import random
from collections.abc import Sequence
from pathlib import Path
from typing import TypeVar

from msgspec import Struct

from bench.sets import Item, Query, read_set

T = TypeVar("T")

_SCOPE = "pytest"
# The two share no word, so only a search by meaning finds one from the other.
PROBE = Item(id="probe", scope=_SCOPE, text="My cat sleeps all day on the sofa", time="2024-01-01T00:00:00Z")
PROBE_QUERY = "kitten napping couch"


class Data(Struct, frozen=True):
    items: list[Item]
    queries: list[Query]
    """Shuffled, so that the first few are a fair sample."""
    to_record: list[Item]
    """Another repository's commits."""

    def stored(self, size: int) -> list[Item]:
        """Every query's targets and enough others. The probe is last, so it is the last to get a vector."""
        targets = {ref for query in self.queries for ref in query.relevant}
        others = [item.id for item in self.items if item.id not in targets]
        if not len(targets) <= size <= len(self.items):
            raise SystemExit(
                f"a size must be from {len(targets)}, the queries' targets, to {len(self.items)}"
            )
        chosen = targets | set(_shuffled(others)[: size - len(targets)])
        return [*(item for item in self.items if item.id in chosen), PROBE]


def read_data(folder: Path) -> Data:
    items, queries = read_set(folder / "coding")
    return Data(
        [item for item in items if item.scope == _SCOPE],
        _shuffled([query for query in queries if query.scope == _SCOPE]),
        _shuffled([item for item in items if item.scope != _SCOPE]),
    )


def content_of(item: Item) -> str:
    """For a system with no field for paths. It recalls better with them than without."""
    return f"{item.text}\n\n{' '.join(item.files)}".strip()


def _shuffled(values: Sequence[T]) -> list[T]:
    return random.Random(0).sample(values, len(values))
