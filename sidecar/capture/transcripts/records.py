"""The records of a JSON Lines file that may be cut short or damaged, and what a reader makes of them."""

import io
import json
import math
import time
from collections.abc import Iterator
from datetime import UTC, datetime
from itertools import islice
from pathlib import Path
from typing import Protocol

from msgspec import Struct

from sidecar.client.hooks.agents.fields import table, text
from sidecar.client.hooks.step import Payload, Step
from sidecar.client.hooks.words import opts_out

_MAX_LINE_CHARS = 32 * 2**20
_SEARCHED_CHARS = 100_000
_CLOCKS_DIFFER_BY_S = 86400


class Header(Struct, frozen=True):
    folder: str
    """Where the conversation began. Empty if that is not known."""
    time: float
    is_subagents: bool


class Reader(Protocol):
    """A module for one agent's format."""

    AGENT: str

    def usual_files(self) -> Iterator[Path]: ...

    def header_in(self, record: Payload, path: Path) -> Header | None:
        """None unless the record shows the file to be this agent's."""

    def steps_in(self, records: Iterator[Payload], path: Path) -> Iterator[Step]:
        """Each message of the agent's is a `stop`. A time is 0 where there is none."""


class Records:
    """Iterating raises `OSError` if the file cannot be read."""

    def __init__(self, path: Path) -> None:
        self.unreadable = 0
        self.opt_outs: list[float] = []
        """The times after which an unreadable line asks not to be remembered."""
        self._path = path

    def __iter__(self) -> Iterator[Payload]:
        last: Payload = {}
        for line in self._lines():
            if record := table(line):
                last = record if "timestamp" in record else last
                yield record
            elif line != "{}":
                self.unreadable += 1
                if opts_out(line[:_SEARCHED_CHARS]):
                    self.opt_outs.append(time_of(last))

    def opening(self, most_lines: int, most_chars: int) -> Iterator[Payload]:
        """Those at the start. The rest is not read, since it may be no transcript at all."""
        return filter(None, map(table, islice(self._lines(most_chars), most_lines)))

    def _lines(self, most_chars: float = math.inf) -> Iterator[str]:
        with self._path.open("rb") as file:
            encoding = json.detect_encoding(file.peek(4)[:4])
            lines = io.TextIOWrapper(file, encoding, errors="replace")
            starts_line = True
            while most_chars > 0 and (piece := lines.readline(_MAX_LINE_CHARS)):
                # A crash can leave a run of zeros, and joining files leaves a byte order mark.
                if starts_line and (line := piece.strip("\0\ufeff\x1a \t\n")):
                    yield line
                starts_line, most_chars = piece.endswith("\n"), most_chars - len(piece)


def time_of(record: Payload, key: str = "timestamp") -> float:
    """0 if it has none, or one in the future, which would outrank all that is said until then."""
    try:
        told = datetime.fromisoformat(text(record, key))
        seconds = told.replace(tzinfo=told.tzinfo or UTC).timestamp()
    except (ValueError, OverflowError):
        return 0
    return seconds if 0 < seconds < time.time() + _CLOCKS_DIFFER_BY_S else 0
