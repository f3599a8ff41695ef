"""`sidecar export`."""

import sys

import click
import msgspec

from sidecar.cli.options import project_option
from sidecar.cli.session import call
from sidecar.model import requests, results
from sidecar.model.memory import Scope
from sidecar.model.text import CONTROLS


@click.command()
@click.option("--scope", type=click.Choice(Scope, case_sensitive=False), help="Only one scope.")
@project_option
@click.option("--json", is_flag=True, expose_value=False, help="Changes nothing: the output is always JSON.")
def export(scope: Scope | None, project: str | None) -> None:
    """Print every memory as JSON Lines, which `import` restores.

    Covers this project and the user scope, in every state.

    \b
    sidecar export > memories.jsonl
    """
    encoder = msgspec.json.Encoder()
    for exported in [scope] if scope else Scope:
        offset: int | None = 0
        while offset is not None:
            page = call(
                "export", requests.Export(scope=exported, offset=offset, project=project), results.ExportPage
            )
            # Some are legal in a JSON string, but readers break lines at them and terminals obey them.
            lines = encoder.encode_lines(page.memories).decode()
            sys.stdout.buffer.write(CONTROLS.sub(lambda found: f"\\u{ord(found[0]):04x}", lines).encode())
            offset = page.next_offset
    sys.stdout.buffer.flush()
