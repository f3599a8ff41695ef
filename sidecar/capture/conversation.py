"""Following one conversation, step by step. Its stored steps rebuild this after a restart."""

import hashlib
import re
from collections import deque
from collections.abc import Iterable
from datetime import timedelta

import msgspec
from msgspec.structs import replace

from sidecar.capture.repairs import Attempt
from sidecar.model.steps import SUMMARIZED_AT, Step, StepType

_MAX_ATTEMPTS = 8
_MAX_EDITS_OF_A_FILE = 10
_MAX_UNSUMMARIZED = 1000
_MAX_SEEN = 10_000  # A terminal's conversation has no end.
_GIVEN_UP_AFTER = timedelta(hours=8)
_RAPID_TURNS, _RAPID_WITHIN = 3, timedelta(seconds=30)
_REMEDY = re.compile(
    r"(?:^|\s)(?:install|i|ci|add|remove|uninstall|update|upgrade|sync|tidy|get|restore|rebuild|clean|up|start"
    r"|restart|(?:[\w-]+:)?(?:generate|codegen|migrate|seed)(?::\w+)?)(?:\s|$)"
)


def prefix_of(conversation: str) -> str:
    """What the ids of its steps begin with."""
    return digest(conversation)


def suffix_of(step: Step) -> str:
    """The rest of a step's id, which is the same wherever the same turn is played."""
    return step.id[len(step.id) // 2 :]


class Conversation:
    def __init__(self, name: str, stored: Iterable[Step]) -> None:
        self.name = name
        self.is_hushed = False
        """Whether the rest of this turn is kept out, because it speaks of something forgotten."""
        self.edited: dict[str, None] = {}
        """In this turn."""
        self.attempts: dict[str, Attempt] = {}
        self.unsummarized: list[Step] = []
        self._seen: dict[str, tuple[str, ...]] = {}
        self._suffix = ""
        self._batch: tuple[str, int] | None = None
        self._stops: deque[Step] = deque(maxlen=_RAPID_TURNS)
        for step in stored:
            self.follow(step)
            if step.type in SUMMARIZED_AT:
                self.unsummarized.clear()

    @property
    def is_rapid(self) -> bool:
        """Whether its last turns came faster than a person reads and answers."""
        return len(self._stops) == _RAPID_TURNS and self._stops[-1].time - self._stops[0].time < _RAPID_WITHIN

    def identified(self, step: Step) -> Step:
        """With an id made from all of the turn so far, so that a replay gives the same ones."""
        opens_turn = step.is_users_prompt or step.type is StepType.START
        said = (step.type, bool(step.subagent), step.text, step.command, step.output, step.failed, step.files)
        suffix = digest(["" if opens_turn else self._suffix, said])
        return replace(
            step, id=prefix_of(self.name) + suffix, follows_edit=bool(self.edited) and not opens_turn
        )

    def is_sent_again(self, step: Step) -> bool:
        """Whether its batch is the same as the last one, which got this far."""
        last = self._batch
        return bool(last and step.batch and step.batch[0] == last[0] and step.batch[1] <= last[1])

    def has_seen(self, step: Step) -> bool:
        return step.id in self._seen

    def made_by(self, step: Step) -> tuple[str, ...]:
        """The memories of a step that it has seen."""
        return self._seen[step.id]

    def follow(self, step: Step) -> Attempt | None:
        """Returns the attempt that the step ends, if it is a failing command's first pass."""
        if not self.has_seen(step):
            self.unsummarized = [*self.unsummarized[-_MAX_UNSUMMARIZED:], step]
        self._seen.setdefault(step.id, step.memories)
        if len(self._seen) > _MAX_SEEN:
            del self._seen[next(iter(self._seen))]
        self._suffix, self._batch = suffix_of(step), step.batch
        if step.is_users_prompt:
            self.is_hushed, self.edited = False, {}
        elif step.type is StepType.STOP:
            if step.batch and self._stops and (last := self._stops[-1].batch) and last[0] == step.batch[0]:
                self._stops.pop()  # Turns that are sent together say nothing of its pace.
            self._stops.append(step)
        self.attempts = {
            job: attempt
            for job, attempt in list(self.attempts.items())[-_MAX_ATTEMPTS:]
            if step.time - attempt.time < _GIVEN_UP_AFTER
        }
        if step.type is not StepType.AFTER_TOOL:
            return None
        if step.writes and not step.failed:
            self._follow_edit(step)
        return self._follow_command(step) if step.command else None

    def hush(self) -> None:
        self.is_hushed = True
        self.unsummarized.clear()
        self.attempts.clear()

    def _follow_edit(self, step: Step) -> None:
        self.edited |= dict.fromkeys(step.files)
        for attempt in self.attempts.values():
            for file in step.files:
                told = attempt.edits.setdefault(file, [])
                told += [edit for edit in step.edits if edit.file == file][: _MAX_EDITS_OF_A_FILE - len(told)]

    def _follow_command(self, step: Step) -> Attempt | None:
        for attempt in self.attempts.values():
            if step.started:  # A person, who edits between runs.
                attempt.unseen_until = step.started
            elif attempt.job != step.job:
                attempt.unseen_until = step.time.timestamp()
            is_remedy = attempt.job != step.job and step.failed is False and _REMEDY.search(step.job)
            if is_remedy and step.job not in attempt.remedies:
                attempt.remedies = [*attempt.remedies[-2:], step.job]
        if not step.job or step.failed is None:
            return None
        if step.failed:
            attempt = self.attempts.setdefault(step.job, Attempt(step.job, step.time))
            attempt.errors = list(dict.fromkeys([*attempt.errors, *step.output.splitlines()]))[:20]
            attempt.events.append(step.id)
            return None
        return self.attempts.pop(step.job, None)


def digest(value: object) -> str:
    return hashlib.blake2b(msgspec.msgpack.encode(value), digest_size=8).hexdigest()
