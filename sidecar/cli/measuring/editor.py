"""Timing an editor's requests, through a real `sidecar lsp` process."""

from collections.abc import Callable, Sequence
from pathlib import Path

from sidecar.cli.measuring.stopwatch import Stopwatch
from sidecar.cli.peer import Editor, PeerFailed
from sidecar.cli.sandbox import Sandbox
from sidecar.client.transport import Message
from sidecar.model.memory import Kind

_FUNCTIONS_PER_FILE = 40
_LINES_PER_FUNCTION = 5
_NAME_COLUMN = 18


def write_sources(sandbox: Sandbox, files: int) -> list[Path]:
    paths = [sandbox.project / f"prices{number}.ts" for number in range(files)]
    for number, path in enumerate(paths):
        path.write_text(
            "".join(
                f"export function price{number}Of{n}(order?: Order) {{\n"
                f"  const rate = rates[{n}] ?? {number};\n  return order.amount * rate;\n}}\n\n"
                for n in range(_FUNCTIONS_PER_FILE)
            )
        )
    return paths


def time_editor(
    sandbox: Sandbox,
    watch: Stopwatch,
    paths: Sequence[Path],
    fixes: int,
    on_step: Callable[[], None] = lambda: None,
) -> None:
    """Put a note on each file and teach some fixes, then make each request once in each file."""
    known_fixes = sandbox.status().kinds.get(Kind.FIX, 0)
    with Editor(sandbox.project, sandbox.environment) as editor:
        for number, path in enumerate(paths):
            editor.open(path)
            with watch.timing("editor_record"):
                editor.request("sidecar/record", {"text": f"`price{number}Of0` must round half up"})
        for number, path in enumerate(paths[:fixes]):
            editor.diagnose(path, [_error("order", number)])
            editor.save(path, path.read_text().replace("order.amount", "order?.amount", 1))
            editor.diagnose(path, [])
        editor.request("sidecar/status")
        _expect(sandbox.settle().kinds.get(Kind.FIX) == known_fixes + fixes, "the fixes were not all learned")
        for number, path in enumerate(paths):
            with watch.timing("hover"):
                _expect(editor.hover(path, 0, _NAME_COLUMN), "a hover was empty")
            with watch.timing("empty_hover"):
                _expect(not editor.hover(path, _LINES_PER_FUNCTION, _NAME_COLUMN), "a hover was not empty")
            with watch.timing("code_lens"):
                lenses = editor.request("textDocument/codeLens", {"textDocument": {"uri": path.as_uri()}})
                _expect(lenses, "a file had no code lens")
            with watch.timing("hint"):
                editor.diagnose(path, [_error("basket", number % fixes)])
                editor.hints(path)
            on_step()


def _error(name: str, code: int) -> Message:
    place = {"line": 2, "character": 9}
    message = f"'{name}' is possibly 'undefined'."
    return {"range": {"start": place, "end": place}, "source": "ts", "code": code, "message": message}


def _expect(answer: object, problem: str) -> None:
    if not answer:
        raise PeerFailed(f"{problem}, so the times would mean nothing; run `sidecar doctor`")
