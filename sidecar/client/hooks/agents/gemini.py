"""Gemini CLI. It drops context given before a tool, and does not tell a subagent's tools apart."""

from __future__ import annotations

from sidecar.client.hooks.agents import calls, edits, standard, transcripts
from sidecar.client.hooks.agents.fields import event_name, field, prose, table, text, workspace
from sidecar.client.hooks.agents.steps import hearing, placed, refusable, saying, starting

TYPE_CHECKING = False
if TYPE_CHECKING:
    from sidecar.client.hooks.step import Payload, Step

# What Gemini CLI has the model say to the summary that replaces its history.
ACKNOWLEDGEMENT = "Got it. Thanks for the additional context!"
# `/init` is reported as the instructions that it stands for, which the user did not write.
INIT = "You are an AI agent that brings the power of Gemini"
TRAILERS = ("Exit Code", "Signal", "Background PIDs", "Process Group PGID")


def read(payload: Payload, event: str) -> Step | None:
    folder = workspace(text(payload, "cwd"), "GEMINI_PROJECT_DIR")
    return placed(_step(payload, event_name(payload, event)), text(payload, "session_id"), folder)


def write(payload: Payload, event: str, context: str, refusal: str) -> Payload | None:
    return {"decision": "deny", "reason": refusal} if refusal else standard.write(payload, event, context, "")


def _step(payload: Payload, name: str) -> Step | None:
    match name:
        case "sessionstart":
            return hearing(starting(text(payload, "source")))
        case "beforeagent":
            prompt = text(payload, "prompt")
            return hearing(saying("prompt", "/init" if INIT in prompt else prompt))
        case "beforetool":
            return refusable(calls.before(text(payload, "tool_name"), field(payload, "tool_input")))
        case "aftertool":
            return hearing(_result(payload))
        case "precompress" if _was_just_compacted(payload):
            return {"type": "compact"}
        case "notification":
            return saying("notification", text(payload, "message"))
        case "afteragent":
            return saying("stop", text(payload, "prompt_response").replace("[no response text]", ""))
        case "sessionend":
            return {"type": "end"}
    return None


def _was_just_compacted(payload: Payload) -> bool:
    """`PreCompress` comes before every request, and seldom leads to anything.

    So a compaction is reported once it shows in the transcript: when the model has answered once since.
    """
    answers: set[str] = set()
    for record in transcripts.latest_first(payload, '"gemini"'):
        if record.get("type") == "gemini":
            if prose(record.get("content")) == ACKNOWLEDGEMENT:
                return len(answers) == 1
            answers.add(text(record, "id"))
            if len(answers) > 1:
                break
    return False


def _result(payload: Payload) -> Step | None:
    tool, response = text(payload, "tool_name"), table(field(payload, "tool_response"))
    arguments = table(field(payload, "tool_input"))
    if calls.is_shell(tool):
        output, failed = _ran(prose(response.get("llmContent")))
        return calls.after(tool, arguments, failed=None if response.get("error") else failed, output=output)
    original = text(table(response.get("returnDisplay")), "original_content")
    return calls.after(tool, edits.overwriting(arguments, original), failed=bool(response.get("error")))


def _ran(report: str) -> tuple[str, bool | None]:
    """A finished command is reported as its output and then a line for each fact, but none for code 0."""
    report = report.removeprefix("<untrusted_context>\n").removesuffix("\n</untrusted_context>")
    if not report.startswith("Output: "):
        return "", None
    output, facts = report.removeprefix("Output: "), {}
    for name in reversed(TRAILERS):
        rest, _, last = output.rpartition("\n")
        if last.startswith(f"{name}: "):
            output, facts[name] = rest, last.removeprefix(f"{name}: ")
    failed = None if "Signal" in facts else calls.is_failure(facts.get("Exit Code", 0))
    return ("" if output == "(empty)" else output), failed
