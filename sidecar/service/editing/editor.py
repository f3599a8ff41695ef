"""One editor's saves and diagnostics, turned into events and fixes."""

import math
from collections import defaultdict
from collections.abc import Callable, Sequence, Set
from datetime import datetime
from functools import cache

import anyio
from anyio import to_thread
from msgspec import Struct
from msgspec.structs import replace

from sidecar.capture.checkout import Checkout
from sidecar.capture.privacy import is_private
from sidecar.capture.sources import as_source, read_source
from sidecar.capture.tracker import Seen, Tracker, Verdict
from sidecar.capture.trail import MAX_ERRORS
from sidecar.client.redaction import hidden_words, redact, redact_quoting
from sidecar.model.events import Event, EventType
from sidecar.model.requests import Caller
from sidecar.model.standings import Standings
from sidecar.model.text import valid_unicode
from sidecar.service.editing.activity import Activity
from sidecar.service.editing.hints import HintBoard, Report
from sidecar.service.editing.notices import Closed, Diagnosed, Edited, Notice, Opened, Saved
from sidecar.service.editing.territory import Territory
from sidecar.service.failures import Failures
from sidecar.service.keeper import FixKeeper
from sidecar.service.projects import Projects
from sidecar.service.settings import SettingsFile
from sidecar.service.throttle import Stream, Throttle

_MAX_BACKLOG = 10_000
_MAX_BACKLOG_CHARS = 100_000_000
_DIAGNOSTICS_PER_EVENT = 20
_MAX_MESSAGE_CHARS = 1000
_DISK_POLL_S = 1.0
_HEAD_START_S = 0.015  # For the hints, which someone is waiting to see.


class Shared(Struct, frozen=True):
    projects: Projects
    settings: SettingsFile
    failures: Failures
    keeper: FixKeeper
    hints: HintBoard
    activity: Activity
    throttle: Throttle
    standings: Callable[[Checkout, str], Standings]
    now: Callable[[], datetime]
    on_save: Callable[[Checkout, str, Set[str]], None]
    """Is given the project's id and the files, from any thread."""
    on_fix: Callable[[], None]


