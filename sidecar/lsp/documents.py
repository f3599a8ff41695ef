"""An editor's open documents, and positions in them.

pygls also breaks lines at form feeds and U+2028, which shifts every position after one.
"""

import re
from collections.abc import Sequence

from lsprotocol import types
from pygls.workspace import PositionCodec, TextDocument

_LINE = re.compile(r"[^\r\n]*(?:\r\n?|\n)|[^\r\n]+")
_NAME = re.compile(r"[\w$]+")
_MAX_LINE_CHARS = 10_000


class Document(TextDocument):
    _is_edited = False

    def apply_change(self, change: types.TextDocumentContentChangeEvent) -> None:
        super().apply_change(change)
        self._is_edited = True

    def mark_saved(self, text: str | None) -> str | None:
        """Returns the text, if it was edited since the last save."""
        was_edited, self._is_edited = self._is_edited, False
        self._source = self.source if text is None else text
        return self.source if was_edited else None

    @property
    def lines(self) -> Sequence[str]:
        return _LINE.findall(self.source)

    def text_in(self, span: types.Range) -> str:
        return self.source[self._offset(span.start) : self._offset(span.end)]

    def name_at(self, position: types.Position) -> tuple[str, types.Range] | None:
        lines = self.lines
        if position.line >= len(lines) or len(lines[position.line]) > _MAX_LINE_CHARS:
            return None
        line = lines[position.line]
        column = _column(line, position.character, self.position_codec)
        for match in _NAME.finditer(line):
            if match.start() <= column <= match.end():
                start, end = (self.position_codec.client_num_units(line[:edge]) for edge in match.span())
                return match[0], types.Range(
                    types.Position(position.line, start), types.Position(position.line, end)
                )
        return None

    def position_from(self, line: int, column: int, encoding: str) -> types.Position:
        """A position that another connection gave, in this one's units."""
        if encoding != self.position_codec.encoding:
            text = "".join(self.lines[line : line + 1])
            column = self.position_codec.client_num_units(
                text[: _column(text, column, PositionCodec(encoding))]
            )
        return types.Position(line, column)

    def _offset(self, position: types.Position) -> int:
        lines = self.lines
        line = "".join(lines[position.line : position.line + 1]).rstrip("\r\n")
        return sum(map(len, lines[: position.line])) + _column(line, position.character, self.position_codec)

    def _apply_incremental_change(self, change: types.TextDocumentContentChangePartial) -> None:
        start, end = self._offset(change.range.start), self._offset(change.range.end)
        self._source = self.source[:start] + change.text + self.source[end:]


def _column(line: str, units: int, codec: PositionCodec) -> int:
    """How many characters so many code units are."""
    if line.isascii():
        return min(units, len(line))
    name, width = {"utf-8": ("utf-8", 1), "utf-32": ("utf-32-le", 4)}.get(
        codec.encoding or "", ("utf-16-le", 2)
    )
    return len(line.encode(name, "replace")[: units * width].decode(name, "ignore"))
