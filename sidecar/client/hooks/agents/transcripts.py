"""The end of an agent's transcript, for what its payloads leave out."""

from __future__ import annotations

import os

from sidecar.client.hooks.agents.fields import table, text

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator

    from sidecar.client.hooks.step import Payload

# One record may hold a command's whole output.
TAIL_BYTES = 4 << 20


def latest_first(payload: Payload, *snippets: str) -> Iterator[Payload]:
    """The records whose lines contain one of the snippets. The rest are never parsed."""
    tail = _tail(text(payload, "transcript_path"))
    wanted = [snippet.encode(errors="replace") for snippet in snippets]
    end = len(tail)
    while end > 0:
        start = tail.rfind(b"\n", 0, end)
        line = tail[start + 1 : end]
        if any(snippet in line for snippet in wanted):
            yield table(line)
        end = start


def closing_message(payload: Payload) -> str:
    """Of Copilot CLI or VS Code. Empty if the transcript has not yet caught up with the turn's end."""
    for record in latest_first(payload, '"assistant.message"', '"user.message"'):
        data = table(record.get("data"))
        if record.get("type") == "user.message":
            break
        if record.get("type") == "assistant.message":
            return "" if data.get("toolRequests") or record.get("agentId") else text(data, "content")
    return ""


def _tail(path: str) -> bytes:
    if not os.path.isfile(path):
        return b""
    try:
        with open(path, "rb") as file:
            file.seek(max(0, os.path.getsize(path) - TAIL_BYTES))
            return file.read(TAIL_BYTES)
    except OSError:
        return b""
