"""Following a file's errors from appearing to clearing, and describing the edit that cleared them."""

import difflib
import re
from collections import Counter, defaultdict
from collections.abc import Sequence

from msgspec import Struct

from sidecar.client.redaction import hidden_words, redact_quoting, redact_source
from sidecar.model.events import Diagnostic
from sidecar.model.memory import Kind, Source
from sidecar.model.requests import Entry
from sidecar.model.text import plural, shorten

_MAX_ERRORS = 200
_ERRORS_SHOWN = 5
_MAX_DIFF_LINES = 80
_MAX_COMPARED_LINES = 2000
_MAX_LINE_CHARS = 300
_CONTEXT_LINES = 2
_SYNTAX_ERROR = re.compile(
    r"syntax|pars(?:e|ing) error|unterminated|unexpected (?:token|eof|end|indent)|was not closed"
    r"|expected\.?$|^expected (?:an? )?(?:expression|statement|identifier|indented|\W)",
    re.IGNORECASE,
)


class _Error(Struct):
    diagnostic: Diagnostic
    text: str
    """The file when the error first appeared."""
    on_disk: str
    """What was saved then. The same as `text` once the error itself has been saved."""
    event: str


class Fix(Struct, frozen=True):
    errors: list[Diagnostic]
    before: str
    after: str
    events: list[str]


class FileTracker:
    """An error is fixed once it has cleared and the edit is saved, in either order."""

    def __init__(self, saved: str) -> None:
        self.saved = saved
        self._open: list[_Error] = []
        self._cleared: list[_Error] = []
        self._last_save: list[str] = []

    @property
    def is_idle(self) -> bool:
        return not self._open and not self._cleared

    def differs(self, diagnostics: Sequence[Diagnostic]) -> bool:
        """Editors repeat an unchanged list often, and move its lines with every keystroke."""
        shown = Counter(_identity(error.diagnostic) for error in self._open)
        return Counter(map(_identity, diagnostics[:_MAX_ERRORS])) != shown

    def diagnosed(self, diagnostics: Sequence[Diagnostic], unsaved: str | None, event: str) -> Fix | None:
        """Take the file's whole current list. `unsaved` is the buffer, if it has been edited."""
        text = self.saved if unsaved is None else unsaved
        # An error that comes back before a save was never fixed.
        known = defaultdict(list)
        for error in self._open + self._cleared:
            known[_identity(error.diagnostic)].append(error)
        self._open = []
        appeared = set()
        for diagnostic in diagnostics[:_MAX_ERRORS]:
            if same := known[_identity(diagnostic)]:
                distances = [abs(error.diagnostic.line - diagnostic.line) for error in same]
                self._open.append(same.pop(distances.index(min(distances))))
            else:
                appeared.add(_place(diagnostic))
                self._open.append(_Error(diagnostic, text, self.saved, event))
        # Nor was one that gave way to another of its kind on the same line.
        gone = [error for errors in known.values() for error in errors]
        self._cleared = [error for error in gone if _place(error.diagnostic) not in appeared][:_MAX_ERRORS]
        return self._settle([*self._last_save, event]) if text == self.saved else None

    def save(self, text: str, event: str) -> Fix | None:
        self.saved = text
        self._last_save = [event]
        for error in self._open:
            if error.text == text:
                error.on_disk = text
        return self._settle([event])

    def _settle(self, events: list[str]) -> Fix | None:
        fixed = [
            error
            for error in self._cleared
            if self.saved not in (error.text, error.on_disk)
            and (error.text == error.on_disk or not _is_syntax_error(error.diagnostic))
        ]
        self._cleared = []
        if not fixed:
            return None
        events = list(dict.fromkeys([*(error.event for error in fixed[:_ERRORS_SHOWN]), *events]))
        return Fix([error.diagnostic for error in fixed], fixed[0].text, self.saved, events)


