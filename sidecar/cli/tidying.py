"""The commands for tidying by hand: pins, tags, merging and moving."""

from collections.abc import Callable, Sequence
from typing import Any

import click

from sidecar.capture.drafts import checked_tags
from sidecar.cli import output
from sidecar.cli.memories import peek_all
from sidecar.cli.options import ids_argument, json_option, project_option, text_of
from sidecar.cli.session import call
from sidecar.model import requests, results
from sidecar.model.decoding import decode
from sidecar.model.memory import Memory, Scope
from sidecar.model.text import plural


@click.command()
@ids_argument
@project_option
@json_option
def pin(ids: tuple[str, ...], project: str | None, as_json: bool) -> None:
    """Keep memories in the brief, and from fading.

    \b
    sidecar pin k3f9 p0x2
    """
    update_each(peek_all(ids, project), lambda _: {"pinned": True}, "Pinned", project, as_json)


@click.command()
@ids_argument
@project_option
@json_option
def unpin(ids: tuple[str, ...], project: str | None, as_json: bool) -> None:
    """Take the pin off memories.

    \b
    sidecar unpin k3f9
    """
    update_each(peek_all(ids, project), lambda _: {"pinned": False}, "Unpinned", project, as_json)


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

    update_each(
        peek_all((memory_id,), project), changes, "Untagged" if remove else "Tagged", project, as_json
    )


@click.command()
@ids_argument
@click.option(
    "--text", help="The merged text, or - to read it from standard input. By default, all of theirs."
)
@click.option("--title", "-t", help="The merged title.")
@project_option
@json_option
def merge(text: str | None, as_json: bool, **arguments: Any) -> None:
    """Merge memories into the first, which supersedes the rest.

    \b
    sidecar merge k3f9 p0x2 --title "How prices are stored"
    """
    if len(arguments["ids"]) < 2:
        raise click.UsageError("Give two ids or more.")
    request = decode(arguments | {"text": text and text_of(text)}, requests.Merge)
    [merged] = call("merge", request, results.Fetched).memories
    if as_json:
        output.print_json(merged)
    else:
        output.print_memory(merged)


@click.command()
@ids_argument
@click.option("--scope", required=True, type=click.Choice(Scope, case_sensitive=False), help="Where they go.")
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


def update_each(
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
