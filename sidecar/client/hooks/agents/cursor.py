"""Cursor, whether it runs its own entries or Claude Code's."""

from __future__ import annotations

import os

from sidecar.client.hooks.agents import calls
from sidecar.client.hooks.agents.fields import event_name, field, table, text, texts, workspace
from sidecar.client.hooks.agents.steps import hearing, placed, refusable, saying

TYPE_CHECKING = False
if TYPE_CHECKING:
    from sidecar.client.hooks.step import Payload, Step

PROMPTS = ("beforesubmitprompt", "userpromptsubmit")


def read(payload: Payload, event: str) -> Step | None:
    name = event_name(payload, event)
    session = text(payload, "parent_conversation_id", "conversation_id", "session_id")
    return placed(
        _step(payload, name), session, _folder(payload), text(payload, "subagent_id", "subagent_type")
    )


def write(payload: Payload, event: str, context: str, refusal: str) -> Payload | None:
    if refusal:
        return {"permission": "deny", "user_message": refusal, "agent_message": refusal}
    if context and event_name(payload, event) in PROMPTS:
        return {"continue": True, "additional_context": context}
    return {"additional_context": context} if context else None


def _step(payload: Payload, name: str) -> Step | None:
    tool, arguments = text(payload, "tool_name"), field(payload, "tool_input")
    match name:
        case "sessionstart":
            return hearing({"type": "start"})
        case _ if name in PROMPTS:
            return hearing(saying("prompt", text(payload, "prompt")))
        case "pretooluse":
            return refusable(calls.before(tool, arguments))
        case "posttooluse":
            return hearing(_success(payload))
        case "posttoolusefailure":
            was_cut_short = field(payload, "is_interrupt") or text(payload, "failure_type") not in (
                "",
                "error",
            )
            failed = None if was_cut_short and calls.is_shell(tool) else True
            return hearing(calls.after(tool, arguments, failed=failed, output=text(payload, "error_message")))
        case "afterfileedit":
            return calls.after("Edit", payload, failed=False)
        case "subagentstart":
            return {"type": "subagent_start"}
        case "subagentstop":
            return saying("subagent_stop", text(payload, "summary"))
        case "precompact":
            return {"type": "compact"}
        case "afteragentresponse" | "stop":
            return saying("stop", text(payload, "text"))
        case "sessionend":
            return {"type": "end"}
    return None


def _success(payload: Payload) -> Step | None:
    tool, result = text(payload, "tool_name"), table(field(payload, "tool_output"))
    streams = (text(result, "stdout", "output"), text(result, "stderr"))
    step = calls.after(
        tool,
        field(payload, "tool_input"),
        failed=calls.is_failure(field(result, "exit_code")) if calls.is_shell(tool) else False,
        output="\n".join(filter(None, streams)) if result else text(payload, "tool_output"),
    )
    if step:
        step.pop("edits", None)  # `afterFileEdit` has told them, and more exactly.
    return step


def _folder(payload: Payload) -> str:
    """Of a workspace's several roots, the one where the step happens."""
    from sidecar.client.system import folded

    # On Windows a root is written as in a URL: /c:/work.
    roots = [root[1:] if root[2:3] == ":" else root for root in texts(field(payload, "workspace_roots"))]
    place = text(payload, "file_path") or text(table(field(payload, "tool_input")), "file_path")
    place = folded(os.path.join(place or text(payload, "cwd"), ""))
    holding = [root for root in roots if place.startswith(folded(os.path.join(root, "")))]
    return workspace((holding or roots or [text(payload, "cwd")])[0], "CURSOR_PROJECT_DIR")
