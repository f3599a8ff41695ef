"""`sidecar pack`: sets of memories that are passed around as files."""

import difflib
import os
import sys
import unicodedata
from pathlib import Path
from typing import Any

import click
from msgspec.structs import replace

from sidecar.cli import asking, completion, output
from sidecar.cli.options import (
    dry_run_option,
    filter_options,
    json_option,
    passed_to_subcommand,
    path_of,
    project_option,
    together,
    yes_option,
)
from sidecar.cli.session import call
from sidecar.client.rpc import RequestFailed
from sidecar.model.decoding import decode
from sidecar.model.errors import InvalidInput, NotFound, SidecarError
from sidecar.model.memory import Memory, Scope, opens_with_title
from sidecar.model.packs import AddPack, ChooseForPack, Pack, PackChange, Packs, RemovePack, named
from sidecar.model.requests import Request
from sidecar.model.results import Listed
from sidecar.model.text import plural
from sidecar.recall.render import particulars

_PATIENCE_S = 600.0
_PLACES = {Scope.PROJECT: "this project", Scope.USER: "all projects"}
_COLOURS = {"+": "green", "-": "red"}


_change_options = together(yes_option, dry_run_option, project_option, json_option)
_ref_option = click.option("--ref", metavar="REF", help="A branch, a tag or the whole hash of a commit.")
_scope_option = click.option(
    "--scope", type=click.Choice(Scope, case_sensitive=False), help="Only that of one scope."
)


@click.group(invoke_without_command=True)
@project_option
@json_option
@click.pass_context
def pack(context: click.Context, /, **shared: object) -> None:
    """Share memories as files, and add other people's.

    A pack's memories are labelled with its name. They are never rules, and do not arm the guard.

    \b
    sidecar pack
    sidecar pack add example:git-recovery
    """
    if not passed_to_subcommand(context, shared):
        context.invoke(list_packs, **shared)


@pack.command()
@click.argument("source", shell_complete=completion.folders)
@_ref_option
@click.option("--subfolder", metavar="PATH", help="Where the pack is within SOURCE.")
@click.option("--name", metavar="NAME", help="Another name than the one that it gives itself.")
@click.option(
    "--scope",
    type=click.Choice(Scope, case_sensitive=False),
    default=Scope.PROJECT,
    help="`user` to have it in every project.",
)
@_change_options
def add(
    source: str,
    ref: str | None,
    subfolder: str | None,
    name: str | None,
    scope: Scope,
    project: str | None,
    **manner: bool,
) -> None:
    """Preview a pack from a folder or a git URL, and add it.

    \b
    sidecar pack add example:git-recovery
    sidecar pack add https://example.com/team/packs.git --subfolder billing --ref v2
    """
    from sidecar.sync.packs.sources import read_pack

    read = read_pack(source, ref, subfolder)
    change = _make("Add", replace(read, name=name or read.name, scope=scope, project=project), **manner)
    if manner["as_json"]:
        output.print_json(change)


@pack.command()
@click.argument("name", required=False)
@_ref_option
@_scope_option
@_change_options
def update(
    name: str | None, ref: str | None, scope: Scope | None, project: str | None, **manner: bool
) -> None:
    """Preview what has changed in a pack, or in each, and take it.

    \b
    sidecar pack update
    sidecar pack update billing --ref v3
    """
    if ref and not name:
        raise click.UsageError("With --ref, name the pack.")
    packs = [one for one in _packs(project).packs if scope in (None, one.scope)]
    if name:
        if (found := named(packs, name, scope)) is None:
            raise NotFound(f"no pack here is named {name}; `sidecar pack list` shows them")
        packs = [found]
    changes = []
    for one in packs:
        try:
            changes.append(_make("Update", _read_again(one, ref, project), **manner))
        except (SidecarError, RequestFailed, OSError) as error:
            output.error(f"{one.name}: {error}")
    if manner["as_json"]:
        output.print_json({"changes": changes})
    elif not packs:
        output.say("No packs to update.")
    if len(changes) < len(packs):
        sys.exit(1)


@pack.command()
@click.argument("name")
@_scope_option
@_change_options
def remove(name: str, scope: Scope | None, project: str | None, **manner: bool) -> None:
    """Take a pack's memories out. Those that you reworded stay.

    \b
    sidecar pack remove git-recovery
    """
    request = decode({"name": name, "scope": scope, "project": project}, RemovePack)
    change = _make("Remove", request, **manner)
    if manner["as_json"]:
        output.print_json(change)


@pack.command("list")
@project_option
@json_option
def list_packs(project: str | None, as_json: bool) -> None:
    """List those of this project and of the user scope.

    \b
    sidecar pack list
    """
    listed = _packs(project)
    if as_json:
        output.print_json(listed)
        return
    for one in listed.packs:
        _print_pack(one, f"{plural(one.memories, 'memory')} in")
    if not listed.packs:
        output.say("No packs yet. To try one: sidecar pack add example:git-recovery")


