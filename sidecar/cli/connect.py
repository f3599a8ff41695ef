"""`sidecar connect` and `disconnect`."""

import difflib
import os
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import Any, Literal, TypeVar

import click
from click.shell_completion import CompletionItem
from msgspec import Struct

from sidecar.cli import completion, output
from sidecar.cli.session import dry_run_option, json_option
from sidecar.client.home import Home
from sidecar.connect import changes
from sidecar.connect.edits import Copy, Edit, Hooks
from sidecar.connect.places import Places
from sidecar.connect.plans import Planner, Step, planner_for
from sidecar.connect.tools import Tool, table
from sidecar.model.errors import InvalidInput
from sidecar.model.text import plural

_F = TypeVar("_F", bound=Callable[..., Any])
_FILES_NAMED = 20
_COLOURS = {"create": "green", "change": "yellow", "delete": "red"}


class FileChange(Struct, frozen=True, kw_only=True):
    path: str
    action: Literal["create", "change", "delete"]
    diff: str
    """Empty for a file that is wholly sidecar's."""


class Outcome(Struct, frozen=True, kw_only=True):
    tool: str
    title: str
    files: list[FileChange] = []
    notes: list[str] = []
    error: str | None = None


def _complete_tool(context: click.Context, parameter: click.Parameter, start: str) -> list[CompletionItem]:
    return completion.starting(start, table(Places.of_this_user()))


def _options(command: _F) -> _F:
    for option in (
        json_option,
        dry_run_option,
        click.option(
            "--project",
            type=click.Path(exists=True, file_okay=False, resolve_path=True, path_type=Path),
            metavar="PATH",
            help="In this project's settings, not the user's.",
        ),
        click.argument("names", nargs=-1, metavar="[TOOL]...", shell_complete=_complete_tool),
    ):
        command = option(command)
    return command


@click.command()
@click.option("--all", "everything", is_flag=True, help="Every tool that is installed.")
@click.option("--list", "as_list", is_flag=True, help="List the tools, as when none is named.")
@_options
def connect(
    names: tuple[str, ...],
    everything: bool,
    as_list: bool,
    project: Path | None,
    dry_run: bool,
    as_json: bool,
) -> None:
    """Write sidecar into the settings of agents and editors.

    Adds the MCP server and, where a tool has them, hooks or a plugin. Nothing else in a file changes,
    and the original is kept in the sidecar home. Run it again after moving or upgrading sidecar.

    \b
    sidecar connect codex zed
    sidecar connect cursor --project . --dry-run
    """
    planner = make_planner(project)
    tools = _named(planner, names)
    if as_list or not (tools or everything):
        _list(planner, tools or planner.tools.values(), as_json)
        return
    if everything:
        tools += [tool for tool in installed(planner) if tool not in tools and planner.edits(tool)]
    outcomes = [carry_out(planner, planner.connect, tool, dry_run=dry_run) for tool in tools]
    words = ("would be connected" if dry_run else "connected", "already connected")
    if not as_json and not dry_run and any(outcome.files for outcome in outcomes):
        closing = "Restart what is running. `sidecar doctor` checks the connections."
    else:
        closing = "" if outcomes else "No tool was found. `sidecar connect` lists those it knows."
    _report(outcomes, words, closing, dry_run=dry_run, as_json=as_json)


@click.command()
@click.option("--all", "everything", is_flag=True, help="Every tool that is connected.")
@_options
def disconnect(
    names: tuple[str, ...], everything: bool, project: Path | None, dry_run: bool, as_json: bool
) -> None:
    """Take sidecar out of their settings again.

    A file is left byte for byte as it was before `connect`. If it was edited since, those edits stay.
    Memories are kept.

    \b
    sidecar disconnect codex
    sidecar disconnect --all --project .
    """
    if not (names or everything):
        raise click.UsageError("Name a tool, or add --all. `sidecar connect` lists them.")
    planner = make_planner(project)
    tools = _named(planner, names)
    if everything:
        tools += [tool for tool in planner.tools.values() if tool not in tools and state_of(planner, tool)]
    outcomes = [carry_out(planner, planner.disconnect, tool, dry_run=dry_run) for tool in tools]
    words = ("would be disconnected" if dry_run else "disconnected", "not connected")
    closing = "" if outcomes else "No tool is connected."
    if everything and not (project or dry_run) and (left := planner.ledger.connected_paths()):
        files = "".join(f"\n  {shown(path)}" for path in left[:_FILES_NAMED])
        closing = f"Sidecar is still in these files; for a project's, add --project:{files}"
    _report(outcomes, words, closing, dry_run=dry_run, as_json=as_json)


def make_planner(project: Path | None) -> Planner:
    return planner_for(Home.from_environment(), project)


def installed(planner: Planner) -> list[Tool]:
    return [tool for tool in planner.tools.values() if tool.is_installed()]


