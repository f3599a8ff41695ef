"""An editor's open documents, and positions in them.

pygls's own also break lines at form feeds and U+2028, which shifts every position after one, and
split the whole text again for each of a formatter's thousand edits.
"""

import re

from lsprotocol import types

_LINE_END = re.compile(r"(?<=\n)|(?<=\r)(?!\n)")
_NAME = re.compile(r"[\w$]+")
_MAX_LINE_CHARS = 10_000
_CODECS = {"utf-8": ("utf-8", 1), "utf-16": ("utf-16-le", 2), "utf-32": ("utf-32-le", 4)}


class Document:
    def __init__(self, uri: str, text: str, encoding: str) -> None:
        self.uri = uri
        self._encoding = encoding
        self._is_edited = False
        self._source: str | None = None
        self._lines: list[str] = []
        self._set(text)

    @property
    def source(self) -> str:
        if self._source is None:
            self._source = "".join(self._lines)
        return self._source

    def apply_change(self, change: types.TextDocumentContentChangeEvent) -> None:
        self._is_edited = True
        if not isinstance(change, types.TextDocumentContentChangePartial):
            self._set(change.text)
            return
        (first, start), (last, end) = self._place(change.range.start), self._place(change.range.end)
        text = self._lines[first][:start] + change.text + self._lines[last][end:]
        if first and text.startswith("\n"):  # It may complete a lone carriage return above.
            first, text = first - 1, self._lines[first - 1] + text
        lines = _LINE_END.split(text)
        # Only the document's last line is without a line end.
        self._lines[first : last + 1] = lines if last == len(self._lines) - 1 else lines[:-1]
        self._source = None

    def mark_saved(self, text: str | None) -> str | None:
        """Returns the text, if it was edited since the last save."""
        was_edited, self._is_edited = self._is_edited, False
        if text is not None and text != self.source:
            self._set(text)
        return self.source if was_edited else None

    def text_in(self, span: types.Range) -> str:
        (first, start), (last, end) = self._place(span.start), self._place(span.end)
        return "".join([*self._lines[first:last], self._lines[last][:end]])[start:] if first <= last else ""

    def name_at(self, position: types.Position) -> tuple[str, types.Range] | None:
        number, column = self._place(position)
        line = self._lines[number]
        if number != position.line or len(line) > _MAX_LINE_CHARS:
            return None
        for match in _NAME.finditer(line):
            if match.start() <= column <= match.end():
                start, end = (
                    types.Position(number, _units(line[:edge], self._encoding)) for edge in match.span()
                )
                return match[0], types.Range(start, end)
        return None

    def position_from(self, line: int, column: int, encoding: str) -> types.Position:
        """A position that another connection gave, in this one's units."""
        if encoding != self._encoding:
            text = "".join(self._lines[line : line + 1])
            column = _units(text[: _characters(text, column, encoding)], self._encoding)
        return types.Position(line, column)

    def _set(self, text: str) -> None:
        self._source = text
        self._lines = _LINE_END.split(text)

    def _place(self, position: types.Position) -> tuple[int, int]:
        """A line and a count of characters. A position past an end is at that end."""
        if position.line >= len(self._lines):
            return len(self._lines) - 1, len(self._lines[-1])
        line = self._lines[position.line].rstrip("\r\n")
        return position.line, _characters(line, position.character, self._encoding)


def _units(text: str, encoding: str) -> int:
    codec, width = _CODECS[encoding]
    return len(text.encode(codec, "replace")) // width


def _characters(line: str, units: int, encoding: str) -> int:
    codec, width = _CODECS[encoding]
    return len(line.encode(codec, "replace")[: units * width].decode(codec, "ignore"))
