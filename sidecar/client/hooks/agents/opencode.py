"""OpenCode, through sidecar's plugin. A tool that fails is not reported, unless it is a command."""

from __future__ import annotations

from sidecar.client.hooks.agents import calls, plugin
from sidecar.client.hooks.agents.fields import table, text, workspace
from sidecar.client.hooks.agents.steps import hearing, placed

TYPE_CHECKING = False
if TYPE_CHECKING:
    from sidecar.client.hooks.step import Payload, Step

write = plugin.write


def read(payload: Payload, event: str) -> Step | None:
    name = event or text(payload, "event")
    step = hearing(_result(payload)) if name == "after_tool" else plugin.read(payload, name)
    if step and name == "prompt" and "text" in step:
        step["text"] = _unquoted(step["text"])
    return placed(step, text(payload, "session"), workspace(text(payload, "cwd")), text(payload, "subagent"))


def _result(payload: Payload) -> Step | None:
    tool, result = text(payload, "tool"), table(payload.get("result"))
    failed = calls.is_failure(result.get("exit")) if calls.is_shell(tool) else False
    output = text(result, "output").partition("\n\n<shell_metadata>")[0].removeprefix("(no output)")
    return calls.after(tool, payload.get("args"), failed=failed, output=output)


def _unquoted(prompt: str) -> str:
    """`opencode run` puts quotes round its argument, which would pass the user's words off as another's."""
    inner = prompt[1:-1]
    is_quoted = prompt[0] == prompt[-1] == '"' and '"' not in inner.replace('\\"', "")
    return inner.replace('\\"', '"') if is_quoted else prompt
