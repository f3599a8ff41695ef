"""YAML. PyYAML says where each value lies, and block style is edited by whole lines."""

import math
import re
import sys
from collections.abc import Iterator
from typing import Any

import yaml

from sidecar.connect.formats.brackets import BracketedDocument, Member
from sidecar.connect.formats.document import Keys, nested

_MAX_ALIASED = 100_000
_MAX_DEPTH = 100


class YamlDocument(BracketedDocument):
    GAP = re.compile(r"(?:\s+|#[^\n]*)*+")

    def spell(self, value: Any) -> str:
        return yaml.safe_dump(value, sort_keys=False, allow_unicode=True, width=sys.maxsize)

    def _parse(self) -> Any:
        try:
            events = list(self._bounded(filter(_is_structure, yaml.parse(self.text, yaml.SafeLoader))))
            value = yaml.safe_load(self.text)
        except yaml.MarkedYAMLError as error:
            offset = error.problem_mark.index if error.problem_mark else 0
            raise self._problem_at(offset, error.problem or "this is not YAML") from None
        except yaml.reader.ReaderError as error:
            raise self._problem_at(error.position, "this is not UTF-8 text") from None
        except ValueError as error:  # Such as a date that does not exist.
            raise self._problem_at(0, str(error)) from None
        except (LookupError, AttributeError, OverflowError):  # PyYAML checks neither.
            raise self._problem_at(0, "a value does not fit its tag, or has a bad escape") from None
        self._children: dict[Member, list[Member]] = {}
        self._top = None
        if value is None:
            return {}
        self._top = self._read("", None, events[0], iter(events[1:]))
        return value

    def _bounded(self, events: Iterator[Any]) -> Iterator[Any]:
        """A few aliases can stand for more values than could be compared, and depth slows the scanner."""
        sizes: dict[str, float] = {}
        opened: list[tuple[str, float]] = []
        total = 0.0
        for count, event in enumerate(events):
            if isinstance(event, yaml.CollectionStartEvent):
                opened.append((event.anchor or "", total))
                sizes[event.anchor or ""] = math.inf  # Until it ends, it would hold itself.
            elif isinstance(event, yaml.CollectionEndEvent):
                anchor, before = opened.pop()
                sizes[anchor] = total - before
            total += sizes.get(event.anchor or "", 1) if isinstance(event, yaml.AliasEvent) else 1
            if total > count + _MAX_ALIASED:
                problem = f"its aliases stand for more than the limit of {_MAX_ALIASED:,} values"
                raise self._problem_at(event.start_mark.index, problem)
            if len(opened) > _MAX_DEPTH:
                problem = f"this is nested too deeply; the limit is {_MAX_DEPTH} levels"
                raise self._problem_at(event.start_mark.index, problem)
            yield event

    def _read(self, key: str | int, start: int | None, event: Any, events: Iterator[Any]) -> Member:
        value_start, end = event.start_mark.index, event.end_mark.index
        children: list[Member] = []
        if isinstance(event, yaml.CollectionStartEvent):
            while not isinstance(inner := next(events), yaml.CollectionEndEvent):
                if isinstance(event, yaml.SequenceStartEvent):
                    children.append(self._read(len(children), None, inner, events))
                else:
                    name = self._read("", None, inner, events)
                    children.append(self._read(getattr(inner, "value", ""), name.start, next(events), events))
            closer: Any = inner
            end = closer.end_mark.index if event.flow_style else children[-1].end
        member = Member(key, value_start if start is None else start, value_start, end)
        self._children[member] = children
        return member

    def _root(self) -> Member | None:
        return self._top

    def _members(self, container: Member) -> list[Member]:
        return self._children[container]

    def _is_set(self, keys: Keys) -> bool:
        """A name with nothing after it is how YAML is left when the last item is deleted."""
        return self.get(keys) is not None

    def _replaced(self, keys: Keys, value: object) -> str:
        if self._is_flow(keys[:-1]):
            return super()._replaced(keys, value)
        member = self._located(keys)
        spelled = self._block(value if isinstance(keys[-1], int) else {keys[-1]: value}, member.start)
        end = len(self.text[: member.end].rstrip())
        # A comment stays beside the name, so that it outlasts what is put under it.
        comment = self.text[end : self.text.index("\n", end)].rstrip("\r")
        first, line_end, rest = spelled.partition("\n")
        return self._splice(member.start, end + len(comment), first + comment + line_end + rest)

    def _inserted(self, keys: Keys, value: object) -> str:
        if self._is_flow(keys[:-1]):
            return super()._inserted(keys, value)
        members = self._members(self._located(keys[:-1]))
        if not members:
            raise self._refusal(keys, "this refers to another part of the file; write it out in place")
        start, end = self._lines(members[-1])
        indent = self._indent(self._skip(start))
        spelled = self._block(nested(keys[-1:], value), start + len(indent))
        return self._splice(end, end, f"{indent}{spelled}\n")

    def _without(self, keys: Keys) -> str:
        if self._is_flow(keys[:-1]):
            return super()._without(keys)
        return self._splice(*self._lines(self._located(keys)))

    def _spell_value(self, value: Any, indent: str | None) -> str:
        return super()._spell_value(value, None)

    def _is_flow(self, keys: Keys) -> bool:
        container = self._located(keys)
        members = self._members(container)
        opener = self.text[container.value_start : members[0].start if members else container.end]
        return re.match(r"(&\S+\s+)?[{\[]", opener) is not None

    def _lines(self, member: Member) -> tuple[int, int]:
        start = self.text.rfind("-", 0, member.start) if isinstance(member.key, int) else member.start
        return start - len(self._line_up_to(start)), self.text.index("\n", member.end - 1) + 1

    def _block(self, value: object, offset: int) -> str:
        """With its later lines under the column of the offset."""
        return self.spell(value).rstrip("\n").replace("\n", "\n" + " " * len(self._line_up_to(offset)))


def _is_structure(event: yaml.Event) -> bool:
    return isinstance(event, yaml.NodeEvent | yaml.CollectionEndEvent)
