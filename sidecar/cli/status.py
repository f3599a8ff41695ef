"""`sidecar status`, whose words for the model and for capture other commands use too."""

from functools import partial

import click
import msgspec

from sidecar.cli import output, progress
from sidecar.cli.options import json_option, project_option
from sidecar.cli.session import read_status
from sidecar.model.results import ModelState, ModelStatus, ProjectStatus, Status
from sidecar.model.text import plural
from sidecar.model.times import age, utc_now


@click.command()
@click.option("--wait", is_flag=True, help="First wait until no work is pending.")
@project_option
@json_option
def status(wait: bool, project: str | None, as_json: bool) -> None:
    """Show what is stored and what is pending. Starts the daemon.

    \b
    sidecar status
    sidecar status --wait --json
    """
    read = partial(read_status, project)
    progress.show_download(read)
    current = progress.wait_until(progress.is_settled, read) if wait else read()
    if as_json:
        output.print_json(current)
        return
    output.named_values(_describe(current))
    output.notices(current.problems + current.dropped)


def describe_model(model: ModelStatus) -> str:
    if model.state is ModelState.UNAVAILABLE:
        return f"unavailable, so recall is by keyword only: {model.problem}"
    if model.state is ModelState.OFF:
        return "turned off, so recall is by keyword only"
    if model.next is None:
        return f"{model.name}, {_describe_state(model)}"
    if model.next.problem:
        return f"{model.name}, because {model.next.name} is unavailable: {model.next.problem}"
    return f"{model.name}, until {model.next.name} is ready: {_describe_state(model.next)}"


def _describe_state(model: ModelStatus) -> str:
    done = f", {model.downloaded_bytes / 1e6:.0f} of {model.total_bytes / 1e6:.0f} MB"
    return f"{model.state}{done if model.total_bytes >= 1e6 else ''}"


def describe_capture(project: ProjectStatus) -> str:
    if project.excluded:
        return "this project is excluded; `sidecar include` undoes that"
    if project.last_event is None:
        return "nothing lately from an agent or an editor"
    return f"{plural(project.events, 'event')}, the last {age(project.last_event, utc_now())}"


def _describe(status: Status) -> list[tuple[str, str]]:
    kinds = ", ".join(
        f"{count:,} {kind}" for kind, count in sorted(status.kinds.items(), key=lambda pair: -pair[1])
    )
    work = ", ".join(
        f"{name} {count:,}" for name, count in msgspec.structs.asdict(status.work).items() if count
    )
    spaces = status.project.spaces if status.project else []
    return [
        ("Project", status.project.root if status.project else "none here; showing the user scope"),
        ("Memories", f"{status.memories:,}" + (f" ({kinds})" if kinds else "")),
        *([("Events", describe_capture(status.project))] if status.project else []),
        *([("Capture", "paused; `sidecar resume` starts it again")] if status.paused else []),
        *(
            [("To review", f"{plural(status.in_doubt, 'pair')}; see `sidecar review`")]
            if status.in_doubt
            else []
        ),
        *([("Synced", f"{' and '.join(spaces)}; see `sidecar sync status`")] if spaces else []),
        ("Pending", work or "nothing"),
        ("Model", describe_model(status.model)),
        ("Daemon", f"version {status.version}, pid {status.pid}"),
        ("Home", status.home),
    ]
