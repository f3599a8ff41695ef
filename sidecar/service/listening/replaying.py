"""Learning from the part of a past conversation that neither hooks nor an earlier import have told."""

import json
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from datetime import UTC, datetime, timedelta
from functools import partial
from pathlib import Path

import anyio
from anyio import to_thread
from msgspec.structs import replace

from sidecar.capture.conversation import Conversation, prefix_of
from sidecar.model import requests
from sidecar.model.errors import InvalidInput
from sidecar.model.ids import summary_memory_id
from sidecar.model.memory import Kind
from sidecar.model.requests import Caller
from sidecar.model.results import Replayed
from sidecar.model.settings import Settings
from sidecar.model.steps import Step
from sidecar.service.curating.forgotten import forgetting_mark
from sidecar.service.embedder import Embedder
from sidecar.service.listening import summaries
from sidecar.service.listening.inbox import Inbox, decode_step
from sidecar.service.listening.scribe import Scribe
from sidecar.service.settings import SettingsFile
from sidecar.service.workspace import Workspace, no_project
from sidecar.service.workspaces import Workspaces
from sidecar.store.memories import Store

_NEVER = datetime.min.replace(tzinfo=UTC)
_LAG = timedelta(seconds=1)  # Between a hook and the transcript's record of the same step.
_SPOOLED_FOR = timedelta(minutes=10)
_INBOX_WAIT_S = 5.0
_HOOK_WAIT_S = 0.5
_EVENTS_COMPARED = 100_000
_EXCLUDED = "What was done in a folder named in `capture.exclude_projects` was left out."


class Replaying:
    def __init__(
        self,
        home: Path,
        workspaces: Workspaces,
        inbox: Inbox,
        embedder: Embedder,
        settings: SettingsFile,
        now: Callable[[], datetime],
    ) -> None:
        self._home = home
        self._workspaces = workspaces
        self._inbox = inbox
        self._embedder = embedder
        self._settings = settings
        self._now = now
        self._one_at_a_time = anyio.CapacityLimiter(1)
        self._hooks = 0
        self._no_hooks = threading.Event()
        self._no_hooks.set()

    @contextmanager
    def held_back(self) -> Iterator[None]:
        """While a hook is answered, which would otherwise queue for the interpreter's lock at every turn."""
        self._hooks += 1
        self._no_hooks.clear()
        try:
            yield
        finally:
            self._hooks -= 1
            if not self._hooks:
                self._no_hooks.set()

    async def replay(self, caller: Caller, request: requests.Replay) -> Replayed:
        if problem := self._settings.problem:
            raise InvalidInput(problem)
        await self._inbox.caught_up(_INBOX_WAIT_S)
        await self._embedder.wait_for_local_model()
        opening = self._workspaces.opening if request.dry_run else self._workspaces.writing
        async with opening(caller, request.project, create=not request.dry_run) as workspace:
            return await to_thread.run_sync(self._replay, workspace, request, limiter=self._one_at_a_time)

    def _replay(self, workspace: Workspace, request: requests.Replay) -> Replayed:
        if workspace.root is None:
            raise no_project()
        told = list(map(_decoded, request.steps))
        folders = {folder for _, folder in told} | {str(workspace.root)}
        excluded = {folder for folder in folders if self._settings.excludes(Path(folder))}
        notices = [_EXCLUDED] if excluded else []
        steps = [step for step, folder in told if folder not in excluded]
        if str(workspace.root) in excluded or all(step.is_private for step in steps):
            return Replayed(notices=notices)
        store = workspace.project.bank.store if workspace.project else None
        earlier, later = _untold(store, steps) if store else ([], steps)
        if not earlier and not later:
            return Replayed(known=1, notices=notices)
        if store is None or request.dry_run:
            return Replayed(conversations=1, notices=notices)
        name, began = steps[0].conversation, self._now()
        first_keys = [(held.bank.store, held.bank.store.catalog.next_key) for held in workspace.held]
        self._learn(workspace, earlier, later)
        store.write_marks({_mark_of(name): steps[-1].time.isoformat()})
        memories = sum(
            memory.created >= began and (memory.session == name or memory.kind is Kind.COMMAND)
            for each, first_key in first_keys
            for _, memory in each.read(range(first_key, each.catalog.next_key))
        )
        return Replayed(conversations=1, memories=memories, notices=notices)

    def _learn(self, workspace: Workspace, earlier: Sequence[Step], later: Sequence[Step]) -> None:
        """What came before the hooks' part stays out of the summary, which says where work stopped."""
        settings = replace(self._settings.current, llm=Settings().llm)
        give_way = partial(self._no_hooks.wait, _HOOK_WAIT_S)
        for steps in filter(None, (earlier, later)):
            # One of its own, so that hooks never wait for it.
            scribe = Scribe(self._home, self._now, is_live=False)
            events = scribe.learn(workspace, steps, settings, self._embedder.encoder, give_way)
            if steps is later and events:
                conversation, texts = Conversation(events[0].session, events), {s.time: s.text for s in steps}
                conversation.unsummarized = [replace(event, text=texts[event.time]) for event in events]
                summaries.update(workspace, conversation, events[-1].time, self._now())


