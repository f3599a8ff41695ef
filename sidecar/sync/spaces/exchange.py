"""One lane's half of a sync: take in the bundles that are new, then send whatever the remote lacks.

Nothing is kept of what was sent, only of what the remote holds. So a first sync, a lost upload, an
emptied remote and a snapshot are one case. A bundle is deleted only by a device that has read it, and
only once all that still matters in it has been written anew.
"""

from collections.abc import Callable, Iterator, Mapping, Sequence
from datetime import datetime
from typing import Protocol

import msgspec
from msgspec import Struct

from sidecar.store.holdings import Held, Holdings, Tally
from sidecar.sync.spaces import bundles
from sidecar.sync.spaces.bundles import Bundle, Name, Peer, Record, Unreadable
from sidecar.sync.spaces.memberships import Membership
from sidecar.sync.spaces.remotes import DRAFT, Remote

RECORDS_PER_BUNDLE = 2000
BYTES_PER_BUNDLE = 4 * 2**20
MOST_SMALL_BUNDLES = 32
_EMPTY = Tally(0, 0, 0, 0)


class Lane(Protocol):
    """One store's memories, or its events, as a space carries them."""

    letter: str
    holdings: Holdings

    @property
    def last_erasure(self) -> str: ...

    def catch_up(self, position: int) -> int:
        """Take account of what was changed here since then, and say how far that goes."""

    def give(self, items: Sequence[str]) -> list[Record]: ...

    def take(self, records: Sequence[Record]) -> None:
        """Takes all that it can read, and then raises `Unreadable` if any is left."""


class Progress(Struct, kw_only=True):
    stream: str = msgspec.field(default_factory=bundles.new_stream)
    written: int = 0
    """The number of the stream's last bundle, which is saved before that is sent."""
    position: int = 0
    heard: int | None = None
    """While what was taken is still to be judged: how far all its senders had this device's changes."""
    purged: str
    """The last erasure after which the remote was cleared of earlier states."""
    synced: datetime | None = None
    peers: dict[str, Peer] = {}


