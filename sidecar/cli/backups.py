"""`sidecar backup` and `sidecar restore`."""

import os
import sys

import click
from msgspec.structs import replace

from sidecar.cli import asking, completion, output
from sidecar.cli.options import json_option, project_option, yes_option
from sidecar.cli.session import call
from sidecar.model.backups import BackUp, Backups, Covered, Restore
from sidecar.model.requests import Request
from sidecar.model.text import plural

_PATIENCE_S = 3600.0


@click.command()
@click.option("--to", metavar="FILE", shell_complete=completion.paths, help="As one zip file.")
@click.option("--list", "is_listing", is_flag=True, help="List this project's and the user scope's instead.")
@project_option
@json_option
def backup(to: str | None, is_listing: bool, project: str | None, as_json: bool) -> None:
    """Back up every project and the user scope.

    Each is also backed up once a day, and before its format changes. Those copies are on the same disk, and
    erasing a memory replaces them, so keep a zip from `--to` somewhere else.

    \b
    sidecar backup
    sidecar backup --to ~/Documents/sidecar.zip
    sidecar backup --list
    """
    if is_listing and to is not None:
        raise click.UsageError("give either --list or --to")
    if is_listing:
        _list(call("backups", Request(project=project), Backups), as_json)
        return
    path = None if to is None else os.path.abspath(os.path.expanduser(to))
    covered = call("back_up", BackUp(to=path), Covered, timeout_s=_PATIENCE_S)
    _report(covered, f"Backed up to {path}:" if path else "Backed up:", as_json)


@click.command()
@click.argument("given", metavar="ID|FILE", shell_complete=completion.paths)
@yes_option
@project_option
@json_option
def restore(given: str, yes: bool, project: str | None, as_json: bool) -> None:
    """Go back to a backup, or to a zip of every store.

    What a store holds now is backed up first, so a restore can be undone by another.

    \b
    sidecar restore project-3
    sidecar restore ~/Documents/sidecar.zip
    """
    path = os.path.expanduser(given)
    request = Restore(backup=os.path.abspath(path) if os.path.isfile(path) else path, project=project)
    if not yes:
        stores = call("restore", replace(request, dry_run=True), Covered).stores
        question = f"Replace the memories of {', '.join(stores)}?"
        asking.confirm(question, f"this replaces {plural(len(stores), 'store')}", as_json=as_json)
    _report(call("restore", request, Covered, timeout_s=_PATIENCE_S), "Restored:", as_json)


def _list(listed: Backups, as_json: bool) -> None:
    if as_json:
        output.print_json(listed)
    elif listed.backups:
        output.table(
            [
                output.styled((one.id, "cyan")),
                f"{one.time.astimezone():%Y-%m-%d %H:%M}",
                one.occasion,
                f"{one.bytes / 1e6:.1f} MB",
            ]
            for one in listed.backups
        )
    else:
        output.say("No backups yet. `sidecar backup` makes one.")


def _report(covered: Covered, heading: str, as_json: bool) -> None:
    if as_json:
        output.print_json(covered)
    elif covered.stores:
        output.say(heading)
        for store in covered.stores:
            output.say(f"  {store}")
    for problem in covered.problems:
        output.error(problem)
    if covered.problems:
        sys.exit(1)
