"""A conversation, with what the editor and git saw meanwhile. Every call blocks."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from datetime import datetime, timedelta

from msgspec.structs import replace

from sidecar.client.hooks.step import TERMINAL
from sidecar.model import requests
from sidecar.model.errors import NotFound
from sidecar.model.events import Event, EventType
from sidecar.model.ids import MIN_PREFIX_CHARS, summary_memory_id
from sidecar.model.insights import Conversation, Conversations, Mention, Moment, Timeline
from sidecar.model.memory import EVERY_STATE, Filter, Kind, Memory, Source
from sidecar.model.steps import Step, StepType
from sidecar.model.text import shorten
from sidecar.service.viewing.browsing import mention
from sidecar.service.workspace import Workspace
from sidecar.store.memories import Store
from sidecar.store.steps import Outline

_MAX_STEPS = 5000
_MAX_EVENTS = 2000
_MAX_MEMORIES = 500
_TITLE_WIDTH = 120
_AFTERMATH = timedelta(minutes=10)  # People save and commit once the agent has finished.
_ECHO = timedelta(seconds=1)
_NOTICES = {
    StepType.START: "The conversation began",
    StepType.SUBAGENT_START: "A subagent began",
    StepType.SUBAGENT_STOP: "A subagent finished",
    StepType.COMPACT: "The context was compacted",
    StepType.TASK_DONE: "A task was done",
    StepType.STOP: "The turn ended",
    StepType.END: "The conversation ended",
}


def conversations(workspace: Workspace, request: requests.Conversations) -> Conversations:
    outlines, total = _outlines(workspace, "", request.offset, request.limit)
    return Conversations(conversations=list(map(_described, outlines)), total=total)


def timeline(workspace: Workspace, request: requests.ById) -> Timeline:
    store = workspace.held[0].bank.store
    outlines, total = _outlines(workspace, request.id, 0, 1)
    if total != 1 or not outlines or len(request.id) < MIN_PREFIX_CHARS:
        raise NotFound(f"no conversation has the id {request.id[:40]!r}; its steps may have expired")
    [outline] = outlines
    steps = store.steps.of_conversation(outline.prefix, _MAX_STEPS)
    made = {
        memory.id: mention(memory) for memory in workspace.get({m for step in steps for m in step.memories})
    }
    moments = [_of_step(step, made) for step in steps if step.text or step.type is not StepType.NOTIFICATION]
    moments += _meanwhile(
        store, min((step.time for step in steps), default=outline.start), outline.end + _AFTERMATH
    )
    summary = workspace.get([summary_memory_id(outline.opening.conversation)])
    return Timeline(
        conversation=_described(outline),
        moments=sorted(moments, key=lambda moment: moment.time),
        omitted=max(0, outline.steps - len(steps)),
        summary=next(map(mention, summary), None),
    )


def _outlines(workspace: Workspace, start_of_id: str, offset: int, limit: int) -> tuple[list[Outline], int]:
    return workspace.own.bank.store.steps.outlines(start_of_id, offset, limit) if workspace.own else ([], 0)


def _described(outline: Outline) -> Conversation:
    opening = outline.opening
    untitled = "Commands in the terminal" if opening.agent == TERMINAL else "No prompt was kept"
    return Conversation(
        id=outline.prefix,
        agent=opening.agent,
        title=(outline.prompts and shorten(opening.text, _TITLE_WIDTH)) or untitled,
        start=outline.start,
        end=outline.end,
        prompts=outline.prompts,
        steps=outline.steps,
    )


def _of_step(step: Step, made: Mapping[str, Mention]) -> Moment:
    memories = tuple(made[name] for name in step.memories if name in made)
    moment = Moment(time=step.time, type="notice", text=step.text, subagent=step.subagent, memories=memories)
    match step.type:
        case StepType.PROMPT:
            return replace(moment, type="prompt")
        case StepType.STOP if step.text:
            return replace(moment, type="reply")
        case StepType.AFTER_TOOL:
            return replace(
                moment,
                type="tool",
                text=step.command,
                tool=step.tool,
                output=step.output,
                failed=bool(step.failed),
                files=step.files,
                writes=step.writes,
            )
    return replace(moment, text=": ".join(filter(None, [_NOTICES.get(step.type), step.text])))


def _meanwhile(store: Store, first: datetime, last: datetime) -> Iterator[Moment]:
    def made(kind: Kind, source: Source) -> list[Memory]:
        since = first.replace(microsecond=0)  # Git counts whole seconds.
        wanted = Filter(kinds=frozenset({kind}), states=EVERY_STATE, source=source, since=since, until=last)
        return store.newest(wanted, _MAX_MEMORIES)[0]

    events = store.events.from_editors_between(first, last, _MAX_EVENTS)
    order = {event.id: place for place, event in enumerate(events)}
    fixes: dict[str, list[Mention]] = {}
    for fix in made(Kind.FIX, Source.EDITOR):
        if seen := [name for name in fix.events if name in order]:
            fixes.setdefault(max(seen, key=order.__getitem__), []).append(mention(fix))
    yield from _without_echoes(_of_event(event, fixes.get(event.id, [])) for event in events)
    for commit in reversed(made(Kind.COMMIT, Source.GIT)):
        time = commit.time.replace(microsecond=999_999)  # After whatever led to it in that second.
        yield Moment(
            time=time, type="commit", text=commit.title, files=commit.files, memories=(mention(commit),)
        )


def _without_echoes(moments: Iterable[Moment]) -> list[Moment]:
    """One save can be seen twice: on the disk, and then as the editor tells of it."""
    kept: list[Moment] = []
    for moment in moments:
        last = kept[-1] if kept else None
        is_same = last and last.type == moment.type == "save" and last.files == moment.files
        if last and is_same and moment.time - last.time < _ECHO:
            kept[-1] = replace(last, memories=last.memories + moment.memories)
        else:
            kept.append(moment)
    return kept


def _of_event(event: Event, fixes: Sequence[Mention]) -> Moment:
    moment = Moment(time=event.time, type="save", files=(event.file,), memories=tuple(fixes))
    if event.type is EventType.SAVE:
        return moment
    lines = [
        " ".join(filter(None, [f"Line {error.line + 1}:", error.code, *error.message.split()]))
        for error in event.diagnostics
    ]
    return replace(moment, type="errors" if lines else "cleared", text="\n".join(lines))
