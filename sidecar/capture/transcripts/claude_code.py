"""Claude Code, which files tool results and much of its own text as messages of the user's."""

import os
import re
from collections.abc import Iterator
from pathlib import Path

from sidecar.capture.transcripts.records import Header, time_of
from sidecar.client.hooks.agents import claude_code
from sidecar.client.hooks.agents.fields import prose, table, tables, text
from sidecar.client.hooks.agents.steps import saying
from sidecar.client.hooks.step import Payload, Step

AGENT = "claude-code"

_NOT_SAID = ("isMeta", "isCompactSummary", "isVisibleInTranscriptOnly", "isApiErrorMessage")
_NEVER_RAN = re.compile(
    r"(?:Error: )?(?:The user doesn't want|Permission (?:to|for) |Claude requested permission|PreToolUse:"
    r"|This command requires approval|Hook PreToolUse|\[Request interrupted|<tool_use_error>|<sidecar-memory)"
)
_COMMAND_PART = re.compile(r"<command-(name|args)>(.*?)(?:</command-\1>|\Z)", re.DOTALL)


def usual_files() -> Iterator[Path]:
    home = Path(os.environ.get("CLAUDE_CONFIG_DIR") or "~/.claude").expanduser()
    return home.glob("projects/*/*.jsonl")


def header_in(record: Payload, path: Path) -> Header | None:
    if record.get("type") in ("user", "assistant") and "message" in record and text(record, "session_id"):
        return Header(text(record, "cwd"), time_of(record), bool(record.get("isSidechain")))
    return None


def steps_in(records: Iterator[Payload], path: Path) -> Iterator[Step]:
    calls: dict[str, Payload] = {}
    session = folder = ""
    for record in records:
        if not record.get("isSidechain") and not any(map(record.get, _NOT_SAID)):
            session, folder = text(record, "session_id") or session, text(record, "cwd") or folder
            for step in filter(None, _steps(record, calls)):
                yield step | {"session": session, "folder": folder, "time": time_of(record)}


def _steps(record: Payload, calls: dict[str, Payload]) -> Iterator[Step | None]:
    message, attachment = table(record.get("message")), table(record.get("attachment"))
    content = message.get("content")
    blocks = tables(content)
    if record.get("type") == "assistant" and message.get("model") != "<synthetic>":
        used = {text(block, "id"): block for block in blocks if block.get("type") == "tool_use"}
        calls |= used
        if used or prose(content):
            yield {"type": "before_tool"} if used else saying("stop", prose(content))
    elif record.get("type") == "user":
        results = [block for block in blocks if block.get("type") == "tool_result"]
        for result in results:
            detail = table(record.get("toolUseResult")) if len(results) == 1 else {}
            yield _result(calls.pop(text(result, "tool_use_id"), {}), result, detail)
        if not results:
            yield _prompt(record, prose(content))
    elif attachment.get("type") == "queued_command":  # Typed while the agent was at work.
        yield _prompt(attachment, prose(attachment.get("prompt")))


def _prompt(record: Payload, said: str) -> Step:
    """Work in the background wakes the agent as a prompt would."""
    if record.get("isMeta") or table(record.get("origin")).get("kind", "human") != "human":
        return {"type": "notification"}
    if said.lstrip().startswith("<command-"):  # The template that it stands for is in a record of its own.
        parts = dict(_COMMAND_PART.findall(said))
        said = f"{parts.get('name', '')} {parts.get('args', '')}"
    return claude_code.read({"prompt": said}, "UserPromptSubmit") or {"type": "notification"}


def _result(call: Payload, result: Payload, detail: Payload) -> Step | None:
    payload = {"tool_name": call.get("name"), "tool_input": call.get("input")}
    report = prose(result.get("content"))
    if not result.get("is_error"):
        return claude_code.read(payload | {"tool_response": {"stdout": report, **detail}}, "PostToolUse")
    if _NEVER_RAN.match(report):
        return None
    return claude_code.read(payload | {"error": report.removeprefix("Error: ")}, "PostToolUseFailure")
