"""Putting cleared errors down to the edits that cleared them, across one editor's files.

Errors also clear when a server restarts, a buffer is unloaded or a syntax error hides them, so an
empty list alone proves nothing.
"""

from collections.abc import Callable, Sequence
from datetime import datetime, timedelta
from pathlib import Path

from msgspec import Struct

from sidecar.capture.attribution import Suspect, attribute, returned, revised
from sidecar.capture.edits import words_of
from sidecar.capture.fixes import Fix
from sidecar.capture.signatures import names_in
from sidecar.capture.sources import read_source, stamp_of
from sidecar.capture.trail import MAX_ERRORS, PROMPTLY, Save, Sighting, Trail, identity
from sidecar.model.events import Diagnostic, Event, EventType
from sidecar.model.ids import new_global_id

_MAX_UNOPENED_FILES = 300
_MAX_SUSPECTS = 5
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
    is_undone: bool = False
    replaces: Fix | None = None
    """An earlier attempt at the same errors."""

    @property
    def path(self) -> Path:
        return self.fix.path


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
            self._withdraw_if_undone(path, self._trails[path], now)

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
        # An open file's errors are about the editor's text, unless they plainly fit only what is on disk.
        if path not in self._opened or _fit_only_disk(errors, path, trail):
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

    def start_over(self) -> None:
        """Forget every error and save, so that no later fix holds anything from before now."""
        self.findings = []
        for path, old in list(self._trails.items()):
            self._trails[path] = Trail(old.saved, old.stamp)
            self._trails[path].text = old.text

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
        self._withdraw_if_undone(path, trail, now)
        for fix in self._withdrawable(now):
            if fix.path == path and trail.saves and (better := revised(fix, text, trail.saves[-1], now)):
                self._recent[self._recent.index(fix)] = better
                self.findings.append(Verdict(better, holds=True, replaces=fix))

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
        is_first_look = trail.judged_at_save < 0

        def others(appeared: datetime, cleared: datetime) -> list[Suspect]:
            since = max(appeared, cleared - PROMPTLY)
            on_disk = self._written_unseen(path, since) if is_first_look else []
            return self._saved_elsewhere(path, appeared, since, now) + on_disk

        fixes, trail.cleared = attribute(path, trail, others, now)
        trail.judged_at_save = self._saves
        self._recent = (self._recent + fixes)[-_MAX_RECENT_FIXES:]
        self.findings += [Verdict(fix, holds=True) for fix in fixes]

    def _saved_elsewhere(
        self, path: Path, appeared: datetime, since: datetime, now: datetime
    ) -> list[Suspect]:
        """The latest first."""
        suspects = []
        for other, trail in self._trails.items():
            if other != path and trail.saves and trail.saves[-1].time >= since:
                before, earlier = trail.before_last_edit(appeared), trail.versions_before(appeared, now)
                suspects.append(Suspect(other, before, trail.saved, trail.saves[-1], earlier))
        return sorted(suspects, key=lambda suspect: suspect.save.time, reverse=True)[:_MAX_SUSPECTS]

    def _written_unseen(self, path: Path, since: datetime) -> list[Suspect]:
        """Their trails are left alone: the editor's own word on them may still be in the queue."""
        suspects = []
        for other, committed, time in self._unseen(path, since):
            before = self._trails[other].saved if other in self._trails else committed
            after = read_source(other)
            if other != path and after is not None and after != before:
                suspects.append(Suspect(other, before, after, Save(before, time, "", by_editor=False), []))
        return suspects

    def _withdraw_if_undone(self, path: Path, trail: Trail, now: datetime) -> None:
        for fix in self._withdrawable(now):
            if fix.path == path and all(change.is_undone_in(trail.saved) for change in fix.changes):
                trail.disown(fix.after)
                self._recent.remove(fix)
                self.findings.append(Verdict(fix, holds=False, is_undone=True))

    def _withdraw_if_back(
        self, path: Path, trail: Trail, appeared: Sequence[Sighting], now: datetime
    ) -> None:
        """Errors that return while the edit still stands were never fixed by it."""
        for fix in self._withdrawable(now):
            edited = self._trails.get(fix.path)
            pairs = returned(fix, path, appeared)
            if pairs and (edited is None or all(change.stands_in(edited.text) for change in fix.changes)):
                # They stay the same errors, so that a slow server's late word can still confirm the fix.
                trail.open = [sighting for sighting in trail.open if sighting not in pairs.values()] + list(
                    pairs
                )
                for sighting in pairs:
                    sighting.cleared_at = None
                self._recent.remove(fix)
                self.findings.append(Verdict(fix, holds=False))

    def _withdrawable(self, now: datetime) -> list[Fix]:
        self._recent = [fix for fix in self._recent if now - fix.time <= WITHDRAWAL_WINDOW]
        return list(self._recent)


def _fit_only_disk(errors: Sequence[Diagnostic], path: Path, trail: Trail) -> bool:
    new = next((error for error in errors if identity(error) not in trail.shown), None)
    if new is None or trail.is_dirty or stamp_of(path) == trail.stamp:
        return False
    in_editor, on_disk = (
        len(names_in(new) & words_of(*text.split("\n")[new.line : new.line + 1]))
        for text in (trail.text, read_source(path) or "")
    )
    return on_disk > in_editor
