"""A space, and the line of text that lets a device into it."""

import base64
import os
import zlib
from typing import Annotated

import msgspec
from msgspec import Meta, Struct

from sidecar.model.errors import InvalidInput
from sidecar.model.ids import new_global_id

_START = "sidecar1_"
_KEY_BYTES = 32
MAX_INVITE_CHARS = 10_000


class Space(Struct, frozen=True, kw_only=True, omit_defaults=True):
    id: Annotated[str, Meta(pattern=r"^[0-9a-f]{16}\Z")]
    key: Annotated[bytes, Meta(min_length=_KEY_BYTES, max_length=_KEY_BYTES)]
    url: str
    is_team: bool = False
    endpoint: str = ""
    region: str = ""
    root: str = ""
    """The start of the repository's first commit."""
    repository: str = ""
    """As `host/owner/name`."""

    @property
    def kind(self) -> str:
        return "team" if self.is_team else "personal"


def new_space(url: str, *, is_team: bool) -> Space:
    return Space(id=new_global_id()[:16], key=os.urandom(_KEY_BYTES), url=url, is_team=is_team)


def write_invite(space: Space) -> str:
    packed = msgspec.msgpack.encode(space)
    return _START + base64.urlsafe_b64encode(packed + _checksum(packed)).decode().rstrip("=")


def read_invite(text: str) -> Space:
    """It may have been wrapped or quoted on its way. No error repeats it, since it holds the key."""
    invite = (
        "".join(text[:MAX_INVITE_CHARS].split()).replace("sidecarsyncjoin", "").strip("\ufeff\"'`<>“”‘’.")
    )
    if not invite.startswith(_START):
        is_newer = invite.startswith("sidecar") and invite[7:].partition("_")[0].isdigit()
        problem = "is from a newer sidecar; upgrade" if is_newer else f"does not start with {_START}"
        raise InvalidInput(f"this invite {problem}. `sidecar sync invite` prints one", "invite")
    try:
        decoded = base64.urlsafe_b64decode(invite.removeprefix(_START) + "==")
        if decoded[-4:] == _checksum(decoded[:-4]):
            return msgspec.msgpack.decode(decoded[:-4], type=Space)
    except (ValueError, msgspec.DecodeError):
        pass
    raise InvalidInput(
        "this invite is cut short or mistyped, so its key is wrong; copy all of it again", "invite"
    )


def _checksum(packed: bytes) -> bytes:
    return zlib.crc32(packed).to_bytes(4)
