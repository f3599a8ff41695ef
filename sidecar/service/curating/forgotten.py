"""Telling what must stay out because it was forgotten, in either scope."""

from datetime import datetime

from sidecar.capture.conversation import prefix_of
from sidecar.model.memory import Memory
from sidecar.model.steps import Step
from sidecar.service.workspace import Workspace

MARK = "forgotten"


def forgetting_mark(conversation: str | None) -> str:
    """Holds when one conversation was forgotten, or all of them. What they did until then stays out."""
    return f"{MARK} {prefix_of(conversation) if conversation else 'all'}"


def bars_step(workspace: Workspace, step: Step) -> bool:
    stores = workspace.stores
    marks = (stores[0].mark(forgetting_mark(name)) for name in (None, step.conversation))
    return any(step.time <= datetime.fromisoformat(mark) for mark in marks if mark) or any(
        store.catalog.is_forgotten(name) for store in stores for name in step.memories
    )


def bars_import(workspace: Workspace, memory: Memory) -> bool:
    """An old export also has what quoted a forgotten memory, and what has since moved to the other scope."""
    for store in workspace.stores:
        is_own = store.scope is memory.scope
        if is_own and store.catalog.head(memory.id):
            return False
        if any(map(store.catalog.is_forgotten, memory.sources)):
            return True
        if store.catalog.is_retracted(memory.id) if is_own else store.was_forgotten(memory):
            return True
    return False
