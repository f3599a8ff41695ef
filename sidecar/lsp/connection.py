"""What the handlers of one editor's connection share."""

import os
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import TypeVar

from anyio import to_thread
from lsprotocol import types
from msgspec.structs import replace

from sidecar.lsp.documents import Document
from sidecar.lsp.protocol import Server
from sidecar.model.requests import Caller, Request
from sidecar.model.settings import EditorSettings
from sidecar.service.editing.editor import EditorSession
from sidecar.service.service import Service

_R = TypeVar("_R", bound=Request)


class Connection:
    def __init__(self, server: Server, service: Service, caller: Caller, editor: EditorSession) -> None:
        self.server = server
        self.service = service
        self.editor = editor
        self.documents: dict[Path, Document] = {}
        self.client = ""
        self.options: dict[str, object] = {}
        """The editor's `initializationOptions`."""
        self._caller = caller

    @property
    def encoding(self) -> str:
        """What a position's column counts."""
        return types.PositionEncodingKind(self.server.workspace.position_encoding or "utf-16").value

    @property
    def is_tap(self) -> bool:
        """Whether it only reports, and shows nothing."""
        return self.options.get("tap") is True

    @property
    def features(self) -> EditorSettings:
        """The user's settings, less what this editor has turned off."""
        off = [name for name in EditorSettings.__struct_fields__ if self.options.get(name) is False]
        return replace(self.service.settings.editor, **dict.fromkeys(off, False))

    def on(self, method: str, handler: Callable[..., object], options: object = None) -> None:
        # pygls sets attributes on a handler, which a bound method does not allow and a partial does.
        self.server.feature(method, options)(partial(handler))

    def caller_in(self, folder: Path | None) -> Caller:
        return self._caller if folder is None else replace(self._caller, folder=str(folder))

    async def placed(self, request: _R) -> tuple[Caller, _R]:
        """A request may name any file of the workspace as its project. Without, it is the first folder's."""
        named = Path(path) if (path := request.project) and os.path.isabs(path) and "\0" not in path else None
        if named and (caller := await self.caller_for(named / "_" if os.path.isdir(named) else named)):
            return caller, replace(request, project=None)
        return self.caller_in(next(iter(self.editor.territory.folders), None)), request

    async def caller_for(self, path: Path) -> Caller | None:
        """None for a file outside the workspace."""
        checkout = await to_thread.run_sync(self.editor.territory.checkout_of, path)
        return self.caller_in(checkout.root) if checkout else None
