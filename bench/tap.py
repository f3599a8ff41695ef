"""The time that `sidecar tap` adds to a message, with the daemon running and taking its copy.

Each round is an edit that sends the whole file, and the diagnostics that answer it. The server does
no other work, so that its own time does not hide the tap's. A round is two messages.
"""

import json
import statistics
import subprocess
import sys
import time
from collections.abc import Sequence

import click

from sidecar.cli.peer import SIDECAR
from sidecar.cli.sandbox import Sandbox, open_sandbox
from sidecar.client.framing import as_frame
from sidecar.client.transport import Message, notification

_LINE = "total = total + price * quantity  # In integer cents.\n"
_CASES = {"small": (4, 1), "100 kB": (1850, 50), "1 MB": (18_000, 1000)}
"""Lines in the file, and diagnostics in the answer."""
_SERVER = """
import sys
read, out = sys.stdin.buffer, sys.stdout.buffer
answer = open(sys.argv[1], "rb").read()
greeting = [open(sys.argv[2], "rb").read()]
while header := read.readline():
    read.read(int(header.split()[1]) + 2)
    out.write(greeting.pop() if greeting else answer)
    out.flush()
"""


@click.command()
@click.option("--rounds", default=200, help="For each size, with and without the tap.")
@click.option("--pause-ms", default=50, help="Between rounds. Editors wait at least this long.")
def main(rounds: int, pause_ms: int) -> None:
    print(f"{'ms for a round':16}{'direct p50, p95':>18}{'tapped p50, p95':>18}{'added to a message':>22}")
    with open_sandbox() as sandbox:
        sandbox.git("init", "--quiet")
        for name, (lines, errors) in _CASES.items():
            sandbox.settle()
            direct, tapped = (
                _percentiles(_time_rounds(sandbox, prefix, lines, errors, rounds, pause_ms / 1000))
                for prefix in ([], [*SIDECAR, "tap", "--"])
            )
            added = [(slower - faster) / 2 for slower, faster in zip(tapped, direct, strict=True)]
            print(f"{name:16}{_pair(direct):>18}{_pair(tapped):>18}{_pair(added):>22}")
        project = sandbox.settle().project
        if project is None or not project.events:
            raise click.ClickException("the daemon got no copy, so these figures mean nothing")


def _time_rounds(
    sandbox: Sandbox, prefix: Sequence[str], lines: int, errors: int, rounds: int, pause_s: float
) -> list[float]:
    file = sandbox.project / f"lines_{lines}.py"
    file.write_text(text := _LINE * lines)
    document = {"uri": file.as_uri(), "version": 0}
    report = {"uri": file.as_uri(), "diagnostics": [_error(line) for line in range(errors)]}
    answer = _frame(notification("textDocument/publishDiagnostics", report))
    greeting = _frame({"jsonrpc": "2.0", "id": 1, "result": {"capabilities": {}}})
    initialize = notification("initialize", {"rootUri": sandbox.project.as_uri(), "capabilities": {}})
    opened = {"textDocument": document | {"languageId": "python", "text": text}}
    changed = {"textDocument": document, "contentChanges": [{"text": text}]}
    scripts = {sandbox.project.parent / "answer": answer, sandbox.project.parent / "greeting": greeting}
    for path, content in scripts.items():
        path.write_bytes(content)

    with subprocess.Popen(
        [*prefix, sys.executable, "-c", _SERVER, *scripts],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        env=sandbox.environment,
    ) as server:

        def exchange(sent: bytes, expected: bytes) -> float:
            assert server.stdin is not None and server.stdout is not None
            time.sleep(pause_s)
            started = time.perf_counter()
            server.stdin.write(sent)
            server.stdin.flush()
            received = server.stdout.read(len(expected))
            elapsed_ms = (time.perf_counter() - started) * 1000
            assert received == expected
            return elapsed_ms

        exchange(_frame(initialize | {"id": 1}), greeting)
        exchange(_frame(notification("textDocument/didOpen", opened)), answer)
        edit = _frame(notification("textDocument/didChange", changed))
        return [exchange(edit, answer) for _ in range(rounds)]


def _error(line: int) -> Message:
    span = {"start": {"line": line, "character": 16}, "end": {"line": line, "character": 21}}
    return {
        "range": span,
        "severity": 1,
        "source": "Ruff",
        "code": "F821",
        "message": "Undefined name `price`",
    }


def _frame(message: Message) -> bytes:
    return as_frame(json.dumps(message).encode())


def _percentiles(samples: Sequence[float]) -> list[float]:
    cuts = statistics.quantiles(samples, n=100)
    return [cuts[49], cuts[94]]


def _pair(values: Sequence[float]) -> str:
    return ", ".join(f"{value:.2f}" for value in values)


if __name__ == "__main__":
    main()
