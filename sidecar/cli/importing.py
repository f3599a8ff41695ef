"""`sidecar import`."""

import sys
from collections.abc import Sequence
from contextlib import nullcontext

import click
from msgspec.structs import asdict

from sidecar.cli import output
from sidecar.cli.importer import Importer, Row
from sidecar.cli.options import dry_run_option, json_option, project_option
from sidecar.model import results
from sidecar.model.text import plural, shorten

_COUNTS = ("imported", "known", "forgotten", "updated", "withdrawn")
_ROWS_SHOWN = 15


@click.command("import")
@click.argument("paths", metavar="[PATH]...", nargs=-1, type=click.Path(exists=True, allow_dash=True))
@click.option(
    "--from-project", "names", metavar="NAME", multiple=True, help="This project's name in another tool."
)
@dry_run_option
@click.option("--yes", "-y", is_flag=True, help="With no PATH, import what is found without asking.")
@project_option
@json_option
def import_files(
    paths: tuple[str, ...],
    names: tuple[str, ...],
    dry_run: bool,
    yes: bool,
    project: str | None,
    as_json: bool,
) -> None:
    """Load what other files and tools already know.

    Reads agents' instruction files, rules and transcripts, ADRs, manifests, other memory tools' stores,
    Markdown, and JSON Lines with a "text" on each line. With no PATH, it looks for them. Returns when all is
    searchable. Importing twice adds nothing.

    \b
    sidecar import
    sidecar import CLAUDE.md docs/adr
    """
    importer, console = Importer(project, names), output.console(stderr=True)
    with console.status("Reading") if console.is_terminal else nullcontext():
        for given in paths:
            importer.add(given)
        if not paths:
            importer.discover()
    may_ask = not as_json and sys.stdin.isatty()
    if not (paths or yes or dry_run):
        dry_run = not (may_ask and offer(importer))
        if may_ask and dry_run and not importer.is_empty:
            return
    rows = importer.run(dry_run=dry_run)
    if as_json:
        totals = {name: sum(getattr(row.counts, name) for row in rows) for name in _COUNTS}
        each = [{"source": r.source, "found": r.found, "entries": r.entries} | asdict(r.counts) for r in rows]
        output.print_json(totals | {"notices": importer.notices, "dry_run": dry_run, "sources": each})
    elif dry_run:
        _print_found(rows, with_entries=bool(paths))
        if rows:
            output.say("Nothing was stored." + ("" if paths else " To import these: sidecar import --yes"))
    else:
        print_imported(rows)
    output.notices(importer.notices)
    click.get_current_context().exit(1 if importer.has_failed else 0)


def offer(importer: Importer) -> bool:
    """Show what was found, and ask."""
    if importer.is_empty:
        return False
    _print_found(importer.run(dry_run=True), with_entries=False)
    return click.confirm("Import these?", default=True, err=True)


def print_imported(rows: Sequence[Row]) -> None:
    if len(rows) > 1:
        _print_rows([(row.source, _counted(row.counts)) for row in rows])
    total = results.Imported(**{name: sum(getattr(row.counts, name) for row in rows) for name in _COUNTS})
    output.say(_counted(total))


def _counted(counts: results.Imported) -> str:
    also = {
        "already here": counts.known,
        "updated": counts.updated,
        "archived, as no longer said": counts.withdrawn,
        "left out as forgotten": counts.forgotten,
    }
    return " ".join(
        [
            f"Imported {plural(counts.imported, 'memory')}.",
            *(f"{n:,} {what}." for what, n in also.items() if n),
        ]
    )


def _print_found(rows: Sequence[Row], *, with_entries: bool) -> None:
    if not rows:
        output.say("Nothing was found to import.")
    _print_rows(
        [(row.source, plural(row.found, "memory" if row.entries else "conversation")) for row in rows]
    )
    for entry in (entry for row in rows for entry in row.entries if with_entries):
        output.line((f"  {entry.kind:10}  ", "dim"), shorten(entry.title or entry.text, 300))


def _print_rows(rows: Sequence[tuple[str, str]]) -> None:
    if rows:
        output.table([output.styled(name), output.styled((what, "dim"))] for name, what in rows[:_ROWS_SHOWN])
    if len(rows) > _ROWS_SHOWN:
        output.say((f"and {len(rows) - _ROWS_SHOWN:,} more; --json lists all", "dim"))
