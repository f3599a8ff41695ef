"""A request's path, query and body, as the arguments of the service."""

import json
from typing import Any, TypeVar

from starlette.requests import Request

from sidecar.model import requests
from sidecar.model.decoding import decode
from sidecar.model.errors import InvalidInput
from sidecar.model.text import valid_json

_R = TypeVar("_R", bound=requests.Request)


async def read_arguments(request: Request, into: type[_R], *, has_body: bool) -> _R:
    given = _in_query(request)
    if has_body:
        if misplaced := given.keys() - {"project"}:
            name = min(misplaced)[:40]
            raise InvalidInput(f"`{name}` is in the query; arguments belong in the JSON body", name)
        given |= _in_body(await request.body())
    known = [name for name in into.__struct_fields__ if name not in request.path_params]
    if unknown := given.keys() - set(known):
        name = min(unknown)[:40]
        raise InvalidInput(f"unknown argument {name!r}; use: {', '.join(known)}", name)
    return decode(given | request.path_params, into)


def _in_query(request: Request) -> dict[str, Any]:
    """A form sends the fields that were left blank, which say nothing."""
    given: dict[str, Any] = {}
    for name, value in request.query_params.multi_items():
        if name in given:
            raise InvalidInput(f"`{name[:40]}` is given twice", name[:40])
        if value and name != "token":
            given[name] = value
    return given


def _in_body(body: bytes) -> dict[str, Any]:
    try:
        parsed = json.loads(valid_json(body or b"{}"))
    except ValueError as error:
        raise InvalidInput(f"the body is not JSON: {str(error)[:200]}") from None
    except RecursionError:
        raise InvalidInput("the body is nested too deeply") from None
    if not isinstance(parsed, dict):
        raise InvalidInput("the body must be a JSON object")
    return {name: value for name, value in parsed.items() if value is not None or name != "project"}
