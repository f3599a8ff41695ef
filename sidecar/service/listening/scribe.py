"""Turning the steps of conversations into events and memories."""

import threading
from collections.abc import Callable, Mapping, Sequence
from datetime import datetime
from functools import cache, partial
from pathlib import Path

from msgspec.structs import replace

from sidecar.capture.checkout import Checkout
from sidecar.capture.conversation import Conversation, prefix_of, suffix_of
from sidecar.capture.drafts import draft, relative_path
from sidecar.capture.extraction.claims import claims_in
from sidecar.capture.extraction.llm import LanguageModel
from sidecar.capture.extraction.statements import statements_in
from sidecar.capture.habits import habit_of, keeps_working
from sidecar.capture.ignoring import capturable
from sidecar.capture.outputs import errors_in, has_failed
from sidecar.capture.repairs import Attempt, describe_repair, take_baseline
from sidecar.client.hooks.breaches import breaks
from sidecar.client.hooks.step import TERMINAL
from sidecar.client.jobs import job_of
from sidecar.client.redaction import redact
from sidecar.curate.anchors import Anchorer
from sidecar.embed.encoder import Encoder
from sidecar.model.memory import MAX_NAME_CHARS, Source
from sidecar.model.settings import Settings
from sidecar.model.statements import Statement
from sidecar.model.steps import SUMMARIZED_AT, Step, StepType
from sidecar.recall.guard import rules_in
from sidecar.service.curating.fading import confirm
from sidecar.service.curating.forgotten import bars_step
from sidecar.service.keeper import add_fix
from sidecar.service.listening import sayings, summaries
from sidecar.service.workspace import Workspace
from sidecar.store.memories import Store

_MAX_CONVERSATIONS = 64
_STEPS_REREAD = 2000
_RUNS_COMPARED = 30
_MAX_SAID_CHARS = 20_000


class Scribe:
    """Every call blocks, and only one thread at a time may call `learn`."""

    def __init__(self, home: Path, now: Callable[[], datetime], *, is_live: bool = True) -> None:
        """Past conversations are tied to no branch, owe nothing to today's files, and are not summarized."""
        self._is_live = is_live
        self.language_model = LanguageModel(home / "allowance.json", now)
        self._now = now
        self._lock = threading.Lock()
        self._hushed: set[str] = set()
        self._conversations: dict[tuple[str, str], Conversation] = {}

    def learn(
        self,
        workspace: Workspace,
        steps: Sequence[Step],
        settings: Settings,
        encoder: Encoder | None,
        give_way: Callable[[], object] = lambda: None,
    ) -> list[Step]:
        """Returns the events that it stored. After a failure, the same steps may be given again."""
        store = workspace.held[0].bank.store
        events: list[Step] = []
        self._hushed = set()
        names = _names_here(workspace, steps)
        runs_of = cache(partial(store.steps.runs_of, limit=_RUNS_COMPARED))
        if workspace.root and not self._is_live:
            workspace = replace(workspace, checkout=Checkout(workspace.root))
        try:
            for step in steps:
                give_way()
                conversation = self._conversation(store, step.conversation)
                if step.is_private or bars_step(workspace, step):
                    self._give_up_attempts(store)
                elif conversation.is_sent_again(step):
                    continue
                elif step.is_users_prompt or not conversation.is_hushed:
                    step = conversation.identified(_as_event(workspace, step, names))
                    # Outside the lock, since a language model may take its time.
                    said = [] if conversation.has_seen(step) else self._said(step, settings, encoder)
                    with self._lock:
                        lesson = _Lesson(workspace, conversation, events, runs_of, self._now(), self._is_live)
                        events += lesson.take(step, said)
            with self._lock, store.lock:
                # What they say may have been forgotten while the later steps were learned from.
                barred = self._hushed | {event.session for event in events if bars_step(workspace, event)}
                events = [event for event in events if event.session not in barred]
                store.write_events(events)
        except BaseException:
            self._conversations = {}  # They are ahead of the store.
            raise
        return events

    def hush(self, name: str) -> None:
        with self._lock:
            self._hushed.add(name)
            for conversation in self._conversations.values():
                if conversation.name == name and not name.startswith(TERMINAL):  # It has no next prompt.
                    conversation.hush()

    def let_go(self, store: Store) -> None:
        """Of all that it holds of a store's conversations."""
        with self._lock:
            self._conversations = {
                key: kept for key, kept in self._conversations.items() if key[0] != store.id
            }

    def _conversation(self, store: Store, name: str) -> Conversation:
        known = self._conversations.get((store.id, name))
        conversation = known or Conversation(
            name, store.steps.of_conversation(prefix_of(name), _STEPS_REREAD)
        )
        others = [pair for pair in self._conversations.items() if pair[1] is not conversation]
        self._conversations = dict([*others, ((store.id, name), conversation)][-_MAX_CONVERSATIONS:])
        return conversation

    def _give_up_attempts(self, store: Store) -> None:
        """Whoever made them: what a private turn edits would be in their diffs."""
        for (store_id, _), conversation in self._conversations.items():
            if store_id == store.id:
                conversation.attempts.clear()

    def _said(self, step: Step, settings: Settings, encoder: Encoder | None) -> list[Statement]:
        if not step.text:
            return []
        if step.type is StepType.STOP and not step.subagent:
            return claims_in(step.text)
        if not step.is_users_prompt:
            return []
        found = statements_in(step.text, encoder)
        # What the user asks to have remembered is not for a model to judge.
        if not any(statement.confidence == 1 for statement in found):
            by_model = self.language_model.statements_in(step.text, settings.llm)
            found = found if by_model is None else by_model
        return [statement for statement in found if statement.confidence >= settings.capture.threshold]


