"""Closing the tasks that commits finish. Blocks."""

from collections.abc import Sequence
from datetime import datetime, timedelta

from msgspec.structs import replace

from sidecar.curate.finishing import why_it_finishes
from sidecar.model.memory import Filter, Kind, Memory, Source, State
from sidecar.service.bank import Bank

_MAX_OPEN = 500
# Git gives times in whole seconds.
_ROUNDING = timedelta(seconds=1)


def close_finished(bank: Bank, commits: Sequence[Memory], now: datetime) -> None:
    """For commits not read before, so that a task which is opened again stays open."""
    for task in bank.store.newest(Filter(kinds=frozenset({Kind.TASK})), _MAX_OPEN)[0]:
        for commit in commits:
            if commit.time + _ROUNDING >= task.time and (why := why_it_finishes(commit, task)):
                with bank.store.lock:
                    if bank.store.get([task.id]) == [task]:
                        closed = replace(task, state=State.CLOSED, commits=commit.commits, updated=now)
                        bank.write(
                            [closed], Source.SIDECAR, f"finished by commit {commit.commits[0][:8]}: {why}"
                        )
                break
