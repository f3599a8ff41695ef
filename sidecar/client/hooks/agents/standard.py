"""The events and the reply that Claude Code defined, and that Codex and VS Code took over."""

from __future__ import annotations

from sidecar.client.hooks.agents import calls
from sidecar.client.hooks.agents.fields import field, text
from sidecar.client.hooks.agents.steps import hearing, refusable, saying, starting

TYPE_CHECKING = False
if TYPE_CHECKING:
    from sidecar.client.hooks.step import Payload, Step


def read(payload: Payload, name: str) -> Step | None:
    """Any event but those after a tool, whose results every agent tells in its own way."""
    match name:
        case "sessionstart":
            return hearing(starting(text(payload, "source")))
        case "userpromptsubmit":
            return hearing(saying("prompt", text(payload, "prompt")))
        case "pretooluse":
            return refusable(hearing(calls.before(text(payload, "tool_name"), field(payload, "tool_input"))))
        case "subagentstart":
            return hearing({"type": "subagent_start"})
        case "subagentstop":
            return saying("subagent_stop", text(payload, "last_assistant_message"))
        case "taskcompleted":
            return saying("task_done", text(payload, "task_subject"))
        case "notification":
            return saying("notification", text(payload, "message"))
        case "stop":
            return saying("stop", text(payload, "last_assistant_message"))
        case "sessionend":
            return {"type": "end"}
    return None


def write(payload: Payload, event: str, context: str, refusal: str) -> Payload | None:
    """It never says "allow", which would spare the call the user's own approval."""
    reply = {"additionalContext": context} if context else {}
    if refusal:
        reply |= {"permissionDecision": "deny", "permissionDecisionReason": refusal}
    name = text(payload, "hook_event_name") or event
    return {"hookSpecificOutput": {"hookEventName": name, **reply}} if reply else None
