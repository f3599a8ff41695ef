"""Every regular expression in sidecar, and the repeated text that each would be slowest on."""

import ast
import pkgutil
import re
import sys
from collections.abc import Iterator
from contextlib import suppress
from importlib import import_module
from pathlib import Path
from typing import Any

import sidecar

Shape = tuple[str, str]
"""How a text starts, and what is then repeated."""

_PARSER: Any = import_module("re._parser")
_COMPILER: Any = import_module("re._compiler")
_CHARACTERS = "a A1_-./:\n\t\"'`<>=*#\\(){}[],;|&$@!?+%~^中。é"
_ONE_CHARACTER = ("LITERAL", "NOT_LITERAL", "ANY", "IN")
_LONG_REPEAT = 300
_TRIED = 6


def collect() -> set[re.Pattern[str]]:
    """Those that a module holds, and those that its functions spell out or build from its constants."""
    found: set[re.Pattern[str]] = set()
    for about in pkgutil.walk_packages(sidecar.__path__, "sidecar."):
        module = import_module(about.name)
        found.update(_held_in(list(vars(module).values())))
        for node in ast.walk(ast.parse(Path(module.__file__ or "").read_bytes())):
            match node:
                case ast.Call(ast.Attribute(ast.Name("re"), name), [first, *_]) if name != "escape":
                    with suppress(NameError):  # It is built from a local.
                        if isinstance(source := eval(ast.unparse(first), vars(module)), str):
                            found.add(re.compile(source))
    return found


def shapes_for(pattern: re.Pattern[str]) -> list[Shape]:
    """For each repeat: what leads to it and then its body, and what leads to it again and again."""
    return [*dict.fromkeys(_shapes(_PARSER.parse(pattern.pattern, pattern.flags), [""]))]


def _held_in(value: object) -> Iterator[re.Pattern[str]]:
    if isinstance(value, re.Pattern) and isinstance(value.pattern, str):
        yield value
    elif isinstance(value, list | tuple | dict):
        for item in value.values() if isinstance(value, dict) and "__import__" not in value else value:
            yield from _held_in(item)


def _shapes(nodes: Any, starts: list[str]) -> Iterator[Shape]:
    for node in nodes:
        name, arguments = node[0].name, node[1]
        if name.endswith("_REPEAT") and arguments[1] > _LONG_REPEAT:
            for start in starts:
                for body in filter(None, _bodies(arguments[2])):
                    yield from ((start, body), ("", start + body), ("", start or body + " "))
        for inner in _parts(name, arguments):
            yield from _shapes(inner, starts)
        starts = [start + sample for start in starts for sample in _samples([node])][:3]


def _parts(name: str, arguments: Any) -> list[Any]:
    if name == "BRANCH":
        return list(arguments[1])
    if name.endswith("_REPEAT") or name in ("SUBPATTERN", "ASSERT", "ASSERT_NOT"):
        return [arguments[-1]]
    return [arguments] if name == "ATOMIC_GROUP" else []


def _samples(nodes: Any) -> list[str]:
    """A few of the shortest texts that match."""
    samples = [""]
    for node in nodes:
        name, arguments = node[0].name, node[1]
        if name in _ONE_CHARACTER:
            pieces = _characters(node)[:1]
        else:
            times = arguments[0] if name.endswith("_REPEAT") else not name.startswith("ASSERT")
            pieces = [piece * times for part in _parts(name, arguments) for piece in _samples(part)]
        samples = [*dict.fromkeys(one + piece for one in samples for piece in pieces or [""])][:_TRIED]
    return samples


def _bodies(nodes: Any) -> list[str]:
    if len(nodes) == 1 and nodes[0][0].name in _ONE_CHARACTER:
        found = _characters(nodes[0])
        return found[:_TRIED] + [found[0] + other for other in found[1:] if other in " .-/A_\n"]
    return _samples(nodes)


def _characters(node: Any) -> list[str]:
    name, arguments = node[0].name, node[1]
    if name == "LITERAL":
        return [chr(arguments)]
    matches = _COMPILER.compile(_PARSER.SubPattern(_PARSER.State(), [node]), re.UNICODE).match
    return list(filter(matches, _CHARACTERS)) or [next(filter(matches, map(chr, range(sys.maxunicode))))]
