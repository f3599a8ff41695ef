"""One editor's saves and diagnostics, turned into events and fixes."""

import logging
from collections import defaultdict
from collections.abc import Callable, Sequence
from datetime import datetime
from pathlib import Path

import anyio
from anyio import to_thread
from msgspec import Struct
from msgspec.structs import replace

from sidecar.capture.checkout import Checkout, find_checkout, is_catch_all
from sidecar.capture.drafts import draft, relative_path
from sidecar.capture.fixes import describe
from sidecar.capture.privacy import capturable, is_private
from sidecar.capture.tracker import FileTracker, Verdict
from sidecar.client.redaction import hidden_words, redact, redact_quoting
from sidecar.model.errors import SidecarError
from sidecar.model.events import Diagnostic, Event, EventType
from sidecar.model.ids import new_global_id
from sidecar.model.memory import Memory, Source, State
from sidecar.model.requests import Caller
from sidecar.model.text import valid_unicode
from sidecar.service.bank import Bank
from sidecar.service.projects import Projects, locate
from sidecar.service.settings import SettingsFile
from sidecar.service.sieve import find_twin

MAX_FILE_CHARS = 1_000_000
_MAX_BACKLOG = 10_000
_MAX_UNOPENED_FILES = 100
_DIAGNOSTICS_PER_EVENT = 20
_MAX_MESSAGE_CHARS = 1000
_log = logging.getLogger(__name__)


class Opened(Struct, frozen=True):
    path: Path
    text: str


class Saved(Struct, frozen=True):
    path: Path
    text: str | None
    """None if the editor did not say, and the file is then read."""


class Diagnosed(Struct, frozen=True):
    path: Path
    errors: Sequence[Diagnostic]
    unsaved: str | None
    """The buffer, if it was edited since it was last saved."""


class Closed(Struct, frozen=True):
    path: Path


Notice = Opened | Saved | Diagnosed | Closed


class _Observation(Struct, frozen=True):
    path: Path
    event: Event
    verdict: Verdict | None


