"""Editing between brackets, as JSON and YAML's flow style have them. A deletion undoes an insertion."""

import json
import re
from abc import abstractmethod
from dataclasses import dataclass
from typing import Any, ClassVar, Self

from sidecar.connect.formats.document import Document, Keys, nested


@dataclass(frozen=True)
class Member:
    key: str | int
    start: int
    value_start: int
    end: int


class BracketedDocument(Document):
    GAP: ClassVar[re.Pattern[str]]
    """White space and comments."""

    @abstractmethod
    def _root(self) -> Member | None: ...

    @abstractmethod
    def _members(self, container: Member) -> list[Member]: ...

    def is_blank(self, keys: Keys) -> bool:
        if self.get(keys):
            return False
        member = self._find(keys)
        source = self.text[member.value_start : member.end] if keys and member else self.text
        return "".join(source.split()) in ("", "{}", "[]")

    def _find(self, keys: Keys) -> Member | None:
        member = self._root()
        for key in keys:
            # Of two with one name, the last counts.
            member = member and {child.key: child for child in self._members(member)}.get(key)
        return member

    def _located(self, keys: Keys) -> Member:
        if (member := self._find(keys)) is None:
            raise self._refusal(keys, "this refers to another part of the file; write it out in place")
        return member

    def _offset(self, keys: Keys) -> int:
        member = self._find(keys)
        return member.start if member else self._offset(keys[:-1])

    def _with(self, keys: Keys, value: object) -> str:
        if self._root() is None:
            return self._splice(len(self.text), len(self.text), self.spell(nested(keys, value)))
        if self.has(keys):
            return self._replaced(keys, value)
        if len(keys) > 1 and self.get(keys[:-1]) is None:
            return self._with(keys[:-1], nested(keys[-1:], value))
        return self._inserted(keys, value)

    def _with_source(self, keys: Keys, earlier: Self, earlier_keys: Keys) -> str:
        member, source = self._located(keys), earlier._located(earlier_keys)
        return self._splice(member.start, member.end, earlier.text[source.start : source.end])

    def _replaced(self, keys: Keys, value: object) -> str:
        member = self._located(keys)
        is_spread = self._opens_line(member.start) or "\n" in self.text[member.start : member.end]
        spelled = self._spell_value(value, self._indent(member.start) if is_spread else None)
        return self._splice(member.value_start, member.end, spelled)

    def _inserted(self, keys: Keys, value: object) -> str:
        container = self._located(keys[:-1])
        members = self._members(container)
        closer = container.end - 1
        at = len(self.text[:closer].rstrip())
        closes_line = "\n" in self.text[at:closer]
        if closes_line:
            at += len(self.text[at:closer]) - len(self.text[at:closer].lstrip(" \t"))
        outer = self._indent(container.start)
        is_bare = not self.text[container.value_start + 1 : closer].strip()
        opens_up = is_bare and not closes_line and (len(keys) == 1 or self._opens_line(container.start))
        indent = None
        if members and self._opens_line(members[-1].start):
            indent = self._indent(members[-1].start)
        elif closes_line or opens_up:
            indent = outer + self._step()
        name = f"{json.dumps(keys[-1])}: " if isinstance(keys[-1], str) else ""
        lead = " " * (not is_bare) if indent is None else f"\n{indent}"
        new = lead + name + self._spell_value(value, indent)
        if not members:
            return self._splice(at, closer, f"{new}\n{outer}") if opens_up else self._splice(at, at, new)
        if self._comma_after(members[-1]) is not None:
            return self._splice(at, at, f"{new},")
        text = self._splice(at, at, new)
        return f"{text[: members[-1].end]},{text[members[-1].end :]}"

    def _without(self, keys: Keys) -> str:
        member = self._located(keys)
        container = self._located(keys[:-1])
        members = self._members(container)
        text, end = self.text, member.end
        if (comma := self._comma_after(member)) is not None:
            text = text[:comma] + text[comma + 1 :]
        start = len(text[: member.start].rstrip(" \t"))
        if self._opens_line(member.start):
            above = len(text[:start].removesuffix("\n").removesuffix("\r"))
            rest = text[end : text.index("\n", end)].strip()
            is_joined = not rest or (rest[0] in "]}" and not self._ends_comment(container, above))
            start = above if is_joined else member.start
        text = text[:start] + text[end:]
        if comma is None and len(members) > 1 and (before := self._comma_after(members[-2])) is not None:
            text = text[:before] + text[before + 1 :]
        return text

    def _ends_comment(self, container: Member, offset: int) -> bool:
        """Whether what is put at the end of this line would be part of a comment."""
        ends = [container.value_start + 1, *(member.end for member in self._members(container))]
        gap = self.text[max(end for end in ends if end <= offset) : offset]
        return self.GAP.fullmatch(gap.replace(",", " ") + "x") is not None

    def _spell_value(self, value: Any, indent: str | None) -> str:
        if indent is None:
            return json.dumps(value, ensure_ascii=False)
        return json.dumps(value, ensure_ascii=False, indent=self._step()).replace("\n", f"\n{indent}")

    def _step(self) -> str:
        """The file's unit of indentation."""
        found = re.search(r"^([ \t]+)[\"'\w]", self.text, re.MULTILINE)
        return found[1] if found else "  "

    def _skip(self, offset: int) -> int:
        gap = self.GAP.match(self.text, offset)
        return gap.end() if gap else offset

    def _comma_after(self, member: Member) -> int | None:
        offset = self._skip(member.end)
        return offset if self.text.startswith(",", offset) else None

    def _line_up_to(self, offset: int) -> str:
        return self.text[self.text.rfind("\n", 0, offset) + 1 : offset]

    def _opens_line(self, offset: int) -> bool:
        return not self._line_up_to(offset).strip()

    def _indent(self, offset: int) -> str:
        line = self._line_up_to(offset)
        return line.removesuffix(line.lstrip(" \t"))
