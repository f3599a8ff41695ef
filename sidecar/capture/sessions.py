"""A conversation's one summary, brought up to date after each turn."""

import re
from collections.abc import Mapping, Sequence

from sidecar.capture.conversation import Conversation
from sidecar.capture.extraction.claims import loose_ends_in
from sidecar.model.memory import Kind, Memory
from sidecar.model.sessions import Label, Summary, name_files
from sidecar.model.steps import Step, StepType
from sidecar.model.text import shorten, width, without_code

_LINES = {Label.THEN: 3, Label.DECISION: 5, Label.DONE: 4, Label.LOOSE_END: 5, Label.FAILING: 3}
_MAX_FILES = 40
_LINE_WIDTH = 300
_OUTCOME_WIDTH = 500
_MIN_REQUEST_WIDTH = 14  # Less is a greeting, "yes" or "go on".
_LABEL_OF = {Kind.DECISION: Label.DECISION, Kind.TASK: Label.LOOSE_END, Kind.FIX: Label.DONE}
_MARKUP = re.compile(r"^[ \t]*(?:#.*|\|.*|[-*+>] |\d+\. )|\*\*", re.MULTILINE)
_HEADING_OR_OFFER = re.compile(
    r"(?im)^[ \t]*\*\*[^*\n]{1,60}\*\*:?[ \t]*$|\b(?:let me know|would you like|(?:do you )?want me to)\b.*"
)
_SMALL_TALK = re.compile(r"/\S*|[a-zA-Z]{1,9}\W*|\w{1,2}\W*")


def summarized(
    earlier: Summary, files: Sequence[str], conversation: Conversation, made: Mapping[str, Memory]
) -> tuple[Summary, tuple[str, ...]]:
    """The summary and the edited files, with the steps since. `made` has the memories of those steps."""
    summary = {label: list(lines) for label, lines in earlier.items()}
    edited = dict.fromkeys(files)
    for step in conversation.unsummarized:
        if step.is_users_prompt:
            # What follows a prompt's first line is often pasted.
            _add_request(summary, shorten(_prose(step.text).partition("\n")[0], _LINE_WIDTH))
        elif step.type is StepType.AFTER_TOOL and step.writes and not step.failed:
            edited |= dict.fromkeys(step.files)
        elif step.type is StepType.TASK_DONE and step.text:
            summary[Label.DONE].append(shorten(step.text, _LINE_WIDTH))
        elif _is_closing_message(step) and (step.follows_edit or not edited):
            _close(summary, step)
        for memory in (made[name] for name in step.memories if name in made):
            if label := _LABEL_OF.get(memory.kind):
                summary[label].append(shorten(memory.title if memory.remedy else memory.text, _LINE_WIDTH))
    summary[Label.FAILING] = [f"`{shorten(job, _LINE_WIDTH)}`" for job in conversation.attempts]
    names = list(edited)[-_MAX_FILES:]
    summary[Label.FILES] = [name_files(names)] if names else []
    return {
        label: list(dict.fromkeys(lines))[-_LINES.get(label, 1) :] for label, lines in summary.items()
    }, tuple(names)


def _is_closing_message(step: Step) -> bool:
    """A reply to a guest says whatever the guest has asked for, and a summary reaches every agent."""
    return step.type is StepType.STOP and bool(step.text) and not step.subagent


def _add_request(summary: Summary, request: str) -> None:
    aim = "".join(summary[Label.AIM])
    is_request = width(request) >= _MIN_REQUEST_WIDTH
    if _SMALL_TALK.fullmatch(request):
        return
    if request and (not aim or (is_request and width(aim) < _MIN_REQUEST_WIDTH and not summary[Label.FILES])):
        summary[Label.AIM] = [request]
    elif is_request and request != aim:
        summary[Label.THEN].append(request)


def _close(summary: Summary, step: Step) -> None:
    """The last turn that changed something has the last word. An answer to a later question does not."""
    if outcome := shorten(_prose(_HEADING_OR_OFFER.sub("", step.text)), _OUTCOME_WIDTH):
        summary[Label.OUTCOME] = [outcome]
        summary[Label.LOOSE_END] = [shorten(end, _LINE_WIDTH) for end in loose_ends_in(step.text)]


def _prose(text: str) -> str:
    return _MARKUP.sub("", without_code(text)).strip()
