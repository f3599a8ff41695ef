"""What the soak's clients share: a home, its projects, the pace and the stopwatch."""

import random
import threading
import time
from collections import Counter
from pathlib import Path

from bench.crashes.ledger import Ledger, Texts
from bench.year.words import Words
from sidecar.cli.measuring.stopwatch import Stopwatch
from sidecar.cli.sandbox import Sandbox

_FILES = 40
_FUNCTIONS = 12


class Repository:
    def __init__(self, sandbox: Sandbox, name: str, words: Words, chance: random.Random) -> None:
        self.folder = sandbox.project / name
        self.files = [self.folder / file for file in chance.sample(words.files, _FILES)]
        self.ledger = Ledger()
        self.writing = threading.Lock()
        """Git fails on a file that shrinks as it reads."""
        self._sandbox = sandbox
        for file in self.files:
            file.parent.mkdir(parents=True, exist_ok=True)
            file.write_text("".join(function(words.name(), words.name()) for _ in range(_FUNCTIONS)))
        self._git("init", "--quiet")
        self.commit(f"Start {name}")

    def commit(self, message: str) -> None:
        with self.writing:
            self._git("add", "--all")
            self._git("commit", "--quiet", "--allow-empty", "-m", message)

    def read(self, file: Path) -> str:
        with self.writing:
            return file.read_text()

    def _git(self, *arguments: str) -> None:
        self._sandbox.git("-C", str(self.folder), "-c", "maintenance.auto=false", *arguments)


def function(name: str, field: str) -> str:
    return f"export function {name}(order) {{\n  return order.{field}.total;\n}}\n\n"


class Over(Exception):
    """There have been events enough."""


class Site:
    def __init__(self, sandbox: Sandbox, projects: int, events: int, minutes: float, seed: int) -> None:
        chance = random.Random(seed)
        self.sandbox = sandbox
        self.words, self.texts = Words(chance), Texts(seed)
        self.repositories = [Repository(sandbox, f"shop{n}", self.words, chance) for n in range(projects)]
        self.watch = Stopwatch()
        """Replaced for each window."""
        self.counts: Counter[str] = Counter()
        self.is_over = threading.Event()
        self._events = events
        self._gap_s = minutes * 60 / events
        self._lock = threading.Lock()
        self._began: float | None = None

    def count(self, name: str) -> None:
        with self._lock:
            self.counts[name] += 1

    def await_turn(self) -> None:
        """Before each event. They are spread evenly over the run, whoever makes them."""
        with self._lock:
            if self.counts["events"] == self._events:
                raise Over
            self.counts["events"] += 1
            self._began = self._began or time.monotonic()
            due = self._began + self.counts["events"] * self._gap_s
        if self.is_over.wait(due - time.monotonic()):
            raise Over
