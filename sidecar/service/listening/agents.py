"""Answering agents' hooks, and learning from what they tell."""

import os
import time
from collections.abc import Callable, Sequence
from datetime import datetime
from functools import partial
from pathlib import Path

import anyio
import msgspec
from anyio import to_thread
from msgspec.structs import replace

from sidecar.capture.conversation import digest, prefix_of
from sidecar.capture.outputs import has_failed
from sidecar.client.home import Home
from sidecar.client.hooks.delivery import complete
from sidecar.client.hooks.step import GUEST, TERMINAL
from sidecar.client.hooks.words import own_words
from sidecar.client.jobs import job_of
from sidecar.client.places import find_root
from sidecar.client.redaction import redact
from sidecar.client.wrapper import without_tools, wrap
from sidecar.model import requests
from sidecar.model.errors import InvalidInput, SidecarError, StoreError
from sidecar.model.memory import MAX_TEXT_CHARS, Source
from sidecar.model.requests import Caller
from sidecar.model.results import Answer, Brief, Captured, Rule
from sidecar.model.steps import Step, StepType
from sidecar.model.text import count_tokens, map_strings, storable
from sidecar.recall.guard import rules_in
from sidecar.recall.instructions import known_to, nothing_known
from sidecar.recall.render import memory_line
from sidecar.service import reading
from sidecar.service.coordinating.notifier import Notifier
from sidecar.service.embedder import Embedder
from sidecar.service.listening import prompting
from sidecar.service.listening.audience import Audience, Listener
from sidecar.service.listening.inbox import Inbox, decode_step
from sidecar.service.listening.prompting import Telling
from sidecar.service.listening.scribe import Scribe, name_in
from sidecar.service.settings import SettingsFile
from sidecar.service.throttle import Stream, Throttle
from sidecar.service.workspace import Workspace
from sidecar.service.workspaces import Workspaces

_MAX_WAIT_S = 30.0
_AFTERTHOUGHT_CHARS = 50
_STEP_TYPES = {"tool": "after_tool", "reply": "stop"}
_PAUSED = "Sidecar's capture is paused."
_DROPPING = "Some of what happened lately was not captured; `sidecar doctor` says why."
_FAILING = "Sidecar cannot read its memories here; `sidecar doctor` says why."


