"""The spaces that a project is in, with their keys: a file for each, in the project's folder of the home."""

from pathlib import Path

import msgspec
from msgspec import Struct

from sidecar.model.errors import InvalidInput, StoreError
from sidecar.model.sync import Access
from sidecar.model.text import decode_file
from sidecar.store.files import write_atomically
from sidecar.sync.spaces.invites import Space


class Membership(Struct, frozen=True, kw_only=True):
    space: Space
    """Its URL is the one that holds on this device."""
    name: str
    access: Access


def files_in(folder: Path) -> list[Path]:
    return sorted(folder.glob("space-*.json"))


def file_of(folder: Path, is_team: bool) -> Path:
    """A project is in at most one space of each kind."""
    return folder / ("space-team.json" if is_team else "space-personal.json")


def read(path: Path) -> Membership:
    try:
        return msgspec.json.decode(decode_file(path.read_bytes()), type=Membership)
    except (OSError, InvalidInput, RecursionError, msgspec.DecodeError):
        raise StoreError(
            f"cannot read {path}; run `sidecar sync join` again with an invite, or `sidecar sync leave`"
        ) from None


def save(folder: Path, membership: Membership) -> None:
    write_atomically(
        file_of(folder, membership.space.is_team), msgspec.json.format(msgspec.json.encode(membership))
    )
