"""Which agent is asking, and where it works."""

from pathlib import Path
from typing import Any

import anyio
from mcp import types
from mcp.server.context import ServerRequestContext
from mcp.shared.exceptions import MCPError
from mcp.shared.message import ServerMessageMetadata
from msgspec.structs import replace

from sidecar.model.requests import Caller
from sidecar.model.uris import path_of

_Context = ServerRequestContext[Any]
_ROOTS_TIMEOUT_S = 3.0
# By part of a client's name. Editors built on VS Code have its name in theirs, so it comes last.
_AGENTS = {
    "claude-code": "claude-code",
    "codex": "codex",
    "gemini-cli": "gemini",
    "cursor": "cursor",
    "windsurf": "windsurf",
    "opencode": "opencode",
    "copilot": "copilot",
    "visual-studio-code": "vscode",
}


class Whereabouts:
    def __init__(self, caller: Caller) -> None:
        self._caller = caller
        self._roots: list[Path] | None = None

    async def roots_changed(self, context: _Context, params: object) -> None:
        self._roots = None

    async def locate(self, context: _Context) -> Caller:
        """Some hosts start their servers in the home folder, so a workspace that they name comes first."""
        caller = replace(
            self._caller,
            agent=_agent_of(context),
            session=_codex_session(context),
            call_id=str(context.request_id),
        )
        if caller.project:
            return caller
        roots = _codex_workspaces(context) or await self._ask_for_roots(context)
        folder = caller.folder
        if not roots or (folder and any(Path(folder).is_relative_to(root) for root in roots)):
            return caller
        return replace(caller, folder=str(roots[0]))

    async def _ask_for_roots(self, context: _Context) -> list[Path]:
        if self._roots is None:
            roots = []
            capabilities = context.session.client_capabilities
            if capabilities and capabilities.roots is not None and context.session.can_send_request:
                on_this_request = ServerMessageMetadata(related_request_id=context.request_id)
                try:
                    with anyio.fail_after(_ROOTS_TIMEOUT_S):
                        listed = await context.session.send_request(
                            types.ListRootsRequest(), types.ListRootsResult, metadata=on_this_request
                        )
                    roots = [path for root in listed.roots if (path := path_of(str(root.uri)))]
                except (MCPError, TimeoutError, ValueError):
                    pass  # The working directory will do.
            self._roots = roots
        return self._roots


def _agent_of(context: _Context) -> str:
    told = context.session.client_params
    name = told.client_info.name.lower().replace(" ", "-") if told else ""
    return next((agent for part, agent in _AGENTS.items() if part in name), "")


def _codex_session(context: _Context) -> str:
    match context.params:
        case {"_meta": {"sessionId": str(session)}}:
            return session
    return ""


def _codex_workspaces(context: _Context) -> list[Path]:
    match context.params:
        case {"_meta": {"x-codex-turn-metadata": {"workspaces": dict(workspaces)}}}:
            return [Path(folder) for folder in workspaces]
    return []
