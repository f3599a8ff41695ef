"""The tokens that have been given out, each for a folder."""

import hmac
import secrets
import time
from contextlib import suppress
from pathlib import Path

import msgspec
from msgspec import Struct

from sidecar.store.files import write_atomically

_ONCE_WITHIN_S = 300


class Grant(Struct, frozen=True):
    token: str
    folder: bytes
    """As the system spells it, which need not be UTF-8. Empty for no project."""


class Tokens:
    def __init__(self, file: Path | None) -> None:
        """With a file, they outlast the daemon."""
        self._file = file
        self._grants: list[Grant] = []
        self._for_once: dict[str, tuple[Grant, float]] = {}
        if file:
            with suppress(OSError, msgspec.DecodeError, UnicodeError):
                self._grants = msgspec.json.decode(file.read_bytes(), type=list[Grant])

    def grant(self, folder: bytes) -> Grant:
        """The same one each time."""
        for grant in self._grants:
            if grant.folder == folder:
                return grant
        grants = [*self._grants, Grant(secrets.token_hex(24), folder)]
        if self._file:
            write_atomically(self._file, msgspec.json.encode(grants))
        self._grants = grants
        return grants[-1]

    def for_once(self, grant: Grant) -> str:
        token = secrets.token_hex(24)
        self._for_once[token] = grant, time.monotonic() + _ONCE_WITHIN_S
        return token

    def trade(self, given: str) -> Grant | None:
        grant, expiry = self._for_once.pop(given, (None, 0.0))
        return grant if time.monotonic() < expiry else self.find(given)

    def find(self, given: str) -> Grant | None:
        offered = given.encode(errors="replace")
        return next(
            (grant for grant in self._grants if hmac.compare_digest(grant.token.encode(), offered)), None
        )
