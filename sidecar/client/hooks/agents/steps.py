"""Putting a step together, leaving out whatever the agent does not tell."""

from __future__ import annotations

TYPE_CHECKING = False
if TYPE_CHECKING:
    from sidecar.client.hooks.step import Step, StepType


def placed(step: Step | None, session: str, folder: str, subagent: str = "") -> Step | None:
    if step is not None:
        if session:
            step["session"] = session
        if folder:
            step["folder"] = folder
        if subagent:
            step["subagent"] = subagent
    return step


def saying(step_type: StepType, text: str) -> Step:
    return {"type": step_type, "text": text} if text else {"type": step_type}


def starting(source: str) -> Step:
    if source == "compact":
        return {"type": "compact"}
    return {"type": "start", "is_resumed": True} if source in ("resume", "fork") else {"type": "start"}


def hearing(step: Step | None) -> Step | None:
    return step and step | {"hears": True}


def refusable(step: Step | None) -> Step | None:
    return step and step | {"can_refuse": True}
