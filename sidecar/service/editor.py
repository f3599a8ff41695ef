"""One editor's saves and diagnostics, turned into events and fixes."""

import logging
from collections import defaultdict
from collections.abc import Callable, Sequence
from datetime import datetime
from pathlib import Path

import anyio
from anyio import to_thread
from msgspec import Struct

from sidecar.capture.checkout import Checkout, find_checkout, is_catch_all
from sidecar.capture.drafts import draft, relative_path
from sidecar.capture.fixes import FileTracker, Fix, describe
from sidecar.capture.privacy import capturable, is_private
from sidecar.client.redaction import hidden_words, redact, redact_quoting
from sidecar.model.errors import SidecarError
from sidecar.model.events import Diagnostic, Event, EventType
from sidecar.model.ids import new_global_id
from sidecar.model.memory import Source
from sidecar.model.requests import Caller
from sidecar.model.text import valid_unicode
from sidecar.service.projects import Projects, locate
from sidecar.service.settings import SettingsFile

MAX_FILE_CHARS = 1_000_000
_MAX_BACKLOG = 10_000
_MAX_UNOPENED_FILES = 200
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
    event_id: str
    type: EventType
    errors: tuple[Diagnostic, ...]
    fix: Fix | None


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
        self._backlog: list[Notice] = []
        self._arrived = anyio.Event()
        self._flushing = anyio.Lock()
        self._opened: dict[Path, FileTracker] = {}
        self._unopened: dict[Path, FileTracker] = {}

    def tell(self, notice: Notice) -> None:
        if len(self._backlog) < _MAX_BACKLOG:
            self._backlog.append(notice)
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

    def _take(self, notices: Sequence[Notice]) -> None:
        observations = [observation for notice in notices if (observation := self._track(notice))]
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

    def _track(self, notice: Notice) -> _Observation | None:
        path = notice.path
        event_id = new_global_id()
        tracker = self._opened.get(path) or self._unopened.pop(path, None)
        observation = None
        match notice:
            case Opened(text=text):
                if _is_source(text):
                    self._opened[path] = tracker if tracker and tracker.saved == text else FileTracker(text)
            case Closed():
                self._opened.pop(path, None)
                return None
            case Saved(text=given):
                saved = _read(path) if given is None else given
                if saved is not None and _is_source(saved):
                    fix = tracker.save(saved, event_id) if tracker else None
                    observation = _Observation(path, event_id, EventType.SAVE, (), fix)
            case Diagnosed(errors=errors, unsaved=unsaved):
                if tracker is None and errors and (on_disk := _read(path)) is not None:
                    tracker = FileTracker(on_disk)
                if tracker is not None and tracker.differs(errors) and _is_source(unsaved or ""):
                    fix = tracker.diagnosed(errors, unsaved, event_id)
                    hidden = hidden_words(unsaved or tracker.saved) if errors else frozenset()
                    shown = tuple(_redacted(error, hidden) for error in errors[:_DIAGNOSTICS_PER_EVENT])
                    observation = _Observation(path, event_id, EventType.DIAGNOSTICS, shown, fix)
        if path not in self._opened and tracker is not None and not tracker.is_idle:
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
        now = self._now()
        events, memories = [], []
        for file, observations in by_file.items():
            for seen in observations:
                events.append(
                    Event(
                        id=seen.event_id, type=seen.type, time=now, file=redact(file), diagnostics=seen.errors
                    )
                )
                if seen.fix and (entry := describe(seen.fix, file)):
                    memories.append(draft(entry, None, now))
        project = self._projects.acquire(project_id)
        try:
            project.bank.add([memories] if memories else [], Source.EDITOR, events=events)
        finally:
            self._projects.release(project)


def _redacted(error: Diagnostic, hidden: frozenset[str]) -> Diagnostic:
    message, source, code = (
        redact_quoting(valid_unicode(text), hidden)[:_MAX_MESSAGE_CHARS]
        for text in (error.message, error.source, error.code)
    )
    return Diagnostic(message=message, source=source, code=code, line=error.line)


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
