"""Reading messages, which programs give as dictionaries or as the provider's own objects."""

from collections.abc import Mapping, Sequence
from itertools import takewhile
from typing import Any


def field(value: object, *path: str) -> Any:
    for name in path:
        value = value.get(name) if isinstance(value, Mapping) else getattr(value, name, None)
    return value


def text(value: object, *path: str) -> str:
    found = field(value, *path)
    return found if isinstance(found, str) else ""


def items(value: object, *path: str) -> Sequence[Any]:
    """None of an iterator's, since to read them would be to take them out of the request."""
    found = field(value, *path)
    return found if isinstance(found, list | tuple) else ()


def prose(content: object, separator: str = "\n") -> str:
    """A string, or the text of its blocks."""
    return text(content) or separator.join(filter(None, (text(block, "text") for block in items(content))))


def extended(content: object, brief: str, block_type: str = "text") -> object:
    """Blocks stay as they are, with any mark for caching that they have."""
    if blocks := items(content):
        return [*blocks, {"type": block_type, "text": brief}]
    return f"{content}\n\n{brief}" if text(content) else brief


def instructions_in(messages: Sequence[Any]) -> Sequence[Any]:
    return list(takewhile(lambda message: text(message, "role") in ("system", "developer"), messages))


def instructed(messages: Sequence[Any], brief: str, block_type: str) -> list[Any]:
    """In the program's own system message if it has one, since some servers refuse a second."""
    count = len(instructions_in(messages))
    if count and isinstance(last := messages[count - 1], Mapping):
        joined = {**last, "content": extended(last.get("content"), brief, block_type)}
        return [*messages[: count - 1], joined, *messages[count:]]
    return [*messages[:count], {"role": "system", "content": brief}, *messages[count:]]
