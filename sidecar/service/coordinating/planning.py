"""Adding tasks that depend on each other, and working out which are ready. Every call blocks."""

from collections.abc import Sequence
from datetime import datetime

from msgspec import Struct
from msgspec.structs import replace

from sidecar.capture.drafts import draft
from sidecar.curate.dependencies import awaited_by, cycle_through, cycles_in, spell_cycle
from sidecar.model.coordination import Coordinate
from sidecar.model.errors import InvalidInput
from sidecar.model.memory import CURRENT_STATES, MAX_FILES, PLANNED, Filter, Kind, Memory, Scope, Source
from sidecar.model.requests import Entry
from sidecar.service.workspace import Workspace
from sidecar.store.memories import Store

_MISSING_NAMED = 5


class Plan(Struct, frozen=True):
    """A project's open tasks."""

    tasks: list[Memory] = []
    """In the order in which they are handed out: the pinned, and then the oldest."""
    awaited: dict[str, list[str]] = {}
    """By each one's id."""
    version: int = -1
    """The store's, as it was read."""

    @property
    def problems(self) -> list[str]:
        cycles = [
            f"These tasks need each other, so none can start: {spell_cycle(cycle)}. Change the needs of one."
            for cycle in cycles_in(self.awaited)
        ]
        missing = [
            f"{task_id} needs {need}, which is not in this project. Bring that in, or change the needs."
            for task_id, needs in self.awaited.items()
            for need in needs
            if need not in self.awaited
        ]
        return cycles + missing[:_MISSING_NAMED]


def read_plan(store: Store) -> Plan:
    version, heads = store.version, store.heads(Filter(kinds=frozenset({Kind.TASK})))
    heads.sort(key=lambda head: (not head.pinned, head.time))
    tasks = store.get(head.memory for head in heads if head.source is not Source.PACK)
    return Plan(tasks, awaited_by(tasks, store.catalog), version)


def add_task(workspace: Workspace, request: Coordinate, actor: Source, now: datetime) -> Memory:
    """An open task with the same text, files and needs is that task."""
    [bank] = workspace.banks(Scope.PROJECT)
    entry = Entry(text=request.text, kind=Kind.TASK, files=request.files, source=actor, ref=PLANNED)
    task = draft(entry, workspace.root, now)
    with bank.store.lock:
        task = replace(task, needs=checked_needs(workspace, task, request.needs))
        for twin in bank.store.get(bank.store.twins_of(task)):
            if twin.state in CURRENT_STATES and _gist(twin) == _gist(task):
                return twin
        bank.write([task], actor)
    return task


def checked_needs(workspace: Workspace, task: Memory, given: Sequence[str]) -> tuple[str, ...]:
    """As whole ids. Hold the store's lock until they are written, or two edits could close a cycle."""
    if not given:
        return ()
    if task.kind is not Kind.TASK or task.scope is not Scope.PROJECT:
        raise InvalidInput("only a task of a project can have `needs`", "needs")
    if len(given) > MAX_FILES:
        raise InvalidInput(f"a task can need at most {MAX_FILES} others, not {len(given):,}", "needs")
    needs = tuple(
        dict.fromkeys(need if need in task.needs else find_task(workspace, need).id for need in given)
    )
    [bank] = workspace.banks(Scope.PROJECT)
    if cycle := cycle_through(task.id, [need for need in needs if need not in task.needs], bank.store):
        raise InvalidInput(
            f"that would make a cycle, in which each task needs the next: {spell_cycle(cycle)}. "
            "Leave one of these needs out",
            "needs",
        )
    return needs


def find_task(workspace: Workspace, given: str) -> Memory:
    memory = workspace.stored(*workspace.require(given))
    if memory.kind is not Kind.TASK:
        raise InvalidInput(f"{memory.id} is a {memory.kind}, not a task")
    if memory.source is Source.PACK:
        raise InvalidInput(f"{memory.id} came with a pack; add it as a task of your own")
    if memory.scope is not Scope.PROJECT:
        raise InvalidInput(f"{memory.id} is in the user scope; `sidecar move` brings it into the project")
    return memory


def _gist(task: Memory) -> tuple[object, ...]:
    return task.kind, task.text, task.files, set(task.needs)
