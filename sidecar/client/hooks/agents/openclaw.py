"""OpenClaw, through sidecar's plugin."""

from __future__ import annotations

from sidecar.client.hooks.agents import calls, plugin
from sidecar.client.hooks.agents.fields import prose, table, text, workspace
from sidecar.client.hooks.agents.steps import hearing, placed

TYPE_CHECKING = False
if TYPE_CHECKING:
    from sidecar.client.hooks.step import Payload, Step

write = plugin.write


def read(payload: Payload, event: str) -> Step | None:
    name = event or text(payload, "event")
    step = hearing(_result(payload)) if name == "after_tool" else plugin.read(payload, name)
    return placed(step, text(payload, "session"), workspace(text(payload, "cwd")), text(payload, "subagent"))


def _result(payload: Payload) -> Step | None:
    tool, result = text(payload, "tool"), table(payload.get("result"))
    details = table(result.get("details"))
    if calls.is_shell(tool):
        failed = calls.is_failure(details.get("exitCode"))
    else:
        failed = bool(payload.get("is_error")) or details.get("status") == "error"
    report = prose(result.get("content")).removeprefix("(no output)")
    output = report.removesuffix(f"\n\n(Command exited with code {details.get('exitCode')})")
    return calls.after(tool, payload.get("args"), failed=failed, output=output)
