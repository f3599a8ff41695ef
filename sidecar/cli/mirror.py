"""`sidecar mirror`: a project's memories as Markdown files in its repository."""

from typing import get_args

import click

from sidecar.cli import output
from sidecar.cli.options import json_option, project_option
from sidecar.cli.session import call
from sidecar.model.mirror import MirrorAction, MirrorRequest, MirrorStatus
from sidecar.model.text import plural

_PATIENCE_S = 600.0


@click.command()
@click.argument("action", type=click.Choice(get_args(MirrorAction)), default="status")
@project_option
@json_option
def mirror(action: MirrorAction, project: str | None, as_json: bool) -> None:
    """Keep memories as Markdown in .sidecar/, to edit and share.

    `on` writes them, and takes up what you edit, add or delete there. `off` stops that, and deletes
    nothing. Files that come through git are inherited either way, but are no rules and change none of
    your memories until `trust`. `untrust` withdraws that.

    \b
    sidecar mirror on
    sidecar mirror trust
    """
    status = call(
        "mirror", MirrorRequest(project=project, action=action), MirrorStatus, timeout_s=_PATIENCE_S
    )
    if as_json:
        output.print_json(status)
        return
    output.say(
        f"The mirror is {'on' if status.on else 'off'}: {plural(status.files, 'file')} in {status.folder}"
    )
    if status.trusted:
        output.say(f"The repository is trusted, with {plural(status.inherited, 'memory')} from it.")
    elif status.inherited:
        inherited = plural(status.inherited, "memory")
        output.say(f"{inherited} came with the repository. None is a rule until `sidecar mirror trust`.")
    if status.behind:
        advice = "" if action == "on" else " `sidecar mirror on` writes those that no other branch has."
        output.say(f"Missing here, or in another version: {plural(status.behind, 'memory')}.{advice}")
    for problem in status.problems:
        output.say((problem, "yellow"))
