"""JSON, with the comments and trailing commas that editors allow."""

import json
import re
from typing import Any

from sidecar.connect.formats.brackets import BracketedDocument, Member

_DECODER = json.JSONDecoder()
_MOST_MISSES = 20  # Each time that it fails, it has gone through all the text up to there.
_JSON5_WORD = re.compile(r"""'((?:[^'\\\n]|\\.)*)'|"((?:[^"\\\n]|\\.)*)"|([\w$.+-]+)""", re.DOTALL)
_JSON5_NUMBER = re.compile(r"[+-]?(0[xX][\da-fA-F]+|(\d+(\.\d*)?|\.\d+)([eE][+-]?\d+)?|Infinity|NaN)")


class JsonDocument(BracketedDocument):
    GAP = re.compile(r"(?:\s+|//[^\r\n]*|/\*.*?\*/)*+", re.DOTALL)

    def spell(self, value: dict[str, Any]) -> str:
        return json.dumps(value, ensure_ascii=False, indent=2) + "\n"

    def _parse(self) -> Any:
        start, self._misses = self._skip(0), 0
        if start == len(self.text):
            self._top = None
            return {}
        value, end = self._value(start)
        if self._skip(end) < len(self.text):
            raise self._problem_at(self._skip(end), "expected the end of the file")
        self._top = Member("", start, start, end)
        return value

    def _root(self) -> Member | None:
        return self._top

    def _members(self, container: Member) -> list[Member]:
        return [member for member, _ in self._contents(container.value_start)[0]]

    def _value(self, start: int) -> tuple[Any, int]:
        if self.text.startswith(("{", "["), start):
            if self._misses < _MOST_MISSES:
                try:
                    # Some of these files hold megabytes, which the standard decoder reads far faster.
                    return _DECODER.raw_decode(self.text, start)
                except ValueError:
                    self._misses += 1
            contents, end = self._contents(start)
            values = {member.key: value for member, value in contents}
            return values if self.text[start] == "{" else list(values.values()), end
        return self._scalar(start)

    def _contents(self, start: int) -> tuple[list[tuple[Member, Any]], int]:
        closer = "}" if self.text[start] == "{" else "]"
        contents: list[tuple[Member, Any]] = []
        at = self._skip(start + 1)
        while not self.text.startswith(closer, at):
            key: str | int = len(contents)
            value_start = at
            if closer == "}":
                key, end = self._name(at)
                if not self.text.startswith(":", colon := self._skip(end)):
                    raise self._problem_at(end, "expected a colon")
                value_start = self._skip(colon + 1)
            value, end = self._value(value_start)
            contents.append((Member(key, at, value_start, end), value))
            at = self._skip(end)
            if self.text.startswith(",", at):
                at = self._skip(at + 1)
            elif not self.text.startswith(closer, at):
                raise self._problem_at(at, f"expected a comma or {closer}")
        return contents, at + 1

    def _name(self, start: int) -> tuple[str, int]:
        if not self.text.startswith('"', start):
            raise self._problem_at(start, "expected a name in double quotes")
        return self._scalar(start)

    def _scalar(self, start: int) -> tuple[Any, int]:
        try:
            return _DECODER.raw_decode(self.text, start)
        except ValueError:
            is_string = self.text.startswith('"', start)
            problem = "this string is not closed, or has a bad escape" if is_string else "expected a value"
            raise self._problem_at(start, problem) from None


class Json5Document(JsonDocument):
    """Also bare names, single quotes and more ways to write a number. Those are read as they are spelled."""

    def _name(self, start: int) -> tuple[str, int]:
        word = _JSON5_WORD.match(self.text, start)
        if word is None:
            raise self._problem_at(start, "expected a name")
        return self._scalar(start) if word[2] else (word[word.lastindex or 0], word.end())

    def _scalar(self, start: int) -> tuple[Any, int]:
        word = _JSON5_WORD.match(self.text, start)
        if word is None or (word[3] and not _JSON5_NUMBER.fullmatch(word[3])):
            return super()._scalar(start)
        try:
            return json.loads(word[0]), word.end()
        except ValueError:
            return word[word.lastindex or 0], word.end()
