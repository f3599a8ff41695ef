"""The entries that have each agent run `sidecar hook`. `client/hooks/agents` reads what they send.

None is asynchronous: the order of steps matters, and a reply that comes a turn late is of no use.
"""

from sidecar.client.hooks.agents.calls import COORDINATE

Entries = dict[str, dict[str, object]]

# A hook ends itself within a second. This is for a machine too busy to start it.
TIMEOUT_SECONDS = 10
CODEX_SESSION_END_SECONDS = 3  # The most that Codex allows.


def entries(agent: str, command: str) -> Entries:
    """For each event, the item to append to its list. `command` is shell text that ends before the agent."""
    make = {
        "claude-code": _claude_code,
        "codex": _codex,
        "gemini": _gemini,
        "cursor": _cursor,
        "copilot": _copilot,
        "windsurf": _windsurf,
    }[agent]
    return make(f"{command} {agent}")


def _claude_code(command: str) -> Entries:
    """Compaction is heard as a `SessionStart`, which can be answered."""
    tools = "Bash|PowerShell|Read|Edit|MultiEdit|Write|NotebookEdit"
    matchers = {
        "SessionStart": "",
        "UserPromptSubmit": "",
        "PreToolUse": f"{tools}|mcp__sidecar__{COORDINATE}|mcp__plugin_sidecar_sidecar__{COORDINATE}",
        "PostToolUse": tools,
        "PostToolUseFailure": "Bash|PowerShell",
        "SubagentStart": "",
        "SubagentStop": "",
        "TaskCompleted": "",
        "Notification": "",
        "Stop": "",
        "SessionEnd": "",
    }
    return {event: _group(command, matcher, TIMEOUT_SECONDS) for event, matcher in matchers.items()}


def _codex(command: str) -> Entries:
    """Codex asks the user to trust an entry anew whenever its text changes."""
    tools = "Bash|apply_patch"
    matchers = {
        "SessionStart": "",
        "UserPromptSubmit": "",
        "PreToolUse": tools,
        "PostToolUse": tools,
        "SubagentStart": "",
        "SubagentStop": "",
        "Stop": "",
    }
    groups = {event: _group(command, matcher, TIMEOUT_SECONDS) for event, matcher in matchers.items()}
    return groups | {"SessionEnd": _group(command, "", CODEX_SESSION_END_SECONDS)}


def _gemini(command: str) -> Entries:
    matchers = {
        "SessionStart": "",
        "BeforeAgent": "",
        "BeforeTool": f"^(run_shell_command|write_file|replace|mcp_sidecar_{COORDINATE})$",
        "AfterTool": "^(run_shell_command|read_file|write_file|replace)$",
        "PreCompress": "",
        "Notification": "",
        "AfterAgent": "",
        "SessionEnd": "",
    }
    milliseconds = TIMEOUT_SECONDS * 1000
    return {event: _group(command, matcher, milliseconds) for event, matcher in matchers.items()}


def _cursor(command: str) -> Entries:
    """Only `afterFileEdit` tells what an edit replaced, and only `afterAgentResponse` what was said."""
    matchers = {
        "sessionStart": "",
        "beforeSubmitPrompt": "",
        "preToolUse": f"Shell|Write|MCP:{COORDINATE}",
        "postToolUse": "Shell|Read|Write",
        "postToolUseFailure": "Shell",
        "afterFileEdit": "",
        "subagentStart": "",
        "subagentStop": "",
        "preCompact": "",
        "afterAgentResponse": "",
        "sessionEnd": "",
    }
    return {
        event: _matching(matcher) | {"command": command, "timeout": TIMEOUT_SECONDS}
        for event, matcher in matchers.items()
    }


def _copilot(command: str) -> Entries:
    """Copilot CLI's payloads name no event. VS Code reads this file too, and ignores its matchers."""
    matchers = {
        "sessionStart": "",
        "userPromptSubmitted": "",
        "userPromptTransformed": "",
        "preToolUse": f"bash|powershell|create|edit|str_replace_editor|apply_patch|sidecar-{COORDINATE}",
        "postToolUse": "bash|powershell|view|create|edit|str_replace_editor|apply_patch",
        "postToolUseFailure": "",
        "subagentStart": "",
        "subagentStop": "",
        "preCompact": "",
        "notification": "",
        "agentStop": "",
        "sessionEnd": "",
    }
    return {
        event: _matching(matcher)
        | {
            "type": "command",
            # Any other exit code turns the tool call back, as would happen to all once sidecar is removed.
            "command": f"{command} {event} || true",
            "powershell": f"try {{ & {command} {event} }} catch {{}}; exit 0",
            "timeoutSec": TIMEOUT_SECONDS,
        }
        for event, matcher in matchers.items()
    }


def _windsurf(command: str) -> Entries:
    """Nothing printed reaches the model, so the guard's warning is shown to the person."""
    events = (
        "pre_user_prompt",
        "pre_run_command",
        "post_run_command",
        "post_read_code",
        "post_write_code",
        "post_cascade_response",
    )
    return {event: {"command": command, "show_output": event == "pre_run_command"} for event in events}


def _group(command: str, matcher: str, timeout: int) -> dict[str, object]:
    return _matching(matcher) | {"hooks": [{"type": "command", "command": command, "timeout": timeout}]}


def _matching(matcher: str) -> dict[str, object]:
    return {"matcher": matcher} if matcher else {}
