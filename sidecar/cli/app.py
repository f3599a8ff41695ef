"""The command group, and the one place where a failure becomes a message and an exit code."""

import io
import os
import sys
from collections.abc import Iterator, Mapping
from pkgutil import resolve_name
from typing import TYPE_CHECKING, Any

import click

from sidecar import __version__
from sidecar.cli import output
from sidecar.client.rpc import RequestFailed
from sidecar.client.transport import DaemonUnavailable
from sidecar.model.errors import SidecarError

if TYPE_CHECKING:
    from click.shell_completion import CompletionItem

# Each command's module in this package, and its name there. Only the one that is run is imported.
SECTIONS = {
    "Set it up": {
        "setup": "setup:setup",
        "connect": "connect:connect",
        "disconnect": "connect:disconnect",
        "completion": "completion:completion",
        "uninstall": "uninstall:uninstall",
    },
    "Remember and recall": {
        "view": "view:view",
        "record": "memories:record",
        "recall": "memories:recall",
        "show": "memories:show",
        "list": "memories:list_memories",
        "graph": "graph:graph",
        "context": "memories:context",
        "edit": "memories:edit",
        "import": "importing:import_files",
        "export": "export:export",
        "pack": "packs:pack",
        "mirror": "mirror:mirror",
        "sync": "sync:sync",
    },
    "Work beside agents": {
        "agents": "coordination:agents",
        "tasks": "tasks:tasks",
        "lease": "coordination:lease",
        "release": "coordination:release",
        "signal": "coordination:signal",
    },
    "Keep it true and tidy": {
        "review": "curation:review",
        "history": "curation:history",
        "undo": "curation:undo",
        "consolidate": "curation:consolidate",
        "pin": "tidying:pin",
        "unpin": "tidying:unpin",
        "tag": "tidying:tag",
        "merge": "tidying:merge",
        "move": "tidying:move",
        "prune": "forgetting:prune",
        "forget": "forgetting:forget",
        "projects": "projects:projects",
    },
    "Serve agents, editors and terminals": {
        "mcp": "serving:mcp",
        "hook": "capture:hook",
        "lsp": "serving:lsp",
        "tap": "serving:tap",
        "run": "capture:run",
    },
    "Keep things out": {
        "pause": "capture:pause",
        "resume": "capture:resume",
        "exclude": "capture:exclude",
        "include": "capture:include",
    },
    "Look after it": {
        "status": "status:status",
        "doctor": "doctor:doctor",
        "backup": "backups:backup",
        "restore": "backups:restore",
        "model": "model:model",
        "logs": "daemon:logs",
        "stop": "daemon:stop",
    },
    "Try it": {
        "demo": "demo:demo",
        "bench": "bench:bench",
    },
}
_PLACES = {name: place for commands in SECTIONS.values() for name, place in commands.items()}


class _Commands(Mapping[str, click.Command]):
    """Click goes by these names alone to suggest a command for a misspelt one."""

    def __getitem__(self, name: str) -> click.Command:
        command: click.Command = resolve_name(f"sidecar.cli.{_PLACES[name]}")
        return command

    def __iter__(self) -> Iterator[str]:
        return iter(_PLACES)

    def __len__(self) -> int:
        return len(_PLACES)


class _App(click.Group):
    def invoke(self, ctx: click.Context) -> Any:
        for stream in (sys.stdout, sys.stderr):
            if isinstance(stream, io.TextIOWrapper):
                stream.reconfigure(errors="replace")  # A legacy code page cannot hold every memory.
        if sys.stdin is None:  # It was closed, as by `<&-`.
            sys.stdin = io.TextIOWrapper(io.BytesIO())
        try:
            return super().invoke(ctx)
        except BrokenPipeError:
            os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
            ctx.exit(141)
        except (SidecarError, RequestFailed, DaemonUnavailable, OSError) as error:
            output.error(str(error))
            ctx.exit(1)

    def shell_complete(self, ctx: click.Context, incomplete: str) -> list["CompletionItem"]:
        """Click would import every command for its summary."""
        from click.shell_completion import CompletionItem

        return [
            CompletionItem(name, help=heading)
            for heading, names in SECTIONS.items()
            for name in names
            if name.startswith(incomplete)
        ] + click.Command.shell_complete(self, ctx, incomplete)

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        for heading, names in SECTIONS.items():
            with formatter.section(heading):
                formatter.write_dl(
                    [(f"{name:12}", self.commands[name].get_short_help_str(68)) for name in names]
                )


@click.group(
    cls=_App,
    commands=_Commands(),
    context_settings={"help_option_names": ["-h", "--help"]},
)
@click.version_option(__version__, message="sidecar %(version)s")
def app() -> None:
    """Long-term memory for AI coding assistants, kept on your own machine.

    Each command's own help has examples.

    \b
    sidecar setup
    sidecar recall "how do we represent money?"
    """
