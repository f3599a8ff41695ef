"""One project's tie to one space, and a sync over it."""

import weakref
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from datetime import datetime

from msgspec import Struct

from sidecar.model.ids import new_change_id
from sidecar.model.sync import Device, SpaceStatus
from sidecar.service.curating.forgetting import Erasure
from sidecar.service.projects import Projects
from sidecar.service.syncing import aftermath
from sidecar.service.syncing.event_lane import EventLane
from sidecar.service.syncing.memory_lane import MemoryLane
from sidecar.service.workspace import Workspace
from sidecar.store.holdings import Held, drop_lanes
from sidecar.store.priority import as_bulk
from sidecar.store.projects import USER
from sidecar.sync.spaces.bundles import EVENT_LANE, PROJECT_LANE, USER_LANE, read_name
from sidecar.sync.spaces.exchange import Exchange, Progress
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


class _Level(Struct, frozen=True):
    """How things stood in one lane when its last sync ended."""

    version: object
    objects: dict[str, Held]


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
        self._letters = PROJECT_LANE if membership.space.is_team else PROJECT_LANE + USER_LANE + EVENT_LANE
        self._level: dict[str, _Level] = {}
        self._is_behind = False

    @property
    def is_behind(self) -> bool:
        """Whether a memory has changed here, or a store has been opened, since the last sync."""
        # Events are many, and wait for the next sync that there is anyway.
        self._is_behind |= any(self._has_changed(letter) for letter in self._letters if letter != EVENT_LANE)
        return self._is_behind

    @property
    def problems(self) -> list[str]:
        unreadable = sorted(self._unreadable.items())
        named = [f"the object {name} {why}" for name, (_, why) in unreadable[:_PROBLEMS_NAMED]]
        more = len(unreadable) - len(named)
        return [*named, f"{more:,} more objects cannot be read"] if more else named

    def sync(self, remote: Remote, moved: Moved, on_work: Callable[[], object], *, is_asked: bool) -> None:
        """One listing is all that it costs if nothing has changed, and then no store is opened."""
        if is_asked and self._unreadable:
            self._unreadable, self._level = {}, {}
        listing = remote.list()
        if self._due(listing):
            on_work()
            with self._opening() as workspace, workspace.held[0].bank.filling(), as_bulk():
                pulled: dict[str, Exchange] = {}
                # Again if a bundle was replaced meanwhile, or an erasure has touched another lane.
                for _ in range(_PASSES):
                    missed = [letter for letter, exchange in pulled.items() if exchange.has_missed]
                    listing = remote.list() if missed else listing
                    due = [
                        letter for letter in self._due(listing) if letter in missed or letter not in pulled
                    ]
                    pulled |= self._pull(workspace, due, remote, listing, moved)
                for exchange in pulled.values():
                    self._push(exchange, remote, moved)
        self._is_behind, self._synced = False, self._around.now()

    def status(self) -> SpaceStatus:
        space, notices, self._notices = self.membership.space, list(self._notices), {}
        with self._opening() as workspace:
            exchanges = [self._exchange(workspace, letter) for letter in self._letters]
            held = [one for exchange in exchanges for one in exchange.lane.holdings.bundles().values()]
            behind = {letter for letter in self._letters if self._has_changed(letter)} - {EVENT_LANE}
            progress = exchanges[0].progress
            others = (peer for stream, peer in progress.peers.items() if stream != progress.stream)
            last_sent = {peer.name: peer.time for peer in sorted(others, key=lambda peer: peer.time)}
            return SpaceStatus(
                id=space.id,
                url=space.url,
                team=space.is_team,
                name=self.membership.name,
                last_synced=self._synced or progress.synced,
                unsent=sum(one.count_unsent() for one in exchanges if one.lane.letter in behind),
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

    def _due(self, listing: Mapping[str, Held]) -> list[str]:
        return [
            letter
            for letter in self._letters
            if (level := self._level.get(letter)) is None
            or level.objects != _in_lane(letter, listing)
            or self._has_changed(letter)
        ]

    def _has_changed(self, letter: str) -> bool:
        """Once seen, that is not forgotten when its store is closed."""
        version, level = self._version_of(letter), self._level.get(letter)
        if has_changed := version is not None and (level is None or version != level.version):
            self._level.pop(letter, None)
        return has_changed

    def _version_of(self, letter: str) -> object:
        """None while its store is closed."""
        for project in self._around.projects.now_open():
            if project.id == (USER if letter == USER_LANE else self.project_id):
                store = project.bank.store
                written = store.written_at if letter == EVENT_LANE else None
                return weakref.ref(project), store.version, store.last_erasure, written
        return None

    def _pull(
        self,
        workspace: Workspace,
        letters: list[str],
        remote: Remote,
        listing: Mapping[str, Held],
        moved: Moved,
    ) -> dict[str, Exchange]:
        exchanges = {letter: self._exchange(workspace, letter) for letter in letters}
        known_bad = {name: why for name, (held, why) in self._unreadable.items() if listing.get(name) == held}
        try:
            for letter, exchange in exchanges.items():
                self._level.pop(letter, None)
                exchange.pull(remote, listing, known_bad)
                others = {name: bad for name, bad in self._unreadable.items() if not name.startswith(letter)}
                self._unreadable = others | {
                    name: (listing[name], why) for name, why in exchange.unreadable.items()
                }
                if exchange.was_restored:
                    self._notices[_RESTORED] = None
        finally:  # What has come is dealt with, though the rest cannot be had.
            for exchange in exchanges.values():
                if isinstance(exchange.lane, MemoryLane):
                    self._follow_up(workspace, exchange.lane, exchange.progress, moved)
                exchange.judged()
        return exchanges

    def _follow_up(self, workspace: Workspace, lane: MemoryLane, progress: Progress, moved: Moved) -> None:
        erasures = aftermath.erasures_due(workspace, lane.bank, progress)
        moved.received += len(lane.changed)
        moved.has_changed_here |= bool(lane.changed or erasures)
        for erasure in erasures:
            aftermath.retract_cards(lane.bank, erasure)
            self._around.erase(workspace, erasure)
        aftermath.reconcile_arrivals(lane.bank, progress, self._around.now())

    def _push(self, exchange: Exchange, remote: Remote, moved: Moved) -> None:
        letter = exchange.lane.letter
        version = self._version_of(letter)
        exchange.push(remote)
        moved.sent += 0 if letter == EVENT_LANE else exchange.sent
        if exchange.was_emptied:
            self._notices[_EMPTIED] = None
        unreadable = _in_lane(letter, {name: held for name, (held, _) in self._unreadable.items()})
        self._level[letter] = _Level(version, exchange.lane.holdings.bundles() | unreadable)

    def _exchange(self, workspace: Workspace, letter: str) -> Exchange:
        membership, now = self.membership, self._around.now
        bank = (workspace.user if letter == USER_LANE else workspace.held[0]).bank
        if letter == EVENT_LANE:
            return Exchange(EventLane(bank.store, membership.space), membership, now)
        return Exchange(MemoryLane(bank, membership, self._pen, now()), membership, now)

    @contextmanager
    def _opening(self) -> Iterator[Workspace]:
        projects = self._around.projects
        with projects.using(self.project_id) as project, projects.using(USER) as user:
            yield Workspace(None, project, user, ())


def _in_lane(letter: str, listing: Mapping[str, Held]) -> dict[str, Held]:
    return {name: held for name, held in listing.items() if name.startswith(letter) and read_name(name)}
