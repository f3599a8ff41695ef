"""Keeping, beside each store, the brief and the rules that hooks read when the daemon does not answer."""

import math
import threading
import time
import weakref
from collections.abc import Callable
from datetime import datetime

import msgspec

from sidecar.client.home import SNAPSHOT
from sidecar.client.wrapper import MAX_TOKENS
from sidecar.model.memory import Memory
from sidecar.model.standings import Standings
from sidecar.model.text import count_tokens
from sidecar.recall import brief
from sidecar.recall.guard import rules_in
from sidecar.recall.instructions import wording
from sidecar.recall.render import around_age
from sidecar.service.bank import Bank
from sidecar.service.projects import Project
from sidecar.store.files import write_atomically

_PAUSE_S, _LONGEST_PAUSE_S = 1.0, 5.0
_PAUSE_PER_WORK = 200  # One that is slow to make is made less often.


class Snapshots:
    """Safe for several threads. Every call blocks.

    Each holds its own store's words alone, so that forgetting need not open every project.
    """

    def __init__(self, standings: Callable[[str], Standings], now: Callable[[], datetime]) -> None:
        self._standings = standings
        self._now = now
        self._lock = threading.Lock()
        self._written: weakref.WeakKeyDictionary[Bank, tuple[float, object]] = weakref.WeakKeyDictionary()
        """When each may next be written unasked, and what it was made from."""
        self._put_off: weakref.WeakSet[Bank] = weakref.WeakSet()

    @property
    def is_any_put_off(self) -> bool:
        return bool(self._put_off)

    def refresh_unless_recent(self, project: Project, user: Project) -> None:
        if time.monotonic() >= self._written.get(project.bank, (-math.inf, None))[0]:
            self._put_off.discard(project.bank)
            self.refresh(project, user)
        else:
            self._put_off.add(project.bank)

    def refresh(self, project: Project, user: Project) -> None:
        with self._lock:
            store, standings = project.bank.store, self._standings(project.id)
            version = store.version, user.bank.store.version, standings.verdicts
            if self._written.get(project.bank, (0, None))[1] == version:
                return
            started = time.thread_time()
            items, total = brief.choose(
                [store], brief.Situation(standings=standings), "", MAX_TOKENS, self._now()
            )
            # For an agent that has read the files that the others came from.
            apart = brief.Situation(standings=standings, is_known=lambda memory: memory.origin is not None)
            has_imports = any(item.memory and item.memory.origin for item in items)
            others = brief.choose([store], apart, "", MAX_TOKENS, self._now())[0] if has_imports else []
            chosen = {item.id for item in items}
            here = {memory.id: bans for memory, bans in rules_in([store, user.bank.store], standings)}
            everywhere = rules_in([user.bank.store], standings) if project is not user else []
            snapshot = {
                "outranks": [memory.id for memory, bans in everywhere if here.get(memory.id) != bans],
                "total": total,
                "items": _entries(items),
                "spares": _entries([item for item in others if item.id not in chosen]),
                "rules": [_line(memory) | {"bans": bans} for memory, bans in rules_in([store], standings)],
            }
            path, content = store.database.path.with_name(SNAPSHOT), msgspec.json.encode(snapshot)
            if not total:
                path.unlink(missing_ok=True)
            elif not path.exists() or path.read_bytes() != content:
                write_atomically(path, content)
            pause_s = max(_PAUSE_S, (time.thread_time() - started) * _PAUSE_PER_WORK)
            self._written[project.bank] = time.monotonic() + min(pause_s, _LONGEST_PAUSE_S), version


def _entries(items: list[brief.Item]) -> list[dict[str, object]]:
    return [
        _line(item.memory, item.words)
        | {"heading": item.heading, "tokens": count_tokens(item.line) + 1, "wording": wording(item.memory)}
        for item in items
        if item.memory
    ]


def _line(memory: Memory, words: str = "") -> dict[str, object]:
    before, after = around_age(memory, words)
    return {"id": memory.id, "before": before, "time": memory.time.timestamp(), "after": after}
