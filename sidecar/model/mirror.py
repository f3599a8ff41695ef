"""What may be asked of the Markdown mirror, and what it answers."""

from typing import Literal

from msgspec import Struct

from sidecar.model.requests import Request

MirrorAction = Literal["status", "on", "off", "trust", "untrust"]


class MirrorRequest(Request, frozen=True, kw_only=True):
    action: MirrorAction = "status"


class MirrorStatus(Struct, frozen=True, kw_only=True):
    folder: str
    on: bool = False
    trusted: bool = False
    files: int = 0
    inherited: int = 0
    """Memories that are as the repository worded them."""
    behind: int = 0
    """While it is on, memories whose file is missing from this working tree or is another version."""
    problems: list[str] = []
