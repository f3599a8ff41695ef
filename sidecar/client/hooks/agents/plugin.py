"""What sidecar's own plugins, in `connect/plugins`, send and take back. Their events are named as steps."""

from __future__ import annotations

from sidecar.client.hooks.agents import calls
from sidecar.client.hooks.agents.fields import prose, text
from sidecar.client.hooks.agents.steps import hearing, refusable, saying

TYPE_CHECKING = False
if TYPE_CHECKING:
    from sidecar.client.hooks.step import Payload, Step


def read(payload: Payload, name: str) -> Step | None:
    """Any event but `after_tool`, whose result is passed on as the agent gave it."""
    match name:
        case "start" | "subagent_start" | "compact" | "prompt":
            return hearing(saying(name, prose(payload.get("text"))))
        case "before_tool":
            return refusable(calls.before(text(payload, "tool"), payload.get("args")))
        case "subagent_stop" | "task_done" | "stop" | "end":
            return saying(name, prose(payload.get("text")))
    return None


def write(payload: Payload, event: str, context: str, refusal: str) -> Payload | None:
    return {"context": context, "refusal": refusal} if context or refusal else None
