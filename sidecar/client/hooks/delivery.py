"""Taking a step to the daemon and bringing back its answer, or making do without the daemon."""

from __future__ import annotations

import json
import os
import time

from sidecar.client import install
from sidecar.client.home import Home
from sidecar.client.hooks.marks import is_private
from sidecar.client.transport import DaemonUnavailable, dial, encode

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from sidecar.client.hooks.step import Answer, Step

_MAX_TEXT_CHARS = 100_000
_MAX_OUTPUT_CHARS = 30_000
_MAX_COMMAND_CHARS = 20_000
_MAX_NAME_CHARS = 1_000
_MAX_FILES = 200
_MAX_EDITS = 50


def deliver(home: Home, step: Step, deadline: float) -> tuple[str, str, str]:
    """The context for the model, the reason for turning the call back, and what went wrong."""
    complete(home, step, deadline)
    answer: Answer | None
    answer, should_start = ask(home, "hook", {"step": step}, deadline)
    if answer is None:
        from sidecar.client.hooks.offline import answer_alone

        answer = answer_alone(home, step, should_start=should_start)
    context, refusal = answer["context"], answer["refusal"]
    if answer["rules"]:
        from sidecar.client.hooks.guard import judge

        context, refusal = judge(home, step, answer)
    return context if step.get("hears") else "", refusal, answer["problem"]


def complete(home: Home, step: Step, deadline: float) -> None:
    """Add what no agent tells, and cut what is too long."""
    step["id"] = os.urandom(8).hex()
    step["time"] = time.time()
    step["deadline"] = deadline
    step["folder"] = os.path.abspath(step.get("folder") or ".")
    if project := os.environ.get("SIDECAR_PROJECT"):
        step["project"] = project
    for name in ("session", "subagent", "tool"):
        if name in step:
            step[name] = step[name][:_MAX_NAME_CHARS]
    step["is_private"] = is_private(home, step)
    if "command" in step:
        step["command"] = step["command"][:_MAX_COMMAND_CHARS]
    if "files" in step:
        step["files"] = [file for file in step["files"][:_MAX_FILES] if len(file) <= _MAX_NAME_CHARS]
    cut_to_size(step)


def cut_to_size(step: Step) -> None:
    """Its text, output and edits."""
    if "text" in step:
        # Only the start is kept: a cut elsewhere could take away the opening of a private span.
        step["text"] = step["text"][:_MAX_TEXT_CHARS]
    if len(output := step.get("output", "")) > _MAX_OUTPUT_CHARS:
        half = _MAX_OUTPUT_CHARS // 2
        step["output"] = "\n".join([output[:half].rpartition("\n")[0], output[-half:].partition("\n")[2]])
    if "edits" in step:
        edits = step["edits"][:_MAX_EDITS]
        step["edits"] = [edit for edit in edits if len(edit["old"]) + len(edit["new"]) <= _MAX_OUTPUT_CHARS]


def ask(home: Home, method: str, params: object, deadline: float) -> tuple[Any, bool]:
    """The answer if there is one in time, or else None, and whether a daemon needs starting or replacing."""
    connection = None
    try:
        connection = dial(home, "rpc", timeout_s=max(0.01, deadline - time.time()))
        if connection is None or install.should_replace(connection.daemon):
            return None, True
        if not connection.daemon.get("is_ready"):
            return None, False
        connection.set_timeout(max(0.01, deadline - time.time()))
        connection.send(encode({"jsonrpc": "2.0", "id": 1, "method": method, "params": params}))
        return json.loads(connection.receive()).get("result"), False
    except (DaemonUnavailable, OSError, ValueError):
        return None, False
    finally:
        if connection is not None:
            connection.close()
