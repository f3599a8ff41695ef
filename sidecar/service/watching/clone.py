"""Keeping a project's commit memories level with one clone."""

import logging
import os
import weakref
from collections.abc import Callable, Iterable
from datetime import datetime

from msgspec.structs import replace

from sidecar.capture import commits
from sidecar.capture.checkout import Checkout
from sidecar.capture.drafts import draft
from sidecar.model.errors import InvalidInput
from sidecar.model.ids import commit_memory_id
from sidecar.model.memory import Source, State
from sidecar.model.settings import CaptureSettings
from sidecar.model.text import valid_unicode
from sidecar.service.bank import Bank
from sidecar.service.projects import Project, Projects
from sidecar.service.sieve import Outcome
from sidecar.service.watching.finishing import follow_commits

_CATCH_UP_COMMITS = 2000
_log = logging.getLogger(__name__)


class WatchedClone:
    """`catch_up` runs git. The rest only looks at the times of a few files."""

    def __init__(self, checkout: Checkout, project_id: str) -> None:
        assert checkout.git_folder is not None
        self.project_id = project_id
        self.folder = checkout.clone
        # Not the worktree that was asked about, which may be removed while the clone stays.
        self._clone = Checkout(checkout.clone, checkout.git_folder)
        self._git_folder = checkout.git_folder
        self._stamp = checkout.stamp()
        self._read_at: object = None
        self._has_left = False
        self._opening: weakref.ref[Project] | None = None

    @property
    def is_gone(self) -> bool:
        """Whether the clone was moved, deleted or replaced, cannot be reached, or is now another project."""
        is_there = os.path.exists(f"{self._git_folder}/HEAD") and self._clone.stamp() == self._stamp
        return self._has_left or not is_there

    @property
    def has_moved(self) -> bool:
        """Since it was last read."""
        return self._signature() != self._read_at

    def read_into(self, project: Project) -> None:
        """A project that has been opened again may have gone back to a backup."""
        if self._opening != weakref.ref(project):
            self._opening, self._read_at = weakref.ref(project), None

    def catch_up(
        self, project: Project, projects: Projects, settings: CaptureSettings, now: Callable[[], datetime]
    ) -> None:
        # Taken first: a commit made while git runs then shows as one more change.
        signature = self._signature()
        self._has_left = projects.identifier.identify(self._clone, create=True) != project.id
        if self._has_left:
            return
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
            catalog = project.bank.store.catalog
            lost = commits.read_lost(self._clone.root, tips, seen, _CATCH_UP_COMMITS)
            # Before the mark moves on, so that a crash in between loses neither step.
            _restate(project.bank, map(commit_memory_id, lost), State.ACTIVE, State.SUPERSEDED, now())
            _restate(project.bank, (memory.id for memory in memories), State.SUPERSEDED, State.ACTIVE, now())
            follow_commits(project.bank, [m for m in memories if not catalog.head(m.id)], lost, now())
            outcomes = project.bank.add([memories], Source.GIT, marks={mark: " ".join(["seen", *tips])})
            _log.info("read %d new commits for %s", outcomes[Outcome.NEW], project.id)
        if self._read_at is None or not seen:
            projects.identifier.look_again(self._clone, project.id)
        self._read_at = signature

    def _signature(self) -> object:
        return self._clone.config_ns(), commits.refs_signature(self._git_folder)


def _restate(bank: Bank, ids: Iterable[str], old: State, new: State, now: datetime) -> None:
    with bank.store.lock:
        heads = (bank.store.catalog.head(memory_id) for memory_id in ids)
        if memories := bank.store.get(head.memory for head in heads if head and head.state is old):
            reason = "on a branch again" if new is State.ACTIVE else "amended, rebased or dropped"
            bank.write([replace(memory, state=new, updated=now) for memory in memories], Source.GIT, reason)
