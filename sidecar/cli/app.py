"""The command group, and the one place where a failure becomes a message and an exit code."""

import io
import os
import sys
from typing import Any

import click

from sidecar import __version__
from sidecar.cli import (
    bench,
    capture,
    connect,
    curation,
    daemon,
    demo,
    doctor,
    forgetting,
    graph,
    memories,
    mirror,
    output,
    projects,
    setup,
    tidying,
    transfer,
)
from sidecar.client.rpc import RequestFailed
from sidecar.client.transport import DaemonUnavailable
from sidecar.model.errors import SidecarError

SECTIONS: dict[str, list[click.Command]] = {
    "Set it up": [setup.setup, connect.connect, connect.disconnect],
    "Remember and recall": [
        memories.record,
        memories.recall,
        memories.show,
        memories.list_memories,
        graph.graph,
        memories.context,
        memories.edit,
        tidying.tasks,
        transfer.import_file,
        transfer.export,
        mirror.mirror,
    ],
    "Keep it true and tidy": [
        curation.review,
        curation.history,
        curation.undo,
        curation.consolidate,
        tidying.pin,
        tidying.unpin,
        tidying.tag,
        tidying.merge,
        tidying.move,
        forgetting.prune,
        forgetting.forget,
        projects.projects,
    ],
    "Serve agents, editors and terminals": [daemon.mcp, capture.hook, daemon.lsp, daemon.tap, capture.run],
    "Keep things out": [capture.pause, capture.resume, capture.exclude, capture.include],
    "Look after it": [daemon.status, doctor.doctor, daemon.logs, daemon.stop],
    "Try it": [demo.demo, bench.bench],
}


class _App(click.Group):
    def invoke(self, ctx: click.Context) -> Any:
        for stream in (sys.stdout, sys.stderr):
            if isinstance(stream, io.TextIOWrapper):
                stream.reconfigure(errors="replace")  # A legacy code page cannot hold every memory.
        try:
            return super().invoke(ctx)
        except BrokenPipeError:
            os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
            ctx.exit(141)
        except (SidecarError, RequestFailed, DaemonUnavailable, OSError) as error:
            output.error(str(error))
            ctx.exit(1)

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        for heading, commands in SECTIONS.items():
            with formatter.section(heading):
                formatter.write_dl(
                    [(f"{command.name:12}", command.get_short_help_str(68)) for command in commands]
                )


@click.group(
    cls=_App,
    commands=[command for commands in SECTIONS.values() for command in commands],
    context_settings={"help_option_names": ["-h", "--help"]},
)
@click.version_option(__version__, message="sidecar %(version)s")
def app() -> None:
    """Long-term memory for AI coding assistants, kept on your own machine."""
