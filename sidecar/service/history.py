"""Keeping a project's commit memories level with one clone."""

import logging
from collections.abc import Callable
from datetime import datetime

from sidecar.capture import commits
from sidecar.capture.checkout import Checkout
from sidecar.capture.drafts import draft
from sidecar.model.errors import InvalidInput
from sidecar.model.memory import Source
from sidecar.model.settings import CaptureSettings
from sidecar.model.text import valid_unicode
from sidecar.service.projects import Project, Projects
from sidecar.service.sieve import Outcome

_CATCH_UP_COMMITS = 2000
_log = logging.getLogger(__name__)


class CloneHistory:
    """Every call blocks."""

    def __init__(self, checkout: Checkout, project_id: str) -> None:
        assert checkout.git_folder is not None
        self.project_id = project_id
        # Not the worktree that was asked about, which may be removed while the clone stays.
        self._clone = Checkout(checkout.clone, checkout.git_folder)
        self._git_folder = checkout.git_folder
        self._stamp = checkout.stamp()
        self._read_at: object = None
        self._config_seen: int | None = None

    @property
    def is_gone(self) -> bool:
        """Whether the clone was moved, deleted, or replaced by another repository."""
        return not (self._git_folder / "HEAD").exists() or self._clone.stamp() != self._stamp

    @property
    def is_behind(self) -> bool:
        return self._signature() != self._read_at and not self.is_gone

    def catch_up(
        self, project: Project, projects: Projects, settings: CaptureSettings, now: Callable[[], datetime]
    ) -> None:
        # Taken first: a commit made while git runs then shows as one more change.
        signature = self._signature()
        mark = valid_unicode(f"tips {self._stamp or self._clone.root}")
        marked = project.bank.store.mark(mark)
        seen = marked.split()[1:]
        tips = commits.read_tips(self._clone.root)
        if not marked or tips != seen:
            limit = max(settings.history_commits, _CATCH_UP_COMMITS) if marked else settings.history_commits
            memories = []
            for entry in commits.read_commits(self._clone.root, tips, seen, limit, settings.exclude):
                try:
                    memories.append(draft(entry, None, now()))
                except InvalidInput as error:
                    _log.info("left out commit %s: %s", entry.ref, error)
            outcomes = project.bank.add([memories], Source.GIT, marks={mark: " ".join(["seen", *tips])})
            _log.info("read %d new commits for %s", outcomes[Outcome.NEW], project.id)
        # A first commit or a new remote is one more hint by which to know the project.
        if signature[0] != self._config_seen or not projects.registry.hints[project.id].roots:
            projects.refresh_hints(project.id, self._clone)
        self._config_seen, self._read_at = signature[0], signature

    def _signature(self) -> tuple[int, object]:
        try:
            config_ns = (self._git_folder / "config").stat().st_mtime_ns
        except OSError:
            config_ns = 0
        return config_ns, commits.refs_signature(self._git_folder)
