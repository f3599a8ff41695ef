"""`sidecar connect` and `disconnect`."""

import difflib
import os
from collections.abc import Iterable, Sequence
from pathlib import Path

import click
from click.shell_completion import CompletionItem

from sidecar.cli import completion, output
from sidecar.cli.options import dry_run_option, json_option, together
from sidecar.client.home import Home
from sidecar.connect.edits import Copy, Edit, Hooks
from sidecar.connect.outcomes import FileChange, Outcome, carry_out
from sidecar.connect.places import Places, shown
from sidecar.connect.plans import Planner, planner_for
from sidecar.connect.tools import Tool, table
from sidecar.model.errors import InvalidInput
from sidecar.model.text import plural

_FILES_NAMED = 20
_COLOURS = {"create": "green", "change": "yellow", "delete": "red"}


def _complete_tool(context: click.Context, parameter: click.Parameter, start: str) -> list[CompletionItem]:
    return completion.starting(start, table(Places.of_this_user()))


_options = together(
    click.argument("names", nargs=-1, metavar="[TOOL]...", shell_complete=_complete_tool),
    click.option(
        "--project",
        type=click.Path(exists=True, file_okay=False, resolve_path=True, path_type=Path),
        metavar="PATH",
        help="In this project's settings, not the user's.",
    ),
    dry_run_option,
    json_option,
)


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
        tools += [tool for tool in planner.installed() if tool not in tools and planner.edits(tool)]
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
        tools += [tool for tool in planner.tools.values() if tool not in tools and planner.state_of(tool)]
    outcomes = [carry_out(planner, planner.disconnect, tool, dry_run=dry_run) for tool in tools]
    words = ("would be disconnected" if dry_run else "disconnected", "not connected")
    closing = "" if outcomes else "No tool is connected."
    if everything and not (project or dry_run) and (left := planner.originals.connected_paths()):
        files = "".join(f"\n  {shown(path)}" for path in left[:_FILES_NAMED])
        closing = f"Sidecar is still in these files; for a project's, add --project:{files}"
    _report(outcomes, words, closing, dry_run=dry_run, as_json=as_json)


def make_planner(project: Path | None) -> Planner:
    return planner_for(Home.from_environment(), project)


def print_outcome(outcome: Outcome, words: str, *, with_diffs: bool) -> None:
    output.say((outcome.title, "bold"), f": {words}")
    print_files(outcome.files, with_diffs=with_diffs)
    for note in outcome.notes:
        output.indented(output.styled((note, "cyan")))


def print_errors(outcomes: Iterable[Outcome]) -> None:
    for outcome in outcomes:
        if outcome.error:
            output.error(f"{outcome.title} was left as it is: {outcome.error}")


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


def parts(edits: Sequence[Edit]) -> str:
    """What a connection is made of, in words."""

    def word(edit: Edit) -> str:
        if isinstance(edit, Copy):
            return "skills" if edit.path.name == "SKILL.md" else "plugin"
        return "hooks" if isinstance(edit, Hooks) else "server"

    return ", ".join(dict.fromkeys(map(word, edits)))


def _print_change(action: str, what: str) -> None:
    output.console().print(output.styled("  ", (action, _COLOURS[action]), " ", what), soft_wrap=True)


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


def _list(planner: Planner, tools: Iterable[Tool], as_json: bool) -> None:
    rows = [(tool, tool.is_installed(), planner.state_of(tool)) for tool in tools]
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
                print_outcome(outcome, words[not outcome.files], with_diffs=dry_run)
        if closing:
            output.say(closing)
    print_errors(outcomes)
    click.get_current_context().exit(1 if failed else 0)
