"""Following a file's errors from appearing to clearing, and judging whether an edit did it.

Errors also clear when a server restarts, a buffer is unloaded, a syntax error hides them or
another file changes, so an empty list alone proves nothing.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from datetime import datetime, timedelta
from functools import cache

from msgspec import Struct

from sidecar.capture.edits import Hunk, compare, lines_of, shared_start
from sidecar.capture.fixes import Fix
from sidecar.model.events import Diagnostic

_MAX_ERRORS = 200
_EVENTS_KEPT = 5
# How soon after an edit an error must clear for the timing alone to tie the two.
_PROMPTLY = timedelta(seconds=5)
_SYNTAX_ERROR = re.compile(
    r"^syntax$|syntax ?error|invalid.syntax|pars(?:e|ing) error|unterminated|was not closed| expected\.?$"
    r"|unexpected (?:token|eof|end|indent)"
    r"|^expected (?:an? )?(?:expression|statement|identifier|indented|one of|['\"`][;,:(){}\[\]]['\"`])",
    re.IGNORECASE,
)
# A name in quotes, or after a colon at the end, as Go gives it.
_NAME = re.compile(r"['\"`‘“]([\w.$]{1,80})['\"`’”]|: ([\w.]{1,80})$")
_COMMENT = re.compile(r"\s*(?:$|#(?:\s|$)|//|/\*|\*(?:\s|/|$)|--\s|<!--)")
# Comments that a checker reads.
_DIRECTIVE = re.compile(
    r"ignore|disable|noqa|nolint|expect-error|nocheck|suppress|<reference|//go:|@(?:type|param|return)|type:",
    re.IGNORECASE,
)


class _Error(Struct):
    diagnostic: Diagnostic
    text: str
    """The file when the error first appeared."""
    on_disk: str
    """What was saved then. The same as `text` once the error itself has been saved."""
    event: str
    last_seen_in: str

    def seen_in(self, text: str, saved: str) -> None:
        self.last_seen_in = text
        if text == saved:
            self.on_disk = self.text


class Verdict(Struct, frozen=True):
    fix: Fix
    holds: bool
    """False if the errors came back with no further edit, so that the fix must be withdrawn."""
    is_reinstated: bool = False


class FileTracker:
    """An error is fixed once it has cleared and an edit that explains that is saved, in either order."""

    def __init__(self, saved: str) -> None:
        self.saved = saved
        self._shown: Counter[tuple[str, str, str]] = Counter()
        self._open: list[_Error] = []
        self._cleared: list[_Error] = []
        self._last_save: tuple[str, datetime] | None = None
        self._last_fix: tuple[Fix, list[_Error]] | None = None
        self._withdrawn: Fix | None = None

    def differs(self, diagnostics: Sequence[Diagnostic]) -> bool:
        """Editors repeat an unchanged list often, and move its lines with every keystroke."""
        return Counter(map(_identity, diagnostics[:_MAX_ERRORS])) != self._shown

    def diagnosed(
        self, diagnostics: Sequence[Diagnostic], unsaved: str | None, event: str, now: datetime
    ) -> Verdict | None:
        """Take the file's whole current list. `unsaved` is the buffer, if it has been edited."""
        text = self.saved if unsaved is None else unsaved
        differs = self.differs(diagnostics)
        diagnostics = diagnostics[:_MAX_ERRORS]
        withdrawal = self._withdraw_if_back(diagnostics, text)
        self._shown = Counter(map(_identity, diagnostics))
        # An error that comes back before a save was never fixed.
        known = defaultdict(list)
        for error in self._open + self._cleared:
            known[_identity(error.diagnostic)].append(error)
        self._open = []
        appeared = set()
        for diagnostic in diagnostics:
            if same := known[_identity(diagnostic)]:
                distances = [abs(error.diagnostic.line - diagnostic.line) for error in same]
                self._open.append(same.pop(distances.index(min(distances))))
                self._open[-1].seen_in(text, self.saved)
            else:
                appeared.add(_place(diagnostic))
                self._open.append(_Error(diagnostic, text, self.saved, event, text))
        # Nor was one that gave way to another of its kind on the same line.
        gone = [
            error for errors in known.values() for error in errors if _place(error.diagnostic) not in appeared
        ]
        self._cleared = gone[:_MAX_ERRORS]
        if any(map(_is_syntax_error, diagnostics)):
            # Many servers check nothing else in a file that does not parse.
            self._open[:0] = [error for error in self._cleared if not _is_syntax_error(error.diagnostic)]
            self._cleared = [error for error in self._cleared if _is_syntax_error(error.diagnostic)]
        if not differs or withdrawal:
            return withdrawal
        return self._settle([event], now) if text == self.saved else None

    def save(self, text: str, event: str, now: datetime) -> Verdict | None:
        if text != self.saved:
            self._last_save = event, now
        self.saved = text
        for error in self._open:
            error.seen_in(error.last_seen_in, text)
        return self._settle([], now)

    def _settle(self, events: list[str], now: datetime) -> Verdict | None:
        cleared, self._cleared = self._cleared, []
        if self._last_save is None:
            return None
        save_event, saved_at = self._last_save

        @cache
        def edit_since(text: str) -> list[Hunk]:
            return compare(text, self.saved, [error.diagnostic.line for error in cleared])

        fixed = [
            error
            for error in cleared
            if self.saved not in (error.text, error.on_disk)
            and _explains(edit_since(error.text), error, is_prompt=now - saved_at <= _PROMPTLY)
        ]
        if not fixed:
            return None
        events = list(dict.fromkeys([*(error.event for error in fixed[:_EVENTS_KEPT]), save_event, *events]))
        fix = Fix([error.diagnostic for error in fixed], fixed[0].text, self.saved, events)
        self._last_fix = fix, fixed
        withdrawn, self._withdrawn = self._withdrawn, None
        return Verdict(fix, holds=True, is_reinstated=withdrawn is not None and withdrawn.after == fix.after)

    def _withdraw_if_back(self, diagnostics: Sequence[Diagnostic], text: str) -> Verdict | None:
        if self._last_fix is None:
            return None
        fix, errors = self._last_fix
        new = Counter(map(_identity, diagnostics)) - self._shown
        if text != fix.after or not all(_identity(error) in new for error in fix.errors):
            return None
        self._open += errors
        self._last_fix, self._withdrawn = None, fix
        return Verdict(fix, holds=False)


