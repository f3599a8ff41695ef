"""Putting one file's cleared errors down to edits, in that file or in others."""

from collections.abc import Callable, Sequence
from datetime import datetime
from functools import cache
from pathlib import Path

from msgspec import Struct

from sidecar.capture import causes
from sidecar.capture.causes import Edit
from sidecar.capture.edits import Change, plain, words_of
from sidecar.capture.fixes import Fix, merged
from sidecar.capture.trail import Save, Sighting, Trail, identity

_MAX_JUDGED = 50
_MAX_GROWTH_LINES = 4


class Suspect(Struct, frozen=True):
    """A saved edit that may have cleared an error."""

    path: Path
    before: str
    after: str
    save: Save
    earlier: list[str]
    """Versions from before the error, to which the edit may only be going back."""


Suspects = Callable[[datetime, datetime], Sequence[Suspect]]
"""Edits to other files, for an error that appeared and cleared at these times."""


def attribute(path: Path, trail: Trail, others: Suspects, now: datetime) -> tuple[list[Fix], list[Sighting]]:
    """The fixes among the trail's cleared errors, and the errors that no edit explains yet."""
    edit_of, suspects = cache(Edit), cache(others)

    def cause_of(sighting: Sighting) -> tuple[Suspect, Edit, list[Change]] | None:
        if trail.is_dirty and trail.text != sighting.text:
            return None
        if own := _own_edit(path, trail, sighting):
            edit = edit_of(path, own.before, own.after, trail.cleared[0].error.line)
            if changes := causes.cause_in_own_file(sighting, edit):
                return own, edit, changes
        if trail.saved in sighting.earlier:
            return None
        for suspect in suspects(sighting.since, sighting.cleared_at or now):
            edit = edit_of(suspect.path, suspect.before, suspect.after, 0)
            if changes := causes.cause_in_other_file(sighting, path.name, edit):
                return suspect, edit, changes
        return None

    fixes, unexplained = [], []
    for sighting in trail.cleared[:_MAX_JUDGED]:
        if (cause := cause_of(sighting)) is None:
            unexplained.append(sighting)
            continue
        suspect, edit, changes = cause
        if not (causes.is_undo(changes, suspect.earlier) or causes.is_noise(sighting, edit, changes)):
            fixes.append(Fix(suspect.path, suspect.after, changes, [(path, sighting)], suspect.save, now))
    return merged(fixes), unexplained


def revised(fix: Fix, text: str, save: Save, now: datetime) -> Fix | None:
    """The fix as a later save has it, if that put something else in place of the fix's own lines."""
    code = plain(text)
    if all(plain(line) in code for change in fix.changes for line in change.added):
        return None
    edit_of = cache(Edit)
    parts = []
    for path, sighting in fix.sightings[:_MAX_JUDGED]:
        if path == fix.path:
            edit = edit_of(path, sighting.text, text, fix.sightings[0][1].error.line)
            changes = causes.cause_in_own_file(sighting, edit)
        else:
            edit = edit_of(fix.path, fix.changes[0].before, text, 0)
            changes = causes.cause_in_other_file(sighting, path.name, edit)
        if changes and _is_another_attempt(fix, sighting, edit, changes):
            parts.append(Fix(fix.path, text, changes, [(path, sighting)], save, now))
    return next(iter(merged(parts)), None)


def returned(fix: Fix, path: Path, appeared: Sequence[Sighting]) -> dict[Sighting, Sighting]:
    """If all the fix's errors in this file are back where they were, each with its new sighting."""
    pairs = {}
    for old in (sighting for place, sighting in fix.sightings if place == path):
        left = fix.after if fix.path == path else old.text
        new = next((new for new in appeared if _is_same_error(old, new, left)), None)
        if new is None:
            return {}
        pairs[old] = new
    return pairs


def _is_another_attempt(fix: Fix, sighting: Sighting, edit: Edit, changes: Sequence[Change]) -> bool:
    """Rather than half-typed code, or a rewrite or rename of the code that had the error."""
    if (edit.after.is_broken and not edit.before.is_broken) or causes.is_noise(sighting, edit, changes):
        return False
    added = [line for change in changes for line in change.added]
    was_added = sum(len(change.added) for change in fix.changes)
    is_kept = edit.before.text != sighting.text or sighting.line in edit.after.lines
    keeps_its_words = words_of(sighting.line) <= words_of(*added)
    return len(added) <= was_added + _MAX_GROWTH_LINES and (is_kept or keeps_its_words)


def _own_edit(path: Path, trail: Trail, sighting: Sighting) -> Suspect | None:
    if trail.saves and trail.saves[-1].time >= sighting.since and trail.saved != sighting.text:
        return Suspect(path, sighting.text, trail.saved, trail.saves[-1], sighting.earlier)
    return None


def _is_same_error(old: Sighting, new: Sighting, left: str) -> bool:
    """`left` is the file as the fix left it. The same line written once more is a recurrence."""
    if identity(old.error) != identity(new.error):
        return False
    return new.text == left or (new.line == old.line and new.text.count(old.line) == left.count(old.line))
