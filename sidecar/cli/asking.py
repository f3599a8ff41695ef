"""Asking before a change. Where nobody can be asked, it takes --yes."""

import sys

import click

from sidecar.model.errors import InvalidInput
from sidecar.model.text import visible


def confirm(question: str, refusal: str, *, default: bool = False, as_json: bool = False) -> None:
    """Returns only if the user agrees. `refusal` says why a script may not go on unasked."""
    require_terminal(refusal, as_json=as_json)
    click.confirm(visible(question), default=default, abort=True, err=True)


def require_terminal(refusal: str, *, instead: str = "", as_json: bool = False) -> None:
    if as_json or not sys.stdin.isatty():
        raise InvalidInput(f"{refusal}; add --yes to go ahead" + (instead and f", or {instead}"))
