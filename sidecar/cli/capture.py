"""The commands through which sidecar learns by itself, and those that stop it from doing so."""

import os

import click

from sidecar.cli import completion, output, settings
from sidecar.cli.options import folder_of, json_option
from sidecar.cli.session import call
from sidecar.client import places
from sidecar.client.hooks.agents import NAMES
from sidecar.client.hooks.main import hook as run_hook
from sidecar.client.run import run as run_command
from sidecar.model.errors import InvalidInput
from sidecar.model.requests import Request
from sidecar.model.results import Paused

_folder_argument = click.argument("folder", type=click.Path(file_okay=False), required=False)


@click.command(context_settings={"ignore_unknown_options": True})
@click.argument(
    "arguments", nargs=-1, metavar="[--home PATH] AGENT [EVENT]", shell_complete=completion.among(NAMES)
)
def hook(arguments: tuple[str, ...]) -> None:
    """Take one step of an agent's conversation.

    It is read as JSON from standard input. `sidecar connect` has the agent run this.
    It always exits 0, and within a second.

    \b
    sidecar hook codex < payload.json
    """
    run_hook(list(arguments))


@click.command(context_settings={"allow_interspersed_args": False})
@click.argument("command", nargs=-1, required=True, metavar="-- COMMAND...", shell_complete=completion.paths)
def run(command: tuple[str, ...]) -> None:
    """Run a build or test of your own, and learn what fixes it.

    When it fails, you edit, and it passes, the error and the diff are kept. When it fails that way
    again, the fix is printed on standard error. Its output and exit code are its own. One quoted
    argument is run by the shell.

    \b
    sidecar run -- pytest -x
    sidecar run -- "make && make test"
    """
    run_command(command)


@click.command()
@json_option
def pause(as_json: bool) -> None:
    """Stop learning from agents, editors and commits.

    It holds for every project until `resume`, and outlasts the daemon. Briefs, recall, hints, the guard
    and `record` still work. Commits made meanwhile are read on resuming.

    \b
    sidecar pause
    """
    paused = call("pause", Request(), Paused)
    output.print_json(paused) if as_json else output.say("Paused. `sidecar resume` starts capture again.")


@click.command()
@json_option
def resume(as_json: bool) -> None:
    """Learn from agents, editors and commits again.

    \b
    sidecar resume
    """
    paused = call("resume", Request(), Paused)
    output.print_json(paused) if as_json else output.say("Capture is on.")


@click.command()
@_folder_argument
@json_option
def exclude(folder: str | None, as_json: bool) -> None:
    """Capture nothing in this project, or anywhere under FOLDER.

    What is already remembered stays, and is still recalled.

    \b
    sidecar exclude
    sidecar exclude ~/work/clients
    """
    top = _top(folder)
    excluded = _change_exclusions(top, is_excluded=True)
    if as_json:
        output.print_json({"excluded": excluded})
    else:
        output.say(f"Nothing is captured in {top}. `sidecar include` undoes this.")


@click.command()
@_folder_argument
@json_option
def include(folder: str | None, as_json: bool) -> None:
    """Capture again in a project or FOLDER that was excluded.

    \b
    sidecar include ~/work/clients
    """
    top = _top(folder)
    excluded = _change_exclusions(top, is_excluded=False)
    if above := next((other for other in excluded if places.is_excluded(top, [other])), None):
        raise InvalidInput(f"{top} lies in {above}, which is excluded; include that instead")
    output.print_json({"excluded": excluded}) if as_json else output.say(f"Capture is on in {top}.")


def _top(folder: str | None) -> str:
    if folder is not None:
        return os.path.realpath(folder)
    return places.clone_of(*places.find_root(folder_of(None)))


def _change_exclusions(top: str, *, is_excluded: bool) -> list[str]:
    with settings.changing() as document:
        earlier = document.unwrap().get("capture", {}).get("exclude_projects", [])
        if not isinstance(earlier, list):
            raise InvalidInput("`capture.exclude_projects` is not a list")
        others = [other for other in earlier if os.path.realpath(os.path.expanduser(other)) != top]
        if (others != earlier) == is_excluded:
            return earlier
        excluded = [*others, top] if is_excluded else others
        document.setdefault("capture", {})["exclude_projects"] = excluded
    return excluded
