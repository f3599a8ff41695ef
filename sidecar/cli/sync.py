"""`sidecar sync`: a project's memory on several devices, through a folder or an object store."""

import os
import re
import sys
from functools import partial
from pathlib import Path

import click

from sidecar.cli import completion, output
from sidecar.cli.asking import confirm
from sidecar.cli.options import json_option, passed_to_subcommand, project_option, together, yes_option
from sidecar.cli.session import call
from sidecar.model.errors import RemoteError
from sidecar.model.requests import Request
from sidecar.model.sync import Access, Choice, Init, Invited, Join, Leave, SpaceStatus, SyncStatus
from sidecar.model.text import plural
from sidecar.model.times import age, utc_now
from sidecar.sync.spaces.credentials import find_access
from sidecar.sync.spaces.invites import MAX_INVITE_CHARS, read_invite

_PATIENCE_S = 3600.0
_which_option = click.option(
    "--team/--personal", default=None, help="Which space, if the project is in one of each."
)
_entering_options = together(
    click.option(
        "--as",
        "name",
        default="",
        metavar="NAME",
        help="Your name in the space. By default the host's, or in a team git's user.name.",
    ),
    click.option("--endpoint", default="", metavar="URL", help="The object store, if it is not AWS."),
    click.option("--region", default="", metavar="REGION", help="The bucket's region."),
    click.option("--profile", default="", metavar="NAME", help="The AWS profile that has the key."),
    project_option,
    json_option,
)


@click.group(invoke_without_command=True)
@project_option
@json_option
@click.pass_context
def sync(context: click.Context, /, **shared: object) -> None:
    """Share this project's memory between devices, or with a team.

    It goes, encrypted, through a folder or an S3 bucket of your own. Nothing is sent until `init` or `join`.

    \b
    sidecar sync init ~/Dropbox/sidecar
    sidecar sync join INVITE
    """
    if not passed_to_subcommand(context, shared):
        context.invoke(status, **shared)


@sync.command()
@click.argument("url", shell_complete=completion.folders)
@click.option("--team", is_flag=True, help="Share project knowledge alone, with each memory's author.")
@_entering_options
def init(url: str, team: bool, name: str, project: str | None, as_json: bool, **where: str) -> None:
    """Make a space for this project, and print its invite.

    URL is s3://BUCKET/PREFIX, file://FOLDER or a folder. A personal space also carries this project's
    conversations and events, and your user scope.

    \b
    sidecar sync init ~/Dropbox/sidecar
    sidecar sync init s3://acme-dev/sidecar --team --profile acme
    """
    url = _as_url(url)
    request = Init(project=project, url=url, team=team, name=name, access=_access(url, where))
    invited = call("sync_init", request, Invited, timeout_s=_PATIENCE_S)
    if as_json:
        output.print_json(invited)
    else:
        _print_moved(invited.space)
        whom = (
            "Each member runs this in their clone" if team else "On each other device, run this in its clone"
        )
        output.say(f"{whom}. Keep it secret: it holds the key.\n")
        click.echo(f"sidecar sync join {invited.invite}")
    _fail_on_errors([invited.space])


@sync.command()
@click.argument("invite")
@click.option("--url", default="", metavar="URL", help="Where the space is from here, if it differs.")
@click.option("--force", is_flag=True, help="Join from a project that is not a clone of the same repository.")
@_entering_options
def join(
    invite: str, url: str, force: bool, name: str, project: str | None, as_json: bool, **where: str
) -> None:
    """Join a space from a clone of its project, and sync.

    With - for INVITE, it is read from standard input and stays out of the shell's history.

    \b
    sidecar sync join - < invite.txt
    """
    if invite == "-":
        ask = partial(click.prompt, "Invite", hide_input=True, err=True)
        invite = ask() if sys.stdin.isatty() else sys.stdin.read(MAX_INVITE_CHARS)
    space, url = read_invite(invite), url and _as_url(url)
    # What the invite says is about this very bucket, and the environment may be about another.
    where |= {name: where[name] or getattr(space, name) for name in ("endpoint", "region") if not url}
    request = Join(
        project=project,
        invite=invite,
        url=url,
        force=force,
        name=name,
        access=_access(url or space.url, where),
    )
    _report(call("sync_join", request, SyncStatus, timeout_s=_PATIENCE_S), as_json)


