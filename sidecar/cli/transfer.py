"""`sidecar export`."""

import sys

import click
import msgspec

from sidecar.cli.session import call, project_option
from sidecar.model import requests, results
from sidecar.model.memory import Scope


@click.command()
@click.option("--scope", type=click.Choice(Scope, case_sensitive=False), help="Only one scope.")
@project_option
@click.option("--json", is_flag=True, expose_value=False, help="Changes nothing: the output is always JSON.")
def export(scope: Scope | None, project: str | None) -> None:
    """Print every memory as JSON Lines, which `import` restores.

    Covers this project and the user scope, in every state.
    """
    encoder = msgspec.json.Encoder()
    for exported in [scope] if scope else Scope:
        offset: int | None = 0
        while offset is not None:
            page = call(
                "export", requests.Export(scope=exported, offset=offset, project=project), results.ExportPage
            )
            lines = encoder.encode_lines(page.memories)
            # Legal in a JSON string, but many readers break lines at them.
            for separator in "\x85\u2028\u2029":
                lines = lines.replace(separator.encode(), b"\\u%04x" % ord(separator))
            sys.stdout.buffer.write(lines)
            offset = page.next_offset
    sys.stdout.buffer.flush()
