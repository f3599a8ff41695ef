"""What the commands share: their common options, and typed calls to the daemon."""

from collections.abc import Callable
from functools import cache, partial
from typing import Any, TypeVar

import click
import msgspec

from sidecar.cli import completion
from sidecar.client.home import Home
from sidecar.client.rpc import Client
from sidecar.model import requests
from sidecar.model.memory import Kind, Scope, State
from sidecar.model.results import Status

_T = TypeVar("_T")
_F = TypeVar("_F", bound=Callable[..., Any])

json_option = click.option("--json", "as_json", is_flag=True, help="Print JSON, for scripts.")
yes_option = click.option("--yes", "-y", is_flag=True, help="Do not ask first.")
dry_run_option = click.option("--dry-run", is_flag=True, help="Show what it would do, and change nothing.")
project_option = click.option(
    "--project",
    metavar="PATH",
    shell_complete=completion.folders,
    help="The project's folder, if not this one.",
)
# Each is called with its help.
kind_option = partial(click.option, "--kind", metavar="KIND", shell_complete=completion.among(Kind))
state_option = partial(click.option, "--state", metavar="STATE", shell_complete=completion.among(State))
scope_option = partial(click.option, "--scope", metavar="SCOPE", shell_complete=completion.among(Scope))
file_option = partial(click.option, "--file", metavar="PATH", shell_complete=completion.paths)
KINDS = ", ".join(Kind)


def filter_options(command: _F) -> _F:
    for option in reversed(
        [
            kind_option(help=f"Only this kind: {KINDS}."),
            file_option(help="Only those about a path, file name or folder."),
            click.option("--since", metavar="TIME", help="From a date, or an age such as 7d."),
            click.option("--until", metavar="TIME", help="Up to a date or an age."),
            state_option(help=f"One of {', '.join(State)}; else the first two."),
            click.option("--tag", metavar="TAG", help="Only those with this tag."),
            scope_option(help=f"Only one of {', '.join(Scope)}."),
        ]
    ):
        command = option(command)
    return command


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
