"""Standard LSP features, so that any editor shows memories without a plugin."""

from collections.abc import Awaitable, Callable
from functools import partial
from pathlib import Path
from typing import Any, TypeVar

import msgspec
from anyio import to_thread
from lsprotocol import types
from msgspec.structs import replace

from sidecar.lsp.connection import Connection
from sidecar.lsp.diagnostics import SOURCE
from sidecar.lsp.protocol import answering, structure
from sidecar.model import requests
from sidecar.model.decoding import decode
from sidecar.model.errors import InvalidInput
from sidecar.model.memory import Memory, State
from sidecar.model.text import plural, valid_unicode, visible
from sidecar.model.uris import path_of
from sidecar.recall import pages
from sidecar.service.channel import explain
from sidecar.service.editing import annotations
from sidecar.service.editing.hints import Hint

SHOW_MEMORY = "sidecar.showMemory"
SHOW_FILE_MEMORIES = "sidecar.showFileMemories"
REMEMBER_RANGE = "sidecar.rememberRange"
_HOVER_MEMORIES = 3
_MAX_UNOPENED_FILES = 1000
_MIN_SELECTION_CHARS = 3  # Helix always has one character selected.
_MAX_MESSAGE_CHARS = 1500
_START = types.Range(types.Position(0, 0), types.Position(0, 0))

_Command = Callable[[Any], Awaitable[object]]
_P = TypeVar("_P")
_R = TypeVar("_R")


