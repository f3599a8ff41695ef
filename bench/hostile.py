"""Whether reading a text takes time in step with its length, whatever it holds. Exits 1 if not.

Each regular expression is first run alone, on repeats made from its own parts. The shapes that slow one
down are then given, with some fixed ones, to each function that reads what users write.
"""

import argparse
import gc
import re
import signal
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path

from bench import machine, markdown, patterns
from bench.patterns import Shape
from sidecar.capture import edits, outputs, signatures
from sidecar.capture.drafts import draft
from sidecar.capture.extraction import claims, kinds, statements
from sidecar.capture.importers import jsonl, sources
from sidecar.capture.importers.haul import Place
from sidecar.capture.syntax import Outline
from sidecar.client import jobs, redaction, shell
from sidecar.client.hooks import breaches, words
from sidecar.client.hooks.agents import calls
from sidecar.client.instructions.points import Instructions, wording_of
from sidecar.connect.formats.document import Document
from sidecar.connect.formats.jsonc import JsonDocument
from sidecar.connect.formats.toml import TomlDocument
from sidecar.connect.formats.yaml import YamlDocument
from sidecar.curate.pairs.judge import judge
from sidecar.embed import models
from sidecar.embed.encoder import Encoder
from sidecar.model.errors import InvalidInput
from sidecar.model.events import Diagnostic
from sidecar.model.requests import Entry
from sidecar.model.times import utc_now
from sidecar.recall import bans, dates, glossary, pages, summary, terms
from sidecar.recall.graph import names
from sidecar.recall.markdown import elements_of
from sidecar.sync.sheets import read_sheet

Reader = Callable[[str], object]

_MOST_GROWTH = 30  # For ten times the text. A square would give 100.
_NOTICEABLE_S = 0.1
_PATIENCE_S = 3.0
_ALONE_CHARS = 1500
_END = " \x01x!"  # Few patterns can end in it, so they try every other way first.
_UNITS = (
    *("a", "A", "1", " ", "\n", "\r", "\t", ".", "-", "_", "/", "\\", "'", '"', "`", "*", "<", ">", "(", "["),
    *("中", "é", "\u0301", "a ", "a\n", "a.", "a/", "aB", "a_", "a-", "a, ", "a. ", "a: ", "a=", "a|", "a;"),
    *("$(", "${", "<<a\n", "sudo ", "bash -c ", "- a\n", "# a\n", "> ", "[a](", "```\n", "|a\n", "<private>"),
    *("password=", "token: '", "://a:", "-----BEGIN PRIVATE KEY-----", "eyJ", "<ide-a>", "@a ", "&#"),
    *("never use a, ", "remember a. ", "error: a\n", "npm install -a ", "不要用", "1 ago ", "[1,],"),
)
_FIXED = [("", unit) for unit in _UNITS] + [("cookie: a=", "."), ("sshpass -p ", "*"), ("中往a", " ")]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--chars", type=int, default=50_000, help="of the longer text")
    parser.add_argument("--only", default="", help="the readers whose names this pattern is found in")
    options = parser.parse_args()
    found = sorted(patterns.collect(), key=lambda pattern: pattern.pattern)
    shapes = sorted({*_FIXED, *filter(None, map(_slow_shape, found))})
    gc.freeze()
    rows, failures = [], 0
    with tempfile.TemporaryDirectory() as folder:
        for name, read in _readers(Path(folder)).items():
            if not re.search(options.only, name):
                continue
            _cpu_s(read, "Never use npm, 不要用 yarn")  # What it loads or compiles once.
            timings = {shape: _timed(read, shape, options.chars) for shape in shapes}
            for shape, (short_s, long_s) in timings.items():
                if _is_superlinear(short_s, long_s):
                    failures += 1
                    print(f"{name}: {shape} took {short_s:.3f} s, then {long_s:.3f} s", file=sys.stderr)
            slowest = max(timings.values(), key=lambda pair: pair[1])
            rows.append([name, *(f"{seconds * 1e3:,.0f} ms" for seconds in slowest)])
    print(f"{machine.describe()}\n{len(found)} patterns, {len(shapes)} shapes, {failures} far from linear\n")
    print(
        markdown.table(["Slowest shape", f"{options.chars // 10:,}", f"{options.chars:,} characters"], rows)
    )
    sys.exit(bool(failures))


