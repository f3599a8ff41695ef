"""Gemini CLI. A message is written again as its calls progress, and none names the folder."""

import os
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from sidecar.capture.transcripts.records import Header, time_of
from sidecar.client.hooks.agents import gemini
from sidecar.client.hooks.agents.fields import prose, table, tables, text
from sidecar.client.hooks.agents.steps import saying
from sidecar.client.hooks.step import Payload, Step
from sidecar.client.reading import read_at_most

AGENT = "gemini"

# How the messages begin that it writes in the user's name.
_NOT_SAID = (
    "<state_snapshot>",
    "I ran the following shell command:",
    "Here is the user's editor context",
    "Here is a summary of changes in the user's editor context",
    "Please continue.",
    "System: ",
)
_COPIED_WITHIN_S = 1.0


def usual_files() -> Iterator[Path]:
    return Path(os.environ.get("GEMINI_CLI_HOME") or "~").expanduser().glob(".gemini/tmp/*/chats/*.jsonl")


def header_in(record: Payload, path: Path) -> Header | None:
    if text(record, "session_id") and "projectHash" in record:
        return Header(_folder_of(path), time_of(record, "startTime"), record.get("kind") == "subagent")
    if record.get("type") == "gemini" and text(record, "id"):  # The first line is damaged.
        return Header(_folder_of(path), time_of(record), is_subagents=False)
    return None


def steps_in(records: Iterator[Payload], path: Path) -> Iterator[Step]:
    session, folder = "", _folder_of(path)
    messages: dict[str, list[Step]] = {}
    said = {_words([])}
    compacted_at = 0.0
    for record in records:
        session = session or text(record, "session_id")
        if (rewound := text(record, "$rewindTo")) in messages:
            while messages.popitem()[0] != rewound:
                pass
        for message in tables(table(record.get("$set")).get("messages")) or [record]:
            name = text(message, "id")
            if not name or (message is not record and name in messages):
                continue
            if message.get("type") == "gemini" and prose(message.get("content")) == gemini.ACKNOWLEDGEMENT:
                compacted_at = time_of(message)
                if messages and name not in messages:
                    messages[next(reversed(messages))] = []  # The summary that it answers.
                messages[name] = []
                continue
            steps = [step for step in _steps(message) if step]
            # A compaction writes out again the turns that it keeps.
            may_be_copy = compacted_at and time_of(message) - compacted_at < _COPIED_WITHIN_S
            if not (may_be_copy and _words(steps) in said):
                said.add(_words(steps))
                messages[name] = [{"time": time_of(message)} | step for step in steps]
    session = session or path.stem
    for steps in messages.values():
        for step in steps:
            yield step | {"session": session, "folder": os.path.join(folder, step.get("folder", ""))}


def _steps(message: Payload) -> Iterator[Step | None]:
    if message.get("type") == "user":
        # Where a command or a file's name was expanded, this is what was typed.
        said = prose(message.get("displayContent") or message.get("content"))
        is_result = any("functionResponse" in part for part in tables(message.get("content")))
        if not is_result and not said.lstrip().startswith(_NOT_SAID):
            yield gemini.read({"prompt": said}, "BeforeAgent")
    elif message.get("type") == "gemini":
        if used := tables(message.get("toolCalls")):
            yield {"type": "before_tool"}
            yield from map(_result, used)
        elif said := prose(message.get("content")):
            yield saying("stop", said)


def _result(call: Payload) -> Step | None:
    if call.get("status") not in ("success", "error"):
        return None
    part = next(iter(tables(call.get("result"))), {})
    response = table(table(part.get("functionResponse")).get("response"))
    told = {
        "llmContent": response.get("output"),
        "returnDisplay": call.get("resultDisplay"),
        "error": call["status"] == "error",
    }
    payload = {"tool_name": call.get("name"), "tool_input": call.get("args"), "tool_response": told}
    step = gemini.read(payload, "AfterTool")
    return step and step | {"time": time_of(call), "folder": text(table(call.get("args")), "dir_path")}


def _words(steps: list[Step]) -> tuple[object, ...]:
    return tuple(
        (step["type"], step.get("text"), step.get("command"), *step.get("files", ())) for step in steps
    )


def _folder_of(path: Path) -> str:
    """The transcript lies in `tmp/NAME/chats`, and the name stands for a folder."""
    project = path.absolute().parent.parent
    with suppress(OSError):
        return os.fsdecode(read_at_most(project / ".project_root")).strip()
    with suppress(OSError):
        names = table(table(read_at_most(project.parent.parent / "projects.json")).get("projects"))
        return next((folder for folder, name in names.items() if name == project.name), "")
    return ""
