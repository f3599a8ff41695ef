"""Recent saves and current errors in each working tree, from all its editors."""

import threading
from collections.abc import Iterable
from datetime import datetime, timedelta
from pathlib import Path

from sidecar.capture.signatures import signature_of
from sidecar.model.events import Diagnostic, Event, EventType
from sidecar.model.focus import Focus
from sidecar.service.workspace import Workspace

_FADES_IN = timedelta(hours=2)
_MAX_FILES = 10
_MAX_ENTRIES = 500


class Activity:
    """Safe for several threads. It is told only what may be captured, already redacted."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._saved: dict[tuple[str, str], datetime] = {}
        """By root and file. Strings compare many times faster than paths."""
        self._errors: dict[tuple[object, Path], tuple[Path, str, tuple[Diagnostic, ...]]] = {}

    def note(self, editor: object, root: Path, events: Iterable[tuple[Path, Event]]) -> None:
        with self._lock:
            for path, event in events:
                # Taken out first, so that each table stays in order of time.
                if event.type is EventType.SAVE:
                    self._saved.pop((str(root), event.file), None)
                    self._saved[str(root), event.file] = event.time
                else:
                    self._errors.pop((editor, path), None)
                    if event.diagnostics:
                        self._errors[editor, path] = root, event.file, event.diagnostics
            while len(self._saved) > _MAX_ENTRIES:
                del self._saved[next(iter(self._saved))]
            while len(self._errors) > _MAX_ENTRIES:
                del self._errors[next(iter(self._errors))]

    def close(self, editor: object, path: Path | None = None) -> None:
        """An editor no longer shows one file, or any."""
        with self._lock:
            self._errors = {
                key: shown
                for key, shown in self._errors.items()
                if key[0] is not editor or path not in (None, key[1])
            }

    def clear(self) -> None:
        with self._lock:
            self._saved, self._errors = {}, {}

    def focus(self, workspace: Workspace, now: datetime) -> Focus:
        here = str(workspace.root)
        with self._lock:
            saves = [(file, time) for (root, file), time in self._saved.items() if root == here]
            shown = [(file, errors) for root, file, errors in self._errors.values() if root == workspace.root]
        saved = {file: 1 - max(0.0, (now - time) / _FADES_IN) for file, time in reversed(saves[-_MAX_FILES:])}
        errors: dict[str, tuple[Diagnostic, ...]] = {}
        for file, some in reversed(shown[-_MAX_FILES:]):
            errors[file] = tuple(dict.fromkeys(errors.get(file, ()) + some))
        signatures = {signature_of(error) for some in errors.values() for error in some}
        fixes = (
            workspace.project.bank.store.grounds.remedies_for(signatures)
            if workspace.project and errors
            else {}
        )
        return Focus(
            saved={file: freshness for file, freshness in saved.items() if freshness > 0},
            errors=errors,
            fixes=frozenset(fixes),
        )
