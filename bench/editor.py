"""How long an editor waits for a hover, a hint and a code lens, through a real `sidecar lsp`."""

from pathlib import Path

import click

from bench.sets import DEFAULT_FOLDER, read_set
from sidecar.cli.bench import print_latencies
from sidecar.cli.measuring.editor import time_editor, write_sources
from sidecar.cli.measuring.stopwatch import Stopwatch
from sidecar.cli.sandbox import open_sandbox

_PAUSE_S = 0.05  # Nobody hovers back to back.


@click.command(help=__doc__)
@click.option("--files", default=300, help="Source files, each with a note on one function.")
@click.option("--fixes", default=100, help="Different fixes to learn first.")
@click.option("--data", type=Path, default=DEFAULT_FOLDER, help="The folder that holds the `coding` set.")
def main(files: int, fixes: int, data: Path) -> None:
    watch = Stopwatch(_PAUSE_S)
    with open_sandbox() as sandbox:
        paths = write_sources(sandbox, files)
        sandbox.git("init", "--quiet")
        sandbox.git("add", "--all")
        sandbox.git("commit", "--quiet", "--message", "Start")
        sandbox.load(item.as_import_line() for item in read_set(data / "coding")[0])
        time_editor(sandbox, watch, paths, min(fixes, files))
        print(", ".join(f"{count:,} {kind}" for kind, count in sandbox.status().kinds.items()))
    print_latencies(watch.latencies())


if __name__ == "__main__":
    main()
