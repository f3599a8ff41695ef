"""The work in which a daemon is killed, and the sign by which each kind is known to be under way."""

import itertools
import threading
from collections.abc import Callable, Sequence
from contextlib import ExitStack
from functools import partial

from msgspec import Struct

from bench.crashes.device import AgentLine, Line
from bench.crashes.ledger import Write
from bench.crashes.old_store import write_old_store
from bench.crashes.project import Project, importing, recording
from bench.crashes.series import Series, sync
from sidecar.store.files import draft_of
from sidecar.store.migrations import STEPS

_WRITES_IN_A_RUN = 40
_PAUSE_S = 0.07  # Just enough for upkeep to go on between two writes.


class Work(Struct, frozen=True):
    project: Project
    """Its daemon is the one to kill."""
    clients: Sequence[Callable[[], object]]
    """Each runs on a thread of its own."""
    is_under_way: Callable[[], bool]
    """Once the daemon is dead, whether it was when that died."""
    size: float = 1
    """What its time is in proportion to."""
    other: Project | None = None
    """That with which it syncs."""


class Asking:
    """A client that makes one request."""

    def __init__(self, ask: Callable[[], object]) -> None:
        self.is_waiting = False
        self._ask = ask

    def __call__(self) -> None:
        self.is_waiting = True
        self._ask()
        self.is_waiting = False


def _record(series: Series, held: ExitStack, over: threading.Event) -> Work:
    """Each writes as fast as it is answered. Only agents who make no edits leave lines in the journal."""
    shop, runs, is_mixed = series.shop, [], series.chance.random() < 0.5
    for kind in (AgentLine, AgentLine, Line) if is_mixed else (AgentLine, AgentLine):
        writes = list(map(recording, series.texts.some(_WRITES_IN_A_RUN)))
        for place, text in zip(itertools.count(2, 8), series.some_of(shop, 4 if is_mixed else 0)):
            writes[place] = shop.editing(text, series.texts.one())
        runs.append(partial(_write, shop, held.enter_context(kind(shop.device)), writes, over, 0))
    return Work(shop, runs, lambda: bool(shop.ledger.unanswered))


def _import(series: Series, held: ExitStack, over: threading.Event) -> Work:
    # DuckDB writes over 2,048 rows to the file itself, before it commits them.
    shop, size = series.shop, int(series.size * (4.4 if series.chance.random() < 0.15 else 0.4))
    asking = Asking(partial(shop.send, importing(series.texts.some(size))))
    return Work(shop, [asking], lambda: asking.is_waiting, size + 100)


def _reseal(series: Series, held: ExitStack, over: threading.Event) -> Work:
    shop, size = series.shop, len(series.shop.ledger.kept)
    filling = partial(shop.send, importing(series.texts.some(size // 8 + 60)))
    draft = shop.files / "keywords.duckdb.draft"
    return Work(shop, [filling, _bystander(series, held, over)], draft.exists, size + 2000)


def _compaction(series: Series, held: ExitStack, over: threading.Event) -> Work:
    """From the erasure until the store and its indexes have been written anew."""
    shop = series.shop
    erasing = partial(shop.send, shop.erasing(series.some_of(shop, 3)))
    clients: list[Callable[[], object]] = [erasing, _bystander(series, held, over)]
    size = len(shop.ledger.kept) + 2000
    if series.chance.random() < 0.5:  # The store's own part is brief, and matters most.
        return Work(shop, clients, draft_of(shop.files / "memory.duckdb").exists, size / 4)
    return Work(shop, clients, (shop.files / "erasing").exists, size)


def _migration(series: Series, held: ExitStack, over: threading.Event) -> Work:
    """Until the new file takes the old one's place: from the first request, or from when it is begun."""
    old, texts = series.new_project(), series.texts.some(series.size // 2)
    path, found = old.files / "memory.duckdb", series.chance.randrange(1, len(STEPS))
    write_old_store(path, found, texts)
    old.ledger.acknowledge(Write("import", {}, adds=texts))
    asking, inode = Asking(partial(old.send, recording(series.texts.one()))), path.stat().st_ino
    if series.chance.random() < 0.5:
        return Work(old, [asking], draft_of(path).exists)
    return Work(old, [asking], lambda: asking.is_waiting and path.stat().st_ino == inode, 3)


def _sync(series: Series, held: ExitStack, over: threading.Event) -> Work:
    """Either device, with new memories and an erasure both to take in and to send."""
    victim, other = series.chance.sample([series.shop, series.clone], 2)
    for project in (victim, other):
        project.send(importing(series.texts.some(series.size // 20)))
        shared = [text for text in victim.ids if text in other.ids]
        if shared:
            project.send(project.erasing([series.chance.choice(shared)]))
    sync(other)
    asking, size = Asking(partial(sync, victim)), len(victim.ledger.kept.keys() ^ other.ledger.kept.keys())
    return Work(victim, [asking], lambda: asking.is_waiting, size + 1000, other)


def _bystander(series: Series, held: ExitStack, over: threading.Event) -> Callable[[], None]:
    """Someone who records meanwhile. Seldom an agent, for whom the daemon has much to load."""
    kind = AgentLine if series.chance.random() < 0.2 else Line
    writes = list(map(recording, series.texts.some(_WRITES_IN_A_RUN)))
    return partial(_write, series.shop, held.enter_context(kind(series.shop.device)), writes, over, _PAUSE_S)


def _write(
    project: Project, line: Line, writes: Sequence[Write], over: threading.Event, pause_s: float
) -> None:
    for write in writes:
        if over.wait(pause_s):
            return
        project.send(write, line)


PHASES: dict[str, Callable[[Series, ExitStack, threading.Event], Work]] = {
    "record": _record,
    "import": _import,
    "reseal": _reseal,
    "compaction": _compaction,
    "migration": _migration,
    "sync": _sync,
}
