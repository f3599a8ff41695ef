"""Choosing the moment of each kill, and keeping count of where they landed."""

import random
import threading
import time
from collections import Counter
from collections.abc import Callable, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import ExitStack
from enum import Enum, auto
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
_MOST_MISSES = 10


class Tally(Struct):
    kills: int = 0
    inside: int = 0
    left: Counter[str] = field(default_factory=Counter)
    """How often each kind of unfinished file was found."""
    pace_s: float = 0
    """The phase's time for each unit of its size."""
    is_timed: bool = False
    """Whether that was measured, and is no longer a guess."""


class _Landing(Enum):
    NO_KILL = auto()
    AFTER = auto()
    INSIDE = auto()


class Killer:
    """Safe for several threads, each with a series of its own."""

    def __init__(self, *, share_just_after: float) -> None:
        """Work may end before its moment comes. In that share of such cases, the daemon is still killed."""
        self.tallies = {name: Tally() for name in (*PHASES, RECOVERY)}
        self._share_just_after = share_just_after
        self._lock = threading.Lock()

    def kill_inside(self, series: Series, phase: str, *, and_in_recovery: bool) -> None:
        """As often as it takes for one to land inside. After each, all is checked."""
        for _ in range(_MOST_MISSES):
            work, landing = self._kill_in(series, phase)
            series.start(work.project.device)
            if and_in_recovery:
                self._kill_in_recovery(work.project, series.chance)
                series.start(work.project.device)
            _check(series, work)
            if landing is _Landing.INSIDE:
                return
        raise Fault(f"none of {_MOST_MISSES} kills landed inside it")

    def _kill_in(self, series: Series, phase: str) -> tuple[Work, _Landing]:
        """Work that ends before its moment is mostly given again, to the same daemon."""
        chance = series.chance
        for tries_left in reversed(range(SPARE_PROJECTS)):
            with ExitStack() as held:
                over = threading.Event()
                work = PHASES[phase](series, held, over)
                must_kill = not tries_left or chance.random() < self._share_just_after
                landing = self._attend(work, self.tallies[phase], over, chance.random(), must_kill=must_kill)
                if landing is not _Landing.NO_KILL:
                    break
            _check(series, work)
        return work, landing

    def _kill_in_recovery(self, project: Project, chance: random.Random) -> None:
        """Between the opening of a store and the first answer."""
        asking = Asking(partial(project.call, "lookup"))
        has_begun = False

        def is_under_way() -> bool:
            nonlocal has_begun
            has_begun = has_begun or (asking.is_waiting and project.device.has_opened_a_store())
            return has_begun and asking.is_waiting

        work = Work(project, [asking], is_under_way)
        self._attend(work, self.tallies[RECOVERY], threading.Event(), chance.random(), must_kill=True)

    def _attend(
        self, work: Work, tally: Tally, over: threading.Event, moment: float, *, must_kill: bool
    ) -> _Landing:
        """Run the work. `moment` is the share of its expected time after which the daemon is killed."""
        tally.pace_s = tally.pace_s or _FIRST_GUESS_S / work.size
        with ThreadPoolExecutor(len(work.clients)) as pool:
            clients = [pool.submit(client) for client in work.clients]
            try:
                has_begun = _await_start(work, clients)
                began = time.monotonic()
                has_ended = _wait(lambda: not work.is_under_way(), moment * tally.pace_s * work.size)
                if has_begun and has_ended:
                    tally.pace_s, tally.is_timed = (time.monotonic() - began) / work.size, True
                # A little too long, so that the phase's last moments get their share.
                tally.pace_s *= 1.15 if tally.is_timed else 2
                if is_killed := must_kill or not has_ended:
                    killed_at = time.time()
                    work.project.device.kill()
            finally:
                over.set()
        _raise_failures(clients, is_killed=is_killed)
        if not is_killed:
            return _Landing.NO_KILL
        is_inside = work.is_under_way()
        with self._lock:
            tally.kills += 1
            tally.inside += is_inside
            tally.left.update(_unfinished(work.project, killed_at))
        return _Landing.INSIDE if is_inside else _Landing.AFTER


def _check(series: Series, work: Work) -> None:
    work.project.check(series.chance, work.other.ledger if work.other else None)
    if work.other:
        series.converge(work.project, work.other)


def _await_start(work: Work, clients: Sequence[Future[object]]) -> bool:
    """False if it was over too soon to be seen."""
    _wait(lambda: work.is_under_way() or all(map(Future.done, clients)), PATIENCE_S)
    return work.is_under_way()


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
