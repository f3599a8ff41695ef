"""One file's recent versions, and its errors from appearing to clearing."""

from collections import Counter, defaultdict, deque
from collections.abc import Sequence
from datetime import datetime, timedelta

from msgspec import Struct

from sidecar.capture.signatures import is_syntax_error
from sidecar.capture.sources import Stamp
from sidecar.model.events import Diagnostic

MAX_ERRORS = 200
# How soon after an edit an error must clear for the two to be tied by less than a name or a line.
PROMPTLY = timedelta(seconds=30)
_VERSIONS_KEPT = 8
_UNDO_WINDOW = timedelta(minutes=30)
_ONE_EDIT = timedelta(seconds=10)  # Auto-save cuts an edit into saves this close together.
_SUCCESSOR_LINES = 3

Identity = tuple[str, str, str]


class Sighting(Struct, eq=False, kw_only=True):
    """An error, from when it appeared."""

    error: Diagnostic
    text: str
    """The file at that moment."""
    line: str
    earlier: list[str]
    """Recent versions from before it appeared, oldest first."""
    since: datetime
    event: str
    shown_at_line: int
    was_saved: bool
    cleared_at: datetime | None = None
    cleared_promptly: bool = False
    """Whether it cleared soon after its own file changed."""

    @property
    def is_on_new_line(self) -> bool:
        return bool(self.earlier) and f"\n{self.line}\n" not in f"\n{self.earlier[0]}\n"


class Save(Struct, frozen=True):
    before: str
    time: datetime
    event: str
    """Empty for a write that was noticed only afterwards."""
    by_editor: bool


class Trail:
    def __init__(self, saved: str, stamp: Stamp | None) -> None:
        self.saved = saved
        self.text = saved
        """What the editor shows, which its diagnostics are about."""
        self.stamp = stamp
        self.saves: deque[Save] = deque(maxlen=_VERSIONS_KEPT)
        self.shown: Counter[Identity] = Counter()
        self.open: list[Sighting] = []
        self.cleared: list[Sighting] = []
        """Gone, and not yet put down to an edit."""
        self.judged_at_save = -1
        """How many saves the editor had made when those were last looked into."""
        self._changed_at: datetime | None = None
        self._dirty_since: datetime | None = None
        self._last_clean: str | None = None

    @property
    def is_dirty(self) -> bool:
        return self.text != self.saved

    @property
    def dirty_since(self) -> datetime | None:
        return self._dirty_since if self.is_dirty else None

    def edit(self, text: str, now: datetime) -> None:
        if not self.is_dirty:
            self._dirty_since = now
        if text != self.text:
            self.text, self._changed_at = text, now

    def save(self, text: str, event: str, now: datetime, *, by_editor: bool) -> None:
        self.edit(text, now)
        if text != self.saved:
            self.saves.append(Save(self.saved, now, event, by_editor))
        self.saved = text
        for sighting in self.open:
            sighting.was_saved |= sighting.line in text

    def versions_before(self, time: datetime, now: datetime) -> list[str]:
        """Those that had been replaced by then, and not so long ago that going back is a fix."""
        return [save.before for save in self.saves if now - _UNDO_WINDOW <= save.time <= time]

    def before_last_edit(self, not_before: datetime) -> str:
        first = self.saves[-1]
        for save in reversed(self.saves):
            if save.time >= not_before and first.time - save.time <= _ONE_EDIT:
                first = save
        return first.before

    def disown(self, text: str) -> None:
        """Returning to this version will not count as an undo."""
        self.saves = deque((save for save in self.saves if save.before != text), _VERSIONS_KEPT)
        self._last_clean = None
        for sighting in self.open:
            sighting.earlier = [version for version in sighting.earlier if version != text]

    def diagnose(self, errors: Sequence[Diagnostic], event: str, now: datetime) -> list[Sighting]:
        """Take the whole current list, and return the errors that are new in it."""
        self.shown = Counter(map(identity, errors))
        if any(map(is_syntax_error, errors)):
            # Of a file that does not parse, servers report nonsense or nothing else.
            return []
        known: dict[Identity, list[Sighting]] = defaultdict(list)
        for sighting in self.open + self.cleared:
            known[identity(sighting.error)].append(sighting)
        shown, appeared = [], []
        lines, earlier = self.text.split("\n"), self._earlier(now)
        for error in errors:
            if same := known[identity(error)]:
                sighting = min(same, key=lambda sighting: abs(sighting.shown_at_line - error.line))
                same.remove(sighting)
                sighting.shown_at_line, sighting.cleared_at = error.line, None
            else:
                sighting = Sighting(
                    error=error,
                    text=self.text,
                    line="".join(lines[error.line : error.line + 1]),
                    earlier=earlier,
                    since=now,
                    event=event,
                    shown_at_line=error.line,
                    was_saved=not self.is_dirty,
                )
                appeared.append(sighting)
            shown.append(sighting)
        gone = sorted((sighting for same in known.values() for sighting in same), key=lambda s: s.since)
        held = [old for old in gone if old.cleared_at is None and any(_succeeds(new, old) for new in shown)]
        self.open = shown + held[:MAX_ERRORS]
        self.cleared = [sighting for sighting in gone if sighting not in held][:MAX_ERRORS]
        for sighting in self.cleared:
            if sighting.cleared_at is None:
                self.judged_at_save = -1
                sighting.cleared_at = now
                sighting.cleared_promptly = (
                    self._changed_at is not None and now - self._changed_at <= PROMPTLY
                )
        if not errors:
            self._last_clean = self.text
        return appeared

    def _earlier(self, now: datetime) -> list[str]:
        versions = [*self.versions_before(now, now), self.saved, self._last_clean]
        return [text for text in dict.fromkeys(versions) if text is not None and text != self.text]


def identity(error: Diagnostic) -> Identity:
    return error.source, error.code, error.message


def _succeeds(new: Sighting, old: Sighting) -> bool:
    """Whether one error only gave way to another, as after an attempt that failed."""
    if new.since <= old.since or abs(new.error.line - old.shown_at_line) > _SUCCESSOR_LINES:
        return False
    return new.line == old.line or new.line not in old.text
