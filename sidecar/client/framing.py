"""How MCP and LSP delimit JSON-RPC messages on standard streams."""

import json
import math
import re
from collections.abc import Iterator
from typing import IO

from sidecar.client.transport import INVALID_REQUEST, PARSE_ERROR, Message, error_reply

MAX_MESSAGE_BYTES = 16 * 2**20
_CHUNK_BYTES = 2**16
_MAX_DEPTH = 100
# Searched for, not matched: after a frame with a wrong length, the header follows stray bytes.
_CONTENT_LENGTH = re.compile(rb"content-length:[ \t]*(\d{1,15})\s*$", re.IGNORECASE)
_LEADING_ID = re.compile(rb'\s*\{[^{\[]*?"id"\s*:\s*(\d{1,15}|"[\w.:-]{1,100}")')


class BadMessage:
    """A frame that cannot be passed on, and the error that answers it."""

    def __init__(self, code: int, problem: str, request_id: object = None) -> None:
        self.reply = error_reply(request_id, code, problem)


def read_lines(stream: IO[bytes]) -> Iterator[Message | BadMessage]:
    """MCP: one message a line."""
    while line := stream.readline(MAX_MESSAGE_BYTES + 1):
        if len(line) > MAX_MESSAGE_BYTES:
            yield _too_large(line)  # First, since the line may never end.
            while line and not line.endswith(b"\n"):
                line = stream.readline(_CHUNK_BYTES)
        elif line.strip():
            yield parse(line)


def read_frames(stream: IO[bytes]) -> Iterator[Message | BadMessage]:
    splitter = FrameSplitter()
    while chunk := (
        stream.read(min(splitter.awaited_bytes, _CHUNK_BYTES))
        if splitter.awaited_bytes
        else stream.readline(_CHUNK_BYTES)
    ):
        for body in splitter.feed(chunk):
            yield parse(body) if isinstance(body, bytes) else body
    if splitter.awaited_bytes:
        yield BadMessage(PARSE_ERROR, "the message is shorter than its Content-Length")


class FrameSplitter:
    """LSP: headers, a blank line, then as many bytes as `Content-Length` says."""

    def __init__(self) -> None:
        self.awaited_bytes = 0
        """How much of a body is still to come."""
        self._line = b""
        self._in_headers = False
        self._length: int | None = None
        self._pieces: list[bytes] | None = None
        """None while a body that is too large goes by."""

    def feed(self, chunk: bytes) -> Iterator[bytes | BadMessage]:
        """The bodies that this chunk completes."""
        start = 0
        while start < len(chunk):
            if self.awaited_bytes:
                end = start + self.awaited_bytes
                yield from self._take_body(chunk[start:end])
            else:
                end = chunk.find(b"\n", start) + 1 or len(chunk)
                self._line = (self._line + chunk[start:end])[-_CHUNK_BYTES:]
                if self._line.endswith(b"\n"):
                    yield from self._take_header()
            start = end

    def _take_header(self) -> Iterator[bytes | BadMessage]:
        line, self._line = self._line, b""
        if line.strip():
            self._in_headers = True
            if match := _CONTENT_LENGTH.search(line):
                self._length = int(match[1])
            return
        if self._length:
            self.awaited_bytes, self._pieces = self._length, []
        elif self._length == 0:
            yield b""
        elif self._in_headers:
            yield BadMessage(PARSE_ERROR, "the message has no Content-Length header")
        self._length, self._in_headers = None, False

    def _take_body(self, piece: bytes) -> Iterator[bytes | BadMessage]:
        if self._pieces is not None and self.awaited_bytes > MAX_MESSAGE_BYTES:
            self._pieces = None
            yield _too_large(piece)
        self.awaited_bytes -= len(piece)
        if self._pieces is not None:
            self._pieces.append(piece)
            if not self.awaited_bytes:
                body, self._pieces = b"".join(self._pieces), None
                yield body


def as_line(body: bytes) -> bytes:
    return body.rstrip(b"\n") + b"\n"


def as_frame(body: bytes) -> bytes:
    body = body.rstrip(b"\n")
    return b"Content-Length: %d\r\n\r\n%b" % (len(body), body)


FRAMINGS = {"mcp": (read_lines, as_line), "lsp": (read_frames, as_frame)}


def parse(body: bytes) -> Message | BadMessage:
    try:
        message = json.loads(body.decode("utf-8-sig", "replace"), parse_constant=_finite, parse_float=_finite)
        _check_depth(message)
    except RecursionError:
        problem = f"the message is nested too deeply; the limit is {_MAX_DEPTH} levels"
        return BadMessage(PARSE_ERROR, problem, _leading_id(body))
    except ValueError as error:
        return BadMessage(PARSE_ERROR, f"the message is not valid JSON: {error}")
    if not isinstance(message, dict):
        return BadMessage(INVALID_REQUEST, "a message must be one JSON object; batches are not supported")
    request_id = message.get("id")
    if request_id is not None and type(request_id) not in (int, str):
        return BadMessage(INVALID_REQUEST, "`id` must be a whole number or a string")
    if message.get("jsonrpc") != "2.0":
        return BadMessage(INVALID_REQUEST, '`jsonrpc` must be "2.0"', request_id)
    is_reply = "method" not in message and ("result" in message or "error" in message)
    if not is_reply and not isinstance(message.get("method"), str):
        return BadMessage(INVALID_REQUEST, "`method` must be a string", request_id)
    return message


def _check_depth(message: object) -> None:
    """What only just parses here could overflow the stack where it is encoded or parsed again."""
    level = [message]
    for _ in range(_MAX_DEPTH):
        nested = (
            item.values() if isinstance(item, dict) else item
            for item in level
            if isinstance(item, dict | list)
        )
        level = [child for children in nested for child in children]
        if not level:
            return
    raise RecursionError


def _finite(spelling: str) -> float:
    """Any other would be passed on as a word that JSON does not have."""
    if not math.isfinite(number := float(spelling)):
        raise ValueError(f"{spelling[:20]} is not a finite number")
    return number


def _too_large(start: bytes) -> BadMessage:
    problem = f"the message is over the limit of {MAX_MESSAGE_BYTES >> 20} MB"
    return BadMessage(INVALID_REQUEST, problem, _leading_id(start))


def _leading_id(start: bytes) -> object:
    """The id of a message that cannot be parsed whole, so that its sender is not left waiting."""
    match = _LEADING_ID.match(start[:1024])
    if match is None:
        return None
    return int(match[1]) if match[1].isdigit() else match[1].decode().strip('"')
