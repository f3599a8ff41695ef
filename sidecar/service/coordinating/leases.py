"""One project's leases. Only the event loop may call it."""

from collections.abc import Callable, Sequence
from datetime import datetime, timedelta

from msgspec import Struct
from msgspec.structs import replace

from sidecar.model.coordination import LEASE_MINUTES, Lease, Minutes
from sidecar.model.errors import InvalidInput

_MAX_LEASES = 1000


class Hold(Struct, eq=False):
    """A lease, with what is not shown of it."""

    lease: Lease
    minutes: Minutes = LEASE_MINUTES
    key: str = ""
    """Of the request that took it."""
    warned: set[str] = set()


class Leases:
    def __init__(self, holds: list[Hold]) -> None:
        self.holds = holds
        self.version = 0

    def where(self, matches: Callable[[Lease], bool]) -> list[Hold]:
        return [hold for hold in self.holds if matches(hold.lease)]

    def take(self, wanted: Sequence[Lease], minutes: int | None, key: str) -> list[Lease]:
        """All or none. One that its holder already has is renewed."""
        held = {_identity(hold.lease): hold for hold in self.holds}
        if len(held.keys() | map(_identity, wanted)) > _MAX_LEASES:
            raise InvalidInput(f"a project can have {_MAX_LEASES:,} leases; release some, or lease a folder")
        taken = []
        for lease in wanted:
            if (hold := held.get(_identity(lease))) is None:
                self.holds.append(hold := Hold(lease, key=key))
            hold.lease = replace(hold.lease, reason=lease.reason or hold.lease.reason)
            taken.append(self.renew(hold, minutes, lease.taken))
        return taken

    def renew(self, hold: Hold, minutes: int | None, now: datetime) -> Lease:
        hold.minutes = minutes or hold.minutes
        hold.lease = replace(hold.lease, expires=now + timedelta(minutes=hold.minutes))
        self.version += 1
        return hold.lease

    def keep_up(self, is_in_use: Callable[[Lease], bool], now: datetime) -> None:
        """Only once a tenth of the term has passed, or each step of an agent would write to the disk."""
        for hold in self.where(is_in_use):
            if hold.lease.expires - now < 0.9 * timedelta(minutes=hold.minutes):
                self.renew(hold, None, now)

    def expire(self, now: datetime) -> None:
        """If the clock was set back, a term begins anew, and does not grow by as much."""
        self.release(lambda lease: lease.expires <= now)
        for hold in self.holds:
            if hold.lease.expires - now > timedelta(minutes=hold.minutes):
                self.renew(hold, None, now)

    def release(self, matches: Callable[[Lease], bool]) -> list[Lease]:
        released = self.where(matches)
        for hold in released:
            self.holds.remove(hold)
            self.version += 1
        return [hold.lease for hold in released]

    def note_warned(self, holds: Sequence[Hold], listener: str) -> None:
        for hold in holds:
            hold.warned.add(listener)
            self.version += 1


def covers(folder: str | None, file: str | None) -> bool:
    """In any case of letters, since many file systems do not tell them apart."""
    if folder is None or file is None:
        return False
    return folder == "." or f"{file.casefold()}/".startswith(f"{folder.casefold()}/")


def _identity(lease: Lease) -> tuple[str | None, ...]:
    return lease.holder, lease.file and lease.file.casefold(), lease.task
