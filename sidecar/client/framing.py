"""How MCP and LSP delimit JSON-RPC messages on standard streams."""

import json
import re
from collections.abc import Iterator
from typing import IO, NoReturn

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
            refusal = _too_large(line)
            while line and not line.endswith(b"\n"):
                line = stream.readline(_CHUNK_BYTES)
            yield refusal
        elif line.strip():
            yield _parse(line)


def read_frames(stream: IO[bytes]) -> Iterator[Message | BadMessage]:
    """LSP: headers, a blank line, then as many bytes as `Content-Length` says."""
    length = None
    in_headers = False
    while line := stream.readline(_CHUNK_BYTES):
        if line.strip():
            in_headers = True
            if match := _CONTENT_LENGTH.search(line):
                length = int(match[1])
            continue
        if length is None:
            if in_headers:
                yield BadMessage(PARSE_ERROR, "the message has no Content-Length header")
        elif length > MAX_MESSAGE_BYTES:
            chunk = stream.read(_CHUNK_BYTES)
            yield _too_large(chunk)
            while chunk and (length := length - len(chunk)):
                chunk = stream.read(min(length, _CHUNK_BYTES))
        else:
            yield _parse(stream.read(length))
        length, in_headers = None, False


def as_line(body: bytes) -> bytes:
    return body.rstrip(b"\n") + b"\n"


def as_frame(body: bytes) -> bytes:
    body = body.rstrip(b"\n")
    return b"Content-Length: %d\r\n\r\n%b" % (len(body), body)


FRAMINGS = {"mcp": (read_lines, as_line), "lsp": (read_frames, as_frame)}


def _parse(body: bytes) -> Message | BadMessage:
    try:
        message = json.loads(body.decode("utf-8-sig", "replace"), parse_constant=_refuse_constant)
        _check_depth(message)
    except RecursionError:
        return BadMessage(PARSE_ERROR, "the message is nested too deeply", _leading_id(body))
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


def _refuse_constant(name: str) -> NoReturn:
    raise ValueError(f"{name} is not a JSON value")


def _too_large(start: bytes) -> BadMessage:
    problem = f"the message is over the limit of {MAX_MESSAGE_BYTES >> 20} MB"
    return BadMessage(INVALID_REQUEST, problem, _leading_id(start))


def _leading_id(start: bytes) -> object:
    """The id of a message that cannot be parsed whole, so that its sender is not left waiting."""
    match = _LEADING_ID.match(start[:1024])
    if match is None:
        return None
    return int(match[1]) if match[1].isdigit() else match[1].decode().strip('"')
