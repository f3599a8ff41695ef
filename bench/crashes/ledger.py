"""What one project must hold on one device, going by the answers that its clients were given."""

import random
import re
from collections import Counter
from collections.abc import Collection, Iterable, Sequence

from msgspec import Struct

from sidecar.cli.measuring.workload import Workload

_LETTERS = "bcdfghjkmnpqrtvwx"  # None that a stemmer would take off.
MARKER = re.compile(f"zq[{_LETTERS}]{{10}}")


class Fault(Exception):
    """A promise was broken."""


class Texts:
    """Made-up memories, each with a word of its own by which it is known."""

    def __init__(self, seed: int) -> None:
        self._chance = random.Random(seed)
        self._workload = Workload(seed)

    def one(self) -> str:
        return f"{self._workload.query()} See zq{''.join(self._chance.choices(_LETTERS, k=10))}."

    def some(self, count: int) -> list[str]:
        return [self.one() for _ in range(count)]


def marker_of(text: str) -> str:
    return found[0] if (found := MARKER.search(text)) else text


class Write(Struct, frozen=True, eq=False):
    """A request, with the texts that it adds and those that it takes away."""

    method: str
    arguments: dict[str, object]
    adds: Sequence[str] = ()
    removes: Sequence[str] = ()


class Ledger:
    def __init__(self) -> None:
        self.kept: dict[str, None] = {}
        """Oldest first."""
        self.gone: set[str] = set()
        self.erased: set[str] = set()
        """Those of the gone that no file may hold."""
        self.unanswered: list[Write] = []

    def acknowledge(self, write: Write) -> None:
        self.kept.update(dict.fromkeys(write.adds))
        for text in write.removes:
            self.kept.pop(text, None)
        self.gone.update(write.removes)
        self.erased.update(write.removes if write.method == "forget" else ())

    def take_in(self, other: "Ledger") -> None:
        """As a sync must."""
        self.gone |= other.gone
        self.erased |= other.erased
        self.kept = {text: None for text in self.kept | other.kept if text not in self.gone}

    def check(self, found: Sequence[str], arriving: "Ledger | None" = None) -> None:
        """`arriving` is that of a device whose changes may have come in part."""
        present, arriving = set(found), arriving or Ledger()
        may_come, may_go = set(arriving.kept) - self.gone, set(arriving.gone)
        for write in self.unanswered:
            done = [text in present for text in write.adds] + [text not in present for text in write.removes]
            if any(done) and not all(done):
                raise Fault(f"an unanswered {write.method} was done in part: {sum(done)} of {len(done)}")
            may_come.update(write.adds)
            may_go.update(write.removes)
        refuse("lost", self.kept.keys() - present - may_go)
        refuse("doubled", [text for text, count in Counter(found).items() if count > 1])
        refuse("back after being forgotten or edited", present & self.gone)
        refuse("never written", present - self.kept.keys() - may_come)


def refuse(problem: str, texts: Collection[str]) -> None:
    if texts:
        raise Fault(f"{len(texts):,} {problem}: {_named(texts)}")


def _named(texts: Iterable[str]) -> str:
    return ", ".join(sorted(map(marker_of, texts))[:5])
