"""What is asked and told of backups."""

from datetime import datetime
from enum import StrEnum

from msgspec import Struct

from sidecar.model.requests import Request


class Occasion(StrEnum):
    """Why a backup was made. These words are in the names of its files."""

    DAILY = "daily"
    MANUAL = "manual"
    MIGRATION = "migration"
    RESTORE = "restore"


class Backup(Struct, frozen=True, kw_only=True):
    id: str
    """Its scope and number, such as `project-3`."""
    occasion: Occasion
    time: datetime
    bytes: int


class Backups(Struct, frozen=True):
    backups: list[Backup]


class BackUp(Request, frozen=True, kw_only=True):
    to: str | None = None
    """The whole path of a zip to write them all to, instead of keeping them in the home."""


class Restore(Request, frozen=True, kw_only=True):
    backup: str
    """A backup's id, or the whole path of a zip."""
    dry_run: bool = False


class Covered(Struct, frozen=True, kw_only=True):
    """The stores that were backed up or restored, each as a project's folder or as the user scope."""

    stores: list[str]
    problems: list[str]
    """Why any other was not."""
