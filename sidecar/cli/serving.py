"""The commands that speak a protocol on standard streams: `mcp`, `lsp` and `tap`."""

import click

from sidecar.client.forwarder import forward
from sidecar.client.tap import tap as run_tapped


@click.command()
def mcp() -> None:
    """Speak MCP on standard streams, for an agent.

    \b
    sidecar mcp
    """
    forward("mcp")


@click.command(context_settings={"ignore_unknown_options": True, "allow_extra_args": True})
def lsp() -> None:
    """Speak LSP on standard streams, for an editor.

    Options that editors add of their own accord, such as --stdio, are ignored.

    \b
    sidecar lsp
    """
    forward("lsp")


@click.command(context_settings={"allow_interspersed_args": False})
@click.argument("server", nargs=-1, required=True, metavar="-- SERVER...")
def tap(server: tuple[str, ...]) -> None:
    """Run a language server, and learn from the errors it reports.

    For editors that cannot forward diagnostics. Give the editor this in place of the server's own
    command. Every byte passes through unchanged, and the server carries on if sidecar fails.

    \b
    sidecar tap -- ruff server
    """
    run_tapped(server)
