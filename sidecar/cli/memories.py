"""The commands that record, find, change and forget memories."""

import os
import sys
from functools import partial
from typing import Any

import click

from sidecar.cli import output, progress
from sidecar.cli.session import KINDS, call, filter_options, json_option, project_option, read_status
from sidecar.client.hooks.agents import NAMES
from sidecar.model import requests, results
from sidecar.model.errors import InvalidInput, StoreError, UnknownMemory
from sidecar.model.memory import MAX_TEXT_CHARS, Memory, State
from sidecar.model.requests import decode
from sidecar.model.text import decode_file, plural, valid_unicode
from sidecar.recall.graph.related import related_lines

# A query may start with a dash: `sidecar recall -Werror`.
_DASHES_ARE_TEXT = {"ignore_unknown_options": True, "help_option_names": ["--help"]}


@click.command()
@click.argument("text")
@click.option("--title", "-t", help="A title. By default, the text's first sentence.")
@click.option("--kind", "-k", metavar="KIND", help=f"One of {KINDS}. By default, note.")
@click.option("--file", "-f", "files", metavar="PATH", multiple=True, help="A file it is about. Repeatable.")
@click.option("--scope", metavar="SCOPE", help="`user` if it holds in every project.")
@project_option
@json_option
def record(text: str, files: tuple[str, ...], as_json: bool, **arguments: Any) -> None:
    """Remember something.

    With - as TEXT, the text is read from standard input.

    \b
    sidecar record "Use pnpm, never npm" --kind preference
    """
    request = decode(arguments | {"text": _text(text), "files": list(map(_path, files))}, requests.Record)
    written = call("record", request, results.Written)
    _confirm("Recorded" if written.changed else "Already recorded as", written, as_json)
    progress.show_download(partial(read_status, request.project))


@click.command(context_settings=_DASHES_ARE_TEXT)
@click.argument("query", nargs=-1, required=True)
@click.option(
    "--limit", type=int, metavar="N", help=f"How many hits, up to {requests.MAX_HITS}. By default, 10."
)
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
    given = {"query": valid_unicode(" ".join(query)), "file": file and _path(file)}
    request = decode(arguments | given, requests.Recall)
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
    """
    if history:
        asked = [requests.History(id=given, project=project) for given in ids]
        revisions = [
            revision for one in asked for revision in call("history", one, results.Revisions).revisions
        ]
        if as_json:
            output.print_json(results.Revisions(revisions=revisions))
        else:
            output.print_revisions(revisions)
        return
    memories = _fetch(ids, project)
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
        "lookup", decode(arguments | {"file": file and _path(file)}, requests.Lookup), results.Listed
    )
    notices = listed.notices
    if as_json:
        output.print_json(listed)
    elif not listed.memories:
        output.say("No memories match.")
    else:
        output.print_list(listed.memories)
        for line in related_lines(listed.related):
            output.say((line, "dim"))
        if listed.total > len(listed.memories):
            notices = [
                f"The newest {len(listed.memories):,} of {listed.total:,}; --limit shows more.",
                *notices,
            ]
    output.notices(notices)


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
@click.option("--kind", "-k", metavar="KIND", help=f"One of {KINDS}.")
@click.option("--file", "-f", "files", metavar="PATH", multiple=True, help="Replaces its files. Repeatable.")
@click.option("--state", metavar="STATE", help=f"One of {', '.join(State)}.")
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
    changes |= {"text": text and _text(text), "files": list(map(_path, files)) or None}
    if all(value is None for value in changes.values()):
        if not (sys.stdin.isatty() or os.environ.get("VISUAL") or os.environ.get("EDITOR")):
            raise InvalidInput("nothing to change: give --text, --title, --kind, --file or --state")
        [memory] = _fetch((memory_id,), project)
        edited = click.edit(f"{memory.text}\n", extension=".md", require_save=False)
        changes["text"] = memory.text if edited is None else edited
    request = decode(changes | {"id": memory_id, "project": project}, requests.Update)
    written = call("update", request, results.Written)
    _confirm("Updated" if written.changed else "No change to", written, as_json)


@click.command()
@click.argument("ids", nargs=-1, required=True)
@click.option("--yes", "-y", is_flag=True, help="Do not ask first.")
@click.option("--archive", is_flag=True, help="Only take them out of recall, which can be undone.")
@project_option
@json_option
def forget(ids: tuple[str, ...], yes: bool, archive: bool, project: str | None, as_json: bool) -> None:
    """Erase memories for good.

    Returns once their text is gone from sidecar's files. They are not captured or imported again.
    """
    if not (yes or archive):
        if not sys.stdin.isatty():
            raise InvalidInput("erasing cannot be undone; add --yes to go ahead, or use --archive")
        memories = _fetch(ids, project)
        output.print_list(memories)
        click.confirm(f"Erase {plural(len(memories), 'memory')} for good?", abort=True, err=True)
    request = decode({"ids": ids, "erase": not archive, "project": project}, requests.Forget)
    forgotten = call("forget", request, results.Forgotten)
    if forgotten.erased:
        status = progress.wait_until(lambda status: not status.work.erasure, partial(read_status, project))
        if status.work.erasure:
            raise StoreError(f"forgotten, but not yet cleared from the files: {'; '.join(status.problems)}")
    if as_json:
        output.print_json(forgotten)
    elif forgotten.erased:
        output.say(f"Erased {plural(len(forgotten.ids), 'memory')}.")
        output.notices(forgotten.notices)
    else:
        output.say(
            f"Archived {plural(len(forgotten.ids), 'memory')}. To undo: sidecar edit ID --state active"
        )


def _fetch(ids: tuple[str, ...], project: str | None) -> list[Memory]:
    fetched = call("fetch", decode({"ids": ids, "project": project}, requests.Fetch), results.Fetched)
    if fetched.missing:
        raise UnknownMemory(f"no memory has the id {', '.join(map(repr, fetched.missing))}")
    return fetched.memories


def _confirm(verb: str, written: results.Written, as_json: bool) -> None:
    if as_json:
        output.print_json(written)
    else:
        output.say(f"{verb} ", (written.id, "cyan"), (f"  {written.kind}  ", "dim"), written.title)
    if written.redacted:
        output.notices(["Secrets or private spans were removed before it was stored."])


def _text(argument: str) -> str:
    if argument != "-":
        return valid_unicode(argument)
    most_bytes = 4 * MAX_TEXT_CHARS + 4
    content = sys.stdin.buffer.read(most_bytes + 1)
    if len(content) > most_bytes:
        raise InvalidInput(f"the text is too long: the limit is {MAX_TEXT_CHARS:,} characters")
    return decode_file(content)


def _path(argument: str) -> str:
    """A path that exists from here means that file. Any other is taken from the project's root."""
    return valid_unicode(os.path.abspath(argument) if argument and os.path.lexists(argument) else argument)
