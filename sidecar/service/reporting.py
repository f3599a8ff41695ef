"""What the daemon says of itself: its status, and the problems of its background work."""

import os
from collections import Counter
from pathlib import Path

from msgspec import Struct
from msgspec.structs import astuple, replace

from sidecar import __version__
from sidecar.model.memory import Kind
from sidecar.model.results import ProjectStatus, Status, Work
from sidecar.service.curating import review
from sidecar.service.editing.editors import Editors
from sidecar.service.embedder import Embedder
from sidecar.service.listening.inbox import Inbox
from sidecar.service.mirroring.mirrors import Mirrors
from sidecar.service.projects import Projects
from sidecar.service.settings import SettingsFile
from sidecar.service.surveying.surveys import Surveys
from sidecar.service.syncing.spaces import Spaces
from sidecar.service.throttle import Throttle
from sidecar.service.upkeep import Upkeep
from sidecar.service.workspace import Workspace


class Reporter(Struct, frozen=True, kw_only=True):
    home: Path
    projects: Projects
    settings: SettingsFile
    embedder: Embedder
    upkeep: Upkeep
    surveys: Surveys
    editors: Editors
    inbox: Inbox
    mirrors: Mirrors
    spaces: Spaces
    throttle: Throttle

    def queued(self) -> Work:
        """Count it on the event loop, before the work that it leads to, so that none is missed in passing."""
        return Work(
            events=self.editors.pending,
            steps=self.inbox.pending,
            staleness=self.surveys.pending,
            mirror=self.mirrors.pending,
            sync=self.spaces.pending,
        )

    def status(self, workspace: Workspace, queued: Work) -> Status:
        """Blocks."""
        self.upkeep.refresh_snapshots()
        model, encoder = self.embedder.status, self.embedder.encoder
        work = replace(self.upkeep.with_outstanding(queued), model=int(model.is_switching))
        kinds: Counter[Kind] = sum((store.catalog.count_kinds() for store in workspace.stores), Counter())
        return Status(
            pid=os.getpid(),
            memories=kinds.total(),
            pending=sum(astuple(work)),
            work=work,
            without_vectors=sum(held.bank.count_without_vectors(encoder) for held in workspace.held),
            kinds=dict(kinds),
            project=self._project_status(workspace),
            model=model,
            paused=self.settings.is_paused,
            version=__version__,
            home=str(self.home),
            problems=self.problems(workspace) + self.sharing_problems(workspace),
            dropped=self.throttle.problems + self.inbox.problems,
            in_doubt=sum(len(review.waiting_in(store)) for store in workspace.stores),
        )

    def problems(self, workspace: Workspace) -> list[str]:
        settings = [problem] if (problem := self.settings.problem) else []
        workers = (self.upkeep, self.upkeep.watcher, self.surveys, self.editors, self.inbox, self.mirrors)
        failures = [problem for worker in workers for problem in worker.failures.problems]
        return settings + self.projects.problems(workspace.held) + failures

    def sharing_problems(self, workspace: Workspace) -> list[str]:
        return self.mirrors.problems(workspace) + self.spaces.problems(workspace)

    def _project_status(self, workspace: Workspace) -> ProjectStatus | None:
        if workspace.root is None:
            return None
        project = workspace.project
        count, last = project.bank.store.events.count() if project else (0, None)
        return ProjectStatus(
            id=project.id if project else None,
            root=str(workspace.root),
            events=count,
            last_event=last,
            excluded=self.settings.excludes(workspace.root),
            spaces=self.spaces.kinds_of(workspace),
        )
