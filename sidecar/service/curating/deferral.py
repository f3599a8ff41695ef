"""Answering an agent's write before it is reconciled, unless it plainly bears on another memory. Blocks."""

import time
from datetime import datetime
from itertools import islice

from sidecar.curate.pairs.judge import Verdict
from sidecar.model.memory import Memory
from sidecar.recall.terms import share_held
from sidecar.service.bank import Bank
from sidecar.service.curating.reconciling import Reconciled, judge_pair, neighbours_of, reconcile

_CLOSEST = 2
_SHORT_CHARS = 300
_SHARED_IF_SHORT = 0.3
_SHARED_IF_LONG = 0.7
_STEP_S = 0.02


def write_deferring(bank: Bank, memory: Memory, now: datetime) -> Reconciled:
    """For a new memory. One close neighbour that it bears on has it reconciled with them all at once."""
    with bank.store.lock:
        bank.write_unjudged(memory)
        close = (other for other in neighbours_of(bank, memory)[:_CLOSEST] if _are_close(other, memory))
        if all(judge_pair(other, memory, now).verdict is Verdict.APART for other in close):
            return Reconciled(memory=memory)
        outcome = reconcile(bank, memory, now)
        bank.store.unjudged.waiting.pop()
        return outcome


def reconcile_waiting(bank: Bank, now: datetime, wait_s: float) -> None:
    """As many as there is time for. An import can hold the lock for longer than that."""
    store, deadline = bank.store, time.monotonic() + wait_s
    waiting = store.unjudged.waiting
    while waiting and (left_s := deadline - time.monotonic()) > 0 and store.lock.acquire(timeout=left_s):
        try:
            if waiting:
                _reconcile_first(bank, now)
        finally:
            store.lock.release()


def reconcile_a_step(bank: Bank, now: datetime) -> bool:
    """For upkeep. Says whether there was anything to do."""
    unjudged = bank.store.unjudged
    if not unjudged.has_rows:
        return False
    reconcile_waiting(bank, now, _STEP_S)
    if not unjudged.waiting and bank.store.lock.acquire(timeout=_STEP_S):
        try:
            if not unjudged.waiting:
                unjudged.clear_rows()
        finally:
            bank.store.lock.release()
    return True


def _reconcile_first(bank: Bank, now: datetime) -> None:
    waiting = bank.store.unjudged.waiting
    try:
        # Not against those behind it, which have turns of their own.
        among = bank.store.catalog.live()
        among[[key for _, key in islice(waiting, 1, None) if key < len(among)]] = False
        for memory in bank.store.get([waiting[0][0]]):
            reconcile(bank, memory, now, among=among)
    finally:
        waiting.popleft()  # Not sooner, or a read would go ahead meanwhile.


def _are_close(known: Memory, new: Memory) -> bool:
    """The judge is slow on long texts, and lets them supersede only what they restate."""
    is_short = max(len(known.text), len(new.text)) <= _SHORT_CHARS
    return share_held(known.text, new.text) >= (_SHARED_IF_SHORT if is_short else _SHARED_IF_LONG)
