"""Reading payloads whose keys are spelt several ways, and whose values may be of any type."""

from __future__ import annotations

import json
import os

TYPE_CHECKING = False
if TYPE_CHECKING:
    from sidecar.client.hooks.step import Payload


def text(payload: Payload, *keys: str) -> str:
    """The first of these that holds text."""
    return next((value for key in keys if (value := field(payload, key)) and isinstance(value, str)), "")


def field(payload: Payload, key: str) -> object:
    """The value under a key in snake case, or under the same key in camel case."""
    if key in payload:
        return payload[key]
    first, *rest = key.split("_")
    return payload.get(first + "".join(map(str.capitalize, rest)))


def table(value: object) -> Payload:
    """An object, though it came encoded as a string. Empty for anything else."""
    if isinstance(value, str | bytes):
        try:
            value = json.loads(value)
        except (ValueError, RecursionError):
            return {}
    return value if isinstance(value, dict) else {}


def tables(value: object) -> list[Payload]:
    return [item for item in value if isinstance(item, dict)] if isinstance(value, list) else []


def texts(value: object) -> list[str]:
    return [item for item in value if item and isinstance(item, str)] if isinstance(value, list) else []


def prose(value: object) -> str:
    """A string, or the text of a list of content blocks."""
    if isinstance(value, str):
        return value
    return "\n".join(filter(None, (text(block, "text") for block in tables(value))))


def event_name(payload: Payload, event: str) -> str:
    """In lower case, since agents that copy each other's names do not copy their capitals."""
    return (event or text(payload, "hook_event_name")).lower()


def workspace(told: str, *variables: str) -> str:
    """The folder in the payload or, failing that, in one of the agent's environment variables."""
    folders = (told, *(os.environ.get(variable, "") for variable in variables))
    return next(filter(is_full_path, folders), "")


def is_full_path(name: str) -> bool:
    """Whether it could be one on this system."""
    try:
        return os.path.isabs(name) and b"\0" not in os.fsencode(name)
    except UnicodeEncodeError:
        return False
