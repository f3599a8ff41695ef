"""VS Code's own agent, which runs Copilot CLI's entries or Claude Code's."""

from __future__ import annotations

from sidecar.client.hooks.agents import calls, standard, transcripts
from sidecar.client.hooks.agents.fields import event_name, field, table, text, workspace
from sidecar.client.hooks.agents.steps import hearing, placed, saying

TYPE_CHECKING = False
if TYPE_CHECKING:
    from sidecar.client.hooks.step import Payload, Step

EXIT = "Command exited with code "
UNFINISHED = ("running in terminal with ID=", "Command timed out", "continuing in the background")
FAILED_EDITS = ("String replacement failed", "Applying patch failed", "ERROR")

write = standard.write


def read(payload: Payload, event: str) -> Step | None:
    # The argument is Copilot CLI's name for the event, which is not always VS Code's.
    match name := event_name(payload, "") or event.lower():
        case "posttooluse":
            step = hearing(_result(payload))
        case "userpromptsubmit" if text(payload, "prompt").startswith("[Terminal "):
            return None  # A command in the background reports back as though the user had spoken.
        case "precompact":
            step = {"type": "compact"}
        case "stop":
            step = saying("stop", transcripts.closing_message(payload))
        case _:
            step = standard.read(payload, name)
    folder = workspace(text(payload, "cwd"))
    return placed(step, text(payload, "session_id"), folder, text(payload, "agent_id"))


def _result(payload: Payload) -> Step | None:
    tool, arguments = text(payload, "tool_name"), table(field(payload, "tool_input"))
    report = text(payload, "tool_response")
    if not calls.is_shell(tool):
        return calls.after(tool, arguments, failed=report.startswith(FAILED_EDITS))
    output, found, code = report.rstrip().rpartition(EXIT)
    if found and code.isdecimal():
        return calls.after(tool, arguments, failed=calls.is_failure(code), output=output.rstrip())
    is_unfinished = (
        arguments.get("isBackground")
        or arguments.get("mode") == "async"
        or any(sign in report for sign in UNFINISHED)
    )
    return calls.after(tool, arguments, failed=None if is_unfinished or not report else False, output=report)
