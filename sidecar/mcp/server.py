"""One agent's connection, in the handshake protocol or the stateless one: the SDK tells them apart."""

from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import suppress
from typing import Any, cast

import anyio
from mcp import types
from mcp.server.context import ServerRequestContext
from mcp.server.lowlevel import NotificationOptions, Server
from mcp.server.stdio import stdio_server
from mcp.shared.exceptions import MCPError

from sidecar import __version__
from sidecar.client.transport import INVALID_PARAMS
from sidecar.mcp import prompts, resources
from sidecar.mcp.tools import INSTRUCTIONS, TOOLS, describe_tools
from sidecar.mcp.whereabouts import Whereabouts
from sidecar.model.coordination import Coordinate
from sidecar.model.decoding import decode
from sidecar.model.requests import Caller, Context
from sidecar.model.spellings import read_call
from sidecar.model.text import valid_json, valid_unicode
from sidecar.service.channel import Channel, explain
from sidecar.service.service import Service

_Context = ServerRequestContext[Any]


async def serve(channel: Channel, service: Service, caller: Caller) -> None:
    whereabouts = Whereabouts(caller)
    server = build_server(service, whereabouts.locate)
    server.add_notification_handler(
        "notifications/roots/list_changed", types.NotificationParams, whereabouts.roots_changed
    )
    lines = cast("anyio.AsyncFile[str]", _TextFile(channel))
    # They change with an upgrade, which the forwarder outlives and tells of.
    changing = NotificationOptions(prompts_changed=True, resources_changed=True, tools_changed=True)
    async with stdio_server(lines, lines) as (incoming, outgoing):
        await server.run(incoming, outgoing, server.create_initialization_options(changing))


def build_server(service: Service, locate: Callable[[_Context], Awaitable[Caller]]) -> Server[Any]:
    handlers = _Handlers(service, locate)
    server: Server[Any] = Server(
        "sidecar",
        version=__version__,
        instructions=INSTRUCTIONS,
        on_list_tools=handlers.list_tools,
        on_call_tool=handlers.call_tool,
        on_list_resources=handlers.list_resources,
        on_list_resource_templates=handlers.list_templates,
        on_read_resource=handlers.read_resource,
        on_list_prompts=handlers.list_prompts,
        on_get_prompt=handlers.get_prompt,
    )
    server.middleware.clear()  # The SDK's tracing, which nothing collects.
    return server


def readable(message: bytes) -> str:
    """Half an emoji, as a model's cut-off text can end in, would fail the whole message in the SDK."""
    text = message.decode(errors="replace")
    with suppress(ValueError, RecursionError):  # The SDK says what is wrong with it.
        return valid_json(text) if "\\ud" in text.lower() else text
    return text


class _Handlers:
    def __init__(self, service: Service, locate: Callable[[_Context], Awaitable[Caller]]) -> None:
        self._service = service
        self._locate = locate

    async def list_tools(self, context: _Context, params: object) -> types.ListToolsResult:
        return types.ListToolsResult(tools=describe_tools())

    async def call_tool(self, context: _Context, params: types.CallToolRequestParams) -> types.CallToolResult:
        tool = TOOLS.get(params.name)
        if tool is None:
            raise MCPError(
                INVALID_PARAMS, f"unknown tool {params.name[:60]!r}; use one of: {', '.join(TOOLS)}"
            )
        failed = False
        try:
            arguments = params.arguments
            request = read_call(arguments) if tool.request is Coordinate else decode(arguments, tool.request)
            caller = await self._locate(context)
            text = await tool.call(self._service, caller, request)
            if not isinstance(request, Coordinate):
                is_brief = isinstance(request, Context)
                text = self._service.notifier.add_to_call(caller, request.project, text, is_brief=is_brief)
        except Exception as error:
            text, failed = explain(error, params.name)[1], True
        # Text only: given structured content too, several hosts show the model that instead.
        return types.CallToolResult(content=[types.TextContent(text=valid_unicode(text))], is_error=failed)

    async def list_resources(self, context: _Context, params: object) -> types.ListResourcesResult:
        return types.ListResourcesResult(resources=resources.RESOURCES)

    async def list_templates(self, context: _Context, params: object) -> types.ListResourceTemplatesResult:
        return types.ListResourceTemplatesResult(resource_templates=resources.TEMPLATES)

    async def read_resource(
        self, context: _Context, params: types.ReadResourceRequestParams
    ) -> types.ReadResourceResult:
        try:
            text = await resources.read(self._service, await self._locate(context), params.uri)
        except Exception as error:
            raise MCPError(*explain(error, "resources/read")) from None
        contents = types.TextResourceContents(uri=params.uri, mime_type=resources.MIME_TYPE, text=text)
        return types.ReadResourceResult(contents=[contents])

    async def list_prompts(self, context: _Context, params: object) -> types.ListPromptsResult:
        return types.ListPromptsResult(prompts=prompts.PROMPTS)

    async def get_prompt(
        self, context: _Context, params: types.GetPromptRequestParams
    ) -> types.GetPromptResult:
        try:
            text = await prompts.get(
                self._service, await self._locate(context), params.name, params.arguments or {}
            )
        except Exception as error:
            raise MCPError(*explain(error, "prompts/get")) from None
        content = types.TextContent(text=valid_unicode(text))
        return types.GetPromptResult(messages=[types.PromptMessage(role="user", content=content)])


class _TextFile:
    """As much of a text file as the SDK's standard-stream transport uses."""

    def __init__(self, channel: Channel) -> None:
        self._channel = channel

    async def __aiter__(self) -> AsyncIterator[str]:
        async for line in self._channel:
            yield readable(line)

    async def write(self, text: str) -> None:
        await self._channel.send(text.encode())

    async def flush(self) -> None:
        """Nothing is buffered."""