def _explains(edit: Sequence[Hunk], error: _Error, *, is_prompt: bool) -> bool:
    """Whether the edit is why the error cleared."""
    number = error.diagnostic.line
    line = "".join(lines_of(error.text)[number : number + 1])
    at_line = [hunk for hunk in edit if number in hunk.touched]
    if error.text != error.on_disk and (_is_syntax_error(error.diagnostic) or _was_typing(at_line, line)):
        return False
    if any(line in hunk.signed("-") for hunk in at_line):
        return True
    changed = [changed for hunk in edit for sign in "+-" for changed in hunk.signed(sign)]
    code = "\n".join(text for text in changed if not _COMMENT.match(text) or _DIRECTIVE.search(text))
    names = {part for found in _NAME.findall(error.diagnostic.message) for part in "".join(found).split(".")}
    return bool(code and (is_prompt or at_line or names.intersection(re.findall(r"[\w$]+", code))))


def _was_typing(hunks: Sequence[Hunk], old: str) -> bool:
    """Whether the line only had a word completed, or more typed at its end."""
    for new in (line for hunk in hunks for line in hunk.signed("+")):
        kept = shared_start(old, new)
        if kept and new.endswith(old[kept:]) and len(new) > len(old):
            continues_word = re.fullmatch(r"\w\w", new[kept - 1 : kept + 1])
            if continues_word or not old[kept:].strip(" )]};"):
                return not _DIRECTIVE.search(new[kept:])
    return False


def _identity(diagnostic: Diagnostic) -> tuple[str, str, str]:
    return diagnostic.source, diagnostic.code, diagnostic.message


def _place(diagnostic: Diagnostic) -> tuple[str, str, int]:
    return diagnostic.source, diagnostic.code, diagnostic.line


def _is_syntax_error(diagnostic: Diagnostic) -> bool:
    return any(_SYNTAX_ERROR.search(part) for part in (diagnostic.code, diagnostic.message))
