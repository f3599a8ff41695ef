"""Putting cleared errors down to the edits that cleared them, across one editor's files.

Errors also clear when a server restarts, a buffer is unloaded or a syntax error hides them, so an
empty list alone proves nothing.
"""

from collections.abc import Callable, Sequence
from datetime import datetime, timedelta
from functools import cache, partial
from pathlib import Path

from msgspec import Struct

from sidecar.capture import causes
from sidecar.capture.causes import Edit
from sidecar.capture.edits import Change
from sidecar.capture.fixes import Fix, merged
from sidecar.capture.sources import read_source, stamp_of
from sidecar.capture.trail import MAX_ERRORS, PROMPTLY, Save, Sighting, Trail, identity
from sidecar.model.events import Diagnostic, Event, EventType
from sidecar.model.ids import new_global_id

_MAX_UNOPENED_FILES = 300
_MAX_SUSPECTS = 5
_MAX_JUDGED = 50
_MAX_RECENT_FIXES = 100
# How long a cleared error waits for a save, with no unsaved edit in sight and with one.
_WAIT = timedelta(seconds=10)
_WAIT_FOR_UNSAVED = timedelta(hours=1)
_LATE_NOTICE = timedelta(minutes=1)
_UNREAD = (0, 0, 0)
WITHDRAWAL_WINDOW = timedelta(minutes=10)

Unseen = Callable[[Path, datetime], Sequence[tuple[Path, str, datetime]]]
"""Files of a path's project that were written since a time: each with its committed text, and when."""


class Seen(Struct, frozen=True):
    path: Path
    event: Event
    text: str


class Verdict(Struct, frozen=True):
    fix: Fix
    holds: bool
    """False if it was undone, or its errors came back by themselves."""

    @property
    def path(self) -> Path:
        return self.fix.path


class _Suspect(Struct, frozen=True):
    path: Path
    before: str
    after: str
    save: Save
    earlier: list[str]
    """Versions from before the error, to which this edit may only be going back."""