class Exchange:
    def __init__(self, lane: Lane, membership: Membership, now: Callable[[], datetime]) -> None:
        self.lane = lane
        self._saved = saved = lane.holdings.progress()
        self.progress = (
            msgspec.json.decode(saved, type=Progress) if saved else Progress(purged=lane.last_erasure)
        )
        self.sent = 0
        self.was_restored = False
        self.was_emptied = False
        self.has_missed = False
        """Whether a bundle went between the listing and the reading, so that another has taken its place."""
        self.unreadable: dict[str, str] = {}
        self._membership = membership
        self._now = now
        self._drafts: list[str] = []
        self._spoiled: set[str] = set()

    def pull(self, remote: Remote, listing: Mapping[str, Held], known_bad: Mapping[str, str]) -> None:
        """`known_bad` are those that could not be read last time, and have not changed."""
        holdings, progress = self.lane.holdings, self.progress
        names = {
            name: read
            for name in listing
            if (read := bundles.read_name(name)) and read.lane == self.lane.letter
        }
        self._drafts = [name for name in listing if f"-{progress.stream}-" in name and name.endswith(DRAFT)]
        if any(name.stream == progress.stream and name.number > progress.written for name in names.values()):
            self.was_restored, progress.stream, progress.written = True, bundles.new_stream(), 0
        self._save()
        held = holdings.bundles()
        self.was_emptied = bool(held) and not listing
        holdings.drop(held.keys() - names.keys())
        # The latest first, since earlier states then change nothing.
        for name in sorted((name for name in names if listing[name] != held.get(name)), reverse=True):
            try:
                if name in known_bad:
                    raise Unreadable(known_bad[name])
                self._read(remote, name, listing[name], is_held=name in held)
            except Unreadable as error:
                if name in held:
                    self._spoiled.add(name)
                else:
                    self.unreadable[name] = str(error)

    def push(self, remote: Remote) -> None:
        holdings, progress = self.lane.holdings, self.progress
        erasure = self.lane.last_erasure  # Read first: a later one needs a pass of its own.
        progress.position = self.lane.catch_up(progress.position)
        self.sent = self._write(remote, holdings.lacking())
        if retiring := self._to_retire(is_purge=erasure != progress.purged):
            self._write(remote, holdings.lacking(retiring))
            remote.delete(retiring)
            holdings.drop(retiring)
        if not progress.written or not holdings.bundles():  # So that this device, and the space, can be seen.
            self._put(remote, [])
        if self._drafts:
            remote.delete(self._drafts)
        progress.purged, progress.synced = erasure, self._now()
        self._save()

    def judged(self) -> None:
        self.progress.heard = None
        self._save()

    def count_unsent(self) -> int:
        self.lane.catch_up(self.progress.position)
        return len(self.lane.holdings.lacking())

    def _read(self, remote: Remote, name: str, listed: Held, *, is_held: bool) -> None:
        if listed.bytes > bundles.MAX_BYTES:
            raise Unreadable(f"is larger than any that sidecar writes ({bundles.MAX_BYTES // 2**20} MB)")
        if (encrypted := remote.get(name)) is None:
            self.has_missed = True
            return
        bundle = bundles.decrypt(self._membership.space, name, encrypted)
        if is_held:  # It was only touched.
            self.lane.holdings.drop([name])
        else:
            progress = self.progress
            heard = peer.position if (peer := bundle.peers.get(progress.stream)) else 0
            if bundle.records and (progress.heard is None or heard < progress.heard):
                progress.heard = heard
                self._save()
            self.lane.take(bundle.records)
            peers = progress.peers
            for stream, peer in bundle.peers.items():
                peers[stream] = max(peer, peers.get(stream, peer), key=lambda one: (one.position, one.time))
            self._save()
        self._hold(name, listed, bundle.records)

    def _to_retire(self, *, is_purge: bool) -> list[str]:
        """After an erasure no earlier state may stay, since one of another memory can quote the words."""
        held, tallies = self.lane.holdings.bundles(), self.lane.holdings.tallies()
        small, retiring = set(), self._spoiled & held.keys()
        for name in held:
            tally = tallies.get(name, _EMPTY)
            is_small = 4 * tally.records < RECORDS_PER_BUNDLE and 16 * held[name].bytes < BYTES_PER_BUNDLE
            is_wasteful = not is_small and 2 * tally.outdated > tally.records
            if tally.exposed or is_wasteful or (is_purge and (tally.outdated or tally.expired)):
                retiring.add(name)
            elif is_small:
                small.add(name)
        return sorted(retiring | small if len(small) > MOST_SMALL_BUNDLES else retiring)

    def _write(self, remote: Remote, items: Sequence[str]) -> int:
        written = 0
        for start in range(0, len(items), RECORDS_PER_BUNDLE):
            for records in _by_size(self.lane.give(items[start : start + RECORDS_PER_BUNDLE])):
                self._put(remote, records)
                written += len(records)
        return written

    def _put(self, remote: Remote, records: list[Record]) -> None:
        progress = self.progress
        # It must sort after those that it replaces, or another device could take it for the spare copy.
        last = bundles.read_name(max(self.lane.holdings.bundles(), default=""))
        progress.written = max(progress.written, last.number if last else 0) + 1
        self._save()
        name = bundles.new_name(Name(self.lane.letter, progress.stream, progress.written))
        peers = progress.peers | {
            progress.stream: Peer(self._membership.name, self._now(), progress.position)
        }
        held = remote.put(name, bundles.encrypt(self._membership.space, name, Bundle(peers, records)))
        self._hold(name, held, records)

    def _hold(self, name: str, held: Held, records: Sequence[Record]) -> None:
        self.lane.holdings.add(name, held, [(record.item, record.digest) for record in records])

    def _save(self) -> None:
        if (progress := msgspec.json.encode(self.progress).decode()) != self._saved:
            self.lane.holdings.save_progress(progress)
            self._saved = progress


def _by_size(records: Sequence[Record]) -> Iterator[list[Record]]:
    batch: list[Record] = []
    size = 0
    for record in records:
        if batch and size + len(record.body) > BYTES_PER_BUNDLE:
            yield batch
            batch, size = [], 0
        batch.append(record)
        size += len(record.body)
    if batch:
        yield batch
