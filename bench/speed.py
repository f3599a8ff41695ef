"""`sidecar bench` on real text: a whole evaluation set in one project, asked its own queries."""

import time
from pathlib import Path

import click

from bench.sets import DEFAULT_FOLDER, SETS, read_set
from sidecar.cli.bench import print_report
from sidecar.cli.measure import measure
from sidecar.cli.peer import Editor
from sidecar.cli.sandbox import open_sandbox


@click.command()
@click.argument("name", type=click.Choice(SETS), default="coding")
@click.option("--data", type=Path, default=DEFAULT_FOLDER, help="The folder that holds the sets.")
def main(name: str, data: Path) -> None:
    items, queries = read_set(data / name)
    with open_sandbox() as sandbox:
        # An editor has been, so that the daemon's memory includes the LSP libraries.
        with Editor(sandbox.project, sandbox.environment):
            started = time.perf_counter()
            sandbox.load(item.as_import_line() for item in items)
        print(f"Imported and embedded in {time.perf_counter() - started:.0f} s")
        print_report(measure(sandbox, [query.query for query in queries], starts=5, on_step=lambda: None))


if __name__ == "__main__":
    main()