def carry_out(planner: Planner, plan: Callable[[Tool], list[Step]], tool: Tool, *, dry_run: bool) -> Outcome:
    notes = []
    try:
        steps = plan(tool)
        changes.check(steps)
        if steps and not dry_run:
            with planner.ledger.locked():
                steps = plan(tool)  # Another sidecar may have held the lock.
                notes = changes.apply(steps, planner.ledger)
    except (InvalidInput, OSError) as error:
        return Outcome(tool=tool.name, title=tool.title, error=str(error))
    changed = [_file_change(step) for step in steps if step.changes]
    if plan == planner.connect:
        notes += [tool.step] if changed and tool.step else []
    else:
        notes += [
            f"An entry for sidecar that was there before `connect` stays in {shown(step.path)}."
            for step in steps
            if step.new_record and not step.new_record.tools
        ]
    return Outcome(tool=tool.name, title=tool.title, files=changed, notes=notes)


def print_files(changed: Sequence[FileChange], *, with_diffs: bool) -> None:
    for change in changed:
        if change.diff:
            _print_change(change.action, shown(change.path))
            if with_diffs:
                for line in change.diff.splitlines():
                    colour = {"+": "green", "-": "red"}.get(line[:1], "dim")
                    output.console().print(output.styled("    ", (line, colour)), soft_wrap=True)
    for action in _COLOURS:
        paths = [change.path for change in changed if not change.diff and change.action == action]
        if len(paths) == 1:
            _print_change(action, shown(paths[0]))
        elif paths:
            _print_change(action, f"{plural(len(paths), 'file')} in {shown(os.path.commonpath(paths))}")


def shown(path: str | Path) -> str:
    home = Path.home()
    return str("~" / Path(path).relative_to(home)) if Path(path).is_relative_to(home) else str(path)


def parts(edits: Sequence[Edit]) -> str:
    """What a connection is made of, in words."""

    def word(edit: Edit) -> str:
        if isinstance(edit, Copy):
            return "skills" if edit.path.name == "SKILL.md" else "plugin"
        return "hooks" if isinstance(edit, Hooks) else "server"

    return ", ".join(dict.fromkeys(map(word, edits)))


def _print_change(action: str, what: str) -> None:
    output.console().print(output.styled("  ", (action, _COLOURS[action]), " ", what), soft_wrap=True)


def _file_change(step: Step) -> FileChange:
    return FileChange(
        path=str(step.edits[0].path),
        action="create" if step.old is None else "delete" if step.new is None else "change",
        diff=changes.diff(step),
    )


def _named(planner: Planner, names: Iterable[str]) -> list[Tool]:
    tools = []
    for name in dict.fromkeys(name.lower() for name in names):
        if name not in planner.tools:
            close = [known for known in planner.tools if known.startswith(name) or name.startswith(known)]
            close = close or difflib.get_close_matches(name, planner.tools)
            hint = (
                f"did you mean {' or '.join(close)}?" if close else f"use one of {', '.join(planner.tools)}"
            )
            raise InvalidInput(f"unknown tool {name!r}; {hint}")
        tools.append(planner.tools[name])
    return tools


def state_of(planner: Planner, tool: Tool) -> Literal["", "connected", "unreadable"]:
    try:
        return "connected" if planner.is_connected(tool) else ""
    except InvalidInput:
        return "unreadable"


def _list(planner: Planner, tools: Iterable[Tool], as_json: bool) -> None:
    rows = [(tool, tool.is_installed(), state_of(planner, tool)) for tool in tools]
    if as_json:
        listed = [
            {
                "tool": tool.name,
                "title": tool.title,
                "installed": is_installed,
                "connected": state == "connected",
                "files": list(dict.fromkeys(str(edit.path) for edit in planner.edits(tool))),
            }
            for tool, is_installed, state in rows
        ]
        output.print_json({"tools": listed})
        return
    colours = {"connected": "green", "unreadable": "red", "": "yellow"}
    output.table(
        [
            output.styled((tool.name, "bold" if is_installed or state else "dim")),
            output.styled(tool.title),
            output.styled((parts(planner.edits(tool)) or "by hand", "dim")),
            output.styled((state or "installed" * is_installed, colours[state])),
        ]
        for tool, is_installed, state in rows
    )


def _report(
    outcomes: Sequence[Outcome], words: tuple[str, str], closing: str, *, dry_run: bool, as_json: bool
) -> None:
    """The words are for a tool whose files change, and for one whose files do not."""
    failed = [outcome for outcome in outcomes if outcome.error]
    if as_json:
        output.print_json({"ok": not failed, "dry_run": dry_run, "tools": outcomes})
    else:
        for outcome in outcomes:
            if not outcome.error:
                output.say((outcome.title, "bold"), f": {words[not outcome.files]}")
                print_files(outcome.files, with_diffs=dry_run)
                for note in outcome.notes:
                    output.indented(output.styled((note, "cyan")))
        if closing:
            output.say(closing)
    for outcome in failed:
        output.error(f"{outcome.title} was left as it is: {outcome.error}")
    click.get_current_context().exit(1 if failed else 0)
