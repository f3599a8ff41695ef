"""The lists that editors send in `sidecar/diagnostics`."""

import msgspec
from lsprotocol import types
from msgspec import Struct

from sidecar.model.events import Diagnostic

SOURCE = "sidecar"
_MAX_INDEX = 2**31 - 1


class _Position(Struct):
    line: int = 0
    character: int = 0


class _Range(Struct):
    start: _Position
    end: _Position | None = None


class _Code(Struct):
    """How VS Code spells a code that has a link."""

    value: int | str


class _Diagnostic(Struct):
    message: str
    range: _Range | None = None
    severity: int | None = None
    code: int | str | _Code | None = None
    source: str | None = None


def read_errors(listed: list[object], *, with_warnings: bool) -> list[Diagnostic] | None:
    """None for a list that cannot be read. It must not pass for an empty one, which could be a fix."""
    try:
        diagnostics = msgspec.convert(listed, list[_Diagnostic], strict=False)
    except msgspec.ValidationError:
        return None
    least = types.DiagnosticSeverity.Warning if with_warnings else types.DiagnosticSeverity.Error
    return [_error(one) for one in diagnostics if (one.severity or 1) <= least and one.source != SOURCE]


def _error(diagnostic: _Diagnostic) -> Diagnostic:
    code = diagnostic.code.value if isinstance(diagnostic.code, _Code) else diagnostic.code
    span = diagnostic.range or _Range(_Position())
    start, end = span.start, span.end or span.start
    line, column, end_line, end_column = (
        min(max(index, 0), _MAX_INDEX) for index in (start.line, start.character, end.line, end.character)
    )
    return Diagnostic(
        message=diagnostic.message,
        source=diagnostic.source or "",
        code="" if code is None else str(code),
        line=line,
        column=column,
        end_line=end_line,
        end_column=end_column,
    )
