"""One project's tie to one space, and a sync over it."""

import weakref
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from datetime import datetime

from msgspec import Struct

from sidecar.model.ids import new_change_id
from sidecar.model.sync import Device, SpaceStatus
from sidecar.service.forgetting import Erasure
from sidecar.service.projects import USER, Projects
from sidecar.service.syncing import aftermath
from sidecar.service.syncing.event_lane import EventLane
from sidecar.service.syncing.memory_lane import MemoryLane
from sidecar.service.workspace import Workspace
from sidecar.store.holdings import Held, drop_lanes
from sidecar.store.priority import as_bulk
from sidecar.sync.spaces.bundles import read_name
from sidecar.sync.spaces.exchange import Exchange, Lane, Progress
from sidecar.sync.spaces.memberships import Membership
from sidecar.sync.spaces.remotes import Remote

_PASSES = 3
_PROBLEMS_NAMED = 10
_RESTORED = (
    "Another copy of this sidecar home has written to the space, as happens when a backup is restored. "
    "This one took that in, and now writes under a new id."
)
_EMPTIED = "The remote had been emptied, and was filled again from this device."


class Surroundings(Struct, frozen=True):
    projects: Projects
    erase: Callable[[Workspace, Erasure], object]
    now: Callable[[], datetime]


class Moved(Struct):
    """Counts of memories."""

    sent: int = 0
    received: int = 0
    has_changed_here: bool = False


