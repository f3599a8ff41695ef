"""How long an editor waits for a hover, a hint and a code lens, through a real `sidecar lsp`."""

import time
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import click

from bench.sets import DEFAULT_FOLDER, read_set
from sidecar.cli.measure import latency_of
from sidecar.cli.peer import Editor
from sidecar.cli.sandbox import Sandbox, open_sandbox
from sidecar.client.transport import Message
from sidecar.model.memory import Kind

_FUNCTIONS_PER_FILE = 40
_LINES_PER_FUNCTION = 5
_PAUSE_S = 0.05  # Nobody hovers back to back.


@click.command(help=__doc__)
@click.option("--files", default=300, help="Source files, each with a note on one function.")
@click.option("--fixes", default=100, help="Different fixes to learn first.")
@click.option("--data", type=Path, default=DEFAULT_FOLDER, help="The folder that holds the `coding` set.")
def main(files: int, fixes: int, data: Path) -> None:
    samples: dict[str, list[float]] = defaultdict(list)

    @contextmanager
    def timed(name: str) -> Iterator[None]:
        time.sleep(_PAUSE_S)
        started = time.perf_counter()
        yield
        samples[name].append((time.perf_counter() - started) * 1000)

    with open_sandbox() as sandbox:
        paths = _lay_out(sandbox, files)
        sandbox.load(item.as_import_line() for item in read_set(data / "coding")[0])
        with Editor(sandbox.project, sandbox.environment) as editor:
            for number, path in enumerate(paths):
                editor.open(path)
                with timed("record and anchor"):
                    editor.request("sidecar/record", {"text": f"`price{number}Of0` must round half up"})
            for number, path in enumerate(paths[:fixes]):
                editor.diagnose(path, [_error("order", number)])
                editor.save(path, path.read_text().replace("order.amount", "order?.amount", 1))
                editor.diagnose(path, [])
            editor.request("sidecar/status")
            status = sandbox.settle()
            _expect(status.kinds.get(Kind.FIX) == fixes)
            for number, path in enumerate(paths):
                with timed("hover, with a memory"):
                    _expect(editor.hover(path, 0, 18))
                with timed("hover, without"):
                    _expect(editor.hover(path, _LINES_PER_FUNCTION, 18) is None)
                with timed("code lens"):
                    _expect(editor.request("textDocument/codeLens", {"textDocument": {"uri": path.as_uri()}}))
                with timed("hint"):
                    editor.diagnose(path, [_error("basket", number % fixes)])
                    editor.hints(path)
    print(", ".join(f"{count:,} {kind}" for kind, count in status.kinds.items()))
    print(f"{'ms':22}{'p50':>8}{'p95':>8}{'p99':>8}")
    for name, times in samples.items():
        latency = latency_of(times)
        print(f"{name:22}{latency.p50:8}{latency.p95:8}{latency.p99:8}")


def _lay_out(sandbox: Sandbox, files: int) -> list[Path]:
    paths = [sandbox.project / f"prices{number}.ts" for number in range(files)]
    for number, path in enumerate(paths):
        path.write_text(
            "".join(
                f"export function price{number}Of{n}(order?: Order) {{\n"
                f"  const rate = rates[{n}] ?? {number};\n  return order.amount * rate;\n}}\n\n"
                for n in range(_FUNCTIONS_PER_FILE)
            )
        )
    sandbox.git("init", "--quiet")
    sandbox.git("add", "--all")
    sandbox.git("commit", "--quiet", "--message", "Start")
    return paths


def _error(name: str, code: int) -> Message:
    place = {"line": 2, "character": 9}
    message = f"'{name}' is possibly 'undefined'."
    return {"range": {"start": place, "end": place}, "source": "ts", "code": code, "message": message}


def _expect(answer: object) -> None:
    if not answer:
        raise SystemExit("an answer was wrong, so its time means nothing")


if __name__ == "__main__":
    main()
