"""What a hook does when the daemon does not answer: read the snapshots, spool the step, start the daemon."""

from __future__ import annotations

import json
import os
import time

from sidecar.client import places
from sidecar.client.ages import age_of
from sidecar.client.home import HINTS, SNAPSHOT, Home
from sidecar.client.reading import read_at_most
from sidecar.client.wrapper import DEFAULT_TOKENS, MAX_TOKENS, RULES, lay_out

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from sidecar.client.hooks.step import Answer, Step

    Table = dict[str, Any]

_BRIEFED_AT = ("start", "subagent_start", "compact")
_TOKENS_PER_HEADING = 8
_TOKENS_FOR_THE_REST = 50
_STUCK_AFTER_S = 30.0
_STUCK = "Sidecar's daemon does not start, so nothing new is learned; `sidecar doctor` says why."


def answer_alone(home: Home, step: Step, *, should_start: bool) -> Answer:
    settings = _read_settings(home)
    folder = _place(step)
    mode = _setting(settings, "guard", "mode", "refuse")
    answer: Answer = {"context": "", "rules": [], "refuses": mode == "refuse", "refusal": "", "problem": ""}
    if step["type"] in _BRIEFED_AT and step.get("hears") and not step.get("is_resumed"):
        answer["context"], step["shown"] = brief_alone(home, step, _budget_in(settings))
    elif step.get("command") and mode != "off" and "started" not in step:
        snapshots = _snapshots(home, folder)
        outranked = {name for snapshot in snapshots for name in snapshot["outranks"]}
        rules = [rule for snapshot in snapshots for rule in snapshot["rules"] if rule["id"] not in outranked]
        answer["rules"] = [{"line": _line(rule), "bans": rule["bans"]} for rule in rules]
    try:
        if step["type"] != "before_tool" and _captures(home, settings, folder):
            from sidecar.client import spool

            step["clone"] = places.clone_of(*places.find_root(folder))
            try:
                spool.put(home, spool.scrubbed(step))
            except spool.Full as full:  # Only a daemon empties it, so one must still be started.
                answer["problem"] = str(full.strerror)
                spool.count_dropped(home)
        if should_start:
            from sidecar.client.autostart import start_unwaited

            start_unwaited(home)
    except OSError as error:
        answer["problem"] = f"cannot write to {home.path}: {error.strerror}"
    return answer


def brief_alone(home: Home, step: Step, budget_tokens: int | None = None) -> tuple[str, list[str]]:
    """The text, and the ids of the memories in it."""
    budget = budget_tokens or _budget_in(_read_settings(home))
    notices = [_STUCK] if _fails_to_start(home) else []
    snapshots = _snapshots(home, _place(step))
    return _brief(snapshots, _news(snapshots, step), min(budget, MAX_TOKENS), notices)


def _budget_in(settings: Table | None) -> int:
    budget: int = _setting(settings, "recall", "budget_tokens", DEFAULT_TOKENS)
    return budget


def _place(step: Step) -> str:
    return os.path.join(step["folder"], os.path.expanduser(step.get("project", "")))


def _news(snapshots: list[Table], step: Step) -> list[Table]:
    """Without what the agent's instruction files say, and with spares in its place."""
    from sidecar.client.instructions.files import loaded_by

    items = [item for snapshot in snapshots for item in snapshot["items"]]
    if not items or not (files := loaded_by(step.get("agent", ""), step["folder"])):
        return items
    from sidecar.client.instructions.points import Instructions

    say = Instructions(files).say
    news = [item for item in items if not say(item.get("wording", {}))]
    spares = [item for snapshot in snapshots for item in snapshot.get("spares", ())]
    return news + [item for item in spares if len(news) < len(items) and not say(item["wording"])]


def _brief(
    snapshots: list[Table], items: list[Table], budget_tokens: int, notices: list[str]
) -> tuple[str, list[str]]:
    room = budget_tokens - _TOKENS_FOR_THE_REST
    chosen: list[Table] = []
    for item in sorted(items, key=lambda item: item["heading"] != RULES):
        opens_section = all(other["heading"] != item["heading"] for other in chosen)
        if (cost := item["tokens"] + _TOKENS_PER_HEADING * opens_section) <= room:
            chosen.append(item)
            room -= cost
    omitted = sum(snapshot["total"] for snapshot in snapshots) - len(chosen)
    lines = [(item["heading"], _line(item)) for item in chosen]
    return lay_out(lines, omitted, notices), [item["id"] for item in chosen]


def _line(item: Table) -> str:
    return f"{item['before']}{age_of(item['time'], time.time())}{item['after']}"


def _snapshots(home: Home, folder: str) -> list[Table]:
    """The project's and the user scope's. A clone that the daemon has never seen has only the latter."""
    root, git_folder = places.find_root(folder)
    clone, stamp = places.clone_of(root, git_folder), places.stamp_of_clone(git_folder)
    folders = [home.user]
    for name in os.listdir(home.projects) if os.path.isdir(home.projects) else []:
        hints = _read_json(os.path.join(home.projects, name, HINTS))
        # A clone that was moved keeps its stamp, and a folder gains one with `git init`.
        if any(
            (stamp and seen["stamp"] == stamp and not os.path.exists(path))
            or (path == clone and seen["stamp"] in (stamp, ""))
            for path, seen in hints.items()
            if isinstance(seen, dict) and "stamp" in seen
        ):
            folders.insert(0, os.path.join(home.projects, name))
            break
    snapshots = (_read_json(os.path.join(place, SNAPSHOT)) for place in folders)
    return [snapshot for snapshot in snapshots if snapshot.keys() >= {"items", "rules", "outranks", "total"}]


def _captures(home: Home, settings: Table | None, folder: str) -> bool:
    # A settings file that cannot be read may have forbidden it.
    return (
        settings is not None
        and _setting(settings, "capture", "agents", True)
        and not os.path.exists(home.paused)
        and not places.is_excluded(folder, _setting(settings, "capture", "exclude_projects", []))
    )


def _fails_to_start(home: Home) -> bool:
    """Whether the last start ended in an error, and a step has waited since."""
    from sidecar.client import spool

    times = (int(name[:20]) / 1e6 for name in spool.names(home) if name[:20].isdecimal())
    has_waited = abs(time.time() - next(times, time.time())) > _STUCK_AFTER_S
    return has_waited and os.path.isfile(home.crash_log) and os.path.getsize(home.crash_log) > 0


def _read_settings(home: Home) -> Table | None:
    """Read here, and not from the snapshot, so that a change holds while the daemon is stopped."""
    if not os.path.exists(home.settings):
        return {}
    import tomllib

    try:
        content = read_at_most(home.settings)
        return tomllib.loads(content.decode(json.detect_encoding(content)))
    except (OSError, ValueError, RecursionError):
        return None


def _setting(settings: Table | None, section: str, name: str, default: Any) -> Any:
    table = (settings or {}).get(section)
    value = table.get(name, default) if isinstance(table, dict) else default
    # A value of another type is the daemon's to report. Until then, a switch is taken to be off.
    return value if isinstance(value, type(default)) else default is not True and default


def _read_json(path: str) -> Table:
    try:
        with open(path, "rb") as file:
            table = json.load(file)
    except (OSError, ValueError):
        return {}
    return table if isinstance(table, dict) else {}
