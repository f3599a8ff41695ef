"""Codex. Its events have what the user typed; what it sent to the model has injected text as well."""

import os
import re
from collections.abc import Iterator
from pathlib import Path

from sidecar.capture.transcripts.records import Header, time_of
from sidecar.client.hooks.agents import calls, codex
from sidecar.client.hooks.agents.fields import prose, table, text
from sidecar.client.hooks.agents.steps import saying
from sidecar.client.hooks.step import Payload, Step
from sidecar.model.uris import path_of

AGENT = "codex"

_SHELLS = ("exec_command", "shell_command", "shell")
_EXIT_CODE = re.compile(r"^(?:Exit code:|Process exited with code) (\d+)$", re.MULTILINE)
_ID = re.compile(r"[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}")


def usual_files() -> Iterator[Path]:
    home = Path(os.environ.get("CODEX_HOME") or "~/.codex").expanduser()
    yield from home.glob("sessions/**/rollout-*.jsonl")
    yield from home.glob("archived_sessions/**/rollout-*.jsonl")


def header_in(record: Payload, path: Path) -> Header | None:
    """A turn's context will do if the first line is damaged."""
    payload = table(record.get("payload"))
    if not payload or record.get("type") not in ("session_meta", "turn_context"):
        return None
    is_subagents = "subagent" in table(payload.get("source")) or payload.get("thread_source") == "subagent"
    return Header(text(payload, "cwd"), time_of(record), is_subagents)


def steps_in(records: Iterator[Payload], path: Path) -> Iterator[Step]:
    pending: dict[str, Payload] = {}
    session = folder = ""
    named = next(iter(_ID.findall(path.stem)), path.stem)
    for record in records:
        payload, step = table(record.get("payload")), None
        match record.get("type"):
            case "session_meta":  # A fork repeats its parent's after its own.
                session, folder = session or text(payload, "id"), folder or text(payload, "cwd")
            case "turn_context":
                folder = text(payload, "cwd") or folder
            case "event_msg":
                step = _event(table(payload.get("item")) or payload, pending)
            case "response_item":
                step = _call(payload, pending)
        if step:
            within = os.path.join(folder, step["folder"]) if step.get("folder") else folder
            yield step | {"session": session or named, "folder": within, "time": time_of(record)}


def _event(event: Payload, pending: dict[str, Payload]) -> Step | None:
    """Older versions name their events in snake case, and have none for tools."""
    said = text(event, "message", "last_agent_message") or prose(event.get("content"))
    match event.get("type"):
        case "UserMessage" | "user_message":
            return codex.read({"prompt": said}, "UserPromptSubmit")
        case "AgentMessage" | "agent_message" | "task_complete" if said:
            return saying("stop", said)
        case "CommandExecution":
            pending.pop(text(event, "id"), None)
            failed = calls.is_failure(event.get("exit_code"))
            step = calls.after("shell", event, failed=failed, output=text(event, "aggregated_output"))
            return step and step | {"folder": str(path_of(text(event, "cwd")) or text(event, "cwd"))}
        case "FileChange" if event.get("status") == "completed":
            pending.pop(text(event, "id"), None)
            return calls.after("apply_patch", _as_patch(table(event.get("changes"))), failed=False)
    return None


def _as_patch(changes: Payload) -> str:
    lines = ["*** Begin Patch"]
    for file, change in changes.items():
        told = table(change)
        added = text(told, "content").splitlines() if told.get("type") == "add" else []
        lines += [f"*** Update File: {file}", text(told, "unified_diff"), *(f"+{line}" for line in added)]
    return "\n".join(lines)


def _call(item: Payload, pending: dict[str, Payload]) -> Step | None:
    """For a call that had no event."""
    if item.get("type") in ("function_call", "custom_tool_call"):
        pending[text(item, "call_id")] = item
        return {"type": "before_tool"}
    call = pending.pop(text(item, "call_id"), None)
    if call is None or call.get("namespace"):
        return None
    tool, arguments = text(call, "name"), table(call.get("arguments"))
    output, failed = _outcome(prose(item.get("output")))
    if tool not in _SHELLS:
        return calls.after(tool, arguments or call.get("input"), failed=failed is not False)
    command = arguments.get("cmd") or arguments.get("command")
    step = calls.after("shell", {"command": command}, failed=failed, output=output)
    return step and step | {"folder": text(arguments, "workdir")}


def _outcome(report: str) -> tuple[str, bool | None]:
    if told := table(report):
        return text(told, "output"), calls.is_failure(table(told.get("metadata")).get("exit_code"))
    facts, _, output = report.partition("\nOutput:\n")
    code = _EXIT_CODE.search(facts)
    return output, calls.is_failure(code and code[1])
