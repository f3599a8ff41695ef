"""Printing. Stored text is never read as markup, and its escape sequences are spelled out."""

import json
from collections.abc import Iterable, Sequence
from functools import cache

import click
import msgspec
from rich.console import Console, RenderableType
from rich.table import Table
from rich.text import Text

from sidecar.model.memory import Kind, Memory, Revision, Scope, State, opens_with_title
from sidecar.model.results import Hit, Listed, Written
from sidecar.model.text import visible
from sidecar.model.times import age, utc_now
from sidecar.recall.graph.related import related_lines
from sidecar.recall.render import consequences, labels, particulars, some_files, standing_of
from sidecar.recall.summary import headline

_KIND_COLOURS = {Kind.FIX: "green", Kind.RISK: "red", Kind.COMMIT: "yellow", Kind.TASK: "magenta"}
_DIFF_COLOURS = {"+": "green", "-": "red", "@": "cyan"}
_PIPE_WIDTH = 100_000  # So that a script never gets a wrapped line.


@cache
def console(*, stderr: bool = False) -> Console:
    made = Console(stderr=stderr, markup=False, emoji=False, highlight=False)
    if not made.is_terminal:
        made.width = _PIPE_WIDTH
    return made


def styled(*parts: str | tuple[str, str]) -> Text:
    return Text.assemble(
        *(visible(part) if isinstance(part, str) else (visible(part[0]), part[1]) for part in parts)
    )


def say(*parts: str | tuple[str, str]) -> None:
    console().print(styled(*parts))


def line(*parts: str | tuple[str, str]) -> None:
    """Cut at the terminal's edge."""
    console().print(styled(*parts), no_wrap=True, overflow="ellipsis")


def indented(text: Text, columns: int = 2) -> None:
    for row in text.wrap(console(), max(20, console().width - columns)):
        row.rstrip()
        console().print(Text(" " * columns) + row if row else row)


def notices(messages: Iterable[str]) -> None:
    for message in messages:
        console(stderr=True).print(styled((message, "yellow")))


def error(message: str) -> None:
    console(stderr=True).print(styled(("Error: ", "bold red"), message), soft_wrap=True)


def print_json(value: object) -> None:
    # ASCII only, so that it reads the same under any code page.
    click.echo(json.dumps(msgspec.to_builtins(value)))


def table(rows: Iterable[Sequence[RenderableType]]) -> None:
    grid = Table.grid(padding=(0, 2))
    for row in rows:
        grid.add_row(*row)
    with console().capture() as captured:
        console().print(grid)
    for line in captured.get().splitlines():
        click.echo(line.rstrip(), color=console().is_terminal)


def unabridged(text: str) -> Text:
    """For a table, which would otherwise cut a long path short."""
    cell = styled(text)
    cell.overflow = "fold"
    return cell


def named_values(rows: Iterable[tuple[str, str]]) -> None:
    table([styled((name, "dim")), styled(value)] for name, value in rows)


def next_steps(steps: Iterable[str]) -> None:
    say()
    say(("Next", "bold"))
    table([styled((f"{number}.", "dim")), unabridged(step)] for number, step in enumerate(steps, 1))


def print_hit(hit: Hit) -> None:
    title, summary = headline(hit.title, hit.summary)
    details = [*_details(hit), *([some_files(hit.files)] if hit.files else [])]
    mark = ("  weak match", "yellow") if hit.weak else ""
    say((hit.id, "cyan"), "  ", _kind(hit.kind), (f"  {' · '.join(details)}", "dim"), mark)
    indented(styled((title, "none" if hit.weak else "bold")))
    if summary:
        indented(styled(summary))
    if standing := standing_of(hit):
        indented(styled((standing, "yellow")))
    for reason in hit.why:
        indented(styled((f"{reason.points:+.2f}  {reason.label}", "dim")), 4)


def print_listed(listed: Listed, as_json: bool, if_none: str) -> None:
    if as_json:
        print_json(listed)
    elif not listed.memories:
        say(if_none)
    else:
        print_list(listed.memories)
        for related in related_lines(listed.related):
            say((related, "dim"))
        if listed.total > len(listed.memories):
            notices([f"{len(listed.memories):,} of {listed.total:,} shown; `list --limit` shows more."])
    notices(listed.notices)


def print_written(verb: str, written: Written) -> None:
    say(f"{verb} ", (written.id, "cyan"), (f"  {written.kind}  ", "dim"), written.title)
    for sentence in consequences(written):
        say((sentence, "yellow"))


def print_list(memories: Sequence[Memory]) -> None:
    for memory in memories:
        line(
            (memory.id, "cyan"),
            "  ",
            _kind(memory.kind, max(len(other.kind) for other in memories)),
            (f"  {age(memory.time, utc_now()):>8}  ", "dim"),
            (f"({memory.state}) " if memory.state is not State.ACTIVE else "", "yellow"),
            ("(user) " if memory.scope is Scope.USER else "", "yellow"),
            ("(pinned) " if memory.pinned else "", "yellow"),
            (f"(pack {memory.pack}) " if memory.pack else "", "yellow"),
            memory.title,
            ("".join(f"  #{tag}" for tag in memory.tags), "dim"),
            (f"  {memory.note}" if memory.note else "", "yellow"),
        )


def print_memory(memory: Memory) -> None:
    details = [*_details(memory), f"{memory.time.astimezone():%Y-%m-%d %H:%M}"]
    details += [] if memory.strength is None else [f"strength {memory.strength:.2f}"]
    say((memory.id, "cyan"), "  ", _kind(memory.kind), (f"  {' · '.join(details)}", "dim"))
    if standing := standing_of(memory):
        say((standing, "yellow"))
    for name, values in particulars(memory):
        say((f"{name.lower()}: {values}", "dim"))
    say()
    if not opens_with_title(memory.text, memory.title):
        say((memory.title, "bold"), "\n")
    console().print(coloured_text(memory.text), soft_wrap=not console().is_terminal)


def print_revisions(revisions: Sequence[Revision]) -> None:
    table(
        [
            styled((f"{revision.time.astimezone():%Y-%m-%d %H:%M:%S}", "dim")),
            styled(f"{revision.action} by {revision.actor}"),
            styled(_kind(revision.kind), f", {revision.state}"),
            styled(("(erased)", "dim") if revision.title is None else revision.title),
        ]
        for revision in revisions
    )


def coloured_text(text: str) -> Text:
    """With the lines of a fenced diff in their usual colours."""
    lines = []
    in_diff = False
    for line in text.split("\n"):
        if line.startswith("```"):
            in_diff = line.endswith("diff")
            lines.append(styled((line, "dim")))
        else:
            lines.append(styled((line, _DIFF_COLOURS.get(line[:1], "none") if in_diff else "none")))
    return Text("\n").join(lines)


def _details(memory: Memory | Hit) -> list[str]:
    """The labels, but for the kind and the standing, which are printed apart."""
    return [label for label in labels(memory, utc_now())[1:] if label != standing_of(memory)]


def _kind(kind: Kind, columns: int = 0) -> tuple[str, str]:
    return kind.ljust(columns), _KIND_COLOURS.get(kind, "blue")
