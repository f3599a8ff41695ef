"""Things observed. Events are cheap, expire, and are never recalled themselves."""

from datetime import datetime
from enum import StrEnum

from msgspec import Struct


class Diagnostic(Struct, frozen=True, kw_only=True, omit_defaults=True):
    """An error that an editor shows."""

    message: str
    source: str = ""
    code: str = ""
    line: int = 0
    """Counted from zero."""
    column: int = 0
    end_line: int = 0
    end_column: int = 0


class EventType(StrEnum):
    SAVE = "save"
    DIAGNOSTICS = "diagnostics"


class Event(Struct, frozen=True, kw_only=True):
    id: str
    type: EventType
    time: datetime
    file: str = ""
    diagnostics: tuple[Diagnostic, ...] = ()