def _decoded(line: str) -> tuple[Step, str]:
    """The step, and the folder in which it was really taken."""
    try:
        told = dict(json.loads(line))
    except (ValueError, TypeError, RecursionError):
        raise InvalidInput("a step of the transcript is malformed") from None
    folder = str(told.pop("clone", "")).replace("\0", "")
    return decode_step(told), folder


def _untold(store: Store, steps: Sequence[Step]) -> tuple[list[Step], list[Step]]:
    """Those before the first that sidecar knows of, and those after the last.

    A turn between the two that is missing was kept out on purpose, by a pause or by forgetting.
    """
    name = steps[0].conversation
    summary_id, mark = summary_memory_id(name), store.mark(_mark_of(name))
    if store.catalog.is_forgotten(summary_id):
        return [], []
    marks = [mark, store.mark(forgetting_mark(name)), store.mark(forgetting_mark(None))]
    imported = max(map(datetime.fromisoformat, filter(None, marks)), default=_NEVER)
    if imported >= steps[-1].time:
        return [], []
    events = store.steps.of_conversation(prefix_of(name), _EVENTS_COMPARED)
    summary = next(iter(store.get([summary_id])), None)
    # Events expire, and forgetting erases them. The summary stays, or else the record that there was one.
    heard = [event.time for event in events]
    if summary:
        heard.append(summary.time)
    elif not mark:
        heard += [revision.time for revision in store.audit.of_memory(summary_id)]
    last = max([imported, *(time + _LAG for time in heard if time > imported)])
    turns = _turns(steps)
    later = [step for turn in turns for step in _after(turn, last)]
    # A summary made long after its conversation is from an import, which began at the beginning.
    if mark or summary is None or summary.created > summary.time + _SPOOLED_FOR:
        return [], later
    first = min(summary.created, *heard) - _LAG
    prompts = {event.text for event in events if event.is_users_prompt}
    unheard = (turn for turn in turns if turn[-1].time < first and turn[0].as_stored().text not in prompts)
    return [step for turn in unheard for step in turn], later


def _turns(steps: Sequence[Step]) -> list[list[Step]]:
    turns: list[list[Step]] = []
    for step in steps:
        if step.is_users_prompt or not turns:
            turns.append([])
        turns[-1].append(step)
    return turns


def _after(turn: list[Step], time: datetime) -> list[Step]:
    """Of a turn told in part, also its prompt, which may hush it, and the work that had not yet passed."""
    told = sum(step.time <= time for step in turn)
    if told in (0, len(turn)):
        return turn[told:]
    passes = [index for index, step in enumerate(turn[:told]) if step.command and step.failed is False]
    return turn[: turn[0].is_users_prompt] + turn[max(passes, default=0) + 1 :]


def _mark_of(conversation: str) -> str:
    return f"transcript {prefix_of(conversation)}"