def _readers(folder: Path) -> dict[str, Reader]:
    now = utc_now()

    def imported(name: str, start: str, text: str) -> object:
        (folder / name).parent.mkdir(exist_ok=True)
        (folder / name).write_bytes((start + text).encode())
        return sources.read(folder / name, Place(folder, frozenset()))

    def each(*readers: Reader) -> Reader:
        return lambda text: [read(text) for read in readers]

    def error(text: str) -> object:
        diagnostic = Diagnostic(message=text, source="", code="", line=0)
        return signatures.signature_of(diagnostic), signatures.is_slip_in(diagnostic, text)

    def shown(text: str) -> object:
        memory = draft(Entry(text=text), None, now)
        return summary.summarize(memory, {"a": 1}), pages.page(memory, now)

    readers: dict[str, Reader] = {
        "Redaction": redaction.redact,
        "Terms": each(terms.terms_of, terms.query_terms, terms.codes_in, glossary.in_english),
        "Dates": lambda text: dates.periods_in(text, now),
        "Graph names": each(names.named_in, names.readings_of),
        "Shell lines": each(shell.commands_in, shell.hides_status, jobs.job_of),
        "Guard": lambda text: breaches.breaks(text, [["npm"], ["git", "push", "--force"]]),
        "Rules": lambda text: bans.bans_in([text]),
        "Injected text": each(words.own_words, words.opts_out),
        "Patches": lambda text: calls.after(
            "apply_patch", f"*** Begin Patch\n*** Add File: {text}", failed=False
        ),
        "Command output": each(outputs.errors_in, lambda text: outputs.has_failed("make | head", text, None)),
        "Prompts": lambda text: statements.statements_in(text, None),
        "Replies": each(claims.claims_in, claims.loose_ends_in),
        "Kinds": kinds.classify,
        "Pairs": lambda text: judge(text, f"Never {text}"),
        "Errors": error,
        "Edits": lambda text: [change.swaps for change in edits.compare(text, f"b{text[1:]}b", 0)],
        "Code": lambda text: Outline.redacted("a.py", text).symbols,
        "Summaries": shown,
        "Markdown": elements_of,
        "Sheets": lambda text: read_sheet(text.encode(), "a.md", now),
        "Front matter": lambda text: read_sheet(f"---\ntitle: {text}\n---\na".encode(), "a.md", now),
        "Instructions": lambda text: Instructions([("a.md", text)]).say(wording_of(text, None)),
        "Import: rules": partial(imported, "AGENTS.md", "- "),
        "Import: memory index": partial(imported, "MEMORY.md", "# "),
        "Import: decisions": partial(imported, "adr/1.md", ""),
        "Import: manifests": each(partial(imported, "Makefile", ""), partial(imported, "pyproject.toml", "")),
        "Settings: JSON": partial(_edited, JsonDocument, '{"a": [', "]}"),
        "Settings: TOML": partial(_edited, TomlDocument, "a = '''", "'''"),
        "Settings: YAML": partial(_edited, YamlDocument, "a: ", ""),
        "Import: JSON Lines": each(
            partial(imported, "a.jsonl", '{"type": "entity"}\n'),
            lambda text: jsonl.read_entries(text.encode()),
        ),
    }
    if files := models.find("minilm"):
        readers["Embedding"] = Encoder(files).encode
    return readers


def _edited(reader: Callable[[Path, bytes], Document], start: str, end: str, text: str) -> None:
    reader(Path(), (start + text.removesuffix(_END) + end).encode()).put(("b", "c"), {"d": 1})


def _slow_shape(pattern: re.Pattern[str]) -> Shape | None:
    for shape in patterns.shapes_for(pattern):
        short_s = _cpu_s(pattern.findall, _text(shape, _ALONE_CHARS))
        if short_s > 0.001 and _cpu_s(pattern.findall, _text(shape, 3 * _ALONE_CHARS)) >= min(6 * short_s, 1):
            return shape
    return None


def _timed(read: Reader, shape: Shape, chars: int) -> tuple[float, float]:
    """A bad result is measured again, on a text that no cache has seen."""
    for more in (0, 50):
        short_s, long_s = (_cpu_s(read, _text(shape, length + more)) for length in (chars // 10, chars))
        if not _is_superlinear(short_s, long_s) or long_s >= _PATIENCE_S:
            break
    return short_s, long_s


def _is_superlinear(short_s: float, long_s: float) -> bool:
    return long_s >= _PATIENCE_S * 0.99 or long_s > max(_NOTICEABLE_S, _MOST_GROWTH * short_s)


def _text(shape: Shape, chars: int) -> str:
    start, unit = shape
    return start + unit * ((chars - len(start + _END)) // len(unit)) + _END


def _cpu_s(read: Reader, text: str) -> float:
    started = time.process_time()
    with suppress(InvalidInput, _TookTooLong), _interrupted_after(_PATIENCE_S):
        read(text)
    return time.process_time() - started


class _TookTooLong(BaseException):
    pass


@contextmanager
def _interrupted_after(cpu_s: float) -> Iterator[None]:
    def interrupt(*_: object) -> None:
        raise _TookTooLong

    if sys.platform == "win32":
        yield
    else:
        signal.signal(signal.SIGPROF, interrupt)
        signal.setitimer(signal.ITIMER_PROF, cpu_s)
        try:
            yield
        finally:
            signal.setitimer(signal.ITIMER_PROF, 0)


if __name__ == "__main__":
    main()
