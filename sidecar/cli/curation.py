"""The commands that show and steer what sidecar does by itself: history, undo, review and consolidate."""

import sys
from functools import partial

import click
import msgspec

from sidecar.cli import output, progress
from sidecar.cli.options import json_option, project_option
from sidecar.cli.session import call, read_status
from sidecar.model import requests, results
from sidecar.model.decoding import decode
from sidecar.model.memory import Action, Revision, Scope, State
from sidecar.model.text import plural, shorten
from sidecar.model.times import utc_now
from sidecar.recall.render import labels

_LINES_OF_A_CHANGE = 4
_DOUBT_WIDTH = 600
_ACTIONS = {
    Action.CREATE: "new",
    Action.UPDATE: "changed",
    Action.FORGET: "erased",
    Action.RETRACT: "taken out",
}
_KEEP = {"e": "earlier", "l": "later", "b": "both"}
_CONSOLIDATE_TIMEOUT_S = 900.0


@click.command()
@click.argument("memory_id", metavar="[ID]", required=False)
@click.option("--all", "is_all", is_flag=True, help="Include commits read and turns summed up.")
@click.option("--limit", type=int, metavar="N", help="How many changes. By default, 20.")
@project_option
@json_option
def history(
    memory_id: str | None, is_all: bool, limit: int | None, project: str | None, as_json: bool
) -> None:
    """List changes and their reasons, newest first.

    With an ID, those of one memory.

    \b
    sidecar history --limit 5
    sidecar history k3f9
    """
    request = decode(
        {"memory": memory_id, "all": is_all, "limit": limit, "project": project}, requests.Changes
    )
    listed = call("changes", request, results.Changes)
    if as_json:
        output.print_json(listed)
        return
    for change in listed.changes:
        scope = " · user scope" if change.scope is Scope.USER else ""
        details = f"  {change.time.astimezone():%Y-%m-%d %H:%M} · {change.actor}{scope}  "
        output.say((change.id, "yellow"), (details, "dim"), change.reason)
        shown = change.revisions[:_LINES_OF_A_CHANGE]
        for revision in shown:
            title = ("(that version is not kept)", "dim") if revision.title is None else revision.title
            output.line(f"  {_what_became_of(revision):10}  ", (revision.memory, "cyan"), "  ", title)
        if change.total > len(shown):
            output.say((f"  and {change.total - len(shown):,} more", "dim"))
    if not listed.changes:
        output.say("No changes yet.")


@click.command()
@click.argument("change")
@project_option
@json_option
def undo(change: str, project: str | None, as_json: bool) -> None:
    """Undo a change that `sidecar history` lists.

    What it altered is put back, and what it made is archived. An erasure cannot be undone.

    \b
    sidecar undo 7c1e
    """
    undone = call("undo", decode({"change": change, "project": project}, requests.Undo), results.Undone)
    if as_json:
        output.print_json(undone)
        return
    output.say("Undid ", (undone.change, "yellow"), f", for {plural(len(undone.restored), 'memory')}.")
    if undone.left:
        output.notices([f"Left alone, as changed since: {shorten(', '.join(undone.left), 200)}"])


@click.command()
@click.argument("ids", metavar="[ID ID]", nargs=-1)
@click.option(
    "--keep", type=click.Choice(list(_KEEP.values())), help="Settle the pair that the two IDs name."
)
@project_option
@json_option
def review(ids: tuple[str, ...], keep: str | None, project: str | None, as_json: bool) -> None:
    """Settle memories that may contradict each other.

    In a terminal it asks about each pair. Elsewhere it lists them.

    \b
    sidecar review k3f9 p0x2 --keep later
    """
    if (len(ids), bool(keep)) not in ((0, False), (2, True)):
        raise click.UsageError("To settle a pair, give its two ids and --keep.")

    def settle(pair: tuple[str, ...], kept: str) -> results.Doubts:
        request = decode({"ids": pair, "keep": kept, "project": project}, requests.Settle)
        return call("settle", request, results.Doubts)

    waiting = settle(ids, keep) if keep else call("doubts", requests.Request(project=project), results.Doubts)
    if as_json:
        output.print_json(waiting)
    elif keep:
        output.say(f"Kept {keep if keep == 'both' else f'the {keep}'}. Pairs left: {len(waiting.pairs)}.")
    elif not waiting.pairs:
        output.say("Nothing to review.")
    elif not sys.stdin.isatty():
        for doubt in waiting.pairs:
            _print_doubt(doubt)
            output.say()
        output.say("To settle a pair: sidecar review ID ID --keep earlier|later|both")
    else:
        passed: set[tuple[str, ...]] = set()
        while doubts := [pair for pair in waiting.pairs if (pair.earlier.id, pair.later.id) not in passed]:
            _print_doubt(doubts[0])
            passed.add(pair := (doubts[0].earlier.id, doubts[0].later.id))
            choices = click.Choice([*_KEEP, "s", "q"], case_sensitive=False)
            question = "Keep the (e)arlier, the (l)ater or (b)oth; (s)kip or (q)uit"
            answer = click.prompt(question, "s", type=choices, show_choices=False)
            if answer == "q":
                return
            waiting = settle(pair, _KEEP[answer]) if answer in _KEEP else waiting
            output.say()


@click.command()
@project_option
@json_option
def consolidate(project: str | None, as_json: bool) -> None:
    """Do now what is done in idle time.

    Folds events into episodes, keeps what recurs, gathers cards, archives what has faded, and compacts.

    \b
    sidecar consolidate
    """
    request = requests.Request(project=project)
    done = call("consolidate", request, results.Consolidated, timeout_s=_CONSOLIDATE_TIMEOUT_S)
    status = progress.wait_until(lambda status: not status.work.erasure, partial(read_status, project))
    if as_json:
        output.print_json(done)
    elif any(msgspec.structs.astuple(done)):
        counts = msgspec.structs.asdict(done).items()
        output.table([name.replace("_", " ").capitalize(), f"{count:,}"] for name, count in counts if count)
        output.say(("`sidecar history` lists the changes.", "dim"))
    else:
        output.say("Nothing to consolidate.")
    output.notices(status.problems)


def _what_became_of(revision: Revision) -> str:
    if revision.action is Action.UPDATE and revision.state is not State.ACTIVE:
        return revision.state
    return _ACTIONS[revision.action]


def _print_doubt(doubt: results.Doubt) -> None:
    output.say((f"{doubt.reason[:1].upper()}{doubt.reason[1:]}", "yellow"))
    for place, memory in (("earlier", doubt.earlier), ("later", doubt.later)):
        output.say(f"  {place:9}", (memory.id, "cyan"), (f"  {' · '.join(labels(memory, utc_now()))}", "dim"))
        output.indented(output.styled(shorten(memory.titled_text, _DOUBT_WIDTH)), 11)