class EditorSession:
    """`tell` never waits: notices queue, and a thread takes them in order and in batches."""

    def __init__(self, caller: Caller, shared: Shared) -> None:
        self.territory = Territory(caller)
        self.pending = 0
        self._shared = shared
        self._backlog: list[tuple[Notice, datetime]] = []
        self._backlog_chars = 0
        self._arrived = anyio.Event()
        self._urgent = anyio.Event()
        self._flushed = anyio.Event()
        self._flushing = anyio.Lock()
        self._tracker = Tracker(self.territory.written_beside)

    def tell(self, notice: Notice) -> None:
        match notice:
            case Saved(text=None) | Diagnosed(source=None):
                self._urgent.set()  # The file must be read before it is written again.
        match notice:
            case Diagnosed(path, errors, encoding, source):
                notice = Diagnosed(path, errors[:MAX_ERRORS])
                self._shared.hints.report(
                    self, path, Report(notice.errors, encoding, source, self.territory.checkout_of)
                )
            case Closed(path):
                self._shared.hints.report(self, path, None)
            case Edited(path) if self._backlog and isinstance(last := self._backlog[-1][0], Edited):
                if last.path == path:
                    self._backlog.pop()
                    self._backlog_chars -= _chars_in(last)
                    self.pending -= 1
        if len(self._backlog) < _MAX_BACKLOG and self._backlog_chars < _MAX_BACKLOG_CHARS:
            self._backlog.append((notice, self._shared.now()))
            self._backlog_chars += _chars_in(notice)
            self.pending += 1
            self._arrived.set()
        else:
            folder = next(iter(self.territory.folders), "an editor with no folder")
            self._shared.throttle.count_dropped(str(folder), Stream.EDITORS)

    async def run(self) -> None:
        while True:
            with anyio.move_on_after(_DISK_POLL_S if self._tracker.is_waiting else math.inf):
                await self._arrived.wait()
            with anyio.move_on_after(_HEAD_START_S):
                await self._urgent.wait()
            self._urgent = anyio.Event()
            self._arrived, flushed, self._flushed = anyio.Event(), self._flushed, anyio.Event()
            await self.flush()
            flushed.set()

    async def caught_up(self) -> None:
        """As `flush`, but it can be cancelled."""
        if self.pending or self._flushing.locked() or self._tracker.is_waiting:
            self._arrived.set()
            self._urgent.set()
            await self._flushed.wait()

    async def flush(self) -> None:
        """Return once everything told so far is stored."""
        async with self._flushing:
            batch, self._backlog, self._backlog_chars = self._backlog, [], 0
            if not batch and not self._tracker.is_waiting:
                return
            with self._shared.failures.guarding((None, "editors")):
                with anyio.CancelScope(shield=True):
                    findings = await to_thread.run_sync(self._take, batch)
                if any(isinstance(found, Verdict) for found in findings):
                    self._shared.on_fix()
            self.pending -= len(batch)

    def _take(self, notices: Sequence[tuple[Notice, datetime]]) -> list[Seen | Verdict]:
        self.territory.look_afresh()
        try:
            for notice in notices:
                self._track(*notice)
            self._tracker.settle(self._shared.now())
        except Exception:
            self._tracker.start_over()  # Or whatever it choked on would be tried again every second.
            raise
        if not self._shared.settings.captures_editor:
            self._tracker.start_over()
        findings, self._tracker.findings = self._tracker.findings, []
        checkout_of = cache(self.territory.checkout_of)
        by_checkout: dict[Checkout, list[Seen | Verdict]] = defaultdict(list)
        for found in findings:
            if checkout := checkout_of(found.path):
                by_checkout[checkout].append(found)
        for checkout, some in by_checkout.items():
            with self._shared.failures.guarding((None, checkout)):
                self._store(checkout, some)
        for path in {notice.path for notice, _ in notices if isinstance(notice, Closed)}:
            if not self._tracker.follows(path):
                self._shared.activity.close(self, path)
        return findings

    def _track(self, notice: Notice, now: datetime) -> None:
        tracker, path = self._tracker, notice.path
        # Judged by this name too, since a link can lead to or from a file of secrets.
        if is_private(path.name, ()):
            return
        match notice:
            case Diagnosed(errors=errors):
                tracker.diagnose(path, errors, now)
            case Closed():
                tracker.close(path)
            case _:
                text = read_source(path) if notice.text is None else as_source(notice.text)
                take = {Opened: tracker.open, Edited: tracker.edit, Saved: tracker.save}[type(notice)]
                if text is None:
                    tracker.close(path)
                else:
                    take(path, text, now)

    def _store(self, checkout: Checkout, findings: Sequence[Seen | Verdict]) -> None:
        shared = self._shared
        if shared.settings.excludes(checkout.root):
            return
        paths = {found.path for found in findings}
        paths |= {path for found in findings if isinstance(found, Verdict) for path, _ in found.fix.sightings}
        files = self.territory.capturable(checkout, paths, shared.settings.current.capture.exclude)
        findings = [
            found for found in findings if found.path in files and self._has_room_for(checkout, found)
        ]
        project_id = shared.projects.identifier.identify(checkout, create=True) if findings else None
        if project_id is None:
            return
        events = [
            (found.path, _redacted(found, files[found.path])) for found in findings if isinstance(found, Seen)
        ]
        shared.activity.note(self, checkout.root, events)
        saved = {files[path] for path, event in events if event.type is EventType.SAVE}
        shared.on_save(checkout, project_id, saved)
        with shared.projects.using(project_id) as project:
            project.bank.store.write_events([event for _, event in events])
            if verdicts := [found for found in findings if isinstance(found, Verdict)]:
                standings = shared.standings(checkout, project_id)
                shared.keeper.apply(project.bank, checkout, verdicts, files, standings, shared.now())

    def _has_room_for(self, checkout: Checkout, found: Seen | Verdict) -> bool:
        """A fix is always taken back."""
        if isinstance(found, Verdict) and not found.holds:
            return True
        errors = found.event.diagnostics[:_DIAGNOSTICS_PER_EVENT] if isinstance(found, Seen) else ()
        chars = sum(len(error.message) for error in errors)
        return self._shared.throttle.admits(str(checkout.root), Stream.EDITORS, chars)


def _chars_in(notice: Notice) -> int:
    if isinstance(notice, Diagnosed):
        return sum(len(error.message) for error in notice.errors)
    return 0 if isinstance(notice, Closed) else len(notice.text or "")


def _redacted(seen: Seen, file: str) -> Event:
    errors = seen.event.diagnostics[:_DIAGNOSTICS_PER_EVENT]
    hidden = hidden_words(seen.text) if errors else frozenset()

    def clean(text: str) -> str:
        return redact_quoting(valid_unicode(text), hidden)[:_MAX_MESSAGE_CHARS]

    cleaned = tuple(
        replace(error, message=clean(error.message), source=clean(error.source), code=clean(error.code))
        for error in errors
    )
    return replace(seen.event, file=redact(file), diagnostics=cleaned)
