"""Choosing the moment of each kill, and keeping count of where they landed."""

import random
import threading
import time
from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import ExitStack
from functools import partial

from msgspec import Struct, field

from bench.crashes.device import PATIENCE_S
from bench.crashes.ledger import Fault
from bench.crashes.phases import PHASES, Asking, Work
from bench.crashes.project import Project
from bench.crashes.series import SPARE_PROJECTS, Series

RECOVERY = "recovery"
_POLL_S = 0.002
_FIRST_GUESS_S = 0.03
_RECENT_S = 0.5


class Tally(Struct):
    kills: int = 0
    inside: int = 0
    left: Counter[str] = field(default_factory=Counter)
    """How often each kind of unfinished file was found."""
    pace_s: float = 0
    """The phase's time for each unit of its size."""
    is_timed: bool = False
    """Whether that was measured, and is no longer a guess."""


class Killer:
    def __init__(self, chance: random.Random, *, share_just_after: float) -> None:
        """Work may end before its moment comes. In that share of such cases, the daemon is still killed."""
        self.tallies: dict[str, Tally] = defaultdict(Tally)
        self._chance = chance
        self._share_just_after = share_just_after

    def kill_inside(self, series: Series, phase: str, *, and_in_recovery: bool) -> None:
        """As often as it takes for one to land inside. After each, all is checked."""
        goal = self.tallies[phase].inside + 1
        while self.tallies[phase].inside < goal:
            work = self._kill_in(series, phase)
            series.start(work.project.device)
            if and_in_recovery:
                self._kill_in_recovery(work.project)
                series.start(work.project.device)
            self._check(series, work)

    def _kill_in(self, series: Series, phase: str) -> Work:
        """Work that ends before its moment is mostly given again, to the same daemon."""
        for tries_left in reversed(range(SPARE_PROJECTS)):
            with ExitStack() as held:
                over = threading.Event()
                work = PHASES[phase](series, held, over)
                must_kill = not tries_left or self._chance.random() < self._share_just_after
                if self._attend(work, self.tallies[phase], over, must_kill=must_kill):
                    break
            self._check(series, work)
        return work

    def _kill_in_recovery(self, project: Project) -> None:
        """Between the opening of a store and the first answer."""
        asking = Asking(partial(project.call, "lookup"))
        has_begun = False

        def is_under_way() -> bool:
            nonlocal has_begun
            has_begun = has_begun or project.device.has_opened_a_store()
            return has_begun and asking.is_waiting

        self._attend(Work(project, [asking], is_under_way), self.tallies[RECOVERY], threading.Event())

    def _attend(self, work: Work, tally: Tally, over: threading.Event, *, must_kill: bool = True) -> bool:
        """Run the work, and say whether its daemon was killed."""
        tally.pace_s = tally.pace_s or _FIRST_GUESS_S / work.size
        delay_s = self._chance.random() * tally.pace_s * work.size
        with ThreadPoolExecutor(len(work.clients)) as pool:
            clients = [pool.submit(client) for client in work.clients]
            try:
                _wait(lambda: work.is_under_way() or all(map(Future.done, clients)), PATIENCE_S)
                began = time.monotonic()
                if has_ended := _wait(lambda: not work.is_under_way(), delay_s):
                    tally.pace_s, tally.is_timed = (time.monotonic() - began) / work.size, True
                # A little too long, so that the phase's last moments get their share.
                tally.pace_s *= 1.15 if tally.is_timed else 2
                if is_killed := must_kill or not has_ended:
                    killed_at = time.time()
                    work.project.device.kill()
            finally:
                over.set()
        _raise_failures(clients, is_killed=is_killed)
        if is_killed:
            tally.kills += 1
            tally.inside += work.is_under_way()
            tally.left.update(_unfinished(work.project, killed_at))
        return is_killed

    def _check(self, series: Series, work: Work) -> None:
        work.project.check(self._chance, work.other.ledger if work.other else None)
        if work.other:
            series.converge(work.project, work.other)


def _wait(condition: Callable[[], bool], longest_s: float) -> bool:
    deadline = time.monotonic() + longest_s
    while not (holds := condition()) and (left_s := deadline - time.monotonic()) > 0:
        time.sleep(min(_POLL_S, left_s))
    return holds


def _raise_failures(clients: Sequence[Future[object]], *, is_killed: bool) -> None:
    for error in filter(None, map(Future.exception, clients)):
        if not isinstance(error, ConnectionError):
            raise error
        if not is_killed:
            raise Fault("the daemon dropped a connection") from error


def _unfinished(project: Project, killed_at: float) -> list[str]:
    files = {path.name: path.stat() for path in project.files.iterdir()}
    journal, vectors = files.get("memory.journal"), files.get("vectors.duckdb.wal")
    signs = {
        "journal": journal and journal.st_size,
        "store": "memory.duckdb.draft" in files,
        "index": "keywords.duckdb.draft" in files,
        "vectors": "vectors.duckdb.draft" in files or (vectors and vectors.st_mtime > killed_at - _RECENT_S),
    }
    return [name for name, is_there in signs.items() if is_there]
