"""The commands for tidying by hand: tasks, pins, tags, merging and moving."""

from collections.abc import Callable, Sequence
from typing import Any

import click

from sidecar.capture.drafts import checked_tags
from sidecar.cli import output
from sidecar.cli.memories import fetch_all, text_of
from sidecar.cli.session import call, json_option, project_option
from sidecar.model import requests, results
from sidecar.model.errors import InvalidInput
from sidecar.model.memory import Kind, Memory, Scope, State
from sidecar.model.requests import decode
from sidecar.model.text import plural

_ids_argument = click.argument("ids", nargs=-1, required=True)
_MOST_TASKS = 200


@click.group(invoke_without_command=True)
@click.option("--closed", is_flag=True, help="List those that are done.")
@project_option
@json_option
@click.pass_context
def tasks(context: click.Context, closed: bool, project: str | None, as_json: bool) -> None:
    """List open tasks, close them or open them again.

    A commit that finishes a task closes it. To add one: sidecar record TEXT --kind task
    """
    if context.invoked_subcommand:
        context.default_map = {context.invoked_subcommand: {"project": project, "as_json": as_json}}
    else:
        state = State.CLOSED if closed else None
        request = requests.Lookup(kind=Kind.TASK, state=state, limit=_MOST_TASKS, project=project)
        listed = call("lookup", request, results.Listed)
        output.print_listed(listed, as_json, f"No {'closed' if closed else 'open'} tasks.")


@tasks.command()
@_ids_argument
@project_option
@json_option
def close(ids: tuple[str, ...], project: str | None, as_json: bool) -> None:
    """Mark tasks as done."""
    _update_each(_tasks(ids, project), lambda _: {"state": State.CLOSED}, "Closed", project, as_json)


@tasks.command()
@_ids_argument
@project_option
@json_option
def reopen(ids: tuple[str, ...], project: str | None, as_json: bool) -> None:
    """Open tasks again."""
    _update_each(_tasks(ids, project), lambda _: {"state": State.ACTIVE}, "Reopened", project, as_json)


@click.command()
@_ids_argument
@project_option
@json_option
def pin(ids: tuple[str, ...], project: str | None, as_json: bool) -> None:
    """Keep memories in the brief, and from fading."""
    _update_each(fetch_all(ids, project), lambda _: {"pinned": True}, "Pinned", project, as_json)


@click.command()
@_ids_argument
@project_option
@json_option
def unpin(ids: tuple[str, ...], project: str | None, as_json: bool) -> None:
    """Take the pin off memories."""
    _update_each(fetch_all(ids, project), lambda _: {"pinned": False}, "Unpinned", project, as_json)


@click.command()
@click.argument("memory_id", metavar="ID")
@click.argument("tags", nargs=-1, required=True)
@click.option("--remove", is_flag=True, help="Take these tags off instead.")
@project_option
@json_option
def tag(memory_id: str, tags: tuple[str, ...], remove: bool, project: str | None, as_json: bool) -> None:
    """Tag a memory. `list` and `recall` filter by --tag.

    \b
    sidecar tag k3f9 billing security
    """
    given = set(checked_tags(tags))

    def changes(memory: Memory) -> dict[str, Any]:
        return {"tags": list(set(memory.tags) - given if remove else given.union(memory.tags))}

    _update_each(
        fetch_all((memory_id,), project), changes, "Untagged" if remove else "Tagged", project, as_json
    )


@click.command()
@_ids_argument
@click.option(
    "--text", help="The merged text, or - to read it from standard input. By default, all of theirs."
)
@click.option("--title", "-t", help="The merged title.")
@project_option
@json_option
def merge(text: str | None, as_json: bool, **arguments: Any) -> None:
    """Merge memories into the first, which supersedes the rest."""
    if len(arguments["ids"]) < 2:
        raise click.UsageError("Give two ids or more.")
    request = decode(arguments | {"text": text and text_of(text)}, requests.Merge)
    [merged] = call("merge", request, results.Fetched).memories
    if as_json:
        output.print_json(merged)
    else:
        output.print_memory(merged)


@click.command()
@_ids_argument
@click.option(
    "--scope", "--to", required=True, type=click.Choice(Scope, case_sensitive=False), help="Where they go."
)
@project_option
@json_option
def move(as_json: bool, **arguments: Any) -> None:
    """Move memories between this project and the user scope.

    \b
    sidecar move k3f9 --scope user
    """
    request = decode(arguments, requests.Move)
    moved = call("move", request, results.Fetched).memories
    if as_json:
        output.print_json({"memories": moved})
    else:
        output.say(f"Moved {plural(len(moved), 'memory')} to the {request.scope} scope.")


def _tasks(ids: tuple[str, ...], project: str | None) -> list[Memory]:
    memories = fetch_all(ids, project)
    for memory in memories:
        if memory.kind is not Kind.TASK:
            raise InvalidInput(f"{memory.id} is a {memory.kind}, not a task")
    return memories


def _update_each(
    memories: Sequence[Memory],
    changes: Callable[[Memory], dict[str, Any]],
    verb: str,
    project: str | None,
    as_json: bool,
) -> None:
    asked = [decode(changes(m) | {"id": m.id, "project": project}, requests.Update) for m in memories]
    written = [call("update", request, results.Written) for request in asked]
    if as_json:
        output.print_json({"memories": written})
        return
    for one in written:
        output.print_written(verb if one.changed else "No change to", one)
