"""What an editor tells the service."""

from collections.abc import Sequence
from pathlib import Path

from msgspec import Struct

from sidecar.model.events import Diagnostic


class Opened(Struct, frozen=True):
    path: Path
    text: str


class Edited(Struct, frozen=True):
    path: Path
    text: str


class Saved(Struct, frozen=True):
    path: Path
    text: str | None
    """None if the editor did not say, and the file is then read."""


class Diagnosed(Struct, frozen=True):
    path: Path
    errors: Sequence[Diagnostic]
    encoding: str = "utf-16"
    source: str | None = None


class Closed(Struct, frozen=True):
    path: Path


Notice = Opened | Edited | Saved | Diagnosed | Closed
