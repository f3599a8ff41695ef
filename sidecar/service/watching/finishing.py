"""Closing the tasks that commits finish, and opening them again if those commits are taken back. Blocks."""

import re
from collections.abc import Sequence
from datetime import datetime, timedelta

from msgspec.structs import replace

from sidecar.curate.finishing import why_it_finishes
from sidecar.model.memory import Filter, Kind, Memory, Source, State
from sidecar.service.bank import Bank

_MAX_TASKS = 500
_COMMITS_COMPARED = 200
# Git gives times in whole seconds.
_ROUNDING = timedelta(seconds=1)
_TASKS = frozenset({Kind.TASK})
_REVERTS = re.compile(r"This reverts commit ([0-9a-f]{40,64})")


def follow_commits(bank: Bank, new: Sequence[Memory], lost: Sequence[str], now: datetime) -> None:
    """`new` have not been read before, so a task that someone opens again stays open."""
    store = bank.store
    reverted = {sha for commit in new for sha in _REVERTS.findall(commit.text)}
    if gone := reverted.union(lost):
        for task in store.newest(Filter(kinds=_TASKS, states=frozenset({State.CLOSED})), _MAX_TASKS)[0]:
            if gone.intersection(task.commits) and store.audit.last_actor(task.id) is Source.SIDECAR:
                # Its work may live on in a commit that was rebased or squashed from that one.
                known = store.newest(Filter(kinds=frozenset({Kind.COMMIT})), _COMMITS_COMPARED)[0]
                others = [] if reverted.intersection(task.commits) else [*new, *known]
                if not _close(bank, task, others, now):
                    reason = f"commit {task.commits[0][:8]} was dropped or reverted"
                    _put(bank, task, replace(task, state=State.ACTIVE, commits=(), updated=now), reason)
    standing = [commit for commit in new if reverted.isdisjoint(commit.commits)]
    for task in store.newest(Filter(kinds=_TASKS), _MAX_TASKS)[0]:
        _close(bank, task, standing, now)


def _close(bank: Bank, task: Memory, commits: Sequence[Memory], now: datetime) -> bool:
    for commit in commits:
        if commit.commits and commit.time + _ROUNDING >= task.time and (why := why_it_finishes(commit, task)):
            closed = replace(task, state=State.CLOSED, commits=commit.commits, updated=now)
            _put(bank, task, closed, f"finished by commit {commit.commits[0][:8]}: {why}")
            return True
    return False


def _put(bank: Bank, task: Memory, changed: Memory, reason: str) -> None:
    with bank.store.lock:
        if bank.store.get([task.id]) == [task]:
            bank.write([changed], Source.SIDECAR, reason)
