"""TOML, edited by whole statements: tomlkit would regroup tables that lie apart, and mix line ends."""

import re
import tomllib
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise
from typing import Any, Self

import tomlkit

from sidecar.connect.formats.document import BadFile, Document, Keys, nested
from sidecar.model.text import read_toml

# Strings and comments, and outside them brackets and line ends.
_TOKEN = re.compile(
    r'''"""(?:[^"\\]|\\.|"(?!""))*+"{3,5}|"(?:[^"\\]|\\.)*+"|'''
    r"""'''(?:[^']|'(?!''))*+'{3,5}|'[^']*+'|#[^\n]*+|[\[\]{}\n]""",
    re.DOTALL,
)
_EMPTY_LINE = re.compile(r"(?:\A|\n)(\r?\n)\Z")


@dataclass(frozen=True)
class _Statement:
    """A table's header, or a key with its value, in whole lines."""

    keys: Keys
    start: int
    end: int
    table: Keys | None
    """None for a header."""


class TomlDocument(Document):
    def is_blank(self, keys: Keys) -> bool:
        """A table that was only implied goes with its last key, and one with a header is the user's."""
        return not keys and not self.text.strip()

    def spell(self, value: dict[str, Any]) -> str:
        return tomlkit.dumps(value)

    def _parse(self) -> Any:
        try:
            return read_toml(self.text)
        except tomllib.TOMLDecodeError as error:
            problem, _, place = str(error).rpartition(" (at ")
            if line := re.match(r"line (\d+)", place):
                raise BadFile(self.path, int(line[1]), problem) from None
            raise self._problem_at(len(self.text), problem) from None
        except ValueError as error:
            raise self._problem_at(0, str(error)) from None

    def _offset(self, keys: Keys) -> int:
        holder = self._inline_holder(keys)
        return holder.start if holder else self._under(keys)[0].start

    def _with(self, keys: Keys, value: object) -> str:
        if holder := self._inline_holder(keys):
            return self._edited_inline(holder, keys, value)
        return self._with_table(keys, self.spell(nested(keys, value)))

    def _with_source(self, keys: Keys, earlier: Self, earlier_keys: Keys) -> str:
        own = earlier._under(earlier_keys)
        if not own or own[0].table is not None:
            return self._with(keys, earlier.get(earlier_keys))
        return self._with_table(keys, "".join(earlier.text[start:end] for start, end in earlier._spans(keys)))

    def _with_table(self, keys: Keys, source: str) -> str:
        own = self._under(keys)
        text = self._without(keys)
        source = re.sub(r"\r?\n", self._newline, source.lstrip("\r\n"))
        if own and own[0].table is None:
            at = self._spans(keys)[0][0]
            return text[:at] + self.text[at : own[0].start] + source + text[at:]
        return text + (self._newline if text else "") + source

    def _without(self, keys: Keys) -> str:
        if holder := self._inline_holder(keys):
            return self._edited_inline(holder, keys, None)
        gaps = pairwise([(0, 0), *self._spans(keys), (len(self.text), 0)])
        return "".join(self.text[start:end] for (_, start), (end, _) in gaps)

    def _spans(self, keys: Keys) -> list[tuple[int, int]]:
        """A header takes the empty line above it along."""
        spans = []
        for statement in self._under(keys):
            above = _EMPTY_LINE.search(self.text, max(0, statement.start - 3), statement.start)
            spans.append(
                (above.start(1) if above and statement.table is None else statement.start, statement.end)
            )
        return spans

    def _edited_inline(self, holder: _Statement, keys: Keys, value: Any) -> str:
        statement: Any = tomlkit.parse(self.text[holder.start : holder.end])
        table = statement
        for key in keys[len(holder.table or ()) : -1]:
            table = table[key]
        if value is None:
            del table[keys[-1]]
        else:
            table[keys[-1]] = tomlkit.inline_table()
            table[keys[-1]].update(value)
        return self._splice(holder.start, holder.end, statement.as_string())

    def _under(self, keys: Keys) -> list[_Statement]:
        return [statement for statement in self._statements() if statement.keys[: len(keys)] == keys]

    def _inline_holder(self, keys: Keys) -> _Statement | None:
        for statement in self._statements():
            depth = len(statement.keys)
            if statement.table is not None and depth < len(keys) and keys[:depth] == statement.keys:
                return statement
        return None

    def _statements(self) -> Iterator[_Statement]:
        """A statement ends with the first line that leaves no string or bracket open."""
        table: Keys = ()
        start = depth = 0
        for token in _TOKEN.finditer(self.text):
            depth += (token[0] in "[{") - (token[0] in "]}")
            if token[0] != "\n" or depth:
                continue
            source = self.text[start : token.end()].lstrip()
            if source.startswith("["):
                table = _only_keys(tomllib.loads(source))
                yield _Statement(table, start, token.end(), None)
            elif source and not source.startswith("#"):
                yield _Statement(table + _assigned_keys(source), start, token.end(), table)
            start = token.end()


def _assigned_keys(source: str) -> Keys:
    name = re.match(r"""(?:"(?:[^"\\]|\\.)*"|'[^']*'|[^=])*""", source)
    return _only_keys(tomllib.loads(f"{name and name[0]} = 0"))


def _only_keys(value: Any) -> Keys:
    keys: Keys = ()
    while isinstance(value, dict) and value:
        [(key, value)] = value.items()
        keys += (key,)
    return keys
