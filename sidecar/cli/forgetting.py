"""The commands that take memories away: `forget` and `prune`."""

import sys
from functools import partial
from typing import Any

import click
import msgspec

from sidecar.cli import asking, output, progress
from sidecar.cli.memories import peek_all
from sidecar.cli.options import (
    dry_run_option,
    filter_options,
    json_option,
    path_of,
    project_option,
    yes_option,
)
from sidecar.cli.session import call, read_status
from sidecar.model import requests, results
from sidecar.model.decoding import decode
from sidecar.model.errors import StoreError
from sidecar.model.memory import State
from sidecar.model.text import plural
from sidecar.model.times import age, utc_now

_ERASE_TIMEOUT_S = 900.0
_NAMED = 20


@click.command()
@click.argument("ids", nargs=-1)
@click.option("--conversation", metavar="ID", help="All of a conversation: its name, or any memory from it.")
@click.option("--everything", is_flag=True, help="Every memory and event of the project.")
@yes_option
@click.option("--archive", is_flag=True, help="Only take them out of recall, which can be undone.")
@project_option
@json_option
def forget(
    ids: tuple[str, ...],
    conversation: str | None,
    everything: bool,
    yes: bool,
    archive: bool,
    project: str | None,
    as_json: bool,
) -> None:
    """Erase memories, a conversation or a project for good.

    Returns once their text is gone from sidecar's files. They are not captured or imported again.

    \b
    sidecar forget k3f9 p0x2
    sidecar forget --conversation k3f9
    sidecar forget --everything --project ~/work/shop
    """
    if bool(ids) + (conversation is not None) + everything != 1 or (archive and not ids):
        raise click.UsageError("Give ids, or --conversation, or --everything. Only ids can be archived.")
    must_ask = not (yes or archive)
    if must_ask:
        asking.require_terminal("erasing cannot be undone", instead="use --archive")
    if ids:
        if must_ask:
            _ask_to_erase(ids, "", project)
        request = decode({"ids": ids, "erase": not archive, "project": project}, requests.Forget)
        forgotten = call("forget", request, results.Forgotten, timeout_s=_ERASE_TIMEOUT_S)
    else:
        whole = decode(
            {"conversation": conversation, "everything": everything, "project": project}, requests.Erase
        )
        if must_ask:
            doomed = call("erase", msgspec.structs.replace(whole, dry_run=True), results.Forgotten).ids
            _ask_to_erase(
                tuple(doomed), f" and the {'project' if everything else 'conversation'}'s events", project
            )
        forgotten = call("erase", whole, results.Forgotten, timeout_s=_ERASE_TIMEOUT_S)
    _finish(forgotten, project)
    if as_json:
        output.print_json(forgotten)
    else:
        _report(forgotten)


@click.command()
@click.option(
    "--confidence-below",
    type=click.FloatRange(0, 1),
    metavar="X",
    help="Only those less sure than X.",
)
@click.option("--older-than", metavar="TIME", help="Only those from before a date, or an age such as 90d.")
@filter_options
@click.option("--stated-too", is_flag=True, help="Do not spare what you stated. Pinned ones always stay.")
@click.option("--erase", is_flag=True, help="Erase them for good instead of archiving them.")
@yes_option
@dry_run_option
@project_option
@json_option
def prune(erase: bool, yes: bool, dry_run: bool, file: str | None, as_json: bool, **arguments: Any) -> None:
    """Preview the memories that are weak or match, and archive them.

    With no condition, those that have nearly faded. Nothing changes until you agree, or add --yes.

    \b
    sidecar prune --confidence-below 0.6 --older-than 90d
    sidecar prune --state archived --erase
    """
    request = decode(arguments | {"file": file and path_of(file)}, requests.Prune)
    if request.state is State.ARCHIVED and yes and not erase:
        raise click.UsageError("These are archived already. To erase them, add --erase.")
    found = call("prunable", request, results.Prunable)
    verb = "Erase" if erase else "Archive"
    if not as_json:
        _preview(found)
        if found.ids and not (yes or dry_run) and sys.stdin.isatty():
            _warn_if_shared(request.project)
            yes = click.confirm(f"{verb} {plural(len(found.ids), 'memory')}?", err=True)
        elif found.ids and (dry_run or not yes):
            output.say(
                f"Nothing was changed. To {verb.lower()} {plural(len(found.ids), 'memory')}, use --yes."
            )
    is_applied = bool(found.ids) and yes and not dry_run
    if is_applied:
        chosen = requests.Retire(ids=tuple(found.ids), erase=erase, project=request.project)
        forgotten = call("prune", chosen, results.Forgotten, timeout_s=_ERASE_TIMEOUT_S)
        _finish(forgotten, request.project)
        if not as_json:
            _report(forgotten)
    if as_json:
        output.print_json(msgspec.structs.asdict(found) | {"applied": is_applied})


def _preview(found: results.Prunable) -> None:
    for memory in found.memories:
        figures = f"  {memory.kind:10}  strength {memory.strength:.2f}  confidence {memory.confidence:.2f}"
        output.line(
            (memory.id, "cyan"), (f"{figures}  {age(memory.time, utc_now()):>8}  ", "dim"), memory.title
        )
    if len(found.ids) > len(found.memories):
        output.say((f"and {len(found.ids) - len(found.memories):,} more", "dim"))
    if not found.ids:
        output.say("Nothing to prune.")
    if found.spared:
        output.notices([f"{found.spared:,} spared, as pinned or stated by you; see --stated-too."])


def _ask_to_erase(ids: tuple[str, ...], besides: str, project: str | None) -> None:
    if ids:
        output.print_list(peek_all(ids[:_NAMED] if besides else ids, project))
    _warn_if_shared(project)
    click.confirm(f"Erase {plural(len(ids), 'memory')}{besides} for good?", abort=True, err=True)


def _warn_if_shared(project: str | None) -> None:
    if (status := read_status(project).project) and status.spaces:
        whom = "the whole team" if "team" in status.spaces else "your other devices"
        output.notices([f"This project is synced, so this holds for {whom} too."])


def _finish(forgotten: results.Forgotten, project: str | None) -> None:
    if forgotten.erased:
        status = progress.wait_until(lambda status: not status.work.erasure, partial(read_status, project))
        if status.work.erasure:
            raise StoreError(f"forgotten, but not yet cleared from the files: {'; '.join(status.problems)}")


def _report(forgotten: results.Forgotten) -> None:
    count = plural(len(forgotten.ids), "memory")
    output.say(
        f"Erased {count}." if forgotten.erased else f"Archived {count}. To undo, see `sidecar history`."
    )
    output.notices(forgotten.notices)
