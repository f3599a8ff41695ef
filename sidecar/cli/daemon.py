"""`sidecar stop` and `sidecar logs`, neither of which starts the daemon."""

import os
import time
from collections import deque
from pathlib import Path

import click

from sidecar.cli import output
from sidecar.cli.options import json_option
from sidecar.client import autostart
from sidecar.client.home import Home
from sidecar.model.text import visible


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
