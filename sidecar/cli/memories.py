"""The commands that record, find and change memories."""

import os
import sys
from functools import partial
from typing import Any

import click

from sidecar.cli import output, progress
from sidecar.cli.options import (
    KINDS,
    file_option,
    filter_options,
    json_option,
    kind_option,
    path_of,
    project_option,
    scope_option,
    state_option,
    text_of,
)
from sidecar.cli.session import call, read_status
from sidecar.client.hooks.agents import NAMES
from sidecar.client.rpc import RequestFailed
from sidecar.model import requests, results
from sidecar.model.decoding import decode
from sidecar.model.errors import Conflict, InvalidInput, UnknownMemory
from sidecar.model.memory import Memory, State
from sidecar.model.text import valid_unicode, visible

# A query may start with a dash: `sidecar recall -Werror`.
_DASHES_ARE_TEXT = {"ignore_unknown_options": True, "help_option_names": ["--help"]}


@click.command()
@click.argument("text")
@click.option("--title", "-t", help="A title. By default, the text's first sentence.")
@kind_option("-k", help=f"One of {KINDS}. By default, it is worked out.")
@file_option("files", multiple=True, help="A file it is about. Repeatable.")
@click.option("--tag", "tags", metavar="TAG", multiple=True, help="A tag. Repeatable.")
@scope_option(help="`user` if it holds in every project.")
@project_option
@json_option
def record(text: str, files: tuple[str, ...], as_json: bool, **arguments: Any) -> None:
    """Remember something.

    With - as TEXT, the text is read from standard input. Without --kind, tasks in it are picked out.

    \b
    sidecar record "Use pnpm, never npm" --kind preference
    """
    request = decode(arguments | {"text": text_of(text), "files": list(map(path_of, files))}, requests.Record)
    written = call("record", request, results.Written)
    _confirm("Recorded" if written.changed else "Already recorded as", written, as_json)
    progress.show_download(partial(read_status, request.project))


@click.command(context_settings=_DASHES_ARE_TEXT)
@click.argument("query", nargs=-1, required=True)
@click.option(
    "--limit", type=int, metavar="N", help=f"How many hits, up to {requests.MAX_HITS}. By default, 10."
)
@click.option("--explain", is_flag=True, help="Say why each hit scored as it did.")
@filter_options
@project_option
@json_option
def recall(query: tuple[str, ...], file: str | None, as_json: bool, **arguments: Any) -> None:
    """Search by words and meaning, and print summaries.

    \b
    sidecar recall "why did we drop redis?"
    sidecar recall TS2345 --kind fix --since 30d
    """
    # Among several words, one that looks like an option is more likely a mistyped one.
    if len(query) > 1 and (
        options := [word for word in query if word.startswith("--") and word[2:3].isalpha()]
    ):
        raise click.UsageError(
            f"No such option: {options[0]}. To search for it, put the whole query in quotes."
        )
    given = {"query": valid_unicode(" ".join(query)), "file": file and path_of(file)}
    request = decode(arguments | given, requests.Search)
    recalled = call("recall", request, results.Recalled)
    if as_json:
        output.print_json(recalled)
    else:
        for position, hit in enumerate(recalled.hits):
            if position:
                output.say()
            output.print_hit(hit)
        if not recalled.hits:
            output.say("No memories match.")
    output.notices(recalled.notices)
    progress.show_download(partial(read_status, request.project))


@click.command()
@click.argument("ids", nargs=-1, required=True)
@click.option("--history", is_flag=True, help="List each change to the memory instead.")
@project_option
@json_option
def show(ids: tuple[str, ...], history: bool, project: str | None, as_json: bool) -> None:
    """Print memories in full.

    Wherever an id is asked for, its first four characters or more will do.

    \b
    sidecar show k3f9 p0x2
    sidecar show k3f9 --history
    """
    if history:
        asked = [requests.ById(id=given, project=project) for given in ids]
        revisions = [
            revision for one in asked for revision in call("history", one, results.Revisions).revisions
        ]
        if as_json:
            output.print_json(results.Revisions(revisions=revisions))
        else:
            output.print_revisions(revisions)
        return
    memories = _get_all("fetch", ids, project)
    if as_json:
        output.print_json({"memories": memories})
        return
    for position, memory in enumerate(memories):
        if position:
            output.say()
        output.print_memory(memory)


