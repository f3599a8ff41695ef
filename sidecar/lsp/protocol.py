"""pygls, made fit to serve one of many editors inside a daemon."""

import json
import logging
import math
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import cache
from typing import Any, TypeVar

import anyio
from anyio.streams.memory import MemoryObjectSendStream
from cattrs import Converter
from lsprotocol import converters, types
from pygls.exceptions import JsonRpcException
from pygls.lsp.server import LanguageServer
from pygls.protocol import JsonRPCNotification, JsonRPCRequestMessage, LanguageServerProtocol, lsp_method

from sidecar import __version__
from sidecar.client.transport import INVALID_PARAMS, INVALID_REQUEST, encode, error_reply
from sidecar.model.errors import InvalidInput
from sidecar.service.channel import Channel, explain

_SERVER_NOT_INITIALIZED = -32002
_T = TypeVar("_T")
_log = logging.getLogger(__name__)


class Server(LanguageServer):
    def __init__(self) -> None:
        super().__init__("sidecar", __version__, protocol_cls=_Protocol, converter_factory=_converter)

    def report_server_error(self, error: Exception, source: object) -> None:
        """Stock pygls puts a message box in front of the user, and logs the text of their files."""
        if isinstance(error, JsonRpcException) and error.code != INVALID_PARAMS:
            _log.info("an editor's message failed with code %d", error.code)

    async def serve(self, channel: Channel) -> None:
        """Returns when the editor has no more to send."""
        outbox, outgoing = anyio.create_memory_object_stream[bytes](math.inf)

        async def deliver() -> None:
            with outgoing:
                async for line in outgoing:
                    await channel.send(line)

        self.protocol.set_writer(_Writer(outbox), include_headers=False)
        async with anyio.create_task_group() as tasks:
            tasks.start_soon(deliver)
            with outbox:
                async for line in channel:
                    self._dispatch(json.loads(line), outbox.send_nowait)

    def _dispatch(self, message: dict[str, Any], reply: Callable[[bytes], None]) -> None:
        """pygls leaves a request unanswered if it is malformed, too early or too late."""
        assert isinstance(self.protocol, _Protocol)
        method, request_id = message.get("method"), message.get("id")
        refusal = self.protocol.refusal(method)
        if refusal is None:
            try:
                self.protocol.handle_message(self.protocol.structure_message(message))
            except Exception:
                refusal = INVALID_PARAMS, f"the parameters of {method} are not as the protocol requires"
        if refusal is not None and method is not None and request_id is not None:
            reply(encode(error_reply(request_id, *refusal)))


@contextmanager
def answering(request_name: str) -> Iterator[None]:
    """A failure inside becomes the error that the editor is sent."""
    try:
        yield
    except Exception as error:
        code, message = explain(error, request_name)
        raise JsonRpcException(message, code) from None


def structure(value: object, into: type[_T]) -> _T:
    try:
        return _converter().structure(value, into)
    except Exception:
        raise InvalidInput(f"an argument is not a valid {into.__name__}") from None


class _Protocol(LanguageServerProtocol):
    @lsp_method(types.TEXT_DOCUMENT_DID_OPEN)
    def lsp_text_document__did_open(self, params: Any) -> Any:
        """The handlers keep the documents: see `documents`."""
        yield self.fm.features[types.TEXT_DOCUMENT_DID_OPEN], (params,), None

    @lsp_method(types.TEXT_DOCUMENT_DID_CHANGE)
    def lsp_text_document__did_change(self, params: Any) -> Any:
        yield self.fm.features[types.TEXT_DOCUMENT_DID_CHANGE], (params,), None

    @lsp_method(types.EXIT)
    def lsp_exit(self, *args: Any) -> None:  # type: ignore[override]
        """Stock pygls calls `sys.exit`, which would end the daemon for everyone."""

    def refusal(self, method: str | None) -> tuple[int, str] | None:
        if self._shutdown:
            return INVALID_REQUEST, "the server has been shut down"
        if self._workspace is None and method != types.INITIALIZE:
            return _SERVER_NOT_INITIALIZED, "send `initialize` first"
        return None


class _Writer:
    def __init__(self, outbox: MemoryObjectSendStream[bytes]) -> None:
        self._outbox = outbox

    def write(self, data: bytes) -> None:
        with suppress(anyio.ClosedResourceError):  # The editor left before its answer was ready.
            self._outbox.send_nowait(data + b"\n")

    def close(self) -> None:
        """The connection belongs to the daemon."""


@cache
def _converter() -> Converter:
    """Shared, because it compiles code for each type it meets. Custom methods get plain dicts."""
    converter = converters.get_converter()
    converter.register_structure_hook(
        JsonRPCRequestMessage, lambda data, cls: cls(data["id"], data["method"], "2.0", data.get("params"))
    )
    converter.register_structure_hook(
        JsonRPCNotification, lambda data, cls: cls(data["method"], "2.0", data.get("params"))
    )
    return converter