class Features:
    def __init__(self, connection: Connection) -> None:
        self._connection = connection
        self._server = connection.server
        self._service = connection.service
        self._uris: dict[Path, str] = {}
        self._is_refreshing = self._is_refresh_owed = False

    def register(self) -> None:
        on = self._connection.on
        on(types.TEXT_DOCUMENT_HOVER, partial(_quietly, self._hover))
        on(types.TEXT_DOCUMENT_CODE_LENS, partial(_quietly, self._code_lens))
        on(types.TEXT_DOCUMENT_CODE_ACTION, partial(_quietly, self._code_actions))
        on(types.WORKSPACE_SYMBOL, partial(_quietly, self._symbols))
        commands: dict[str, _Command] = {
            SHOW_MEMORY: self._show_memory,
            SHOW_FILE_MEMORIES: self._show_file,
            REMEMBER_RANGE: self._remember,
        }
        for name, command in commands.items():
            self._server.command(name)(_as_command(command))

    def expect_hints(self, path: Path, uri: str, *, has_errors: bool) -> None:
        """The editor reports on this file, so it gets the file's hints even if that is not open."""
        if has_errors:
            self._uris.pop(path, None)
            self._uris[path] = uri
            if len(self._uris) > _MAX_UNOPENED_FILES:
                self.withdraw_hints(next(iter(self._uris)))

    def withdraw_hints(self, path: Path) -> None:
        if self._hints(path):
            self._publish(path, [])
        self._uris.pop(path, None)

    def publish_hints(self, path: Path) -> None:
        self._publish(path, self._hints(path))

    def _publish(self, path: Path, hints: list[Hint]) -> None:
        document = self._connection.documents.get(path)
        uri = document.uri if document else self._uris.get(path)
        if uri is not None and not self._connection.is_tap:
            shown = [self._diagnostic(path, hint) for hint in hints]
            self._server.text_document_publish_diagnostics(types.PublishDiagnosticsParams(uri, shown))

    def refresh_lenses(self) -> None:
        """One request at a time, or they would pile up for as long as an editor is suspended."""
        self._is_refresh_owed = self._is_refreshing
        workspace = self._server.client_capabilities.workspace if self._connection.documents else None
        if (
            workspace
            and workspace.code_lens
            and workspace.code_lens.refresh_support
            and self._connection.features.code_lens
            and not self._is_refreshing
        ):
            self._is_refreshing = True
            self._server.workspace_code_lens_refresh(None).add_done_callback(self._refreshed)

    def _refreshed(self, answer: object) -> None:
        self._is_refreshing = False
        if self._is_refresh_owed:
            self.refresh_lenses()

    def _hints(self, path: Path) -> list[Hint]:
        return self._service.editors.hints.hints(path) if self._connection.features.hints else []

    def _diagnostic(self, path: Path, hint: Hint) -> types.Diagnostic:
        document, error = self._connection.documents.get(path), hint.error
        start, end = (
            document.position_from(*place, hint.encoding) if document else types.Position(*place)
            for place in ((error.line, error.column), (error.end_line, error.end_column))
        )
        return types.Diagnostic(
            types.Range(start, end),
            hint.message,
            types.DiagnosticSeverity.Hint,
            source=SOURCE,
            data={"id": hint.id},
        )

    async def _hover(self, params: types.HoverParams) -> types.Hover | None:
        path = path_of(params.text_document.uri)
        document = self._connection.documents.get(path) if path else None
        found = document.name_at(params.position) if document and self._connection.features.hover else None
        caller = await self._connection.caller_for(path) if path and found else None
        if not (document and found and caller):
            return None
        name, span = found
        look = partial(
            annotations.about_symbol, path=str(path), source=document.source, line=span.start.line, name=name
        )
        memories = await self._service.glance(caller, look)
        if not memories:
            return None
        text = pages.digest(memories[:_HOVER_MEMORIES], len(memories), self._service.now())
        return types.Hover(types.MarkupContent(types.MarkupKind.Markdown, text), span)

    async def _code_lens(self, params: types.CodeLensParams) -> list[types.CodeLens]:
        uri = params.text_document.uri
        memories = await self._memories_of(uri) if self._connection.features.code_lens else []
        stale = sum(memory.state is State.STALE for memory in memories)
        title = plural(len(memories), "memory") + (f", {stale} stale" if stale else "")
        return (
            [types.CodeLens(_START, types.Command(title, SHOW_FILE_MEMORIES, arguments=[{"uri": uri}]))]
            if memories
            else []
        )

    async def _code_actions(self, params: types.CodeActionParams) -> list[types.CodeAction]:
        uri, span, context = params.text_document.uri, params.range, params.context
        path = path_of(uri)
        if path is None:
            return []
        actions: dict[str, types.CodeAction] = {}
        for hint in self._hints(path):
            if hint.error.line <= span.end.line and span.start.line <= max(
                hint.error.line, hint.error.end_line
            ):
                title = f"Show the fix from {hint.file}"
                command = types.Command(title, SHOW_MEMORY, arguments=[{"id": hint.id, "project": str(path)}])
                actions[hint.id] = types.CodeAction(
                    title, types.CodeActionKind.QuickFix, [self._diagnostic(path, hint)], command=command
                )
        offered = (
            list(actions.values())
            if not context.only or types.CodeActionKind.QuickFix in context.only
            else []
        )
        # Only when asked by hand, or every selection would light the editor's bulb.
        is_asked = context.trigger_kind != types.CodeActionTriggerKind.Automatic and not context.only
        document = (
            self._connection.documents.get(path) if is_asked and self._connection.features.remember else None
        )
        if document and len(document.text_in(span).strip()) >= _MIN_SELECTION_CHARS:
            command = types.Command("Remember this", REMEMBER_RANGE, arguments=[{"uri": uri, "range": span}])
            offered.append(types.CodeAction("Remember this", command=command))
        return offered

    async def _symbols(self, params: types.WorkspaceSymbolParams) -> list[types.SymbolInformation]:
        if not self._connection.features.symbols:
            return []
        found: dict[str, Memory] = {}
        folders: list[Path | None] = [*self._connection.editor.territory.folders] or [None]
        for folder in folders:
            look = partial(annotations.matching, query=valid_unicode(params.query))
            found |= {
                memory.id: memory
                for memory in await self._service.glance(self._connection.caller_in(folder), look)
            }
        now = self._service.now()
        return [
            types.SymbolInformation(
                types.Location(await self._write_page(memory.id, pages.page(memory, now)), _START),
                visible(memory.title),
                types.SymbolKind.String,
                container_name=f"sidecar {memory.kind}" + (f", pack {memory.pack}" if memory.pack else ""),
            )
            for memory in found.values()
        ]

    async def _show_memory(self, argument: Any) -> None:
        page = await self._service.page(*await self._connection.placed(decode(argument, requests.ById)))
        await self._show(page.id, page.markdown)

    async def _show_file(self, argument: Any) -> None:
        uri, now = str(argument.get("uri")), self._service.now()
        shown = [pages.page(memory, now) for memory in await self._memories_of(uri)]
        await self._show(
            f"memories of {uri.rpartition('/')[2]}", "\n".join(shown) or "This file has no memories.\n"
        )

    async def _remember(self, argument: Any) -> object:
        """A plugin adds the user's own sentence as `text`, and then says itself what was done."""
        path = path_of(str(argument.get("uri")))
        document = self._connection.documents.get(path) if path else None
        caller = await self._connection.caller_for(path) if path else None
        if path is None or caller is None:
            raise InvalidInput("only code from a saved file in the workspace can be remembered")
        if document is None:
            raise InvalidInput("the file is too large, or is not open")
        span = structure(argument.get("range"), types.Range)
        quote = partial(
            annotations.selection,
            path=path,
            source=document.source,
            first=span.start.line,
            selected=document.text_in(span),
        )
        request = await self._service.glance(caller, quote)
        if said := str(argument.get("text") or "").strip():
            request = replace(request, title=None, text=f"{said}\n\n{request.text}")
        written = await self._service.record(caller, request)
        if "text" not in argument:
            self._tell(f"Remembered: {written.title}")
        return msgspec.to_builtins(written)

    async def _memories_of(self, uri: str) -> list[Memory]:
        path = path_of(uri)
        caller = await self._connection.caller_for(path) if path else None
        return (
            await self._service.glance(caller, partial(annotations.about_file, path=str(path)))
            if caller
            else []
        )

    async def _show(self, name: str, markdown: str) -> None:
        window = self._server.client_capabilities.window
        # Helix 25 shows a document when asked, but does not say that it can.
        if self._connection.client == "helix" or (
            window and window.show_document and window.show_document.support
        ):
            uri = await self._write_page(name, markdown)
            self._server.window_show_document(types.ShowDocumentParams(uri, take_focus=True))
        else:
            self._tell(markdown[:_MAX_MESSAGE_CHARS])

    async def _write_page(self, name: str, markdown: str) -> str:
        return (await to_thread.run_sync(self._service.views.write, name, markdown)).as_uri()

    def _tell(self, message: str) -> None:
        self._server.window_show_message(types.ShowMessageParams(types.MessageType.Info, message))


async def _quietly(handler: Callable[[_P], Awaitable[_R]], params: _P) -> _R | None:
    """An editor asks for these unbidden, and would put each failure in front of the user."""
    try:
        return await handler(params)
    except Exception as error:
        explain(error, "an editor's request")
        return None


def _as_command(command: _Command) -> Callable[..., Awaitable[object]]:
    async def run(*arguments: Any) -> object:
        with answering("an editor's command"):
            if len(arguments) != 1 or not isinstance(arguments[0], dict):
                raise InvalidInput("the command takes one object")
            return await command(arguments[0])

    return run
