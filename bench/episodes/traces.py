"""What real language servers said during each episode. One line of `traces.jsonl` is one episode."""

from collections.abc import Iterable
from pathlib import Path
from typing import Self

import msgspec
from msgspec import Struct

from bench.episodes.script import DATA, HALVES
from sidecar.client.transport import Message

_ROOT = "$ROOT"


class Diagnostic(Struct, frozen=True, array_like=True):
    span: tuple[int, int, int, int]
    severity: int
    source: str
    code: str | int | None
    message: str

    @classmethod
    def from_lsp(cls, sent: Message, root: Path) -> Self:
        start, end = sent["range"]["start"], sent["range"]["end"]
        span = (start["line"], start["character"], end["line"], end["character"])
        message = sent["message"].replace(root.as_posix(), _ROOT)
        return cls(span, sent.get("severity", 1), sent.get("source", ""), sent.get("code"), message)

    def to_lsp(self, root: Path) -> Message:
        start, end = ({"line": line, "character": column} for line, column in (self.span[:2], self.span[2:]))
        return {
            "range": {"start": start, "end": end},
            "severity": self.severity,
            "source": self.source,
            "message": self.message.replace(_ROOT, root.as_posix()),
        } | ({} if self.code is None else {"code": self.code})


class Report(Struct, frozen=True, array_like=True):
    """A file's whole list, from all servers, as an editor forwards it."""

    beat: int
    delay_ms: int
    file: str
    diagnostics: list[Diagnostic]


class Trace(Struct, frozen=True):
    episode: str
    fingerprint: str
    versions: dict[str, str]
    reports: list[Report]


def read_traces() -> dict[str, Trace]:
    decoder = msgspec.json.Decoder(Trace)
    paths = [_path(half) for half in HALVES if _path(half).exists()]
    return {trace.episode: trace for path in paths for trace in decoder.decode_lines(path.read_bytes())}


def write_traces(half: str, traces: Iterable[Trace]) -> None:
    _path(half).write_bytes(msgspec.json.Encoder().encode_lines(traces))


def _path(half: str) -> Path:
    return DATA / half / "traces.jsonl"
