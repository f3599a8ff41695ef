"""One adapter for each agent: its payloads as steps, and sidecar's answers in the form that it takes."""

from __future__ import annotations

import os
import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from sidecar.client.hooks.step import Adapter, Payload

NAMES = ("claude-code", "codex", "gemini", "cursor", "copilot", "vscode", "windsurf", "opencode", "openclaw")


def adapter_for(agent: str, payload: Payload) -> tuple[str, Adapter] | None:
    """The agent that really sent the payload, and its adapter. None for a name that is not known."""
    if agent not in NAMES:
        return None
    host = _host(agent, payload)
    module = f"{__name__}.{host.replace('-', '_')}"
    __import__(module)
    return host, sys.modules[module]


def _host(agent: str, payload: Payload) -> str:
    """Cursor, Copilot CLI and VS Code may run Claude Code's entries, and the last two share a file."""
    if agent not in ("claude-code", "copilot", "vscode"):
        return agent
    if "cursor_version" in payload or "workspace_roots" in payload:
        return "cursor"
    if agent == "claude-code" and ("timestamp" not in payload or "permission_mode" in payload):
        return agent
    is_named = "hook_event_name" in payload or "hookEventName" in payload
    # Copilot CLI imitates VS Code's payloads for entries with VS Code's names.
    is_imitated = "tool_result" in payload or "COPILOT_CLI" in os.environ
    return (
        "vscode" if is_named and isinstance(payload.get("timestamp"), str) and not is_imitated else "copilot"
    )