@sync.command()
@project_option
@json_option
def now(project: str | None, as_json: bool) -> None:
    """Sync at once, as is otherwise done in the background.

    \b
    sidecar sync now
    """
    _report(call("sync_now", Request(project=project), SyncStatus, timeout_s=_PATIENCE_S), as_json)


@sync.command()
@project_option
@json_option
def status(project: str | None, as_json: bool) -> None:
    """Show this project's spaces. It asks nothing of them.

    \b
    sidecar sync status
    """
    current = call("sync_status", Request(project=project), SyncStatus)
    if as_json:
        output.print_json(current)
        return
    for space in current.spaces:
        output.named_values(_describe(space))
        output.notices(filter(None, [*space.notices, space.error, *space.problems]))
        if space is not current.spaces[-1]:
            output.say()
    if not current.spaces:
        output.say("This project is not synced. `sidecar sync init URL` makes a space for it.")


@sync.command()
@_which_option
@project_option
@json_option
def invite(team: bool | None, project: str | None, as_json: bool) -> None:
    """Print the invite again. It holds the key.

    \b
    sidecar sync invite --team
    """
    invited = call("sync_invite", Choice(project=project, team=team), Invited)
    if as_json:
        output.print_json(invited)
    else:
        click.echo(invited.invite)


@sync.command()
@_which_option
@click.option("--erase", is_flag=True, help="Also delete the space's objects. Have the others leave first.")
@yes_option
@project_option
@json_option
def leave(team: bool | None, erase: bool, yes: bool, project: str | None, as_json: bool) -> None:
    """Stop syncing, and drop the key. Every memory stays here.

    \b
    sidecar sync leave --personal
    """
    if erase and not yes:
        confirm("Empty the space, for every device in it?", "this empties the space", as_json=as_json)
    left = call(
        "sync_leave", Leave(project=project, team=team, erase=erase), SyncStatus, timeout_s=_PATIENCE_S
    )
    if as_json:
        output.print_json(left)
        return
    for space in left.spaces:
        output.say(f"Left the {_kind(space)} space at {space.url}" + (", and emptied it." if erase else "."))
        if space.unsent and not erase:
            output.notices([f"Changes to {plural(space.unsent, 'memory')} had not been sent."])
    if not left.spaces:
        output.say("There was no such space to leave.")


def _as_url(given: str) -> str:
    path = given.strip()
    if path.lower().startswith("file://~"):
        path = path[len("file://") :]
    is_url = re.match(r"[a-z][a-z0-9+.-]+:|[^/\\]+@[^/\\]+:", path, re.IGNORECASE) or not path
    return path if is_url else Path(os.path.abspath(os.path.expanduser(path))).as_uri()


def _access(url: str, where: dict[str, str]) -> Access:
    from sidecar.sync.spaces.remotes import is_bucket  # It loads DuckDB, which a Tab must not wait for.

    if any(where.values()) and not is_bucket(url):
        raise click.UsageError("--endpoint, --region and --profile are for an s3:// URL.")
    return find_access(os.environ, **where) if is_bucket(url) else Access()


def _report(synced: SyncStatus, as_json: bool) -> None:
    if as_json:
        output.print_json(synced)
    else:
        for space in synced.spaces:
            _print_moved(space)
    _fail_on_errors(synced.spaces)


def _print_moved(space: SpaceStatus) -> None:
    if not space.error or space.received:
        moved = f"sent {plural(space.sent, 'change')}, received {space.received:,}"
        output.say(f"{_kind(space).capitalize()} space at {space.url}: {moved}.")
    output.notices(space.notices)


def _fail_on_errors(spaces: list[SpaceStatus]) -> None:
    if problems := [problem for space in spaces for problem in (space.error, *space.problems) if problem]:
        output.notices(["Your memories here are whole, and sidecar will try again."])
        raise RemoteError("\n".join(problems))


def _describe(space: SpaceStatus) -> list[tuple[str, str]]:
    devices = [f"{device.name} (last sent {age(device.last_sent, utc_now())})" for device in space.devices]
    return [
        ("Space", f"{_kind(space)}, at {space.url}"),
        ("Known as", space.name),
        ("Others", "\n".join(devices) or "none yet"),
        ("Last sync", age(space.last_synced, utc_now()) if space.last_synced else "never"),
        ("Unsent", plural(space.unsent, "memory") if space.unsent else "nothing"),
        ("Remote", f"{plural(space.objects, 'object')}, {space.bytes / 1e3:,.0f} kB"),
    ]


def _kind(space: SpaceStatus) -> str:
    return "team" if space.team else "personal"
