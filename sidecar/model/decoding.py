"""Turning arguments from outside into a request, or into an error that names the one at fault."""

import re
from typing import Any, TypeVar, get_args

import msgspec
from msgspec import Struct

from sidecar.model.errors import InvalidInput
from sidecar.model.memory import Kind, Scope, Source, State
from sidecar.model.requests import ConversationStepType

_MAX_PROBLEM_CHARS = 200
_T = TypeVar("_T", bound=Struct)
_CHOICES = {"kind": Kind, "state": State, "scope": Scope, "source": Source}


def decode(arguments: Any, into: type[_T]) -> _T:
    """Validate arguments from outside. Null means absent, and one path or id stands for a list."""
    if not isinstance(arguments, dict | None):
        raise InvalidInput("the arguments must be an object")
    given = {
        name: [value] if name in ("ids", "files", "tags", "needs") and isinstance(value, str) else value
        for name, value in (arguments or {}).items()
        if value is not None and not (value == "" and name in _CHOICES)
    }
    try:
        return msgspec.convert(given, into, strict=False)
    except UnicodeError:
        raise InvalidInput("an argument is not valid Unicode") from None
    except msgspec.ValidationError as error:
        raise _explained(str(error), given, into) from None


def _explained(error: str, given: dict[str, Any], into: type[Struct]) -> InvalidInput:
    problem, _, place = error.partition(" - at `$.")
    name = place.rstrip("`")
    if name in _CHOICES:
        choices = ", ".join(_CHOICES[name])
        return InvalidInput(f"unknown {name} {str(given[name])[:40]!r}; use one of: {choices}", name)
    if name.endswith("].type") and problem.startswith("Invalid enum"):
        return InvalidInput(f"`{name}` must be one of: {', '.join(get_args(ConversationStepType))}", name)
    if problem.startswith("Invalid enum") and name in into.__struct_fields__:
        [field] = (field for field in msgspec.structs.fields(into) if field.name == name)
        return InvalidInput(f"`{name}` must be one of: {', '.join(get_args(field.type))}", name)
    if missing := re.fullmatch(r"Object missing required field `(\w+)`", problem):
        name = f"{name}.{missing[1]}".lstrip(".")
        return InvalidInput(f"`{name}` is required", name)
    problem = problem.replace(" | null", "").replace("`str`", "a string")[:_MAX_PROBLEM_CHARS]
    return InvalidInput(f"`{name}`: {problem[0].lower()}{problem[1:]}" if name else problem, name or None)
