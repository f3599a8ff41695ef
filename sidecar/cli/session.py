"""Typed calls to the daemon."""

from functools import cache
from typing import TypeVar

import msgspec

from sidecar.client.home import Home
from sidecar.client.rpc import Client
from sidecar.model import requests
from sidecar.model.results import Status

_T = TypeVar("_T")


@cache
def client() -> Client:
    return Client(Home.from_environment())


def call(method: str, request: requests.Request, result: type[_T], *, timeout_s: float = 120.0) -> _T:
    answer = client().call(method, msgspec.to_builtins(request), timeout_s=timeout_s)
    try:
        return msgspec.convert(answer, result)
    except msgspec.ValidationError:
        raise client().misunderstood() from None


def read_status(project: str | None) -> Status:
    return call("status", requests.Request(project=project), Status)
