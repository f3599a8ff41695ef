"""Following the audit logs of a workspace as they grow."""

from sidecar.model.insights import News
from sidecar.model.memory import Revision
from sidecar.service.workspace import Workspace

_MOST_REVISIONS = 100


class Follower:
    def __init__(self) -> None:
        self._versions: list[tuple[int, int]] = []
        self._positions: dict[str, int] = {}

    def is_behind(self, workspace: Workspace) -> bool:
        """Does not block."""
        return _versions_in(workspace) != self._versions

    def catch_up(self, workspace: Workspace) -> News:
        """Blocks. The first time, nothing is new."""
        has_begun = bool(self._versions)
        self._versions = _versions_in(workspace)
        revisions: list[Revision] = []
        total = 0
        for store in workspace.stores:
            last = store.audit.last_position()
            seen = self._positions.get(store.id, 0) if has_begun else last
            self._positions[store.id] = last
            if last > seen:
                revisions += store.audit.between(max(seen, last - _MOST_REVISIONS), last)
                total += last - seen
        return News(revisions=sorted(revisions, key=lambda one: one.time)[-_MOST_REVISIONS:], total=total)


def _versions_in(workspace: Workspace) -> list[tuple[int, int]]:
    """A store that is opened again counts from zero."""
    return [(id(held.bank.store), held.bank.store.version) for held in workspace.held]
