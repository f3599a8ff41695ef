"""Copilot CLI, whether it runs its own entries, in camel case, or Claude Code's."""

from __future__ import annotations

import time

from sidecar.client.hooks.agents import calls, standard, transcripts
from sidecar.client.hooks.agents.fields import event_name, field, table, text, workspace
from sidecar.client.hooks.agents.steps import hearing, placed, refusable, saying

TYPE_CHECKING = False
if TYPE_CHECKING:
    from sidecar.client.hooks.step import Payload, Step

# Copilot CLI writes its transcript about a tenth of a second late.
TRANSCRIPT_WAITS_S = (0.04, 0.04, 0.08)


def read(payload: Payload, event: str) -> Step | None:
    subagent = text(payload, "agent_id", "agent_name")
    step = _step(payload, event_name(payload, event))
    if subagent and step and step["type"] == "stop":
        return None  # `subagentStop` follows.
    # Within a subagent, the session's id is the subagent's own.
    session = text(payload, "parent_agent_id", "session_id")
    return placed(step, session, workspace(text(payload, "cwd"), "COPILOT_PROJECT_DIR"), subagent)


def write(payload: Payload, event: str, context: str, refusal: str) -> Payload | None:
    if refusal:
        return {"permissionDecision": "deny", "permissionDecisionReason": refusal}
    if context and event_name(payload, event) == "userprompttransformed":
        prompt = text(payload, "transformed_prompt", "prompt")
        return {"modifiedTransformedPrompt": f"{prompt}\n\n{context}"}
    return {"additionalContext": context} if context else None


def _step(payload: Payload, name: str) -> Step | None:
    """`userPromptSubmitted` is passed over: its entry is for VS Code, and the next event says as much."""
    tool, arguments = text(payload, "tool_name"), field(payload, "tool_args") or field(payload, "tool_input")
    match name:
        case "userprompttransformed":
            return hearing(saying("prompt", text(payload, "prompt")))
        case "pretooluse":
            return refusable(calls.before(tool, arguments))
        case "posttooluse":
            return hearing(_result(tool, arguments, table(field(payload, "tool_result"))))
        case "posttoolusefailure":
            failed = None if calls.is_shell(tool) else True  # A command that ran comes as a success.
            return calls.after(tool, arguments, failed=failed, output=text(payload, "error"))
        case "subagentstop":
            return saying("subagent_stop", text(payload, "response", "last_assistant_message"))
        case "precompact":
            return {"type": "compact"}
        case "agentstop" | "stop":
            return saying("stop", _closing_message(payload))
    return standard.read(payload, name)


def _result(tool: str, arguments: object, result: Payload) -> Step | None:
    if not calls.is_shell(tool):
        return calls.after(tool, arguments, failed=text(result, "result_type") not in ("", "success"))
    report = text(result, "text_result_for_llm").rstrip()
    output, _, last = report.rpartition("\n")
    _, found, code = last.rpartition(" with exit code ")
    if found and last.startswith("<"):
        return calls.after(tool, arguments, failed=calls.is_failure(code.removesuffix(">")), output=output)
    return calls.after(tool, arguments, failed=None, output=report)


def _closing_message(payload: Payload) -> str:
    for wait_s in TRANSCRIPT_WAITS_S if text(payload, "transcript_path") else ():
        if message := transcripts.closing_message(payload):
            return message
        time.sleep(wait_s)
    return transcripts.closing_message(payload)
