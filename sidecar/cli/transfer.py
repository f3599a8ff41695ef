"""`sidecar import` and `sidecar export`."""

import sys
from contextlib import nullcontext
from functools import partial
from typing import IO

import click
import msgspec

from sidecar.capture.jsonl import MAX_FILE_BYTES, read_entries
from sidecar.cli import output, progress
from sidecar.cli.session import call, json_option, project_option, read_status
from sidecar.client.rpc import RequestFailed
from sidecar.model import requests, results
from sidecar.model.errors import InvalidInput
from sidecar.model.memory import Scope
from sidecar.model.results import ModelState
from sidecar.model.text import plural

_IMPORT_TIMEOUT_S = 1800.0


@click.command("import")
@click.argument("file", type=click.File("rb"))
@project_option
@json_option
def import_file(file: IO[bytes], project: str | None, as_json: bool) -> None:
    """Load memories from JSON Lines. One bad line, and none is loaded.

    Each line has "text", and may have "title", "kind", "files", "time", "session" and "ref".
    Returns when all is searchable. Importing a file twice adds nothing.
    """
    console = output.console(stderr=True)
    with console.status("Importing") if console.is_terminal else nullcontext():
        try:
            request = requests.import_of(read_entries(file.read(MAX_FILE_BYTES + 1)), project)
            imported = call("import", request, results.Imported, timeout_s=_IMPORT_TIMEOUT_S)
        except (InvalidInput, RequestFailed) as error:
            if not str(error).startswith("line "):
                raise
            raise InvalidInput(f"nothing was imported from {file.name}\n{error}") from None
    status = progress.wait_until(progress.is_settled, partial(read_status, project))
    notices = list(status.problems)
    if status.model.state is not ModelState.READY:
        notices.append(f"Searchable by keyword only, until the model can be had: {status.model.problem}")
    if as_json:
        output.print_json(msgspec.structs.asdict(imported) | {"notices": notices})
    else:
        known = f" {imported.known:,} already here." if imported.known else ""
        forgotten = f" {imported.forgotten:,} left out as forgotten." if imported.forgotten else ""
        output.say(f"Imported {plural(imported.imported, 'memory')}.{known}{forgotten}")
    output.notices(notices)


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