class Agents:
    def __init__(
        self,
        home: Home,
        workspaces: Workspaces,
        embedder: Embedder,
        settings: SettingsFile,
        notifier: Notifier,
        throttle: Throttle,
        now: Callable[[], datetime],
    ) -> None:
        self._home = home
        self._audience = Audience()
        self.scribe = Scribe(Path(home.path), now)
        self.inbox = Inbox(home, self._learn, self._admit)
        self._workspaces = workspaces
        self._embedder = embedder
        self._settings = settings
        self._notifier = notifier
        self._throttle = throttle
        self._now = now
        self._threads = anyio.CapacityLimiter(4)

    async def answer(self, request: requests.Hook, pid: int | None) -> Answer:
        step = decode_step(request.step)
        if self._audience.is_twin(step):
            return Answer()
        captures = partial(self._settings.captures_agents, _place(step))
        caller = replace(_caller(step), pid=pid)
        visit = None if step.agent == TERMINAL else self._notifier.receive(caller, step, captures)
        if visit and visit.unwarned and step.can_refuse and self._settings.current.guard.mode == "refuse":
            return Answer(refusal=self._notifier.refusal(visit))
        is_captured = step.type is not StepType.BEFORE_TOOL and captures() and self._has_room_for(step)
        # A prompt waits its turn, or what it states could come straight back as relevant to it.
        if is_captured and step.type is not StepType.PROMPT:
            await self.inbox.put(request.step, step)
        try:
            answer = await self._answer(step)
        except SidecarError as error:
            is_told = step.type is StepType.START and step.hears
            answer = Answer(context=wrap([_FAILING]) if is_told else "", problem=str(error))
        if is_captured and step.type is StepType.PROMPT:
            await self.inbox.put(request.step, step)
        if visit and _is_listening(step) and _time_left(step) > 0:
            return replace(answer, context=self._notifier.add_to_hook(visit, step, answer.context))
        return answer

    async def capture(self, request: requests.Capture, folder: str) -> Captured:
        """For a program that tells of its own steps, and asks for its own briefs."""
        if not self._settings.captures_agents(Path(folder)):
            return Captured(conversation=prefix_of(request.conversation), accepted=0)
        accepted = 0
        batch = await to_thread.run_sync(_batch_of, request)
        for number, told in enumerate(request.steps):
            step = msgspec.to_builtins(told) | {"batch": (batch, number)}
            step |= {"agent": request.agent, "session": request.conversation, "folder": folder}
            step["type"] = _STEP_TYPES.get(told.type, told.type)
            await to_thread.run_sync(complete, self._home, step, 0)
            step["time"] = self._now().timestamp()
            if not request.trusted:
                step["subagent"] = GUEST
            if self._has_room_for(decoded := decode_step(step)):
                await self.inbox.put(step, decoded)
                accepted += not decoded.is_private
        return Captured(conversation=prefix_of(request.conversation), accepted=accepted)

    def brief(self, workspace: Workspace, request: requests.NextBrief, folder: str) -> Brief:
        """Blocks."""
        budget = reading.checked_budget(request.budget or self._settings.current.recall.budget_tokens)
        notices = self._workspaces.problem_notices(workspace) + [_PAUSED] * self._settings.is_paused
        notices += [_DROPPING] * bool(self._throttle.problems or self.inbox.problems)
        is_known = known_to(request.agent, folder) if folder else nothing_known
        prompt = own_words(request.prompt[:MAX_TEXT_CHARS])
        brief = reading.brief_unasked(
            workspace, prompt, is_known, budget, notices, self._embedder.encoder, self._now()
        )
        text = brief.text if request.agent else without_tools(brief.text)
        return replace(brief, text=text, tokens=count_tokens(text))

    async def _answer(self, step: Step) -> Answer:
        mode = self._settings.current.guard.mode
        # A person is told each time, is held to no rule, and may change the files as soon as this returns.
        is_person = step.agent == TERMINAL
        is_guarded = (
            bool(step.command) and mode != "off" and (step.hears or step.can_refuse) and not is_person
        )
        has_just_failed = _is_failure(step)
        if is_person or has_just_failed or step.can_refuse or step.is_private or step.type is StepType.START:
            await self.inbox.lessons_learned(_time_left(step) / 2)
        elif step.hears and not step.only_looks:
            await self.inbox.lessons_learned(_time_left(step) / 2, apart_from=step.conversation)
        listener = Listener() if is_person else self._audience.follow(step)
        files = [file for file in step.files if file not in listener.files]
        hears = _is_listening(step)
        has_news = listener.is_owed_a_brief or step.is_users_prompt or has_just_failed or bool(files)
        if not is_guarded and not (hears and has_news):
            return Answer()
        async with self._workspaces.reading(
            _caller(step), None, _time_left(step) / 4, after_editors=not step.only_looks
        ) as (workspace, _):
            tell = (
                partial(self._tell, workspace, step, listener, files, has_just_failed) if hears else Telling
            )
            told, rules = await to_thread.run_sync(
                lambda: (tell(), self._rules(workspace) if is_guarded else []), limiter=self._threads
            )
        # What comes too late for the hook has not been shown.
        if hears and _time_left(step) > 0:
            listener.hear(told.ids, files, is_fix=has_just_failed)
        return Answer(context=told.text, rules=rules, refuses=mode == "refuse")

    def _tell(
        self, workspace: Workspace, step: Step, listener: Listener, files: Sequence[str], is_failure: bool
    ) -> Telling:
        if _time_left(step) <= 0:  # Work for a hook that has gone would make the next one late too.
            return Telling()
        recall, encoder, now = self._settings.current.recall, self._embedder.encoder, self._now()
        said = step.text if step.is_users_prompt else ""
        if listener.is_owed_a_brief:
            brief = self.brief(workspace, requests.NextBrief(agent=step.agent, prompt=said), step.folder)
            return Telling(brief.text, brief.ids)
        prompt, is_known = own_words(said), known_to(step.agent, step.folder)
        if step.is_private and 0 < len(prompt) <= _AFTERTHOUGHT_CHARS:
            return prompting.for_second_thoughts(workspace, listener.said, now)
        if not recall.hits_per_prompt:
            return Telling()
        if prompt:
            return prompting.for_prompt(
                workspace, prompt, listener, is_known, recall.hits_per_prompt, encoder, now
            )
        if is_failure:
            return prompting.for_failure(
                workspace, own_words(step.output), listener.fixes, is_known, encoder, now
            )
        checkout = workspace.checkout
        names = [name for file in files if checkout and (name := name_in(checkout, step.folder, file))]
        return prompting.for_files(workspace, names, listener.shown, is_known, recall.hits_per_prompt, now)

    def _rules(self, workspace: Workspace) -> list[Rule]:
        rules = rules_in(workspace.stores, workspace.standings)
        return [Rule(memory_line(memory, self._now()), bans) for memory, bans in rules]

    def _has_room_for(self, step: Step) -> bool:
        """A private step is never stored, and must be heard, or its edits could end up in a fix."""
        stream = Stream.PROMPTS if step.is_users_prompt else Stream.STEPS
        root = find_root(storable(step.folder))[0]
        return step.is_private or self._throttle.admits(root, stream, _chars_in(step))

    def _admit(self, step: Step) -> bool:
        if self._audience.is_twin(step):
            return False
        self._audience.follow(step)
        return True

    async def _learn(self, steps: Sequence[Step]) -> None:
        if self._settings.problem:
            raise StoreError("agents' steps wait in the spool until the settings are mended")
        if not self._settings.allows_agents(_place(steps[0])) or not os.path.isdir(steps[0].folder):
            return
        if any(step.is_users_prompt for step in steps):
            await self._embedder.wait_for_local_model()
        try:
            async with self._workspaces.learning(_caller(steps[0])) as workspace:
                events = await to_thread.run_sync(
                    self.scribe.learn, workspace, steps, self._settings.current, self._embedder.encoder
                )
        except InvalidInput:
            return  # `SIDECAR_PROJECT` names no folder, which the hook was told.
        for event in events:
            self._audience.note(event)


def _batch_of(request: requests.Capture) -> str:
    """It is stored, so no secret goes into it."""
    return digest(map_strings(msgspec.to_builtins(request.steps), lambda text: redact(storable(text))))


def _caller(step: Step) -> Caller:
    return Caller(source=Source.AGENT, folder=step.folder, project=step.project or None)


def _place(step: Step) -> Path:
    return Path(step.folder) / Path(step.project).expanduser()


def _chars_in(step: Step) -> int:
    edited = (text for edit in step.edits for text in (edit.old, edit.new))
    return sum(map(len, (step.text, step.command, step.output, *step.files, *edited)))


def _time_left(step: Step) -> float:
    return min(step.deadline - time.time(), _MAX_WAIT_S)


def _is_listening(step: Step) -> bool:
    """Not before a command, where a refusal would take the place of whatever else was said."""
    return step.hears and not (step.command and step.type is StepType.BEFORE_TOOL)


def _is_failure(step: Step) -> bool:
    has_run = step.type is StepType.AFTER_TOOL and step.command
    return bool(has_run and job_of(step.command) and has_failed(step.command, step.output, step.failed))
