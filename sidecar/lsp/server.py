"""One editor's connection: its documents go to the service, and its requests are answered."""

from collections.abc import Awaitable, Callable, Sequence
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any

import anyio
import msgspec
from anyio.abc import TaskGroup
from lsprotocol import types
from msgspec import Struct
from pygls.exceptions import JsonRpcException

from sidecar.lsp.protocol import Server
from sidecar.model import requests
from sidecar.model.events import Diagnostic
from sidecar.model.requests import Caller
from sidecar.model.uris import path_of
from sidecar.service.channel import Channel, explain
from sidecar.service.editor import Closed, Diagnosed, EditorSession, Opened, Saved
from sidecar.service.service import Service

_Handler = Callable[[Service, Caller, Any], Awaitable[object]]
REQUESTS: dict[str, tuple[type[requests.Request], _Handler]] = {
    "sidecar/recall": (requests.Recall, Service.recall),
    "sidecar/fetch": (requests.Fetch, Service.fetch),
    "sidecar/record": (requests.Record, Service.record),
}


class _Position(Struct):
    line: int = 0


class _Range(Struct):
    start: _Position


class _Code(Struct):
    """How VS Code spells a code that has a link."""

    value: int | str


class _Diagnostic(Struct):
    message: str
    range: _Range | None = None
    severity: int | None = None
    code: int | str | _Code | None = None
    source: str | None = None


async def serve(channel: Channel, service: Service, caller: Caller) -> None:
    async with service.editor(caller) as editor, anyio.create_task_group() as tasks:
        server = Server()
        _Session(server, service, caller, editor, tasks).register()
        await server.serve(channel)


class _Session:
    def __init__(
        self, server: Server, service: Service, caller: Caller, editor: EditorSession, tasks: TaskGroup
    ) -> None:
        self._server = server
        self._service = service
        self._caller = caller
        self._editor = editor
        self._tasks = tasks
        self._edited: set[Path] = set()
        self._uris: dict[Path, str] = {}

    def register(self) -> None:
        # pygls sets attributes on a handler, which a bound method does not allow and a partial does.
        def on(method: str, handler: Callable[..., object], options: object = None) -> None:
            self._server.feature(method, options)(partial(handler))

        on(types.INITIALIZE, self._initialize)
        on(types.WORKSPACE_DID_CHANGE_WORKSPACE_FOLDERS, self._folders_changed)
        on(types.TEXT_DOCUMENT_DID_OPEN, self._opened)
        on(types.TEXT_DOCUMENT_DID_CHANGE, self._changed)
        on(types.TEXT_DOCUMENT_DID_SAVE, self._saved, types.SaveOptions(include_text=True))
        on(types.TEXT_DOCUMENT_DID_CLOSE, self._closed)
        on("sidecar/diagnostics", self._diagnosed)
        on("sidecar/commit", self._watch_folders)
        for method in REQUESTS:
            on(method, partial(self._answer, method))

    def _initialize(self, params: types.InitializeParams) -> None:
        workspace = self._server.workspace
        uris = list(workspace.folders) or [workspace.root_uri or ""]
        self._editor.folders = [path for uri in uris if (path := path_of(uri))]
        self._watch_folders()

    def _folders_changed(self, params: types.DidChangeWorkspaceFoldersParams) -> None:
        removed = {path_of(folder.uri) for folder in params.event.removed}
        added = [path for folder in params.event.added if (path := path_of(folder.uri))]
        self._editor.folders = [folder for folder in self._editor.folders if folder not in removed] + added
        self._watch_folders()

    def _opened(self, params: types.DidOpenTextDocumentParams) -> None:
        if path := path_of(params.text_document.uri):
            self._uris[path] = params.text_document.uri
            self._edited.discard(path)
            self._editor.tell(Opened(path, params.text_document.text))

    def _changed(self, params: types.DidChangeTextDocumentParams) -> None:
        if (path := path_of(params.text_document.uri)) and path in self._uris:
            self._edited.add(path)

    def _saved(self, params: types.DidSaveTextDocumentParams) -> None:
        if path := path_of(params.text_document.uri):
            self._editor.tell(Saved(path, self._unsaved(path) if params.text is None else params.text))
            self._edited.discard(path)
            self._watch(self._editor.folders or [path.parent])

    def _closed(self, params: types.DidCloseTextDocumentParams) -> None:
        if path := path_of(params.text_document.uri):
            self._uris.pop(path, None)
            self._edited.discard(path)
            self._editor.tell(Closed(path))

    def _diagnosed(self, params: Any) -> None:
        match params:
            case {"uri": str(uri), "diagnostics": list(listed)} if path := path_of(uri):
                # A list that cannot be read must not pass for an empty one, which would be a fix.
                with suppress(msgspec.ValidationError):
                    diagnostics = msgspec.convert(listed, list[_Diagnostic], strict=False)
                    errors = [_error(entry) for entry in diagnostics if _is_error(entry)]
                    self._editor.tell(Diagnosed(path, errors, self._unsaved(path)))

    async def _answer(self, method: str, params: Any) -> object:
        request_type, handle = REQUESTS[method]
        try:
            request = requests.decode(params, request_type)
            await self._editor.flush()
            caller = self._caller_in(next(iter(self._editor.folders), None))
            return msgspec.to_builtins(await handle(self._service, caller, request))
        except Exception as error:
            code, message = explain(error, method)
            raise JsonRpcException(message, code) from None

    def _unsaved(self, path: Path) -> str | None:
        if path not in self._edited:
            return None
        return self._server.workspace.get_text_document(self._uris[path]).source

    def _caller_in(self, folder: Path | None) -> Caller:
        return self._caller if folder is None else msgspec.structs.replace(self._caller, folder=str(folder))

    def _watch_folders(self, params: object = None) -> None:
        self._watch(self._editor.folders or [None])

    def _watch(self, folders: Sequence[Path | None]) -> None:
        async def watch(caller: Caller) -> None:
            try:
                await self._service.watch(caller)
            except Exception as error:
                explain(error, "watching a workspace")

        for folder in folders:
            self._tasks.start_soon(watch, self._caller_in(folder))


def _is_error(diagnostic: _Diagnostic) -> bool:
    return diagnostic.severity in (None, types.DiagnosticSeverity.Error) and diagnostic.source != "sidecar"


def _error(diagnostic: _Diagnostic) -> Diagnostic:
    code = diagnostic.code.value if isinstance(diagnostic.code, _Code) else diagnostic.code
    return Diagnostic(
        message=diagnostic.message,
        source=diagnostic.source or "",
        code="" if code is None else str(code),
        line=diagnostic.range.start.line if diagnostic.range else 0,
    )
