"""Codex. Its payloads give no exit code, but its transcript has one by the time the hook runs."""

from __future__ import annotations

from sidecar.client.hooks.agents import calls, standard, transcripts
from sidecar.client.hooks.agents.fields import event_name, field, table, tables, text, workspace
from sidecar.client.hooks.agents.steps import hearing, placed

TYPE_CHECKING = False
if TYPE_CHECKING:
    from sidecar.client.hooks.step import Payload, Step

# `/init` is reported as the instructions that it stands for, which the user did not write.
INIT = "Generate a file named AGENTS.md that serves as a contributor guide"

write = standard.write


def read(payload: Payload, event: str) -> Step | None:
    name = event_name(payload, event)
    step = hearing(_result(payload)) if name == "posttooluse" else standard.read(payload, name)
    if step and step.get("command", "").startswith("apply_patch "):
        return None  # It is reported again, as a call of that tool.
    if step and step.get("text", "").startswith(INIT):
        step["text"] = "/init"
    folder = workspace(text(payload, "workspace_cwd", "cwd"))
    return placed(step, text(payload, "session_id"), folder, text(payload, "agent_id"))


def _result(payload: Payload) -> Step | None:
    tool, arguments = text(payload, "tool_name"), field(payload, "tool_input")
    output = text(payload, "tool_response")
    if not calls.is_shell(tool):
        first = output.partition("\n")[0]
        return calls.after(tool, arguments, failed=bool(calls.is_failure(first.removeprefix("Exit code: "))))
    if output.startswith("Warning: truncated output"):
        output = output.partition("\n\n")[2]
    execution = _execution(payload)
    step = calls.after(tool, arguments, failed=calls.is_failure(execution.get("exit_code")), output=output)
    # Codex has no tool for reading, but works out which files a command such as `cat` reads.
    parts = tables(execution.get("parsed_cmd"))
    files = [file for part in parts if part.get("type") == "read" and (file := text(part, "path"))]
    return step | {"files": files} if step and files else step


def _execution(payload: Payload) -> Payload:
    if call_id := text(payload, "tool_use_id"):
        for record in transcripts.latest_first(payload, call_id):
            item = table(table(record.get("payload")).get("item"))
            if item.get("id") == call_id:
                return item
    return {}
