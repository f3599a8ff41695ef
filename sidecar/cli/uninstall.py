"""`sidecar uninstall`: the way back from `setup`."""

from collections.abc import Iterator

import click
from msgspec import Struct

from sidecar.cli import asking, output
from sidecar.cli.connect import make_planner, print_errors, print_outcome
from sidecar.cli.options import dry_run_option, json_option, yes_option
from sidecar.client import autostart
from sidecar.client.home import Home
from sidecar.connect import completions, removal
from sidecar.connect.outcomes import Outcome, carry_out
from sidecar.connect.places import shown
from sidecar.connect.plans import Planner
from sidecar.embed import models
from sidecar.store import homes

# These are set up by hand, wholly or in part.
_TAPPED = ("emacs", "helix", "jetbrains", "neovim", "sublime", "zed")


class _Report(Struct, kw_only=True):
    ok: bool = True
    dry_run: bool
    tools: list[Outcome] = []
    removed: list[str] = []
    """Besides the tools' files."""
    stopped: bool = False
    erased: bool = False
    steps: list[str] = []
    """What is left for the user to do."""


@click.command()
@click.option("--erase", is_flag=True, help="Also delete every memory, backup and setting, for good.")
@dry_run_option
@yes_option
@json_option
def uninstall(erase: bool, dry_run: bool, yes: bool, as_json: bool) -> None:
    """Undo `setup`. Memories stay, unless you add --erase.

    Disconnects every tool, in your settings and in projects', removes the VS Code extension and saved
    completions, and ends the daemon. Then it says how to remove the package. Only --erase asks first.

    \b
    sidecar uninstall --dry-run
    sidecar uninstall --erase
    """
    home, planner = Home.from_environment(), make_planner(None)
    if erase and homes.exists(home) and not (dry_run or yes):
        question = f"Delete every project's memories, backups and sync keys in {shown(home.path)}, for good?"
        asking.confirm(question, "nothing was changed, because --erase cannot be undone", as_json=as_json)
    report = _Report(dry_run=dry_run)
    for each in (planner, *map(make_planner, removal.connected_projects(planner))):
        _disconnect(each, home, report)
    _remove_add_ons(planner, report)
    if not dry_run:
        report.stopped = autostart.stop(home)
        report.steps += [
            f"Take sidecar out of {shown(path)}."
            for path in planner.originals.connected_paths()
            if report.ok  # Or else an error names the file.
        ]
    if homes.exists(home):
        _settle_data(planner, home, report, erase=erase)
    report.steps += _last_steps(planner, report)
    if as_json:
        output.print_json(report)
    else:
        _print(report, home)
    print_errors(report.tools)
    click.get_current_context().exit(0 if report.ok else 1)


def _disconnect(planner: Planner, home: Home, report: _Report) -> None:
    for tool in planner.tools.values():
        if (state := planner.state_of(tool)) == "connected" and (other := planner.other_home(tool, home)):
            report.steps.append(f"{tool.title} stays connected, since it uses the home {shown(other)}.")
        elif state:
            outcome = carry_out(planner, planner.disconnect, tool, dry_run=report.dry_run)
            report.tools.append(outcome)
            report.ok = report.ok and not outcome.error


def _remove_add_ons(planner: Planner, report: _Report) -> None:
    for path in completions.saved():
        if not report.dry_run:
            completions.remove(path, planner.originals)
        report.removed.append(str(path))
    if removal.has_extension():
        if report.dry_run or removal.remove_extension():
            report.removed.append(removal.EXTENSION)
        else:
            report.steps.append(f"In VS Code, uninstall the extension {removal.EXTENSION}.")


def _settle_data(planner: Planner, home: Home, report: _Report, *, erase: bool) -> None:
    """A tool that is still connected needs its original, and would fill the home again."""
    report.erased = erase and report.ok
    if report.erased and not report.dry_run:
        planner.originals.drop_unconnected()
        if left := homes.delete(home):
            names = ", ".join(path.name for path in left[:20])
            report.steps.append(f"Look in {shown(home.path)}, which has other files too: {names}.")


def _last_steps(planner: Planner, report: _Report) -> Iterator[str]:
    if not report.ok:
        yield "Mend the files that the errors name, and run this again."
        return
    if any(outcome.files for outcome in report.tools):
        yield "Restart the agents and editors that are running, or they will start the daemon again."
    if titles := [planner.tools[name].title for name in _TAPPED if planner.tools[name].is_installed()]:
        yield f"Take out what you added by hand, such as `sidecar tap`, in: {', '.join(titles)}."
    for name, known in models.KNOWN.items():
        if report.erased and models.find(name):
            cache = shown(models.cache_folder())
            yield f"Delete the model {known.repository} from {cache}, unless another program uses it."
    yield f"Remove the package: {removal.package_command()}"


def _print(report: _Report, home: Home) -> None:
    will = "would be " if report.dry_run else ""
    for outcome in report.tools:
        if not outcome.error:
            print_outcome(outcome, f"{will}disconnected", with_diffs=report.dry_run)
    if not report.tools:
        output.say("No tool is connected.")
    for name in report.removed:
        output.say((shown(name), "bold"), f": {will}removed")
    if report.stopped:
        output.say("The daemon was stopped.")
    if report.erased:
        output.say(f"The data in {shown(home.path)} {will or 'was '}erased.")
    elif homes.exists(home):
        output.say(f"Your memories stay in {shown(home.path)}. `sidecar uninstall --erase` deletes them.")
    output.next_steps(report.steps)
    if report.dry_run:
        output.say("\nThis was a dry run: nothing was changed.")
