"""Reading a Markdown file and its front matter, as people and programs really save them."""

import json
import re
from collections.abc import Iterator
from typing import Any

from msgspec import Struct

from sidecar.model.errors import InvalidInput
from sidecar.model.text import decode_file, with_line_feeds

_MAX_DEPTH = 20
_MAX_REPAIRS = 50
# A row of `=` is left out: alone, it underlines a heading.
_CONFLICT = re.compile(r"^(?:<{7}|>{7}|\|{7})(?: |$)", re.MULTILINE)
_OPENING = re.compile(r"\s*^---[ \t]*\n", re.MULTILINE)
_CLOSING = re.compile(r"^(?:---|\.\.\.)[ \t]*(?:\n|\Z)", re.MULTILINE)
_KEY = re.compile(r"""^[ \t]*["']?\w[\w .-]{0,60}["']?:(?:\s|$)""", re.MULTILINE)
_FIELD = re.compile(r"(?P<start>[ \t]*(?:- +|\w[\w .-]*:[ \t]*))(?P<value>\S.*)")
_WORD_AFTER_HASH = re.compile(r"[ \t]*#\S")


class Page(Struct, frozen=True):
    fields: dict[str, Any]
    """Strings, and lists and tables of them. Keys are in lower case, with `_` for a dash or a space."""
    body: str
    """All that follows the front matter, with line feeds for line ends."""
    body_line: int


class _Broken(Exception):
    def __init__(self, row: int, problem: str) -> None:
        self.row = row
        self.problem = problem


def read_page(content: bytes, *, lenient: bool = False) -> Page:
    """Conflict markers are an error. So is broken front matter, unless it is to be read as far as it goes."""
    text = with_line_feeds(decode_file(content))
    if marker := _CONFLICT.search(text):
        line = _line_at(text, marker.start())
        raise InvalidInput(f"line {line}: a merge conflict's marker; resolve the conflict")
    opening = _OPENING.match(text)
    if opening is None:
        return Page({}, text, 1)
    start = opening.end()
    first_line = _line_at(text, start)
    if closing := _CLOSING.search(text, start):
        end, body_start = closing.span()
    elif not _KEY.match(text[start:]):
        return Page({}, text, 1)
    elif lenient:
        end = body_start = start + len(text[start:].partition("\n\n")[0])
    else:
        raise InvalidInput(f"line {first_line - 1}: the front matter is never closed; end it with `---`")
    matter = text[start:end]
    # Prose between two rules.
    if matter.strip() and not _KEY.search(matter):
        return Page({}, text, 1)
    try:
        fields = _repaired(matter.rstrip("\n").split("\n"), lenient)
    except _Broken as broken:
        raise InvalidInput(f"line {first_line + broken.row}: broken front matter: {broken.problem}") from None
    return Page(fields, text[body_start:], _line_at(text, body_start))


def _line_at(text: str, index: int) -> int:
    return text.count("\n", 0, index) + 1


def _repaired(rows: list[str], lenient: bool) -> dict[str, Any]:
    """Quote each value that YAML trips over, such as `a: b` or `*.py`, and try again."""
    for _ in range(_MAX_REPAIRS):
        try:
            return _parse(rows)
        except _Broken as broken:
            row = broken.row = min(broken.row, len(rows) - 1)
            if (quoted := _quoted(rows[row], lenient)) != rows[row]:
                rows[row] = quoted
            elif not lenient:
                raise
            else:
                rows[next((at for at in range(row, 0, -1) if rows[at]), 0)] = ""
    if lenient:
        return {}
    raise _Broken(0, "too many values need quotes")


def _quoted(row: str, lenient: bool) -> str:
    if row.startswith("\t"):
        return row.expandtabs(2)
    field = _FIELD.fullmatch(row.rstrip())
    if field is None or _is_quoted(field["value"]) or (field["value"][0] in "\"'[{" and not lenient):
        return row
    return f"{field['start'].rstrip()} {json.dumps(field['value'], ensure_ascii=False)}"


def _is_quoted(value: str) -> bool:
    return len(value) > 1 and value[0] == value[-1] == '"'


def _parse(rows: list[str]) -> dict[str, Any]:
    import yaml

    # Events, not objects: nothing is given a type, and no alias is expanded.
    text = "\n".join(rows) + "\n"
    events = yaml.parse(text, getattr(yaml, "CBaseLoader", yaml.BaseLoader))
    try:
        first = next((event for event in events if isinstance(event, yaml.NodeEvent)), None)
        fields = {} if first is None else _value(first, events, rows, 0)
        list(events)
    except yaml.MarkedYAMLError as error:
        # What was left open is at fault, not the place where that came to light.
        is_open = any(word in (error.context or "") for word in ("flow", "quoted", "simple key"))
        mark = (error.context_mark if is_open else None) or error.problem_mark
        problem = "a quote or a bracket is not closed" if is_open else "expected `name: value`"
        if "simple key" in (error.context or ""):
            problem = "expected `name: value`"
        raise _Broken(mark.line if mark else 0, problem) from None
    except yaml.reader.ReaderError:
        row = next((at for at, row in enumerate(rows) if not row.expandtabs().isprintable()), 0)
        raise _Broken(row, "it holds a control character") from None
    if not isinstance(fields, dict):
        raise _Broken(next(at for at, row in enumerate(rows) if row), "expected `name: value`")
    return fields


def _value(event: Any, events: Iterator[Any], rows: list[str], depth: int) -> Any:
    import yaml

    row = min(event.start_mark.line, len(rows) - 1)
    if event.anchor or event.tag:
        raise _Broken(row, "a value that starts with `*`, `&` or `!` needs quotes")
    if depth > _MAX_DEPTH:
        raise _Broken(row, "it is nested too deeply")
    if isinstance(event, yaml.ScalarEvent):
        # YAML would take the end of `Fixed in #12` for a comment.
        is_bare = not event.style and event.end_mark is not None and event.end_mark.line == row
        if is_bare and event.end_mark and _WORD_AFTER_HASH.match(rows[row], event.end_mark.column):
            raise _Broken(row, "a value with `#` in it needs quotes")
        return event.value
    items = []
    while not isinstance(inner := next(events), yaml.CollectionEndEvent):
        items.append((inner.start_mark.line, _value(inner, events, rows, depth + 1)))
    if isinstance(event, yaml.SequenceStartEvent):
        return [item for _, item in items]
    table: dict[str, Any] = {}
    for (at, name), (_, item) in zip(items[::2], items[1::2], strict=True):
        if not isinstance(name, str):
            raise _Broken(at, "expected `name: value`")
        if table.setdefault(re.sub(r"[\s-]+", "_", name.strip().lower()), item) != item:
            raise _Broken(at, "a name is given twice, with different values")
    return table
