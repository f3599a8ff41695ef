"""One project's signals. Only the event loop may call it."""

from collections.abc import Callable, Iterable
from datetime import datetime, timedelta

from msgspec.structs import replace

from sidecar.model.coordination import EVERYONE, SIGNAL_MINUTES, Signal
from sidecar.model.errors import InvalidInput
from sidecar.model.ids import derived_memory_id
from sidecar.service.coordinating.members import Member

_MAX_SIGNALS = 200
_REPEATED_WITHIN = timedelta(minutes=1)


class Signals:
    def __init__(self, signals: Iterable[Signal]) -> None:
        self.by_id = {signal.id: signal for signal in signals}
        """Oldest first."""
        self.version = 0

    def send(self, sender: str, to: str, text: str, minutes: int | None, key: str, now: datetime) -> Signal:
        signal_id = derived_memory_id(repr((sender, to, text, key)))
        if (earlier := self.by_id.get(signal_id)) and now - earlier.sent < _REPEATED_WITHIN:
            return earlier
        self.by_id.pop(signal_id, None)
        if len(self.by_id) >= _MAX_SIGNALS:
            if (heard := next((signal for signal in self.by_id.values() if signal.heard_by), None)) is None:
                raise InvalidInput(f"{_MAX_SIGNALS} signals are still to be heard; send this one later")
            del self.by_id[heard.id]
        expires = now + timedelta(minutes=minutes or SIGNAL_MINUTES)
        signal = Signal(id=signal_id, sender=sender, to=to, text=text, sent=now, expires=expires)
        self.by_id[signal_id] = signal
        self.version += 1
        return signal

    def waiting_for(self, member: Member, name: str) -> list[Signal]:
        """Under one of its other names, a member does not hear what is sent to the rest of those."""
        addresses = {EVERYONE, member.name, *(member.names if name == member.name else [name])}
        return [
            signal
            for signal in self.by_id.values()
            if signal.to in addresses
            and signal.sender not in (member.names if signal.to == EVERYONE else [name])
            and not any(hearer in member.names for hearer in signal.heard_by)
        ]

    def note_heard(self, signals: Iterable[Signal], name: str) -> None:
        for signal in signals:
            self.by_id[signal.id] = replace(signal, heard_by=(*signal.heard_by, name))
            self.version += 1

    def expire(self, now: datetime) -> None:
        """If the clock was set back, a wait begins anew, and does not grow by as much."""
        self.drop(lambda signal: signal.expires <= now)
        for signal in [signal for signal in self.by_id.values() if signal.sent > now]:
            self.by_id[signal.id] = replace(signal, sent=now, expires=now + (signal.expires - signal.sent))
            self.version += 1

    def drop(self, matches: Callable[[Signal], bool]) -> None:
        for signal in list(filter(matches, self.by_id.values())):
            del self.by_id[signal.id]
            self.version += 1
