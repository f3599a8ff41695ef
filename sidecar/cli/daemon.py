"""The commands that serve protocols, and that look at or end the daemon."""

import os
import time
from collections import deque
from functools import partial
from pathlib import Path

import click
import msgspec

from sidecar.cli import output, progress
from sidecar.cli.session import json_option, project_option, read_status
from sidecar.client import autostart
from sidecar.client.forwarder import forward
from sidecar.client.home import Home
from sidecar.client.tap import tap as run_tapped
from sidecar.model.results import ModelState, ModelStatus, ProjectStatus, Status
from sidecar.model.text import plural, visible
from sidecar.model.times import age, utc_now


@click.command()
def mcp() -> None:
    """Speak MCP on standard streams, for an agent.

    \b
    sidecar mcp
    """
    forward("mcp")


@click.command(context_settings={"ignore_unknown_options": True, "allow_extra_args": True})
def lsp() -> None:
    """Speak LSP on standard streams, for an editor.

    Options that editors add of their own accord, such as --stdio, are ignored.

    \b
    sidecar lsp
    """
    forward("lsp")


@click.command(context_settings={"allow_interspersed_args": False})
@click.argument("server", nargs=-1, required=True, metavar="-- SERVER...")
def tap(server: tuple[str, ...]) -> None:
    """Run a language server, and learn from the errors it reports.

    For editors that cannot forward diagnostics. Give the editor this in place of the server's own
    command. Every byte passes through unchanged, and the server carries on if sidecar fails.

    \b
    sidecar tap -- ruff server
    """
    run_tapped(server)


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
    output.table([output.styled((name, "dim")), output.styled(value)] for name, value in _describe(current))
    output.notices(current.problems + current.dropped)


@click.command()
@json_option
def stop(as_json: bool) -> None:
    """End the daemon. The next client starts it again.

    \b
    sidecar stop
    """
    stopped = autostart.stop(Home.from_environment())
    if as_json:
        output.print_json({"stopped": stopped})
    else:
        output.say("Stopped." if stopped else "The daemon is not running.")


@click.command()
@click.option(
    "--lines", "-n", type=click.IntRange(0), default=50, metavar="N", help="How many. By default, 50."
)
@click.option("--follow", "-f", is_flag=True, help="Keep printing new lines.")
@json_option
def logs(lines: int, follow: bool, as_json: bool) -> None:
    """Print the end of the daemon's log, which holds no memories.

    \b
    sidecar logs --lines 200
    sidecar logs --follow
    """
    if follow and as_json:
        raise click.UsageError("--follow cannot be combined with --json.")
    home = Home.from_environment()
    log = Path(home.log)
    offset = log.stat().st_size if log.exists() else 0
    paths = [path for path in (Path(f"{log}.1"), log, Path(home.crash_log)) if path.exists()]
    last = deque((line for path in paths for line in path.read_text("utf-8", "replace").splitlines()), lines)
    if as_json:
        output.print_json({"path": home.log, "lines": list(last)})
        return
    for line in last:
        click.echo(visible(line))
    if not paths:
        output.notices(["There is no log yet: the daemon has never run."])
    while follow:
        time.sleep(0.3)
        if log.exists():
            with log.open("rb") as file:
                file.seek(offset if offset <= os.fstat(file.fileno()).st_size else 0)  # Else it was rotated.
                click.echo(visible(file.read().decode(errors="replace")), nl=False)
                offset = file.tell()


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
