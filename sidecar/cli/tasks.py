"""`sidecar tasks`: listing, adding, claiming and closing tasks, and saying what they need."""

from functools import partial
from typing import Any

import click
from msgspec.structs import replace

from sidecar.cli import output
from sidecar.cli.coordination import acting_options, coordinate, minutes_option, report, why_option
from sidecar.cli.memories import peek_all
from sidecar.cli.options import (
    file_option,
    ids_argument,
    json_option,
    passed_to_subcommand,
    project_option,
    text_of,
)
from sidecar.cli.session import call
from sidecar.cli.tidying import update_each
from sidecar.model import requests, results
from sidecar.model.coordination import Board, Task
from sidecar.model.errors import InvalidInput
from sidecar.model.memory import Kind, Memory, State

_MOST_TASKS = 200


@click.group(invoke_without_command=True)
@click.option("--closed", is_flag=True, help="List those that are done.")
@project_option
@json_option
@click.pass_context
def tasks(context: click.Context, closed: bool, project: str | None, as_json: bool) -> None:
    """List open tasks, or add, claim and close them.

    A commit that finishes a task closes it.

    \b
    sidecar tasks
    sidecar tasks --closed
    """
    if passed_to_subcommand(context, {"project": project, "as_json": as_json}):
        return
    state = State.CLOSED if closed else None
    request = requests.Lookup(kind=Kind.TASK, state=state, limit=_MOST_TASKS, project=project)
    listed = call("lookup", request, results.Listed)
    if not (closed or as_json):
        board = call("board", requests.Request(project=project), Board)
        notes = {task.id: _note_on(task) for task in board.tasks}
        noted = [replace(memory, note=notes.get(memory.id) or memory.note) for memory in listed.memories]
        listed = replace(listed, memories=noted, notices=listed.notices + board.problems)
    output.print_listed(listed, as_json, f"No {'closed' if closed else 'open'} tasks.")


@tasks.command()
@click.argument("text")
@click.option("--needs", metavar="ID", multiple=True, help="A task that must be done first. Repeatable.")
@file_option("files", multiple=True, help="A file that it is about. Repeatable.")
@acting_options
def add(text: str, as_json: bool, **arguments: Any) -> None:
    """Add a task. TEXT may be - for standard input.

    \b
    sidecar tasks add "Port the billing module" --file src/billing --needs k3f9
    """
    done = coordinate("add", arguments | {"text": text_of(text)})
    task = done.task
    assert task is not None
    report(done, as_json, lambda: output.say("Added ", (task.id, "cyan"), "  ", task.title))


@tasks.command()
@click.argument("id", required=False)
@why_option
@minutes_option
@acting_options
def claim(as_json: bool, **arguments: Any) -> None:
    """Take the next task that is ready, or this one.

    It exits 1 if there is none to be had. To renew a claim, make it again with the ID.

    \b
    sidecar tasks claim --as worker-1
    sidecar tasks claim k3f9 --minutes 90
    """
    done = coordinate("claim", arguments)

    def print_task() -> None:
        assert done.task is not None
        output.print_memory(done.task)

    report(done, as_json, print_task)


@tasks.command()
@click.argument("task_id", metavar="ID")
@click.argument("needed", metavar="[NEEDED]...", nargs=-1)
@project_option
@json_option
def needs(task_id: str, needed: tuple[str, ...], project: str | None, as_json: bool) -> None:
    """Say all that a task waits for, which may be nothing.

    \b
    sidecar tasks needs k3f9 p0x2 m7qd
    """
    update_each(_tasks((task_id,), project), lambda _: {"needs": needed}, "Updated", project, as_json)


@tasks.command()
@ids_argument
@acting_options
def close(ids: tuple[str, ...], name: str | None, project: str | None, as_json: bool) -> None:
    """Mark tasks as done.

    With --as, it stops and exits 1 at one that another holds.

    \b
    sidecar tasks close k3f9
    """
    if not name:
        update_each(_tasks(ids, project), lambda _: {"state": State.CLOSED}, "Closed", project, as_json)
        return
    for task in _tasks(ids, project):
        done = coordinate("close", {"id": task.id, "name": name, "project": project})
        report(done, as_json, partial(output.say, "Closed ", (task.id, "cyan"), "  ", task.title))


@tasks.command()
@ids_argument
@project_option
@json_option
def reopen(ids: tuple[str, ...], project: str | None, as_json: bool) -> None:
    """Open tasks again.

    \b
    sidecar tasks reopen k3f9
    """
    update_each(_tasks(ids, project), lambda _: {"state": State.ACTIVE}, "Reopened", project, as_json)


def _tasks(ids: tuple[str, ...], project: str | None) -> list[Memory]:
    memories = peek_all(ids, project)
    for memory in memories:
        if memory.kind is not Kind.TASK:
            raise InvalidInput(f"{memory.id} is a {memory.kind}, not a task")
    return memories


def _note_on(task: Task) -> str:
    if task.holder:
        return f"claimed by {task.holder}"
    return f"waits for {', '.join(task.awaits)}" if task.awaits else ""
