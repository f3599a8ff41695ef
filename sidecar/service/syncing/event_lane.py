"""The events of one project, on their way to and from a personal space. Every call blocks."""

from collections.abc import Sequence

import msgspec
from msgspec import Raw, Struct

from sidecar.model.events import Event, EventType
from sidecar.model.pedigree import Int64
from sidecar.model.steps import Step
from sidecar.store import shared_events
from sidecar.store.holdings import Holdings
from sidecar.store.memories import Store
from sidecar.store.shared_events import ERASED, STATES_OF_EVENTS, THERE
from sidecar.sync.spaces.bundles import EVENT_LANE, Record, TooNew, Unreadable, read_body, read_each
from sidecar.sync.spaces.invites import Space


class _Body(Struct, frozen=True, forbid_unknown_fields=True):
    time: Int64
    event: str | None
    """As JSON, unless it was erased."""


class EventLane:
    def __init__(self, store: Store, space: Space) -> None:
        self.letter = EVENT_LANE
        self.holdings = Holdings(store.database, f"{space.id} {EVENT_LANE}", STATES_OF_EVENTS)
        self._store = store

    @property
    def last_erasure(self) -> str:
        return self._store.last_erasure

    def catch_up(self, position: int) -> int:
        """An event needs no stamp, so this only waits out an erasure that is under way."""
        with self._store.lock:
            return position

    def give(self, items: Sequence[str]) -> list[Record]:
        return [
            Record(name, THERE if event else ERASED, Raw(msgspec.msgpack.encode(_Body(time, event))))
            for name, (time, event) in shared_events.read(self._store.database, items).items()
        ]

    def take(self, records: Sequence[Record]) -> None:
        arrivals, problem = read_each(records, _arrival)
        bodies = {name: body for name, body, _ in arrivals}
        events = {name: event for name, _, event in arrivals if event and bodies[name].event}.values()
        with self._store.lock:
            known = shared_events.read(self._store.database, bodies)
            erased = {
                name: body.time
                for name, body in bodies.items()
                if body.event is None and (name not in known or known[name][1])
            }
            if erased.keys() & known.keys():
                self._store.begin_erasure()
            shared_events.add(self._store.database, [one for one in events if one.id not in known], erased)
        if problem:
            raise problem


def _arrival(record: Record) -> tuple[str, _Body, Event | Step | None]:
    body = read_body(record, _Body)
    event = None if body.event is None else _decoded(body.event)
    if event and event.id != record.item:
        raise Unreadable("has a record that names no event")
    return record.item, body, event


def _decoded(event: str) -> Event | Step:
    try:
        fields = msgspec.json.decode(event, type=dict[str, object])
        if fields.get("type") in list(EventType):
            return msgspec.convert(fields, Event)
        return msgspec.convert(fields, Step)
    except (msgspec.DecodeError, RecursionError):
        raise TooNew from None