class _Lesson:
    """What one step teaches."""

    def __init__(
        self,
        workspace: Workspace,
        conversation: Conversation,
        unstored: Sequence[Step],
        stored_runs_of: Callable[[str], list[Step]],
        now: datetime,
        is_live: bool,
    ) -> None:
        self._stored_runs_of = stored_runs_of
        self._is_live = is_live
        self._workspace = workspace
        self._conversation = conversation
        self._unstored = unstored
        self._now = now

    def take(self, step: Step, said: Sequence[Statement]) -> list[Step]:
        """The event to store, unless it is a replay."""
        workspace, conversation = self._workspace, self._conversation
        if conversation.has_seen(step):
            made = conversation.made_by(step) if step.is_users_prompt else ()
            conversation.follow(step)
            if not sayings.restate(workspace, made, step.time, self._now):
                conversation.hush()
            return []
        if (step.is_users_prompt or not self._is_live) and sayings.were_forgotten(workspace, said):
            conversation.hush()
            return []
        kept = sayings.keep(workspace, step, said, list(conversation.edited), self._now)
        step = replace(step, memories=kept)
        ended = conversation.follow(step)
        if workspace.checkout and step.job:
            step = replace(step, memories=self._learn_from_run(workspace.checkout, step, ended))
            conversation.unsummarized[-1] = step
        if step.type in SUMMARIZED_AT and step.agent != TERMINAL and self._is_live:
            summaries.update(workspace, conversation, step.time, self._now)
        return [step.as_stored()]

    def _learn_from_run(self, checkout: Checkout, run: Step, ended: Attempt | None) -> tuple[str, ...]:
        workspace = self._workspace
        attempt = self._conversation.attempts.get(run.job)
        if attempt and attempt.time == run.time and self._is_live:
            attempt.baseline = take_baseline(checkout, run.time, workspace.exclude)
        if run.failed is not False:
            return ()
        bank = workspace.held[0].bank
        earlier = self._stored_runs_of(run.job) + [other for other in self._unstored if other.job == run.job]
        habit = habit_of(run.job)
        if habit and keeps_working([*earlier, run]):
            memory = draft(habit if self._is_live else replace(habit, time=run.time), None, self._now)
            if known := [name for name in bank.store.twins_of(memory) if bank.store.catalog.head(name)]:
                confirm(bank, known if self._is_live else [], self._now)
            elif not self._is_forbidden(run.job):
                bank.add([[memory]], Source.SHELL, reason="it passed again and again")
        if ended is None:
            return ()
        if run.follows_edit and (
            replayed := [other for other in earlier if suffix_of(other) == suffix_of(run)]
        ):
            return replayed[0].memories
        ended = ended if self._is_live else replace(ended, unseen_until=0)
        entry = describe_repair(checkout, ended, run.time, workspace.exclude)
        if entry is None:
            return ()
        entry = entry if self._is_live else replace(entry, time=run.time)
        fix = draft(
            replace(entry, session=None if run.agent == TERMINAL else run.conversation), None, self._now
        )
        fix = Anchorer(checkout, workspace.exclude).ground_fix(fix)
        return (add_fix(bank, fix, workspace.standings)[0].id,)

    def _is_forbidden(self, job: str) -> bool:
        stores = [held.bank.store for held in self._workspace.held]
        return any(breaks(job, bans) for _, bans in rules_in(stores, self._workspace.standings))


def _as_event(workspace: Workspace, step: Step, known: Mapping[tuple[str, str], str]) -> Step:
    """With the project's own files alone, and of a command's output only its errors."""
    names = {file: name for file in step.files if (name := known.get((step.folder, file)))}
    job = job_of(step.command, step.folder, str(workspace.root or "")) if step.command else ""
    failed = has_failed(step.command, step.output, step.failed) if job else step.failed
    return replace(
        step,
        session=step.session[:MAX_NAME_CHARS],
        text=step.text[:_MAX_SAID_CHARS],
        job=job,
        failed=failed,
        output="\n".join(errors_in(step.output)) if job and failed else "",
        files=tuple(dict.fromkeys(names.values())),
        edits=tuple(replace(edit, file=names[edit.file]) for edit in step.edits if edit.file in names),
    )


def _names_here(workspace: Workspace, steps: Sequence[Step]) -> dict[tuple[str, str], str]:
    """By folder and file. Git is asked once for them all."""
    checkout, files = workspace.checkout, {(step.folder, file) for step in steps for file in step.files}
    if checkout is None:
        return {}
    names = {file: name for file in files if (name := name_in(checkout, *file))}
    allowed = capturable(checkout, names.values(), workspace.exclude)
    return {file: name for file, name in names.items() if name in allowed and redact(name) == name}


def name_in(checkout: Checkout, folder: str, file: str) -> str | None:
    """A file's path from the root, with links followed, or None if it lies elsewhere."""
    try:
        path = Path(folder, file).resolve()
    except (OSError, ValueError, RuntimeError):
        return None
    is_inside = checkout.root in path.parents and len(str(path)) <= MAX_NAME_CHARS
    return relative_path(str(path), checkout.root) if is_inside else None