class EditorSession:
    """`tell` never waits: notices queue, and a thread takes them in order and in batches."""

    def __init__(
        self, caller: Caller, projects: Projects, settings: SettingsFile, now: Callable[[], datetime]
    ) -> None:
        self.folders: list[Path] = []
        """The workspace. Files outside it are not captured."""
        self.pending = 0
        self._caller = caller
        self._projects = projects
        self._settings = settings
        self._now = now
        self._backlog: list[tuple[Notice, datetime]] = []
        self._arrived = anyio.Event()
        self._flushing = anyio.Lock()
        self._opened: dict[Path, FileTracker] = {}
        self._unopened: dict[Path, FileTracker] = {}

    def tell(self, notice: Notice) -> None:
        if len(self._backlog) < _MAX_BACKLOG:
            self._backlog.append((notice, self._now()))
            self.pending += 1
            self._arrived.set()

    async def run(self) -> None:
        while True:
            await self._arrived.wait()
            self._arrived = anyio.Event()
            await self.flush()

    async def flush(self) -> None:
        """Return once everything told so far is stored."""
        async with self._flushing:
            batch, self._backlog = self._backlog, []
            if not batch:
                return
            try:
                with anyio.CancelScope(shield=True):
                    await to_thread.run_sync(self._take, batch)
            except Exception:
                _log.exception("could not take an editor's events")
            finally:
                self.pending -= len(batch)

    def _take(self, notices: Sequence[tuple[Notice, datetime]]) -> None:
        observations = [observation for notice in notices if (observation := self._track(*notice))]
        capture = self._settings.current.capture
        by_checkout: dict[Checkout, dict[str, list[_Observation]]] = defaultdict(lambda: defaultdict(list))
        for observation in observations if capture.editor else []:
            # Judged by both names, since a link with a harmless name can lead to a file of secrets.
            path = observation.path.resolve()
            checkout = self._checkout_of(path)
            if checkout is not None and not is_private(observation.path.name, ()):
                by_checkout[checkout][relative_path(str(path), checkout.root)].append(observation)
        for checkout, by_file in by_checkout.items():
            try:
                allowed = capturable(checkout, by_file, capture.exclude)
                self._store(checkout, {file: seen for file, seen in by_file.items() if file in allowed})
            except SidecarError as error:
                _log.error("could not store an editor's events: %s", error)

    def _track(self, notice: Notice, now: datetime) -> _Observation | None:
        path = notice.path
        event_id = new_global_id()
        tracker = self._opened.get(path) or self._unopened.pop(path, None)
        observation = None
        match notice:
            case Opened(text=text) if _is_source(text):
                self._opened[path] = tracker if tracker and tracker.saved == text else FileTracker(text)
            case Closed():
                self._opened.pop(path, None)
                return None
            case Saved(text=given):
                saved = _read(path) if given is None else given
                if saved is not None and _is_source(saved):
                    tracker = tracker or FileTracker(saved)
                    verdict = tracker.save(saved, event_id, now)
                    observation = _Observation(
                        path, Event(id=event_id, type=EventType.SAVE, time=now), verdict
                    )
            case Diagnosed(errors=errors, unsaved=unsaved) if _is_source(unsaved or ""):
                if tracker is None and errors and (on_disk := _read(path)) is not None:
                    tracker = FileTracker(on_disk)
                if tracker is not None:
                    is_news = tracker.differs(errors)
                    verdict = tracker.diagnosed(errors, unsaved, event_id, now)
                    if is_news:
                        shown = _redacted(errors[:_DIAGNOSTICS_PER_EVENT], unsaved or tracker.saved)
                        event = Event(id=event_id, type=EventType.DIAGNOSTICS, time=now, diagnostics=shown)
                        observation = _Observation(path, event, verdict)
        if path not in self._opened and tracker is not None:
            self._unopened[path] = tracker
            if len(self._unopened) > _MAX_UNOPENED_FILES:
                del self._unopened[next(iter(self._unopened))]
        return observation

    def _checkout_of(self, path: Path) -> Checkout | None:
        """The repository that holds the file, or the workspace folder if none does."""
        if self._caller.project:
            pinned = locate(self._caller, None)
            return pinned if pinned and path.is_relative_to(pinned.root) else None
        own = find_checkout(path.parent)
        if is_catch_all(own.root):
            return None
        roots = [find_checkout(folder).root for folder in self.folders]
        inside = [root for root in roots if path.is_relative_to(root)]
        if own.git_folder is not None:
            # An editor with no workspace has opened the file on its own.
            return own if inside or not roots else None
        plain = [root for root in inside if not is_catch_all(root)]
        return Checkout(max(plain, key=lambda root: len(root.parts))) if plain else None

    def _store(self, checkout: Checkout, by_file: dict[str, list[_Observation]]) -> None:
        project_id = self._projects.identify(checkout, create=True) if by_file else None
        if project_id is None:
            return
        with self._projects.using(project_id) as project:
            events = [
                replace(seen.event, file=redact(file))
                for file, all_seen in by_file.items()
                for seen in all_seen
            ]
            project.bank.store.write([], Source.EDITOR, events=events)
            for file, observations in by_file.items():
                for seen in observations:
                    if seen.verdict and (entry := describe(seen.verdict.fix, file)):
                        _apply(project.bank, draft(entry, None, seen.event.time), seen.verdict)


def _apply(bank: Bank, fix: Memory, verdict: Verdict) -> None:
    with bank.store.lock:
        twin = find_twin(bank.store, fix)
        if twin is None:
            if verdict.holds:
                bank.add([[fix]], Source.EDITOR)
        elif verdict.is_reinstated or not verdict.holds:
            state = State.ACTIVE if verdict.holds else State.ARCHIVED
            bank.write([replace(twin, state=state, updated=fix.updated)], Source.EDITOR)


def _redacted(errors: Sequence[Diagnostic], source: str) -> tuple[Diagnostic, ...]:
    hidden = hidden_words(source) if errors else frozenset()

    def clean(text: str) -> str:
        return redact_quoting(valid_unicode(text), hidden)[:_MAX_MESSAGE_CHARS]

    return tuple(
        replace(error, message=clean(error.message), source=clean(error.source), code=clean(error.code))
        for error in errors
    )


def _read(path: Path) -> str | None:
    try:
        if not path.is_file() or path.stat().st_size > MAX_FILE_CHARS:
            return None
        text = path.read_bytes().decode("utf-8-sig", "replace")
    except OSError:
        return None
    return text if _is_source(text) else None


def _is_source(text: str) -> bool:
    return len(text) <= MAX_FILE_CHARS and "\0" not in text
