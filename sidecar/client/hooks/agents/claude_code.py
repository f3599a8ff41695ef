"""Claude Code. A command that fails has an event of its own, so one that arrives as usual has passed."""

from __future__ import annotations

import os

from sidecar.client import places
from sidecar.client.hooks.agents import calls, edits, standard
from sidecar.client.hooks.agents.fields import event_name, field, table, text, workspace
from sidecar.client.hooks.agents.steps import hearing, placed

TYPE_CHECKING = False
if TYPE_CHECKING:
    from sidecar.client.hooks.step import Payload, Step

write = standard.write


def read(payload: Payload, event: str) -> Step | None:
    match name := event_name(payload, event):
        case "posttooluse":
            step = hearing(_success(payload))
        case "posttoolusefailure":
            step = hearing(_failure(payload))
        case "userpromptsubmit" if text(payload, "prompt").lstrip().startswith("<task-notification>"):
            return None  # Work in the background reports back as though the user had spoken.
        case _:
            step = standard.read(payload, name)
    folder = workspace(text(payload, "cwd"), "CLAUDE_PROJECT_DIR")
    launched_in = workspace("", "CLAUDE_PROJECT_DIR")
    # Its folder follows each `cd`. Outside git, nothing else says that a subfolder is the same project.
    has_moved = launched_in and folder.startswith(os.path.join(launched_in, ""))
    if step and has_moved and not places.is_catch_all(launched_in) and places.find_root(folder)[1] is None:
        step["project"] = launched_in
    return placed(step, text(payload, "session_id"), folder, text(payload, "agent_id"))


def _success(payload: Payload) -> Step | None:
    arguments, response = table(field(payload, "tool_input")), table(field(payload, "tool_response"))
    is_unfinished = (
        arguments.get("run_in_background") or response.get("backgroundTaskId") or response.get("interrupted")
    )
    return calls.after(
        text(payload, "tool_name"),
        edits.overwriting(arguments, text(response, "original_file")),
        failed=None if is_unfinished else False,
        output="\n".join(filter(None, (text(response, "stdout"), text(response, "stderr")))),
    )


def _failure(payload: Payload) -> Step | None:
    tool, output = text(payload, "tool_name"), text(payload, "error")
    first, _, rest = output.partition("\n")
    failed: bool | None = True
    if first.startswith("Exit code "):
        failed, output = calls.is_failure(first.removeprefix("Exit code ").strip()), rest
    if calls.is_shell(tool) and (field(payload, "is_interrupt") or output.startswith("Command timed out")):
        failed = None
    return calls.after(tool, field(payload, "tool_input"), failed=failed, output=output)
