"""The options and arguments that commands share, and how their values are read."""

import os
import sys
from collections.abc import Callable, Mapping
from functools import partial
from typing import Any, TypeVar

import click

from sidecar.cli import completion
from sidecar.model.errors import InvalidInput
from sidecar.model.memory import MAX_TEXT_CHARS, Kind, Scope, State
from sidecar.model.text import decode_file, valid_unicode

_F = TypeVar("_F", bound=Callable[..., Any])


def together(*options: Callable[[Any], Any]) -> Callable[[_F], _F]:
    """Several as one decorator, in the order of their help."""

    def decorate(command: _F) -> _F:
        for option in reversed(options):
            command = option(command)
        return command

    return decorate


ids_argument = click.argument("ids", nargs=-1, required=True)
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


filter_options = together(
    kind_option(help=f"Only this kind: {KINDS}."),
    file_option(help="Only those about a path, file name or folder."),
    click.option("--since", metavar="TIME", help="From a date, or an age such as 7d."),
    click.option("--until", metavar="TIME", help="Up to a date or an age."),
    state_option(help=f"One of {', '.join(State)}; else the first two."),
    click.option("--tag", metavar="TAG", help="Only those with this tag."),
    scope_option(help=f"Only one of {', '.join(Scope)}."),
)


def passed_to_subcommand(context: click.Context, values: Mapping[str, object]) -> bool:
    """Whether one follows. So `pack --json list` means the same as `pack list --json`."""
    if context.invoked_subcommand:
        context.default_map = {context.invoked_subcommand: values}
    return bool(context.invoked_subcommand)


def folder_of(project: str | None) -> str:
    """Where the daemon would look for the project, for a command that does without it."""
    return os.path.abspath(os.path.expanduser(project or os.environ.get("SIDECAR_PROJECT") or "."))


def text_of(argument: str) -> str:
    if argument != "-":
        return valid_unicode(argument)
    most_bytes = 4 * MAX_TEXT_CHARS + 4
    content = sys.stdin.buffer.read(most_bytes + 1)
    if len(content) > most_bytes:
        raise InvalidInput(f"the text is too long: the limit is {MAX_TEXT_CHARS:,} characters")
    return decode_file(content)


def path_of(argument: str) -> str:
    """A path that exists from here means that file. Any other is taken from the project's root."""
    return valid_unicode(os.path.abspath(argument) if argument and os.path.lexists(argument) else argument)