class Tracker:
    """An error is fixed once it has cleared and an edit that explains that is saved, in either order.

    What it finds collects in `findings`, for the caller to take.
    """

    def __init__(self, unseen: Unseen) -> None:
        self.findings: list[Seen | Verdict] = []
        self._unseen = unseen
        self._trails: dict[Path, Trail] = {}
        self._opened: set[Path] = set()
        self._recent: list[Fix] = []
        self._saves = 0

    @property
    def is_waiting(self) -> bool:
        """Whether some error has cleared, and a write to disk might yet explain it."""
        return any(trail.cleared for trail in list(self._trails.values()))

    def follows(self, path: Path) -> bool:
        return path in self._trails

    def open(self, path: Path, text: str, now: datetime) -> None:
        self._opened.add(path)
        if trail := self._trails.get(path):
            self._save(path, trail, text, now, by_editor=False)
        else:
            stamp = stamp_of(path)
            # While the daemon starts, the file may already have been written again.
            if stamp and stamp[0] > (now - _LATE_NOTICE).timestamp() * 1e9:
                stamp = _UNREAD
            self._trails[path] = Trail(text, stamp)

    def close(self, path: Path) -> None:
        self._opened.discard(path)
        self._trails.pop(path, None)

    def edit(self, path: Path, text: str, now: datetime) -> None:
        if trail := self._trails.get(path):
            trail.edit(text, now)
            # An editor reloads a file that another program wrote, and sends no save.
            self._look_at_disk(path, trail, now)

    def save(self, path: Path, text: str, now: datetime) -> None:
        if trail := self._trails.get(path) or self._follow(path, text):
            trail.stamp = stamp_of(path)
            self._save(path, trail, text, now, by_editor=True)
            self.settle(now)

    def diagnose(self, path: Path, errors: Sequence[Diagnostic], now: datetime) -> None:
        errors = errors[:MAX_ERRORS]
        trail = self._trails.get(path) or (self._follow(path, None) if errors else None)
        if trail is None:
            return
        if path not in self._opened:
            self._look_at_disk(path, trail, now)
        shown = trail.shown
        event = Event(id=new_global_id(), type=EventType.DIAGNOSTICS, time=now, diagnostics=tuple(errors))
        appeared = trail.diagnose(errors, event.id, now)
        # Editors repeat an unchanged list often, and move its lines with every keystroke.
        if trail.shown != shown:
            self.findings.append(Seen(path, event, trail.text))
            self._withdraw_if_back(path, trail, appeared, now)
            self._settle(path, trail, now)

    def settle(self, now: datetime) -> None:
        for path, trail in list(self._trails.items()):
            self._settle(path, trail, now)

    def _follow(self, path: Path, text: str | None) -> Trail | None:
        """Begin to follow a file that is not open, if there is room."""
        if len(self._trails) - len(self._opened) >= _MAX_UNOPENED_FILES:
            idle = (
                other for other, trail in self._trails.items() if not (trail.open or other in self._opened)
            )
            if self._trails.pop(next(idle, path), None) is None:
                return None
        stamp = stamp_of(path)
        text = read_source(path) if text is None else text
        return None if text is None else self._trails.setdefault(path, Trail(text, stamp))

    def _look_at_disk(self, path: Path, trail: Trail, now: datetime) -> None:
        stamp = stamp_of(path)
        if stamp is None and trail.stamp is not None:
            trail.cleared = []  # Deleted, with its errors.
        # A write later than the notice in hand waits for its own turn.
        if stamp is None or stamp == trail.stamp or stamp[0] > now.timestamp() * 1e9:
            return
        text = read_source(path)
        if text is not None and (text == trail.text or not trail.is_dirty):
            trail.stamp = stamp
            if text != trail.saved:
                self._save(path, trail, text, now, by_editor=False)

    def _save(self, path: Path, trail: Trail, text: str, now: datetime, *, by_editor: bool) -> None:
        if text == trail.saved and not by_editor:
            return
        event = Event(id=new_global_id(), type=EventType.SAVE, time=now)
        trail.save(text, event.id, now, by_editor=by_editor)
        self._saves += 1
        self.findings.append(Seen(path, event, text))
        for fix in self._withdrawable(now):
            if fix.path == path and all(change.is_undone_in(text) for change in fix.changes):
                trail.disown(fix.after)
                self._withdraw(fix)

    def _settle(self, path: Path, trail: Trail, now: datetime) -> None:
        if not trail.cleared:
            return
        self._look_at_disk(path, trail, now)
        for other in self._opened:
            if self._trails[other].is_dirty:
                self._look_at_disk(other, self._trails[other], now)
        if trail.cleared and trail.judged_at_save != self._saves:
            self._judge(path, trail, now)
        unsaved_since = min(
            filter(None, (self._trails[other].dirty_since for other in self._opened)), default=now
        )
        trail.cleared = [
            sighting
            for sighting in trail.cleared
            if (at := sighting.cleared_at)
            and now - at <= (_WAIT_FOR_UNSAVED if unsaved_since <= at else _WAIT)
        ]

    def _judge(self, path: Path, trail: Trail, now: datetime) -> None:
        """Leaves in `trail.cleared` the errors that no edit explains."""
        edit_of = cache(Edit)
        suspects = cache(partial(self._suspects, path, now=now, looks_around=trail.judged_at_save < 0))
        near = trail.cleared[0].error.line

        def cause_of(sighting: Sighting) -> tuple[_Suspect, Edit, list[Change]] | None:
            if trail.saves and trail.saves[-1].time >= sighting.since and trail.saved != sighting.text:
                edit = edit_of(path, sighting.text, trail.saved, near)
                if changes := causes.cause_in_own_file(sighting, edit):
                    return (
                        _Suspect(path, sighting.text, trail.saved, trail.saves[-1], sighting.earlier),
                        edit,
                        changes,
                    )
            for suspect in (
                []
                if trail.saved in sighting.earlier
                else suspects(sighting.since, sighting.cleared_at or now)
            ):
                edit = edit_of(suspect.path, suspect.before, suspect.after, 0)
                if changes := causes.cause_in_other_file(sighting, path.name, edit):
                    return suspect, edit, changes
            return None

        found, unexplained = [], []
        for sighting in trail.cleared[:_MAX_JUDGED]:
            cause = None if trail.is_dirty and trail.text != sighting.text else cause_of(sighting)
            if cause is None:
                unexplained.append(sighting)
                continue
            suspect, edit, changes = cause
            if not (causes.is_undo(changes, suspect.earlier) or causes.is_noise(sighting, edit, changes)):
                found.append(Fix(suspect.path, suspect.after, changes, [(path, sighting)], suspect.save, now))
        trail.cleared, trail.judged_at_save = unexplained, self._saves
        for fix in merged(found):
            self._recent = [*self._recent[-_MAX_RECENT_FIXES:], fix]
            self.findings.append(Verdict(fix, holds=True))

    def _suspects(
        self, path: Path, appeared: datetime, cleared: datetime, now: datetime, looks_around: bool
    ) -> list[_Suspect]:
        """Edits to other files about when an error cleared, the latest first."""
        since = max(appeared, cleared - PROMPTLY)
        on_disk = []
        for other, before, time in self._unseen(path, since) if looks_around else []:
            # Its trail is left alone: the editor's own word on it may still be in the queue.
            known = self._trails[other].saved if other in self._trails else before
            if other != path and (after := read_source(other)) not in (None, known):
                on_disk.append(
                    _Suspect(other, known, after or "", Save(known, time, "", by_editor=False), [])
                )
        followed = [
            _Suspect(
                other,
                trail.before_last_edit(appeared),
                trail.saved,
                trail.saves[-1],
                trail.versions_before(appeared, now),
            )
            for other, trail in self._trails.items()
            if other != path and trail.saves and trail.saves[-1].time >= since
        ]
        followed.sort(key=lambda suspect: suspect.save.time, reverse=True)
        return followed[:_MAX_SUSPECTS] + on_disk

    def _withdraw_if_back(
        self, path: Path, trail: Trail, appeared: Sequence[Sighting], now: datetime
    ) -> None:
        back = {(identity(sighting.error), sighting.line): sighting for sighting in appeared}
        for fix in self._withdrawable(now) if back else []:
            edited = self._trails.get(fix.path)
            text = edited.text if edited else fix.after
            if not all(change.stands_in(text) for change in fix.changes):
                continue
            ours = [old for place, old in fix.sightings if place == path]
            same_text = (
                {key[0]: new for key, new in back.items()} if fix.path == path and text == fix.after else {}
            )
            again = [
                same_text.get(identity(old.error))
                or (
                    back.get((identity(old.error), old.line))
                    if fix.path != path or old.line in fix.after
                    else None
                )
                for old in ours
            ]
            if ours and all(again):
                # They are the same errors, so that a slow server's late word can still confirm the fix.
                trail.open = [sighting for sighting in trail.open if sighting not in again] + ours
                for old in ours:
                    old.cleared_at = None
                self._withdraw(fix)

    def _withdrawable(self, now: datetime) -> list[Fix]:
        self._recent = [fix for fix in self._recent if now - fix.time <= WITHDRAWAL_WINDOW]
        return list(self._recent)

    def _withdraw(self, fix: Fix) -> None:
        self._recent.remove(fix)
        self.findings.append(Verdict(fix, holds=False))
