"""One editor's connection: its documents go to the service, and its requests are answered."""

from collections.abc import Awaitable, Callable, Sequence
from functools import partial
from pathlib import Path
from typing import Any

import anyio
import msgspec
from anyio.abc import TaskGroup
from lsprotocol import types

from sidecar.lsp.connection import Connection
from sidecar.lsp.diagnostics import read_errors
from sidecar.lsp.documents import Document
from sidecar.lsp.features import Features
from sidecar.lsp.protocol import Server, answering
from sidecar.model import requests
from sidecar.model.decoding import decode
from sidecar.model.requests import Caller
from sidecar.model.uris import path_of
from sidecar.service.channel import Channel, explain
from sidecar.service.editing.notices import Closed, Diagnosed, Edited, Opened, Saved
from sidecar.service.service import Service
from sidecar.service.ticks import tick

_MAX_DOCUMENT_CHARS = 2_000_000
_MAX_DOCUMENTS = 5_000
_MAX_OPEN_CHARS = 100_000_000
_Handler = Callable[[Service, Caller, Any], Awaitable[object]]
REQUESTS: dict[str, tuple[type[requests.Request], _Handler]] = {
    "sidecar/recall": (requests.Recall, Service.recall),
    "sidecar/fetch": (requests.Fetch, Service.fetch),
    "sidecar/record": (requests.Record, Service.record),
    "sidecar/lookup": (requests.Lookup, Service.lookup),
    "sidecar/page": (requests.ById, Service.page),
    "sidecar/status": (requests.Request, Service.status),
    "sidecar/pause": (requests.Request, Service.pause),
    "sidecar/resume": (requests.Request, Service.resume),
}


async def serve(channel: Channel, service: Service, caller: Caller) -> None:
    editors = service.editors
    async with editors.session(caller) as editor, anyio.create_task_group() as tasks:
        connection = Connection(Server(), service, caller, editor)
        features = Features(connection)
        features.register()
        _Session(connection, features, tasks).register()
        with editors.hints.listening(features.publish_hints), editors.listening(features.refresh_lenses):
            await connection.server.serve(channel)


class _Session:
    def __init__(self, connection: Connection, features: Features, tasks: TaskGroup) -> None:
        self._connection = connection
        self._features = features
        self._tasks = tasks
        self._server = connection.server
        self._service = connection.service
        self._editor = connection.editor
        self._documents = connection.documents
        self._watches: dict[Path | None, bool] = {}
        """Each folder that is being looked at, and whether it is to be looked at again."""

    def register(self) -> None:
        on = self._connection.on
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
        self._editor.territory.folders = [path for uri in uris if (path := path_of(uri))]
        self._connection.client = params.client_info.name if params.client_info else ""
        if isinstance(params.initialization_options, dict):
            self._connection.options = params.initialization_options
        self._watch_folders()

    def _folders_changed(self, params: types.DidChangeWorkspaceFoldersParams) -> None:
        removed = {path_of(folder.uri) for folder in params.event.removed}
        added = [path for folder in params.event.added if (path := path_of(folder.uri))]
        self._editor.territory.folders = [
            folder for folder in self._editor.territory.folders if folder not in removed
        ] + added
        self._watch_folders()

    def _opened(self, params: types.DidOpenTextDocumentParams) -> None:
        uri, text = params.text_document.uri, params.text_document.text
        if (path := path_of(uri)) is None:
            return
        if path not in self._documents and not self._has_room():
            limit = f"{_MAX_DOCUMENTS:,} open files or {_MAX_OPEN_CHARS:,} characters"
            problem = f"sidecar does not follow {uri}: the editor is at the limit of {limit}"
            self._connection.server.window_log_message(
                types.LogMessageParams(types.MessageType.Warning, problem)
            )
            return
        if len(text) <= _MAX_DOCUMENT_CHARS:
            self._documents[path] = Document(uri, text, self._connection.encoding)
        self._editor.tell(Opened(path, text))
        # Another connection, such as a tap, may have reported the file's errors already.
        self._features.publish_hints(path)

    def _has_room(self) -> bool:
        chars = sum(len(document.source) for document in self._documents.values())
        return len(self._documents) < _MAX_DOCUMENTS and chars < _MAX_OPEN_CHARS

    def _changed(self, params: types.DidChangeTextDocumentParams) -> None:
        if (path := path_of(params.text_document.uri)) and (document := self._documents.get(path)):
            for change in params.content_changes:
                document.apply_change(change)
            self._editor.tell(Edited(path, document.source))
            if len(document.source) > _MAX_DOCUMENT_CHARS:
                del self._documents[path]

    def _saved(self, params: types.DidSaveTextDocumentParams) -> None:
        if path := path_of(params.text_document.uri):
            document = self._documents.get(path)
            unsaved = document.mark_saved(params.text) if document else None
            self._editor.tell(Saved(path, unsaved if params.text is None else params.text))
            self._watch(self._editor.territory.folders or [path.parent])

    def _closed(self, params: types.DidCloseTextDocumentParams) -> None:
        if path := path_of(params.text_document.uri):
            self._features.withdraw_hints(path)
            self._documents.pop(path, None)
            self._editor.tell(Closed(path))

    def _diagnosed(self, params: Any) -> None:
        match params:
            case {"uri": str(uri), "diagnostics": list(listed)} if path := path_of(uri):
                errors = read_errors(listed, with_warnings=self._service.settings.capture.warnings)
                if errors is not None:
                    self._features.expect_hints(path, uri, has_errors=bool(errors))
                    document = self._documents.get(path)
                    self._editor.tell(
                        Diagnosed(
                            path, errors, self._connection.encoding, document.source if document else None
                        )
                    )

    async def _answer(self, method: str, params: Any) -> object:
        request_type, handle = REQUESTS[method]
        with answering(method):
            caller, request = await self._connection.placed(decode(params, request_type))
            await self._editor.flush()
            return msgspec.to_builtins(await handle(self._service, caller, request))

    def _watch_folders(self, params: object = None) -> None:
        self._watch(self._editor.territory.folders or [None])

    def _watch(self, folders: Sequence[Path | None]) -> None:
        async def watch(folder: Path | None) -> None:
            while self._watches[folder]:
                self._watches[folder] = False
                try:
                    await self._service.watch(self._connection.caller_in(folder))
                except Exception as error:
                    explain(error, "watching a workspace")
                await tick()  # An editor may save at every pause in typing.
            del self._watches[folder]

        for folder in folders:
            if folder not in self._watches:
                self._tasks.start_soon(watch, folder)
            self._watches[folder] = True