@click.command("list")
@click.option("--limit", type=int, metavar="N", default=50, help="How many. By default, 50.")
@filter_options
@click.option("--commit", metavar="HASH", help="Only those about a commit.")
@click.option("--entity", metavar="NAME", help="Only those that mention a symbol, package or issue.")
@project_option
@json_option
def list_memories(file: str | None, as_json: bool, **arguments: Any) -> None:
    """List memories, newest first.

    \b
    sidecar list --kind decision
    sidecar list --file src/order.ts
    """
    listed = call(
        "lookup", decode(arguments | {"file": file and path_of(file)}, requests.Lookup), results.Listed
    )
    output.print_listed(listed, as_json, "No memories match.")


@click.command()
@click.argument("words", metavar="[TASK]", nargs=-1)
@click.option("--task", help="The same as giving TASK.")
@click.option("--role", help="architect, reviewer, tester, or your own.")
@click.option("--budget", type=int, metavar="TOKENS", help="The most that the brief may cost.")
@click.option(
    "--agent",
    type=click.Choice(NAMES, case_sensitive=False),
    help="Leave out what this agent's instruction files say.",
)
@project_option
@json_option
def context(words: tuple[str, ...], task: str | None, as_json: bool, **arguments: Any) -> None:
    """Print the brief that an agent would get.

    \b
    sidecar context "add rate limiting" --budget 500
    """
    request = decode(arguments | {"task": task or " ".join(words) or None}, requests.Preview)
    brief = call("context", request, results.Brief)
    if as_json:
        output.print_json(brief)
    else:
        click.echo(brief.text)
    output.notices(brief.notices)


@click.command()
@click.argument("memory_id", metavar="ID")
@click.option("--text", help="The new text, or - to read it from standard input.")
@click.option("--title", "-t", help="The new title.")
@kind_option("-k", help=f"One of {KINDS}.")
@file_option("files", multiple=True, help="Replaces its files. Repeatable.")
@state_option(help=f"One of {', '.join(State)}.")
@project_option
@json_option
def edit(
    memory_id: str,
    text: str | None,
    files: tuple[str, ...],
    project: str | None,
    as_json: bool,
    **changes: Any,
) -> None:
    """Change a memory.

    With no option, its text opens in $VISUAL or $EDITOR.

    \b
    sidecar edit k3f9 --kind decision
    sidecar edit k3f9 --state active
    """
    changes |= {"text": text and text_of(text), "files": list(map(path_of, files)) or None}
    if all(value is None for value in changes.values()):
        if not (sys.stdin.isatty() or os.environ.get("VISUAL") or os.environ.get("EDITOR")):
            raise InvalidInput("nothing to change: give --text, --title, --kind, --file or --state")
        [memory] = peek_all((memory_id,), project)
        edited = click.edit(f"{memory.text}\n", extension=".md", require_save=False)
        changes |= {"text": memory.text if edited is None else edited, "if_updated": memory.updated}
    request = decode(changes | {"id": memory_id, "project": project}, requests.Edit)
    try:
        written = call("update", request, results.Written)
    except RequestFailed as error:
        if error.code == Conflict.code:
            click.echo(visible(changes["text"].rstrip()))
            raise Conflict(f"{error}. Your text is printed above") from None
        raise
    _confirm("Updated" if written.changed else "No change to", written, as_json)


def peek_all(ids: tuple[str, ...], project: str | None) -> list[Memory]:
    """For a command that is about to change them, which is no use of them."""
    return _get_all("peek", ids, project)


def _get_all(method: str, ids: tuple[str, ...], project: str | None) -> list[Memory]:
    fetched = call(method, decode({"ids": ids, "project": project}, requests.Fetch), results.Fetched)
    if fetched.missing:
        raise UnknownMemory(f"no memory has the id {', '.join(map(repr, fetched.missing))}")
    return fetched.memories


def _confirm(verb: str, written: results.Written, as_json: bool) -> None:
    if as_json:
        output.print_json(written)
    else:
        output.print_written(verb, written)
    if written.redacted:
        output.notices(["Secrets or private spans were removed before it was stored."])
