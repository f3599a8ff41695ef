"""Hints for errors that were fixed before, shared among the editors that show a file."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from datetime import datetime
from pathlib import Path

import anyio
from anyio import to_thread
from msgspec import Struct

from sidecar.capture.checkout import Checkout
from sidecar.capture.edits import words_of
from sidecar.capture.signatures import is_slip_in, is_syntax_error, names_in, signature_of
from sidecar.capture.sources import read_source
from sidecar.model.events import Diagnostic
from sidecar.model.memory import CURRENT_STATES, Memory, State
from sidecar.model.standings import Standings
from sidecar.model.text import shorten, visible
from sidecar.recall.render import standing_of
from sidecar.recall.summary import summarize
from sidecar.service.failures import logging_bugs
from sidecar.service.projects import Projects
from sidecar.store.memories import Store

_MAX_FILES = 1000
_MAX_HINTS = 20
_FILES_PER_STEP = 20
_FIXES_COMPARED = 10


class Report(Struct, frozen=True):
    """The errors that one editor or tapped server shows in a file."""

    errors: Sequence[Diagnostic]
    encoding: str
    """What their columns count."""
    source: str | None
    """The file's text, if it is open."""
    locate: Callable[[Path], Checkout | None]


class Hint(Struct, frozen=True):
    error: Diagnostic
    encoding: str
    id: str
    file: str
    """The name of the file in which it was fixed."""
    message: str


class HintBoard:
    """Only the event loop may call it. It stores nothing, so capture never holds a hint up."""

    def __init__(self, projects: Projects, standings: Callable[[Checkout, str], Standings]) -> None:
        self._standings = standings
        self._projects = projects
        self._reports: dict[Path, dict[object, Report]] = {}
        self._hints: dict[Path, list[Hint]] = {}
        self._due: dict[Path, None] = {}
        self._arrived = anyio.Event()
        self._listeners: list[Callable[[Path], None]] = []

    def hints(self, path: Path) -> list[Hint]:
        return self._hints.get(path, [])

    @contextmanager
    def listening(self, listener: Callable[[Path], None]) -> Iterator[None]:
        """The listener is told of each file whose hints have changed."""
        self._listeners.append(listener)
        try:
            yield
        finally:
            self._listeners.remove(listener)

    def report(self, editor: object, path: Path, report: Report | None) -> None:
        reports = self._reports.pop(path, {})
        earlier = reports.pop(editor, None)
        if report and report.errors:
            reports[editor] = report
        if reports:
            self._reports[path] = reports
        if earlier or reports:
            self._schedule([path])
        if len(self._reports) > _MAX_FILES:
            oldest = next(iter(self._reports))
            del self._reports[oldest]
            self._schedule([oldest])

    def leave(self, editor: object) -> None:
        for path in [path for path, reports in self._reports.items() if editor in reports]:
            self.report(editor, path, None)

    def refresh(self) -> None:
        """The fixes have changed."""
        self._schedule(list(self._reports))

    async def run(self) -> None:
        while True:
            await self._arrived.wait()
            self._arrived = anyio.Event()
            while self._due:
                # The latest first: it is the file that the person is looking at.
                paths = [self._due.popitem()[0] for _ in range(min(len(self._due), _FILES_PER_STEP))]
                reports = {path: list(self._reports.get(path, {}).values()) for path in paths}
                for path, hints in (await to_thread.run_sync(self._find_all, reports)).items():
                    self._post(path, hints)

    def _post(self, path: Path, hints: list[Hint]) -> None:
        earlier = self._hints.pop(path, [])
        if hints:
            self._hints[path] = hints
        if hints != earlier:
            for listener in self._listeners:
                with logging_bugs():
                    listener(path)

    def _schedule(self, paths: Sequence[Path]) -> None:
        for path in paths:
            self._due.pop(path, None)
            self._due[path] = None
        self._arrived.set()

    def _find_all(self, reports: dict[Path, list[Report]]) -> dict[Path, list[Hint]]:
        found: dict[Path, list[Hint]] = {path: [] for path in reports}
        for path, some in reports.items():
            with logging_bugs():
                checkout = some[0].locate(path) if some else None
                if checkout and (project_id := self._projects.identifier.identify(checkout, create=False)):
                    with self._projects.using(project_id) as project:
                        found[path] = _hints_for(
                            project.bank.store, self._standings(checkout, project_id), path, some
                        )
        return found


def _hints_for(store: Store, standings: Standings, path: Path, reports: Sequence[Report]) -> list[Hint]:
    errors = [
        (error, report.encoding)
        for report in reports
        for error in report.errors
        if not is_syntax_error(error)
    ]
    known: dict[str, list[str]] = {signature_of(error): [] for error, _ in errors}
    for memory_id, remedy in store.grounds.remedies_for(known).items():
        if (head := store.catalog.head(memory_id)) and head.state in CURRENT_STATES:
            for signature in known.keys() & remedy.signatures:
                known[signature].append(memory_id)
    errors = [pair for pair in errors if known[signature_of(pair[0])]][:_MAX_HINTS]
    wanted = {name for error, _ in errors for name in known[signature_of(error)][-_FIXES_COMPARED:]}
    fixes = {fix.id: standings.apply(fix) for fix in store.get(wanted)}
    opened = next((report.source for report in reports if report.source is not None), None)
    source = (opened or read_source(path) or "") if errors else ""
    hints: dict[tuple[int, str], Hint] = {}
    for error, encoding in errors:
        candidates = [fixes[name] for name in known[signature_of(error)] if name in fixes]
        # What is not about these very names is offered only if it is a real fix, and this is no mere slip.
        may_differ = not is_slip_in(error, source)
        candidates = [
            fix
            for fix in candidates
            if _names_shared(fix, error) == 1 or (may_differ and not fix.is_suppression)
        ]
        if candidates:
            fix = max(candidates, key=lambda fix: _merit(fix, error))
            hints.setdefault((error.line, fix.id), _hint(error, encoding, fix))
    return list(hints.values())


def _merit(fix: Memory, error: Diagnostic) -> tuple[bool, bool, float, float, datetime]:
    """A real fix that still stands, then the one about the same names, then the surest and newest."""
    return (
        not fix.is_suppression,
        fix.state is State.ACTIVE,
        _names_shared(fix, error),
        fix.confidence,
        fix.updated,
    )


def _names_shared(fix: Memory, error: Diagnostic) -> float:
    """The share of the error's names that the fix's own errors had."""
    names = names_in(error)
    return len(names & words_of(fix.text.partition("\n\n")[0])) / len(names) if names else 1


def _hint(error: Diagnostic, encoding: str, fix: Memory) -> Hint:
    file = fix.files[0].rpartition("/")[2] if fix.files else "this project"
    edit = shorten(summarize(fix, {}).removeprefix("Now: "), 120)
    message = f"{'Suppressed' if fix.is_suppression else 'Fixed'} before in {file}: {edit}"
    if fix.state is State.STALE:
        message += f" ({standing_of(fix)})"
    return Hint(error, encoding, fix.id, visible(file), visible(message))