def describe(fix: Fix, file: str) -> Entry | None:
    """The errors and the diff as a memory, or None if only secrets or line ends changed."""
    # Whole files are redacted, because a hunk can start in the middle of a key or a private span.
    before, after = (re.split(r"\r\n?|\n", redact_source(text)) for text in (fix.before, fix.after))
    diff = _diff(before, after, [error.line for error in fix.errors])
    if not diff:
        return None
    hidden = hidden_words(fix.before) | hidden_words(fix.after)
    errors = list(dict.fromkeys(_spell(error, hidden) for error in fix.errors))
    lines = [f"Error: {error}" for error in errors[:_ERRORS_SHOWN]]
    if len(errors) > _ERRORS_SHOWN:
        lines.append(f"and {plural(len(errors) - _ERRORS_SHOWN, 'more error')}")
    fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", "\n".join(diff)))])
    return Entry(
        title=shorten(f"Fixed in {file.rsplit('/', 1)[-1]}: {errors[0]}", 150),
        text="\n".join([*lines, "", f"Cleared by this edit to {file}:", f"{fence}diff", *diff, fence]),
        kind=Kind.FIX,
        source=Source.EDITOR,
        files=(file,),
        events=tuple(fix.events),
    )


def _identity(diagnostic: Diagnostic) -> tuple[str, str, str]:
    return diagnostic.source, diagnostic.code, diagnostic.message


def _place(diagnostic: Diagnostic) -> tuple[str, str, int]:
    return diagnostic.source, diagnostic.code, diagnostic.line


def _is_syntax_error(diagnostic: Diagnostic) -> bool:
    """One that was never saved is only a line half typed."""
    return any(_SYNTAX_ERROR.search(part) for part in (diagnostic.code, diagnostic.message))


def _spell(diagnostic: Diagnostic, hidden: frozenset[str]) -> str:
    origin = " ".join(filter(None, [diagnostic.source, diagnostic.code]))
    return shorten(redact_quoting(diagnostic.message, hidden), 600) + (f" ({origin})" if origin else "")


def _diff(before: list[str], after: list[str], error_lines: Sequence[int]) -> list[str]:
    """Unified hunks. When they are too many, those nearest to an error are kept."""
    # difflib is quadratic at worst, so it gets only the stretch that differs, and only so much of that.
    shortest = min(len(before), len(after))
    head = next((n for n in range(shortest) if before[n] != after[n]), shortest)
    tail = next((n for n in range(shortest - head) if before[-1 - n] != after[-1 - n]), shortest - head)
    start = max(0, head - _CONTEXT_LINES)
    spare = max(0, tail - _CONTEXT_LINES)
    is_cut = max(len(before), len(after)) - spare - start > _MAX_COMPARED_LINES
    if is_cut:
        start = max(start, min(shortest - spare, *error_lines) - _MAX_COMPARED_LINES // 2)
    old, new = (lines[start : len(lines) - spare][:_MAX_COMPARED_LINES] for lines in (before, after))

    hunks = []
    for group in difflib.SequenceMatcher(None, old, new).get_grouped_opcodes(_CONTEXT_LINES):
        (_, old_start, _, new_start, _), (_, _, old_end, _, new_end) = group[0], group[-1]
        old_range = f"{start + old_start + 1},{old_end - old_start}"
        lines = [f"@@ -{old_range} +{start + new_start + 1},{new_end - new_start} @@"]
        for operation, i, j, k, m in group:
            if operation == "equal":
                lines += [f" {line}" for line in old[i:j]]
            else:
                lines += [f"-{line}" for line in old[i:j]] + [f"+{line}" for line in new[k:m]]
        distance = min(max(start + old_start - line, line - start - old_end, 0) for line in error_lines)
        hunks.append((distance, old_start, lines))

    kept: list[tuple[int, list[str]]] = []
    room = _MAX_DIFF_LINES
    # At the edges of a cut the two sides need not line up, so only the nearest hunk is trusted.
    for _, position, lines in sorted(hunks)[: 1 if is_cut else None]:
        if len(lines) <= room or not kept:
            kept.append((position, lines if len(lines) <= room else [*lines[:room], "…"]))
            room -= len(lines)
    return [line[:_MAX_LINE_CHARS].rstrip() or " " for _, lines in sorted(kept) for line in lines]
