"""Answers as JSON, and the one place where a failure becomes a status."""

import json
from collections.abc import Mapping

import msgspec
from msgspec import Struct
from starlette.responses import Response

from sidecar.model.errors import code_of, field_of
from sidecar.service.channel import explain

STATUSES = {
    "invalid": 400,
    "no_project": 400,
    "unauthorized": 401,
    "forbidden": 403,
    "not_found": 404,
    "method_not_allowed": 405,
    "conflict": 409,
    "too_large": 413,
    "internal": 500,
    "unavailable": 503,
}


class Problem(Struct, frozen=True, omit_defaults=True):
    code: str
    message: str
    field: str | None = None


class Failure(Struct, frozen=True):
    error: Problem


def encoded(value: object) -> bytes:
    try:
        return msgspec.json.encode(value)
    except UnicodeEncodeError:  # A folder's name that is not UTF-8.
        return json.dumps(msgspec.to_builtins(value)).encode()


def reply(value: object, status: int = 200, headers: Mapping[str, str] | None = None) -> Response:
    return Response(encoded(value), status, headers, "application/json")


def refusal(code: str, message: str, headers: Mapping[str, str] | None = None) -> Response:
    return reply(Failure(Problem(code, message)), STATUSES[code], headers)


def failure(error: Exception, request_name: str) -> Response:
    code, (_, message) = code_of(error), explain(error, request_name)
    return reply(Failure(Problem(code, message, field_of(error))), STATUSES[code])
