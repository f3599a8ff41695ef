"""`sidecar view`: the viewer, and with it the HTTP API."""

import os
import webbrowser

import click

from sidecar.cli import output
from sidecar.cli.options import json_option, project_option
from sidecar.cli.session import call
from sidecar.client import system
from sidecar.model.requests import Request
from sidecar.model.results import Served


@click.command()
@click.option("--no-open", is_flag=True, help="Only print the address.")
@click.option("--close", is_flag=True, help="Stop listening, and revoke every token.")
@project_option
@json_option
def view(no_open: bool, close: bool, project: str | None, as_json: bool) -> None:
    """Look at the memories in a browser, and correct them.

    This has the daemon listen on 127.0.0.1, where it also serves the HTTP API and MCP. The address holds a
    token, so keep it to yourself. --json gives the token apart.

    \b
    sidecar view
    sidecar view --no-open --json
    """
    if close:
        was_listening = call("close_view", Request(), bool)
        if as_json:
            output.print_json({"closed": was_listening})
        else:
            output.say(f"{'No longer' if was_listening else 'Not'} listening. Every token is revoked.")
        return
    served = call("view", Request(project=project), Served)
    if as_json:
        output.print_json({"url": served.url, "api": served.api, "mcp": served.mcp, "token": served.token})
    else:
        click.echo(served.url)
    if not no_open and not (_has_screen() and webbrowser.open(served.url_for_once)):
        output.notices(["No browser could be opened here; open that address in one."])


def _has_screen() -> bool:
    """Without one, Python would start a text browser, which cannot show the page."""
    return system.has_screen() or bool(os.environ.get("BROWSER"))
