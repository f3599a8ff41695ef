"""The commands for working beside agents: seeing who is there, leases and signals."""

import os
from collections.abc import Callable
from typing import Any

import click

from sidecar.cli import completion, output
from sidecar.cli.options import json_option, project_option, together
from sidecar.cli.session import call
from sidecar.model.coordination import (
    LEASE_MINUTES,
    SIGNAL_MINUTES,
    Coordinated,
    KeyedCoordinate,
    Signal,
)
from sidecar.model.decoding import decode
from sidecar.model.ids import new_global_id
from sidecar.model.times import age, utc_now
from sidecar.recall.coordination import target_of, time_left

minutes_option = click.option(
    "--minutes", type=int, metavar="N", help=f"How long it lasts. By default, {LEASE_MINUTES}."
)
why_option = click.option("--why", "text", metavar="TEXT", help="What others are told.")
acting_options = together(
    click.option(
        "--as",
        "name",
        metavar="NAME",
        envvar="SIDECAR_NAME",
        help="Act under this name, and not as the user.",
    ),
    project_option,
    json_option,
)


@click.command()
@acting_options
def agents(as_json: bool, **arguments: Any) -> None:
    """List the agents at work here, with leases and signals.

    \b
    sidecar agents
    """
    done = coordinate("status", arguments)
    assert done.board is not None
    if as_json:
        output.print_json(done.board)
        return
    if not (done.board.agents or done.board.leases or done.board.signals):
        output.say("No agent has been seen here, and nothing is leased.")
    output.table(
        [
            output.styled((", ".join([agent.name, *agent.aliases]), "cyan")),
            output.styled((f"seen {age(agent.seen, utc_now())}", "dim")),
            output.styled(agent.folder),
        ]
        for agent in done.board.agents
    )
    if done.board.leases:
        output.say(("Leases", "bold"))
    titles = {task.id: task.title for task in done.board.tasks}
    for held in done.board.leases:
        details = f"  {held.holder} · {time_left(held, utc_now())} left  "
        output.say(
            "  ", (target_of(held), "cyan"), (details, "dim"), held.reason or titles.get(held.task or "", "")
        )
    if done.board.signals:
        output.say(("Signals", "bold"))
    for sent in done.board.signals:
        heard = f"heard by {', '.join(sent.heard_by)}" if sent.heard_by else "not heard yet"
        output.say("  ", *_signal_parts(sent), (f"  {heard}", "dim"))
    output.notices([*done.board.problems, *done.notices])


@click.command()
@click.argument("files", metavar="[PATH]...", nargs=-1, shell_complete=completion.paths)
@why_option
@minutes_option
@acting_options
def lease(as_json: bool, **arguments: Any) -> None:
    """Tell agents to keep off files or folders for a while.

    One that is about to edit there is told who holds it and why. Without a PATH, it renews all that you hold.
    It exits 1, and leases nothing, if another holds any of them.

    \b
    sidecar lease src/billing --why "Moving to integer cents" --minutes 90
    """
    done = coordinate("lease", arguments)
    report(done, as_json, lambda: _print_leases("Leased ", done, "You hold nothing to renew."))


@click.command()
@click.argument("files", metavar="[PATH]...", nargs=-1, shell_complete=completion.paths)
@click.option("--task", "id", metavar="ID", help="Give up the claim on this task.")
@click.option("--force", is_flag=True, help="Release it though another holds it. The holder is told.")
@acting_options
def release(as_json: bool, **arguments: Any) -> None:
    """Give up leases: those named, or all that you hold.

    \b
    sidecar release src/billing
    sidecar release --task k3f9 --force
    """
    done = coordinate("release", arguments)
    report(done, as_json, lambda: _print_leases("Released ", done, "Nothing to release.", has_ended=True))


@click.command()
@click.argument("text")
@click.option("--to", metavar="NAME", help="One that `sidecar agents` lists. By default, all.")
@click.option("--minutes", type=int, metavar="N", help=f"How long it waits. By default, {SIGNAL_MINUTES}.")
@acting_options
def signal(as_json: bool, **arguments: Any) -> None:
    """Send a short message to one agent, or to all.

    It arrives with the agent's next hook or call.

    \b
    sidecar signal "main was rebased; pull before you commit"
    """
    done = coordinate("signal", arguments)
    report(done, as_json, lambda: output.say(f"Sent to {done.sent and done.sent.to}."))


def coordinate(action: str, arguments: dict[str, Any]) -> Coordinated:
    """Paths are taken from the working directory or, if a project is named, from its top."""
    files = arguments.get("files", ())
    if not (arguments["project"] or os.environ.get("SIDECAR_PROJECT")):
        files = [file and os.path.abspath(file) for file in files]
    request = decode(arguments | {"action": action, "files": files, "key": new_global_id()}, KeyedCoordinate)
    return call("coordinate", request, Coordinated)


def report(done: Coordinated, as_json: bool, print_success: Callable[[], None]) -> None:
    """Exits 1 unless it was done."""
    if as_json:
        output.print_json(done)
    else:
        if done.ok:
            print_success()
        else:
            for held in done.leases:
                reason = f": {held.reason}" if held.reason else ""
                output.error(
                    f"{held.holder} holds {target_of(held)} for {time_left(held, utc_now())} more{reason}"
                )
        output.notices(done.notices)
        for heard in done.signals:
            output.console(stderr=True).print(output.styled("Signal from ", *_signal_parts(heard)))
    if not done.ok:
        raise click.exceptions.Exit(1)


def _print_leases(verb: str, done: Coordinated, if_none: str, *, has_ended: bool = False) -> None:
    for held in done.leases:
        term = "" if has_ended else f" for {time_left(held, utc_now())}"
        output.say(verb, (target_of(held), "cyan"), term, (f"  {held.holder}", "dim"))
    if not done.leases:
        output.say(if_none)


def _signal_parts(sent: Signal) -> list[str | tuple[str, str]]:
    return [(sent.sender, "cyan"), (f" to {sent.to} · {age(sent.sent, utc_now())}  ", "dim"), sent.text]
