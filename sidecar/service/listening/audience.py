"""What each agent's model has been told since it last lost its context. Only the event loop may call it."""

from collections.abc import Sequence
from datetime import datetime

from msgspec import Struct

from sidecar.model.ids import summary_memory_id
from sidecar.model.steps import Step, StepType

_MAX_LISTENERS = 500
_TWINS_WITHIN_S = 5.0


class Listener(Struct):
    shown: set[str] = set()
    fixes: set[str] = set()
    """Those shown in full."""
    files: set[str] = set()
    """Those looked up in this turn."""
    said: tuple[str, ...] = ()
    """What was kept of the user's last prompt."""
    briefed: datetime | None = None
    is_owed_a_brief: bool = False
    last: tuple[object, Step] | None = None

    def hear(self, ids: Sequence[str], files: Sequence[str], *, is_fix: bool) -> None:
        self.shown.update(ids)
        if not self.is_owed_a_brief:
            self.files.update(files)
            self.fixes.update(ids if is_fix else ())
        self.is_owed_a_brief = False


class Audience:
    def __init__(self) -> None:
        self._listeners: dict[tuple[str, str], Listener] = {}

    def of(self, step: Step) -> Listener:
        key = step.conversation, step.subagent
        self._listeners[key] = listener = self._listeners.pop(key, None) or Listener()
        if len(self._listeners) > _MAX_LISTENERS:
            del self._listeners[next(iter(self._listeners))]
        return listener

    def is_twin(self, step: Step) -> bool:
        """Whether another entry has just told of the same step, as in a host that runs two sets of hooks."""
        listener, told = self.of(step), (step.type, step.text, step.command, step.files)
        if listener.last and listener.last[0] == told and (last := listener.last[1]).via != step.via:
            return abs((step.time - last.time).total_seconds()) < _TWINS_WITHIN_S
        listener.last = told, step
        return False

    def note(self, event: Step) -> None:
        """A model needs no telling of what was said in its own conversation."""
        listener = self.of(event)
        listener.shown.update([summary_memory_id(event.conversation), *event.memories])
        if event.is_users_prompt:
            listener.said = event.memories

    def follow(self, step: Step) -> Listener:
        listener = self.of(step)
        begins = step.type in (StepType.START, StepType.SUBAGENT_START) and not step.is_resumed
        if begins or step.type is StepType.COMPACT:
            listener.shown, listener.fixes, listener.is_owed_a_brief = set(step.shown), set(), not step.shown
            listener.briefed = step.time
        if begins or step.type in (StepType.COMPACT, StepType.PROMPT):
            listener.files.clear()
        return listener
