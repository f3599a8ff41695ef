"""What an editor and its language server say to each other, retold as an editor would tell sidecar."""

from collections import deque
from collections.abc import Iterable, Iterator
from enum import Enum
from typing import Any

from sidecar.client import framing
from sidecar.client.reports import Reports
from sidecar.client.transport import Message, notification

_COPIED = {
    "textDocument/didOpen",
    "textDocument/didChange",
    "textDocument/didSave",
    "textDocument/didClose",
    "workspace/didChangeWorkspaceFolders",
}
_INITIALIZE = "initialize"
_PULL_DOCUMENT = "textDocument/diagnostic"
_PULL_WORKSPACE = "workspace/diagnostic"
_PUSHED = object()
_MAX_AWAITED = 1000
_MAX_HELD = 100


class Side(Enum):
    EDITOR = "editor"
    SERVER = "server"


def overhear(chunks: Iterable[tuple[Side, bytes]]) -> Iterator[Message]:
    """The messages for the daemon, given both streams in the order in which they passed."""
    splitters = {side: framing.FrameSplitter() for side in Side}
    listener = _Listener()
    for side, chunk in chunks:
        for body in splitters[side].feed(chunk):
            if isinstance(body, bytes):
                yield from listener.hear(side, body)


class _Listener:
    def __init__(self) -> None:
        self._awaited: dict[object, Message] = {}
        self._reports = Reports()
        self._has_begun = False
        # The daemon's `initialize` waits for the server's choice of encoding, and the rest for that.
        self._held: deque[Message] = deque(maxlen=_MAX_HELD)

    def hear(self, side: Side, body: bytes) -> Iterator[Message]:
        if side is Side.SERVER and not self._awaited and b"publishDiagnostics" not in body:
            return  # Completions and semantic tokens are large, and not worth parsing.
        message = framing.parse(body)
        if isinstance(message, framing.BadMessage):
            return
        for retold in self._from_editor(message) if side is Side.EDITOR else self._from_server(message):
            if self._has_begun:
                yield retold
            else:
                self._held.append(retold)

    def _from_editor(self, message: Message) -> Iterator[Message]:
        match message:
            case {"method": method, "id": request_id, "params": dict()}:
                if method in (_INITIALIZE, _PULL_DOCUMENT, _PULL_WORKSPACE):
                    self._awaited[request_id] = message
                if len(self._awaited) > _MAX_AWAITED:
                    del self._awaited[next(iter(self._awaited))]
            case {"method": method} if method in _COPIED:
                yield notification(method, message.get("params"))

    def _from_server(self, message: Message) -> Iterator[Message]:
        match message:
            case {
                "method": "textDocument/publishDiagnostics",
                "params": {"uri": str(uri), "diagnostics": list(diagnostics)},
            }:
                yield self._diagnosed(uri, _PUSHED, diagnostics)
            case {"method": "$/progress", "params": {"token": int() | str() as token, "value": part}}:
                for request in self._awaited.values():
                    if request["params"].get("partialResultToken") == token:
                        yield from self._pulled(request, part)
            case {"method": _}:
                return  # The server's own requests have ids too, which may equal the editor's.
            case {"id": request_id} if request_id in self._awaited:
                request = self._awaited.pop(request_id)
                if request["method"] != _INITIALIZE:
                    yield from self._pulled(request, message.get("result"))
                elif "result" in message and not self._has_begun:
                    self._has_begun = True
                    yield _initialize(request["params"], _encoding(message["result"]))
                    yield notification("initialized", {})
                    while self._held:
                        yield self._held.popleft()

    def _pulled(self, request: Message, result: object) -> Iterator[Message]:
        provider = str(request["params"].get("identifier"))
        for uri, report in _reports_in(request, result):
            match uri, report:
                case str(), {"kind": "full", "items": list(diagnostics)}:
                    yield self._diagnosed(uri, provider, diagnostics)
                case str(), {"kind": "unchanged"} if request["method"] == _PULL_DOCUMENT:
                    # The file may have been closed since, and the daemon have forgotten its errors.
                    if known := self._reports.union(uri):
                        yield notification("sidecar/diagnostics", {"uri": uri, "diagnostics": known})

    def _diagnosed(self, uri: str, provider: object, diagnostics: list[Any]) -> Message:
        self._reports.replace(uri, provider, diagnostics)
        return notification("sidecar/diagnostics", {"uri": uri, "diagnostics": self._reports.union(uri)})


def _reports_in(request: Message, result: object) -> Iterator[tuple[Any, object]]:
    match request, result:
        case {"params": {"textDocument": {"uri": uri}}}, dict(report):
            yield uri, report
            if isinstance(related := report.get("relatedDocuments"), dict):
                yield from related.items()
        case _, {"items": list(reports)}:
            yield from ((report.get("uri"), report) for report in reports if isinstance(report, dict))


def _initialize(editors: Message, encoding: str) -> Message:
    workspace = {
        name: editors[name] for name in ("rootUri", "rootPath", "workspaceFolders") if name in editors
    }
    params = workspace | {
        "processId": None,
        "capabilities": {"general": {"positionEncodings": [encoding]}},
        "initializationOptions": {"tap": True},
    }
    return notification(_INITIALIZE, params) | {"id": 0}


def _encoding(initialized: object) -> str:
    match initialized:
        # The second is clangd's, from before LSP had a way to say it.
        case {"capabilities": {"positionEncoding": str(encoding)}} | {"offsetEncoding": str(encoding)}:
            return encoding
    return "utf-16"
