"""What tasks wait for. An import, or two devices' edits, can leave a cycle in a store."""

from collections import deque
from collections.abc import Iterable, Mapping, Sequence
from graphlib import CycleError, TopologicalSorter

from sidecar.model.memory import CURRENT_STATES, Kind, Memory, Source, State
from sidecar.store.catalog import Catalog
from sidecar.store.memories import Store

_MOST_CYCLES = 5
_TASKS_SPELLED = 12


def awaited_by(tasks: Sequence[Memory], catalog: Catalog) -> dict[str, list[str]]:
    """For each open task, its needs that are open, or that this store has never had and may yet get."""
    open_ids = {task.id for task in tasks}
    others = {need for task in tasks for need in task.needs} - open_ids
    heirs = {need: _heir_of(need, catalog) for need in others}
    unmet = {
        need: heir for need, heir in heirs.items() if is_open(heir, catalog) or _is_missing(heir, catalog)
    }
    unmet |= {task_id: task_id for task_id in open_ids}
    return {
        task.id: list(
            dict.fromkeys(unmet[need] for need in task.needs if unmet.get(need, task.id) != task.id)
        )
        for task in tasks
    }


def is_open(task_id: str, catalog: Catalog) -> bool:
    """A pack's task is not: a stranger does not hand out work."""
    head = catalog.head(task_id)
    if head is None or head.source is Source.PACK:
        return False
    return head.kind is Kind.TASK and head.state in CURRENT_STATES


def cycle_through(task_id: str, needs: Sequence[str], store: Store) -> list[str]:
    """The shortest cycle that these needs would close, from the task back to it. Closed tasks count."""
    if task_id in needs:
        return [task_id, task_id]
    needed_by = dict.fromkeys(_needs_of(task_id, needs, store.catalog), task_id)
    unvisited = deque(needed_by)
    while unvisited and task_id not in needed_by:
        for task in store.get([unvisited.popleft()]):
            for need in _needs_of(task.id, task.needs, store.catalog):
                if need not in needed_by:
                    needed_by[need] = task.id
                    unvisited.append(need)
    if task_id not in needed_by:
        return []
    cycle = [task_id, needed_by[task_id]]
    while cycle[-1] != task_id:
        cycle.append(needed_by[cycle[-1]])
    return cycle[::-1]


def cycles_in(awaited: Mapping[str, Sequence[str]]) -> list[list[str]]:
    """A few that share no task, each from a task back to it."""
    left = {task_id: needs for task_id, needs in awaited.items() if needs}
    cycles: list[list[str]] = []
    while len(cycles) < _MOST_CYCLES:
        try:
            TopologicalSorter(left).prepare()
            break
        except CycleError as error:
            cycles.append(error.args[1][::-1])
            left = {task_id: needs for task_id, needs in left.items() if task_id not in cycles[-1]}
    return cycles


def spell_cycle(cycle: Sequence[str]) -> str:
    shown = cycle if len(cycle) <= _TASKS_SPELLED else [*cycle[: _TASKS_SPELLED - 2], "…", cycle[-1]]
    return " → ".join(shown)


def _needs_of(task_id: str, needs: Iterable[str], catalog: Catalog) -> list[str]:
    """A task that has taken the place of one that it needed does not wait for itself."""
    heirs = dict.fromkeys(_heir_of(need, catalog) for need in needs)
    return [heir for heir in heirs if heir != task_id]


def _heir_of(task_id: str, catalog: Catalog) -> str:
    passed = set()
    while task_id not in passed and (head := catalog.head(task_id)):
        passed.add(task_id)
        if head.state is State.SUPERSEDED and head.successor:
            task_id = head.successor
    return task_id


def _is_missing(task_id: str, catalog: Catalog) -> bool:
    return not (catalog.head(task_id) or catalog.is_forgotten(task_id) or catalog.is_retracted(task_id))
