"""A fix as a memory: the errors, and the smallest edit that cleared them."""

import hashlib
import re
from collections.abc import Iterable, Mapping, Sequence
from datetime import datetime
from functools import cache
from pathlib import Path

from msgspec import Struct
from msgspec.structs import replace

from sidecar.capture.causes import is_suppression
from sidecar.capture.edits import Change, words_of
from sidecar.capture.signatures import names_in, signature_of
from sidecar.capture.syntax import Outline, Symbol
from sidecar.capture.trail import Save, Sighting, identity
from sidecar.client.redaction import hidden_words, redact_quoting, redact_source
from sidecar.model.events import Diagnostic
from sidecar.model.grounds import Grounds, Remedy
from sidecar.model.memory import Kind, Source
from sidecar.model.requests import Entry
from sidecar.model.text import fenced, plural, shorten

_ERRORS_SHOWN = 5
_MAX_SIGNATURES = 10
_MAX_FILES = 20
_MAX_DIFF_LINES = 60
_MAX_LINE_CHARS = 300
_CONTEXT_LINES = 2
_CONFIDENCE = 0.7
_SUPPRESSION_CONFIDENCE = 0.4
_KEYWORDS = words_of(
    "if else not is return throw raise await async import from as None null undefined new const let"
)


class Fix(Struct, frozen=True, eq=False):
    path: Path
    """The file that was edited."""
    after: str
    changes: list[Change]
    sightings: list[tuple[Path, Sighting]]
    save: Save
    time: datetime

    @property
    def signatures(self) -> list[str]:
        return list(dict.fromkeys(signature_of(sighting.error) for _, sighting in self.sightings))

    def is_one_with(self, other: "Fix") -> bool:
        """Whether both are the same saved edit, seen through different errors."""
        if (self.path, self.after) != (other.path, other.after):
            return False
        return not set(self.signatures).isdisjoint(other.signatures) or any(
            mine.overlaps(theirs) for mine in self.changes for theirs in other.changes
        )


def merged(fixes: Iterable[Fix]) -> list[Fix]:
    """One fix for each edit, however many errors it cleared."""
    whole: list[Fix] = []
    for fix in fixes:
        for earlier in [other for other in whole if other.is_one_with(fix)]:
            whole.remove(earlier)
            new = [change for change in fix.changes if not any(map(change.overlaps, earlier.changes))]
            fix = replace(earlier, changes=earlier.changes + new, sightings=earlier.sightings + fix.sightings)
        whole.append(fix)
    return whole


def describe(fix: Fix, files: Mapping[Path, str], symbol: str) -> Entry | None:
    """The memory, or None if only secrets changed. Errors in a file not among `files` are left out."""
    sightings = [(files[path], sighting) for path, sighting in fix.sightings if path in files]
    diff = diff_of(fix.changes, fix.after)
    if not diff or not sightings:
        return None
    file = files[fix.path]
    distinct = {(place, identity(sighting.error)): sighting for place, sighting in sightings}
    first = list(distinct.items())[:_ERRORS_SHOWN]
    texts = {fix.after, *(change.before for change in fix.changes), *(sighting.text for _, sighting in first)}
    hidden = frozenset[str]().union(*map(hidden_words, texts))
    shown = [(_spell(sighting.error, hidden), place) for (place, _), sighting in first]
    lines = [f"Error: {error}" if place == file else f"Error in {place}: {error}" for error, place in shown]
    if (more := len(distinct) - len(shown)) > 0:
        lines.append(f"and {plural(more, 'more error')}")
    lead = first[0][1].error
    headline = _spell(replace(lead, message=lead.message.strip().partition("\n")[0]), hidden)
    suppresses = all(map(is_suppression, fix.changes))
    how = "Suppressed, not fixed, by this edit to" if suppresses else "Cleared by this edit to"
    events = [*(sighting.event for _, sighting in sightings[:_ERRORS_SHOWN]), fix.save.event]
    return Entry(
        title=shorten(f"{'Suppressed' if suppresses else 'Fixed'} in {fix.path.name}: {headline}", 150),
        text="\n".join(
            [
                *lines,
                "",
                f"{how} {file}{f', in `{symbol}`' if symbol else ''}:",
                fenced("\n".join(diff), "diff"),
            ]
        ),
        kind=Kind.FIX,
        source=Source.EDITOR,
        confidence=_SUPPRESSION_CONFIDENCE if suppresses else _CONFIDENCE,
        files=tuple(dict.fromkeys([file, *(place for place, _ in sightings)]))[:_MAX_FILES],
        events=tuple(dict.fromkeys(filter(None, events))),
        grounds=Grounds(
            remedy=Remedy(
                signatures=tuple(fix.signatures[:_MAX_SIGNATURES]),
                pattern=_pattern(fix, hidden),
                is_suppression=suppresses,
            )
        ),
    )


