"""`sidecar setup`: from a fresh install to agents that remember."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path

import click

from sidecar.capture.checkout import find_checkout, is_catch_all
from sidecar.capture.importers import sources
from sidecar.capture.transcripts import find_transcripts
from sidecar.cli import asking, doctor, importing, output, progress
from sidecar.cli.connect import make_planner, parts, print_errors, print_files
from sidecar.cli.importer import Importer
from sidecar.cli.options import dry_run_option, folder_of, json_option, project_option, yes_option
from sidecar.cli.session import read_status
from sidecar.cli.status import describe_model
from sidecar.client.rpc import RequestFailed
from sidecar.client.transport import DaemonUnavailable
from sidecar.connect.outcomes import Outcome, carry_out
from sidecar.connect.places import shown
from sidecar.connect.plans import Planner
from sidecar.connect.tools import Tool
from sidecar.model.results import Check, Status
from sidecar.model.text import plural, shorten

_IMPORTABLE_WIDTH = 200


@click.command()
@dry_run_option
@yes_option
@click.option("--no-import", is_flag=True, help="Do not offer to import what the project already has.")
@project_option
@json_option
def setup(dry_run: bool, yes: bool, no_import: bool, project: str | None, as_json: bool) -> None:
    """Connect your agents and editors, and load this project.

    Finds the tools that are installed, shows what it will change in your settings, and asks once. Then
    it connects them, fetches the model, reads the project's commits, offers what `import` finds, and runs
    `doctor`. It is safe to repeat.

    \b
    sidecar setup
    sidecar setup --dry-run
    """
    planner = make_planner(None)
    found = planner.installed()
    tools = [tool for tool in found if planner.edits(tool)]
    outcomes = [carry_out(planner, planner.connect, tool, dry_run=True) for tool in tools]
    if not as_json:
        _print_plan(planner, found, outcomes, with_diffs=dry_run)
        if not no_import:
            _print_importable(project)
    status, checks, imported = None, [], 0
    if not dry_run:
        if not yes:
            _ask(as_json)
        outcomes = [carry_out(planner, planner.connect, tool, dry_run=False) for tool in tools]
        status = _load(project)
        if status and status.project and not status.project.excluded and not no_import:
            imported = _import(project, yes, as_json)
            status = _load(project)
        checks = doctor.examine(project)
    steps = [f"{outcome.title}: {note}" for outcome in outcomes for note in outcome.notes]
    steps += [f"{tool.title}: {tool.step}" for tool in found if tool not in tools]
    failed = [outcome for outcome in outcomes if outcome.error]
    steps += [f"{one.title}: Mend that file, then run `sidecar connect {one.tool}`." for one in failed]
    ok = not failed and doctor.is_healthy(checks)
    if not (as_json or dry_run):
        _print_result(outcomes, status, checks)
    print_errors(outcomes)
    if as_json:
        report = {"ok": ok, "dry_run": dry_run, "tools": outcomes, "steps": steps}
        output.print_json(report | {"status": status, "checks": checks, "imported": imported})
    elif dry_run:
        output.say("\nThis was a dry run: nothing was changed.")
    else:
        _print_steps(planner, outcomes, steps)
    click.get_current_context().exit(0 if ok else 1)


def _ask(as_json: bool) -> None:
    reason = "--json asks no questions" if as_json else "there is no terminal to ask in"
    asking.confirm("\nGo ahead?", f"nothing was changed, because {reason}", default=True, as_json=as_json)


def _load(project: str | None) -> Status | None:
    """Starting the daemon fetches the model, and asking about a project reads its commits."""
    try:
        return progress.wait_until(progress.is_settled, partial(read_status, project))
    except (DaemonUnavailable, RequestFailed):
        return None  # The checks that follow say why.


def _import(project: str | None, yes: bool, as_json: bool) -> int:
    importer = Importer(project)
    importer.discover()
    rows = []
    if not importer.is_empty:
        if not as_json:
            output.say("\nThis project already has things to remember.\n")
        rows = importer.run(dry_run=False) if yes or importing.offer(importer) else []
        if rows and not as_json:
            importing.print_imported(rows)
    output.notices(importer.notices)
    return sum(row.counts.imported for row in rows)


def _print_plan(
    planner: Planner, found: Sequence[Tool], outcomes: Sequence[Outcome], *, with_diffs: bool
) -> None:
    if found:
        output.say(f"Found {plural(len(found), 'tool')}.\n")
    else:
        output.say("No agent or editor was found. `sidecar connect` lists those it knows.")
    planned = {outcome.tool: outcome for outcome in outcomes}
    for tool in found:
        title, outcome = (tool.title, "bold"), planned.get(tool.name)
        if outcome is None:
            output.say(title, ("  set up by hand", "dim"))
            if with_diffs:
                output.indented(output.styled(tool.step))
        elif outcome.error:
            output.say(title, ("  will be left as it is", "red"))
            output.indented(output.styled(outcome.error))
        else:
            output.say(title, (f"  {parts(planner.edits(tool)) if outcome.files else 'connected'}", "dim"))
            print_files(outcome.files, with_diffs=with_diffs)
    output.say()
    output.say("Then it fetches the embedding model, if need be, and reads this project's commits.")
    if any(outcome.files for outcome in outcomes):
        output.say(
            f"The originals are kept in {shown(planner.originals.folder)}; `sidecar uninstall` undoes it."
        )


def _print_importable(project: str | None) -> None:
    """Without the daemon, which a dry run must not start."""
    checkout = find_checkout(Path(folder_of(project)))
    if checkout.root.is_dir() and not is_catch_all(checkout.root):
        names = [path.name for path in sources.discover(checkout)]
        if transcripts := find_transcripts(checkout.root):
            names.insert(0, plural(len(transcripts), "transcript"))
        if names:
            output.say(f"It offers to import: {shorten(', '.join(dict.fromkeys(names)), _IMPORTABLE_WIDTH)}")


def _print_result(outcomes: Sequence[Outcome], status: Status | None, checks: Sequence[Check]) -> None:
    rows = [("Connected", ", ".join(outcome.title for outcome in outcomes if not outcome.error) or "nothing")]
    if status:
        rows.append(("Model", describe_model(status.model)))
        project = status.project and f"{shown(status.project.root)}, {plural(status.memories, 'memory')}"
        rows.append(("Project", project or "none here; each is read when an agent first works in it"))
    rows.append(("Checks", f"{sum(check.ok for check in checks)} of {len(checks)} passed"))
    output.say()
    output.named_values(rows)
    if failed := [check for check in checks if not check.ok]:
        output.say()
        doctor.print_checks(failed)


def _print_steps(planner: Planner, outcomes: Sequence[Outcome], for_tools: Sequence[str]) -> None:
    connected = [outcome for outcome in outcomes if not outcome.error]
    steps = ["Restart the agents and editors that are running."] * any(outcome.files for outcome in connected)
    steps += for_tools
    if any(planner.tools[outcome.tool].is_hooked for outcome in connected):
        steps.append('Tell an agent a rule, such as "use pnpm, never npm". `sidecar list` then shows it.')
    elif connected:
        steps.append("Ask your assistant to remember something. `sidecar list` then shows it.")
    else:
        steps.append("Connect a tool by name, as in `sidecar connect claude-code`.")
    output.next_steps(steps)
