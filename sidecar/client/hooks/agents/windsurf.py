"""Windsurf. It tells no start, end, output or exit code, and nothing printed reaches its model."""

from __future__ import annotations

import os

from sidecar.client.hooks.agents import calls
from sidecar.client.hooks.agents.fields import field, table, text
from sidecar.client.hooks.agents.steps import hearing, placed, saying

TYPE_CHECKING = False
if TYPE_CHECKING:
    from sidecar.client.hooks.step import Payload, Step

RESPONSE_HEADING = "### Planner Response"


def read(payload: Payload, event: str) -> Step | None:
    step = _step(event or text(payload, "agent_action_name"), table(field(payload, "tool_info")))
    # Only commands come with a folder, but hooks are run in the workspace.
    return placed(step, text(payload, "trajectory_id"), os.getcwd())


def write(payload: Payload, event: str, context: str, refusal: str) -> str | None:
    """The guard's warning, for the person to read."""
    return context or None


def _step(name: str, told: Payload) -> Step | None:
    match name:
        case "pre_user_prompt":
            return saying("prompt", text(told, "user_prompt"))
        case "pre_run_command":
            return hearing(calls.before("run_command", told))
        case "post_run_command":
            return calls.after("run_command", told, failed=None)
        case "post_read_code" | "post_write_code":
            return calls.after(name.removeprefix("post_"), told, failed=False)
        case "post_cascade_response":
            # The whole turn is told, with a heading over each thing that the agent said.
            return saying("stop", text(told, "response").rpartition(RESPONSE_HEADING)[2].strip())
    return None