@pack.command()
@click.argument("folder", shell_complete=completion.folders)
@click.argument("ids", nargs=-1)
@click.option("--query", metavar="WORDS", help="Only what recall finds for this, without its weak matches.")
@click.option("--limit", type=int, metavar="N", help="The most to export. With a query, 10 by default.")
@filter_options
@click.option("--name", metavar="NAME", help="The pack's name. By default, the folder's.")
@click.option("--description", metavar="TEXT", help="What it is for, in a line.")
@click.option("--prune", is_flag=True, help="Delete what was exported before, and is not chosen now.")
@dry_run_option
@project_option
@json_option
def export(
    folder: str,
    file: str | None,
    name: str | None,
    description: str | None,
    prune: bool,
    dry_run: bool,
    as_json: bool,
    **arguments: Any,
) -> None:
    """Write memories to a folder, as a pack.

    Choose them by IDS, or by a query and filters. Unless --scope or --state says otherwise, those cover this
    project's active memories. Exporting again rewrites only what has changed.

    \b
    sidecar pack export ../billing-pack --tag billing
    """
    from sidecar.sync.packs import folders

    request = decode(arguments | {"file": file and path_of(file)}, ChooseForPack)
    chosen = call("choose_for_pack", request, Listed)
    target = Path(os.path.abspath(os.path.expanduser(folder)))
    exported = folders.export(target, chosen.memories, name, description, prune=prune, dry_run=dry_run)
    output.notices(chosen.notices)
    if as_json:
        output.print_json(exported)
        return
    for sign, paths in (("+", exported.written), ("-", exported.deleted)):
        for path in paths:
            output.say((f"{sign} {path}", _COLOURS[sign]))
    verb = "Would export" if dry_run else "Exported"
    output.say(f"{verb} {plural(chosen.total, 'memory')} to the pack {exported.name}, in {exported.folder}")
    if exported.left:
        output.notices([f"Left as exported before: {plural(len(exported.left), 'file')}. See --prune."])


def _packs(project: str | None) -> Packs:
    return call("packs", Request(project=project), Packs)


def _read_again(added: Pack, ref: str | None, project: str | None) -> AddPack:
    from sidecar.sync.packs.sources import is_gone, read_pack

    if (location := added.location) is None:
        raise InvalidInput(
            "it was restored from an export, which does not say where it is from; add it again"
        )
    if is_gone(location):
        again = f"sidecar pack add FOLDER --name {added.name} --scope {added.scope}"
        raise InvalidInput(f"its folder, {location.source}, is gone; if it has moved, run `{again}`")
    read = read_pack(location.source, ref or location.ref, location.subfolder)
    return replace(read, name=added.name, scope=added.scope, project=project)


def _make(verb: str, request: AddPack | RemovePack, *, yes: bool, dry_run: bool, as_json: bool) -> PackChange:
    """Preview the change, ask, and make it."""
    method = "add_pack" if isinstance(request, AddPack) else "remove_pack"
    change = call(method, replace(request, dry_run=True), PackChange, timeout_s=_PATIENCE_S)
    if not as_json:
        _preview(change)
    if not (yes or dry_run) and _counts(change):
        asking.require_terminal("nothing was changed", instead="--dry-run only to preview", as_json=as_json)
        if not click.confirm(f"{verb} the pack {change.pack.name}?", err=True):
            raise InvalidInput("nothing was changed")
    if not dry_run:
        change = call(method, request, PackChange, timeout_s=_PATIENCE_S)
    if not as_json:
        counts = _counts(change)
        output.say(f"{'Preview only' if dry_run else 'Done'}: {counts}." if counts else "No memory changes.")
    return change


def _counts(change: PackChange) -> str:
    lists = {name: getattr(change, name) for name in ("added", "changed", "removed", "archived")}
    return ", ".join(f"{len(some):,} {name}" for name, some in lists.items() if some)


def _print_pack(one: Pack, lead: str) -> None:
    output.say((one.name, "bold"), (f"  {lead} {_PLACES[one.scope]}", "dim"))
    commit = f" ({one.commit[:10]})" if one.commit else ""
    for line in filter(None, [one.description, f"from {one.location}{commit}" if one.location else ""]):
        output.indented(output.styled(line))


def _preview(change: PackChange) -> None:
    """Every word that an agent could come to read."""
    _print_pack(change.pack, "for")
    for memory in change.added:
        _print_heading("+", memory)
        for line in _lines_of(memory):
            output.indented(output.styled(line))
    for revised in change.changed:
        _print_heading("~", revised.after)
        before, after = ([f"Kind: {m.kind}", *_lines_of(m)] for m in (revised.before, revised.after))
        for line in list(difflib.unified_diff(before, after, lineterm=""))[3:]:
            output.indented(output.styled(("…" if line[0] == "@" else line, _COLOURS.get(line[0], "none"))))
    for memory in change.removed:
        _print_heading("-", memory, memory.title)
    for memory in change.archived:
        _print_heading("-", memory, f"{memory.title} (changed here, so only archived)")
    if _counts(change):
        output.say()
    if change.kept:
        output.say(f"Reworded here, and left as they are: {', '.join(change.kept)}")
    if change.forgotten:
        output.say(f"Forgotten here, and left out: {plural(change.forgotten, 'memory')}")


def _print_heading(sign: str, memory: Memory, words: str = "") -> None:
    output.say(
        "" if words else "\n",
        (f"{sign} ", _COLOURS.get(sign, "yellow")),
        (memory.id, "cyan"),
        (f"  {memory.kind}", "dim"),
        words and f"  {words}",
    )


def _lines_of(memory: Memory) -> list[str]:
    """Characters that take no room are spelled out, since a model reads them all the same."""
    title = [] if opens_with_title(memory.text, memory.title) else [f"Title: {memory.title}"]
    lines = [*title, *(f"{name}: {values}" for name, values in particulars(memory)), *memory.text.split("\n")]
    return [
        "".join(ascii(char)[1:-1] if unicodedata.category(char) in ("Cf", "Cn") else char for char in line)
        for line in lines
    ]
