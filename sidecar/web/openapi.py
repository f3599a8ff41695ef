"""The OpenAPI document, made from the routes and from the types that validate and encode them."""

import json
import re
from collections.abc import Iterable
from functools import cache
from typing import Any

import msgspec

from sidecar import __version__
from sidecar.model import requests
from sidecar.model.insights import News
from sidecar.web.replies import Failure
from sidecar.web.routes import PREFIX, ROUTES, Route, Session

_Json = dict[str, Any]
_REFERENCE = "#/components/schemas/{name}"
_FAILED = {
    "4XX": "The request is at fault. `field` names the argument, if one is to blame",
    "5XX": "The store or git failed, or sidecar has a bug",
}


@cache
def document() -> _Json:
    schemas = _schemas([Failure, News, Session, *(route.result for route in ROUTES)])
    paths: dict[str, _Json] = {}
    for route in ROUTES:
        operation = _operation(route.name, route.summary, route.status, route.result) | _inputs(
            route, schemas
        )
        paths.setdefault(PREFIX + route.path, {})[route.method.lower()] = operation
    project = _parameter("project", _schemas([requests.Request])["Request"], "query")
    events = _operation(
        "events",
        "Changes as they are made; each event's data is one of these",
        200,
        News,
        "text/event-stream",
    )
    paths[f"{PREFIX}/events"] = {"get": events | {"parameters": [project]}}
    paths[f"{PREFIX}/session"] = {
        "post": _operation("session", "The lasting token, and its project", 200, Session)
    }
    return {
        "openapi": "3.1.0",
        "info": {"title": "sidecar", "version": __version__},
        "security": [{"token": []}],
        "paths": paths,
        "components": {
            "schemas": schemas,
            "securitySchemes": {"token": {"type": "http", "scheme": "bearer"}},
        },
    }


def _operation(
    name: str, summary: str, status: int, result: type, media_type: str = "application/json"
) -> _Json:
    def response(description: str, of: type, media_type: str = "application/json") -> _Json:
        schema = {"$ref": _REFERENCE.format(name=of.__name__)}
        return {"description": description, "content": {media_type: {"schema": schema}}}

    failures = {statuses: response(meaning, Failure) for statuses, meaning in _FAILED.items()}
    responses = {str(status): response(summary, result, media_type), **failures}
    return {"operationId": name, "summary": summary, "responses": responses}


def _inputs(route: Route, schemas: _Json) -> _Json:
    """Adds the types that they refer to, but not the request itself: a result may have its name."""
    needed = _schemas([route.request])
    request = needed.pop(route.request.__name__)
    schemas |= needed
    in_path = re.findall(r"\{(\w+)\}", route.path)
    rest = [name for name in request["properties"] if name not in in_path]
    in_query = ["project"] if route.has_body else rest
    parameters = [_parameter(name, request, "path") for name in in_path]
    inputs: _Json = {"parameters": parameters + [_parameter(name, request, "query") for name in in_query]}
    if route.has_body and (fields := [name for name in rest if name != "project"]):
        body = {
            "type": "object",
            "properties": {name: request["properties"][name] for name in [*fields, "project"]},
            "required": [name for name in request["required"] if name in fields],
            "additionalProperties": False,
        }
        inputs["requestBody"] = {
            "required": bool(body["required"]),
            "content": {"application/json": {"schema": body}},
        }
    return inputs


def _parameter(name: str, request: _Json, place: str) -> _Json:
    field = request["properties"][name]
    schema = dict(next((option for option in field.get("anyOf", []) if option != {"type": "null"}), field))
    described = {"description": schema.pop("description")} if "description" in schema else {}
    return {"name": name, "in": place, "required": name in request["required"], "schema": schema, **described}


def _schemas(types: Iterable[type]) -> _Json:
    _, schemas = msgspec.json.schema_components(list(types), ref_template=_REFERENCE)
    # JSON Schema's patterns are JavaScript's.
    return dict(json.loads(json.dumps(schemas).replace(r"\\Z", "$").replace(r"\\0", r"\\u0000")))