class Link:
    """Only one sync at a time may run. The methods block, and the properties do not."""

    def __init__(self, project_id: str, membership: Membership, around: Surroundings) -> None:
        self.project_id = project_id
        self.membership = membership
        self.error: str | None = None
        self._around = around
        self._pen = new_change_id()
        self._synced: datetime | None = None
        self._notices: dict[str, None] = {}
        self._unreadable: dict[str, tuple[Held, str]] = {}
        # How things stood when the last sync ended.
        self._listing: dict[str, Held] | None = None
        self._versions: dict[str, object] = {}
        self._written: object = None
        self._is_behind = False

    @property
    def is_behind(self) -> bool:
        """Whether a memory has changed here, or a store has been opened, since the last sync."""
        self._is_behind |= not self._read_versions().items() <= self._versions.items()
        return self._is_behind

    @property
    def problems(self) -> list[str]:
        unreadable = sorted(self._unreadable.items())
        named = [f"the object {name} {why}" for name, (_, why) in unreadable[:_PROBLEMS_NAMED]]
        more = len(unreadable) - len(named)
        return [*named, f"{more:,} more objects cannot be read"] if more else named

    def sync(self, remote: Remote, moved: Moved, on_work: Callable[[], object], *, is_asked: bool) -> None:
        """One listing is all that it costs if nothing has changed, and then no store is opened."""
        listing = remote.list()
        is_level = self._bundles_in(listing) == self._listing and self._read_written() in (
            None,
            self._written,
        )
        if is_asked or self.is_behind or not is_level:
            on_work()
            self._listing = None
            if is_asked:
                self._unreadable = {}
            with self._opening() as workspace, workspace.held[0].bank.filling(), as_bulk():
                for passes_left in reversed(range(_PASSES)):
                    exchanges = self._exchanges(workspace)
                    self._pull(workspace, exchanges, remote, listing, moved)
                    if not (passes_left and any(exchange.has_missed for exchange in exchanges)):
                        break
                    listing = remote.list()
                self._push(exchanges, remote, moved)
        self._synced = self._around.now()

    def status(self) -> SpaceStatus:
        space, notices, self._notices = self.membership.space, list(self._notices), {}
        with self._opening() as workspace:
            exchanges = self._exchanges(workspace)
            held = [one for exchange in exchanges for one in exchange.lane.holdings.bundles().values()]
            progress = exchanges[0].progress
            others = (peer for stream, peer in progress.peers.items() if stream != progress.stream)
            last_sent = {peer.name: peer.time for peer in sorted(others, key=lambda peer: peer.time)}
            return SpaceStatus(
                id=space.id,
                url=space.url,
                team=space.is_team,
                name=self.membership.name,
                last_synced=self._synced or progress.synced,
                unsent=sum(one.count_unsent() for one in exchanges if isinstance(one.lane, MemoryLane)),
                devices=[Device(name=name, last_sent=time) for name, time in sorted(last_sent.items())],
                objects=len(held),
                bytes=sum(one.bytes for one in held),
                error=self.error,
                problems=self.problems,
                notices=notices,
            )

    def drop(self) -> None:
        """The pedigrees stay, so that in another space the same edits are known for the same."""
        with self._opening() as workspace:
            for held in workspace.held:
                drop_lanes(held.bank.store.database, self.membership.space.id)

    def _pull(
        self,
        workspace: Workspace,
        exchanges: list[Exchange],
        remote: Remote,
        listing: Mapping[str, Held],
        moved: Moved,
    ) -> None:
        known_bad = {name: why for name, (held, why) in self._unreadable.items() if listing.get(name) == held}
        try:
            for exchange in exchanges:
                exchange.pull(remote, listing, known_bad)
        finally:  # What has come is dealt with, though the rest cannot be had.
            for exchange in exchanges:
                if isinstance(exchange.lane, MemoryLane):
                    self._follow_up(workspace, exchange.lane, exchange.progress, moved)
                exchange.judged()
        self._unreadable = {
            name: (listing[name], why) for one in exchanges for name, why in one.unreadable.items()
        }
        if any(exchange.was_restored for exchange in exchanges):
            self._notices[_RESTORED] = None

    def _follow_up(self, workspace: Workspace, lane: MemoryLane, progress: Progress, moved: Moved) -> None:
        erasures = aftermath.erasures_due(workspace, lane.bank, progress)
        moved.received += len(lane.changed)
        moved.has_changed_here |= bool(lane.changed or erasures)
        for erasure in erasures:
            aftermath.retract_cards(lane.bank, erasure)
            self._around.erase(workspace, erasure)
        aftermath.reconcile_arrivals(lane.bank, progress, self._around.now())

    def _push(self, exchanges: list[Exchange], remote: Remote, moved: Moved) -> None:
        versions, written = self._read_versions(), self._read_written()
        listing = {name: held for name, (held, _) in self._unreadable.items()}
        for exchange in exchanges:
            exchange.push(remote)
            moved.sent += exchange.sent if isinstance(exchange.lane, MemoryLane) else 0
            listing |= exchange.lane.holdings.bundles()
        if any(exchange.was_emptied for exchange in exchanges):
            self._notices[_EMPTIED] = None
        self._listing, self._versions, self._written, self._is_behind = listing, versions, written, False

    def _exchanges(self, workspace: Workspace) -> list[Exchange]:
        """The project's memories first. They are all that a team has."""
        project, user = (held.bank for held in workspace.held)
        membership, now = self.membership, self._around.now
        lanes: list[Lane] = [MemoryLane(project, membership, self._pen, now())]
        if not membership.space.is_team:
            lanes += [
                MemoryLane(user, membership, self._pen, now()),
                EventLane(project.store, membership.space),
            ]
        return [Exchange(lane, membership, now) for lane in lanes]

    @contextmanager
    def _opening(self) -> Iterator[Workspace]:
        projects = self._around.projects
        with projects.using(self.project_id) as project, projects.using(USER) as user:
            yield Workspace(None, project, user, ())

    def _read_versions(self) -> dict[str, object]:
        shared = [self.project_id] if self.membership.space.is_team else [self.project_id, USER]
        return {
            project.id: (weakref.ref(project), project.bank.store.version, project.bank.store.last_erasure)
            for project in self._around.projects.now_open()
            if project.id in shared
        }

    def _read_written(self) -> datetime | None:
        """Moves with each event. Those are many, and wait for the next sync that there is anyway."""
        for project in self._around.projects.now_open():
            if project.id == self.project_id and not self.membership.space.is_team:
                return project.bank.store.written_at
        return None

    @staticmethod
    def _bundles_in(listing: Mapping[str, Held]) -> dict[str, Held]:
        return {name: held for name, held in listing.items() if read_name(name)}
