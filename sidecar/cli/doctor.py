"""`sidecar doctor`: try each part, and say what is wrong and what to do."""

import os
import shutil
import time
from collections.abc import Iterable, Iterator
from functools import partial
from pathlib import Path

import click

from sidecar.capture.privacy import MIRROR
from sidecar.cli import output, progress
from sidecar.cli.options import folder_of, json_option, project_option
from sidecar.cli.peer import Agent, Editor, PeerFailed
from sidecar.cli.session import call, read_status
from sidecar.cli.status import describe_capture, describe_model
from sidecar.client import places
from sidecar.client.home import Home
from sidecar.client.rpc import RequestFailed
from sidecar.client.transport import DaemonUnavailable
from sidecar.connect import health
from sidecar.model.requests import Request
from sidecar.model.results import Check, ModelState, Status
from sidecar.model.times import utc_now

_SPOOL_PATIENCE_S = 3.0
_LOW_DISK_BYTES = 200 * 2**20


@click.command()
@project_option
@json_option
def doctor(project: str | None, as_json: bool) -> None:
    """Check every part, and each connected tool.

    It makes real writes and reads, and waits for the model if that is downloading. Exits 1 if something
    essential is broken.

    \b
    sidecar doctor
    """
    checks = examine(project)
    if as_json:
        output.print_json({"ok": is_healthy(checks), "checks": checks})
    else:
        print_checks(checks)
    click.get_current_context().exit(0 if is_healthy(checks) else 1)


def examine(project: str | None) -> list[Check]:
    checks: list[Check] = []
    try:
        checks.extend(_checks(project))
    except (DaemonUnavailable, RequestFailed) as error:
        name = "daemon" if isinstance(error, DaemonUnavailable) else "project"
        checks.append(Check(name=name, ok=False, detail=str(error)))
    # These need no daemon, and matter most when there is none.
    home, root = Home.from_environment(), places.find_root(folder_of(project))[0]
    tools = health.check_connected(home, None if places.is_catch_all(root) else Path(root), utc_now())
    return checks + (
        tools or [Check(name="agents", ok=True, detail="none connected; `sidecar setup` does that")]
    )


def is_healthy(checks: Iterable[Check]) -> bool:
    return all(check.ok or not check.essential for check in checks)


def print_checks(checks: Iterable[Check]) -> None:
    output.table(
        [output.styled(_mark(check)), check.name, output.unabridged(check.detail)] for check in checks
    )


def _checks(project: str | None) -> Iterator[Check]:
    home = Home.from_environment()
    tried = call("check", Request(project=project), list[Check])
    status = read_status(project)
    if not progress.model_is_decided(status):
        status = progress.wait_until(progress.model_is_decided, partial(read_status, project))
        if status.model.state is ModelState.READY:
            tried = call("check", Request(project=project), list[Check])
    yield Check(name="daemon", ok=True, detail=f"version {status.version}, pid {status.pid}")
    free = shutil.disk_usage(home.path).free
    yield Check(name="home", ok=free > _LOW_DISK_BYTES, detail=f"{home.path}, {free / 1e9:.1f} GB free")
    problems = [_check_for(problem, home, status) for problem in status.problems]
    yield from problems
    if not any(check.name == "settings" for check in problems):
        detail = (
            home.settings if os.path.exists(home.settings) else f"the defaults; there is no {home.settings}"
        )
        yield Check(name="settings", ok=True, detail=detail)
    is_as_asked = (status.model.next or status.model).state in (ModelState.READY, ModelState.OFF)
    yield Check(name="model", ok=is_as_asked, detail=describe_model(status.model), essential=False)
    yield from tried
    for name, peer_type in (("mcp", Agent), ("lsp", Editor)):
        try:
            with peer_type(Path(home.path).anchor, os.environ):
                yield Check(name=name, ok=True, detail=f"`sidecar {name}` answers its handshake")
        except PeerFailed as error:
            yield Check(name=name, ok=False, detail=str(error))
    if status.paused:
        yield Check(
            name="capture", ok=False, detail="paused; `sidecar resume` starts it again", essential=False
        )
    if status.project is not None:
        yield Check(name="events", ok=True, detail=describe_capture(status.project))
    for dropped in status.dropped:
        yield Check(name="limits", ok=False, detail=dropped, essential=False)
    yield _check_spool(home)


def _check_for(problem: str, home: Home, status: Status) -> Check:
    """A status gives its problems as sentences. One that is about a file starts with the file's path."""
    if problem.startswith(home.settings):
        return Check(name="settings", ok=False, detail=problem)
    if status.project and problem.startswith(os.path.join(status.project.root, MIRROR)):
        return Check(name="mirror", ok=False, detail=problem, essential=False)
    if problem.startswith(("personal space: ", "team space: ")):  # A laptop that is offline is not broken.
        return Check(name="sync", ok=False, detail=problem, essential=False)
    return Check(name="upkeep", ok=False, detail=problem)


def _check_spool(home: Home) -> Check:
    """The daemon may only just have started, so wait for as long as it is taking steps in."""
    check = health.check_spool(home, utc_now())
    while not check.ok:
        time.sleep(_SPOOL_PATIENCE_S)
        earlier, check = check, health.check_spool(home, utc_now())
        if check == earlier:
            break
    return check


def _mark(check: Check) -> tuple[str, str]:
    if check.ok:
        return "ok", "green"
    return ("FAIL", "bold red") if check.essential else ("warn", "yellow")