def changed_symbol(fix: Fix) -> Symbol:
    """For an edit outside any symbol, such as an import, the one that had the error, or else the file."""
    after = Outline.redacted(fix.path.name, fix.after)
    for change in fix.changes:
        if symbol := after.enclosing(change.new.start):
            return symbol
    path, sighting = fix.sightings[0]
    erring = Outline(path.name, sighting.text).enclosing(sighting.error.line) if path == fix.path else None
    return after.find(erring.path) if erring else after.whole


def _spell(error: Diagnostic, hidden: frozenset[str]) -> str:
    origin = " ".join(filter(None, [error.source, error.code]))
    return shorten(re.sub(r"\.?\n", ". ", redact_quoting(error.message.strip(), hidden)), 600) + (
        f" ({origin})" if origin else ""
    )


def _pattern(fix: Fix, hidden: frozenset[str]) -> str:
    """A hash of the tokens that went and came, with the names that the errors are about left out."""
    particular = {
        word for _, sighting in fix.sightings for word in names_in(sighting.error) | words_of(sighting.line)
    }
    particular = (particular - _KEYWORDS) | hidden

    def general(tokens: Sequence[str]) -> str:
        return " ".join("_" if token in particular else token for token in tokens if token not in ",;")

    swaps = sorted({(general(change.lost), general(change.gained)) for change in fix.changes})
    return hashlib.blake2b(repr(swaps).encode(errors="replace"), digest_size=6).hexdigest()


def diff_of(changes: Iterable[Change], text: str) -> list[str]:
    """Unified and redacted. `text` is the file with the changes made."""

    # Whole files are redacted, because a hunk can start in the middle of a key or a private span.
    @cache
    def lines_of(text: str) -> list[str]:
        return re.sub(r"\n\Z", "", redact_source(text)).split("\n")

    after = lines_of(text)
    hunks: list[list[Change]] = []
    for change in sorted(changes, key=lambda change: change.new.start):
        if (
            lines_of(change.before)[change.old.start : change.old.stop]
            == after[change.new.start : change.new.stop]
        ):
            continue
        if not hunks or change.new.start - hunks[-1][-1].new.stop > 2 * _CONTEXT_LINES:
            hunks.append([])
        hunks[-1].append(change)
    diff: list[str] = []
    for hunk in hunks:
        start = position = max(0, hunk[0].new.start - _CONTEXT_LINES)
        body = []
        for change in hunk:
            body += [f" {line}" for line in after[position : change.new.start]]
            body += [f"-{line}" for line in lines_of(change.before)[change.old.start : change.old.stop]]
            body += [f"+{line}" for line in after[change.new.start : change.new.stop]]
            position = change.new.stop
        body += [f" {line}" for line in after[position : position + _CONTEXT_LINES]]
        old_start = max(0, hunk[0].old.start - (hunk[0].new.start - start))
        old, new = (sum(not line.startswith(sign) for line in body) for sign in "+-")
        diff += [f"@@ -{old_start + 1},{old} +{start + 1},{new} @@", *body]
    cut = ["…"] if len(diff) > _MAX_DIFF_LINES else []
    return [line[:_MAX_LINE_CHARS].rstrip() or " " for line in diff[:_MAX_DIFF_LINES]] + cut
