"""Whether each connected tool can reach sidecar, and whether a silent one is idle or broken."""

import json
import os
import shutil
import subprocess
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import replace
from datetime import UTC, datetime, timedelta
from functools import cache
from pathlib import Path

from sidecar import __version__
from sidecar.client import spool
from sidecar.client.home import Home
from sidecar.connect import files
from sidecar.connect.launcher import Launcher, default_home
from sidecar.connect.plans import Planner, planner_for
from sidecar.connect.tools import Tool
from sidecar.model.errors import InvalidInput
from sidecar.model.results import Check
from sidecar.model.text import plural
from sidecar.model.times import age

_PROBE_TIMEOUT_S = 20.0
_FILE_TIME_LAG = timedelta(milliseconds=50)
_STUCK = timedelta(minutes=1)
_QUIET = timedelta(hours=1)
"""A conversation can go on this long without a step that is hooked."""


def check_connected(home: Home, root: Path | None, now: datetime) -> list[Check]:
    """The tools that are connected for the user, and those for this project alone."""
    levels = [None, root] if root else [None]
    return [check for level in levels for check in check_tools(planner_for(home, level), home, now)]


def check_tools(planner: Planner, home: Home, now: datetime) -> Iterator[Check]:
    probe = cache(_probe)
    for tool in planner.tools.values():
        # A project's files come with a clone, so only those that were connected here are looked at.
        if planner.project and not planner.is_recorded(tool):
            continue
        name = f"{tool.name} (project)" if planner.project else tool.name
        try:
            if planner.is_connected(tool):
                ok, detail = _check(tool, planner, home, now, probe)
                yield Check(name=name, ok=ok, detail=detail, essential=False)
        except InvalidInput as error:
            yield Check(name=name, ok=False, detail=str(error))


def check_spool(home: Home, now: datetime) -> Check:
    """For when the daemon is running, and so has had its chance."""
    times = [time for name in spool.names(home) if (time := _modified(Path(home.spool, name)))]
    stuck = [time for time in times if now - time > _STUCK]
    if not stuck:
        return Check(name="spool", ok=True, detail="no step from an agent is stuck")
    detail = f"capture is stuck: {plural(len(stuck), 'step')} not taken in, the oldest {age(min(stuck), now)}"
    return Check(name="spool", ok=False, detail=f"{detail}; see `sidecar logs`")


def _check(
    tool: Tool, planner: Planner, home: Home, now: datetime, probe: Callable[[Launcher], str]
) -> tuple[bool, str]:
    """Raises if the tool is broken. What is returned as not ok may be meant, or may pass."""
    again = f"run `sidecar connect {tool.name}{' --project .' if planner.project else ''}`"
    found: dict[Launcher, None] = {}
    for edit in planner.edits(tool):
        launchers = edit.launchers(files.read(edit.path))
        if not launchers and edit.launchers(edit.add(None, planner.launcher)):
            raise InvalidInput(f"sidecar's entry is gone from {edit.path}; {again}")
        found |= dict.fromkeys(launchers)
    for launcher in found:
        if not shutil.which(launcher.command[0]):
            raise InvalidInput(f"it runs {launcher.command[0]}, which is missing or cannot be run; {again}")
        if planner.project and launcher.program != planner.launcher.program:
            return False, f"it runs {launcher.command[0]}, which is not this sidecar; {again}"
        try:
            version = probe(launcher)
        except InvalidInput as error:
            raise InvalidInput(f"{error}; {again}") from error
        used = Home(os.path.expanduser(launcher.home)) if launcher.home else default_home()
        if used.path != home.path:
            return False, f"it uses the memory in {used.path}, not this one; to change that, {again}"
        if version != __version__:
            return False, f"it runs sidecar {version}, from {launcher.command[0]}; {again}"
    for rewrite in replace(planner, launcher=next(iter(found))).connect(tool):
        if rewrite.changes and not rewrite.loses_edits:
            return False, f"{rewrite.edits[0].path} is not as this version would write it; {again}"
    if not tool.is_hooked:
        return True, "connected"
    if planner.project:
        tool = replace(tool, transcripts=None)  # They may be those of other projects.
    return _activity(tool, home, _connected_at(tool, planner) or now, now)


def _probe(launcher: Launcher) -> str:
    """The version of the program. It is run as by an agent that strips the environment."""
    environment = {name: value for name, value in os.environ.items() if not name.startswith("SIDECAR_")}
    command = [*launcher.hook_words, "claude-code", "probe"]
    try:
        done = subprocess.run(
            command, input=b"", capture_output=True, env=environment, timeout=_PROBE_TIMEOUT_S
        )
    except OSError as error:
        raise InvalidInput(f"{command[0]} cannot be run: {error.strerror}") from error
    except subprocess.TimeoutExpired as error:
        raise InvalidInput(f"{command[0]} does not answer") from error
    with suppress(ValueError, LookupError, TypeError):
        return str(json.loads(done.stdout)["version"])
    said = done.stderr.decode(errors="replace").strip().splitlines() or [f"exit code {done.returncode}"]
    raise InvalidInput(f"{command[0]} does not answer as sidecar does ({said[-1]})")


def _activity(tool: Tool, home: Home, connected_at: datetime, now: datetime) -> tuple[bool, str]:
    mark = Path(home.heard, tool.name)
    heard_at = _modified(mark)
    silent_from = connected_at
    if heard_at and heard_at >= connected_at - _FILE_TIME_LAG:
        if failure := (files.read(mark) or b"").decode(errors="replace").strip():
            raise InvalidInput(f"its last hook failed, {age(heard_at, now)}: {failure}")
        silent_from = heard_at + _QUIET
    if (used_at := _last_used(tool)) and used_at > silent_from:
        advice = tool.step or "Restart it, and see that its hooks are not turned off."
        return False, f"it was used {age(used_at, now)}, yet no hook ran. {advice}"
    return (
        True,
        f"connected; last heard {age(heard_at, now)}" if heard_at else "connected; not heard from yet",
    )


def _connected_at(tool: Tool, planner: Planner) -> datetime | None:
    paths = [files.real(edit.path) for edit in planner.edits(tool)]
    times = [record.time if (record := planner.originals.read(path)) else _modified(path) for path in paths]
    return max(filter(None, times), default=None)


def _last_used(tool: Tool) -> datetime | None:
    if tool.transcripts is None:
        return None
    folder, pattern = tool.transcripts
    return max(filter(None, map(_modified, folder.glob(pattern))), default=None)


def _modified(path: Path) -> datetime | None:
    try:
        return datetime.fromtimestamp(path.stat().st_mtime, UTC)
    except OSError:
        return None
