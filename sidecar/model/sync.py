"""What may be asked about a project's spaces, and what is answered."""

from datetime import datetime

from msgspec import Struct

from sidecar.model.requests import Request


class Access(Struct, frozen=True, kw_only=True, omit_defaults=True):
    """How this device reaches a remote. With neither a key nor a profile, requests are unsigned."""

    mount: str = ""
    """Where a folder's file system is mounted."""
    endpoint: str = ""
    region: str = ""
    key_id: str = ""
    secret: str = ""
    token: str = ""
    profile: str = ""
    profile_files: tuple[str, ...] = ()
    """Where the profile is looked up each time, since other tools renew it."""


class _Entering(Request, frozen=True, kw_only=True):
    access: Access = Access()
    name: str = ""
    """What the others know this device or, in a team, this person by."""


class Init(_Entering, frozen=True, kw_only=True):
    url: str
    team: bool = False


class Join(_Entering, frozen=True, kw_only=True):
    invite: str
    url: str = ""
    """Where the space is from here, if not where the invite says."""
    force: bool = False


class Choice(Request, frozen=True, kw_only=True):
    team: bool | None = None
    """Needed only if the project is in a space of each kind."""


class Leave(Choice, frozen=True, kw_only=True):
    erase: bool = False


class Device(Struct, frozen=True, kw_only=True):
    name: str
    last_sent: datetime
    """By its own clock."""


class SpaceStatus(Struct, frozen=True, kw_only=True):
    id: str
    url: str
    team: bool
    name: str
    last_synced: datetime | None
    unsent: int
    """Memories whose latest change the remote is not known to have."""
    devices: list[Device]
    """The others."""
    objects: int
    bytes: int
    error: str | None
    """Why the last sync failed."""
    problems: list[str]
    """Objects that cannot be read."""
    sent: int = 0
    received: int = 0
    """Memories made, changed or erased, by the sync that this answers."""
    notices: list[str] = []
    """What was met and dealt with. Each is told once."""


class SyncStatus(Struct, frozen=True, kw_only=True):
    spaces: list[SpaceStatus]


class Invited(Struct, frozen=True, kw_only=True):
    invite: str
    space: SpaceStatus
