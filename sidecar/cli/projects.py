"""`sidecar projects`."""

import click

from sidecar.cli import asking, completion, output
from sidecar.cli.options import json_option, passed_to_subcommand, project_option, yes_option
from sidecar.cli.session import call
from sidecar.model import requests, results
from sidecar.model.decoding import decode
from sidecar.model.text import plural

_LINK_TIMEOUT_S = 900.0


@click.group(invoke_without_command=True)
@json_option
@click.pass_context
def projects(context: click.Context, as_json: bool) -> None:
    """List, link or remove the projects that sidecar knows.

    \b
    sidecar projects
    """
    if not passed_to_subcommand(context, {"as_json": as_json}):
        context.invoke(list_projects, as_json=as_json)


@projects.command("list")
@json_option
def list_projects(as_json: bool) -> None:
    """List them, with a star at this one.

    \b
    sidecar projects list --json
    """
    known = call("projects", requests.Request(), results.KnownProjects)
    if as_json:
        output.print_json(known)
    elif known.projects:
        output.table(
            [
                "*" if project.is_current else "",
                output.styled((project.id[:8], "cyan")),
                plural(project.memories, "memory"),
                f"{project.bytes / 1e6:.1f} MB",
                output.styled(_folders(project, "\n")),
            ]
            for project in known.projects
        )
    else:
        output.say("No projects yet.")


@projects.command()
@click.argument("other", shell_complete=completion.folders)
@yes_option
@project_option
@json_option
def link(other: str, yes: bool, project: str | None, as_json: bool) -> None:
    """Make another project one with this one.

    OTHER is its folder or id. This one gains its memories, and its folders stand for this one from now on.
    Its events and the earlier versions of its memories are dropped.

    \b
    sidecar projects link ~/work/shop-fork
    """
    request = decode({"other": other, "project": project}, requests.OtherProject)
    _confirm("Join to this project", request, yes)
    linked = call("link_project", request, results.KnownProject, timeout_s=_LINK_TIMEOUT_S)
    if as_json:
        output.print_json(linked)
    else:
        output.say(f"One project, with {plural(linked.memories, 'memory')}: {_folders(linked, ', ')}")


@projects.command()
@click.argument("other", metavar="PROJECT", shell_complete=completion.folders)
@yes_option
@json_option
def remove(other: str, yes: bool, as_json: bool) -> None:
    """Delete all that sidecar has of a project.

    PROJECT is its folder or id. Used again, the folder starts afresh. To keep its words from coming back,
    use `forget --everything`.

    \b
    sidecar projects remove ~/work/old-prototype
    """
    request = decode({"other": other}, requests.OtherProject)
    _confirm("Delete", request, yes)
    removed = call("remove_project", request, results.KnownProject)
    if as_json:
        output.print_json(removed)
    elif not removed.folders:
        output.say("It was removed already.")
    else:
        output.say(f"Removed {_folders(removed, ', ')}, with {plural(removed.memories, 'memory')}.")


def _confirm(verb: str, request: requests.OtherProject, yes: bool) -> None:
    if not yes:
        other = call("find_project", request, results.KnownProject)
        refusal = "this cannot be undone"
        asking.require_terminal(refusal)
        if other.folders:  # Or else it is gone already.
            asking.confirm(
                f"{verb} the {plural(other.memories, 'memory')} of {_folders(other, ', ')}?", refusal
            )


def _folders(project: results.KnownProject, separator: str) -> str:
    return separator.join(f"{path} (gone)" if path in project.missing else path for path in project.folders)
