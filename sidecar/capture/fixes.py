"""A fix as a memory: the errors, and the edit that cleared them."""

import re

from msgspec import Struct

from sidecar.capture.edits import compare, excerpt
from sidecar.client.redaction import hidden_words, redact_quoting, redact_source
from sidecar.model.events import Diagnostic
from sidecar.model.memory import Kind, Source
from sidecar.model.requests import Entry
from sidecar.model.text import plural, shorten

_ERRORS_SHOWN = 5


class Fix(Struct, frozen=True):
    errors: list[Diagnostic]
    before: str
    after: str
    events: list[str]


def describe(fix: Fix, file: str) -> Entry | None:
    """The errors and the diff as a memory, or None if only secrets or line ends changed."""
    # Whole files are redacted, because a hunk can start in the middle of a key or a private span.
    near = [error.line for error in fix.errors]
    diff = excerpt(compare(redact_source(fix.before), redact_source(fix.after), near), near)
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


def _spell(diagnostic: Diagnostic, hidden: frozenset[str]) -> str:
    origin = " ".join(filter(None, [diagnostic.source, diagnostic.code]))
    return shorten(redact_quoting(diagnostic.message, hidden), 600) + (f" ({origin})" if origin else "")
