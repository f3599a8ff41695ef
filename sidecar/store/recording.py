"""Appending to the audit log, which `audit.py` reads."""

from collections.abc import Callable, Sequence
from datetime import datetime

from msgspec import Struct, field
from msgspec.structs import asdict, replace

from sidecar.model.ids import new_change_id, new_global_id
from sidecar.model.memory import Action, Cause
from sidecar.model.times import to_microseconds
from sidecar.store.catalog import Head
from sidecar.store.database import Database, Put
from sidecar.store.priority import giving_way


class NewChange(Struct, frozen=True):
    cause: Cause
    id: str = field(default_factory=new_change_id)


class Recorder:
    """Hold the store's lock to append."""

    def __init__(self, database: Database, device: str, now: Callable[[], datetime]) -> None:
        self._device = device
        self._now = now
        with database.reading() as cursor:
            [(position, clock)] = cursor.execute(
                "SELECT coalesce(max(position), 0), coalesce(max(clock), 0) FROM records"
            ).fetchall()
        self.position: int = position
        self._clock: int = clock

    def append(self, put: Put, records: Sequence[tuple[Action, Head]], change: NewChange) -> list[Head]:
        """Returns the heads, each with its record's clock."""
        # A hybrid clock: wall time, but always past the last record even if the wall clock is set back.
        self._clock = max(self._clock, to_microseconds(self._now()))
        rows, heads = [], []
        for action, head in giving_way(records):
            self.position += 1
            self._clock += 1
            heads.append(replace(head, clock=self._clock))
            rows.append(
                asdict(heads[-1])
                | {
                    "position": self.position,
                    "id": new_global_id(),
                    "device": change.cause.device or self._device,
                    "action": action,
                    "actor": change.cause.actor,
                    "reason": change.cause.reason,
                    "change": change.id,
                }
            )
        put("records", rows)
        return heads
