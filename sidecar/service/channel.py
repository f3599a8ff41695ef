"""What the daemon hands a front end for one connection."""

import logging
from collections.abc import AsyncIterator
from typing import Protocol

from sidecar.client.transport import INTERNAL_ERROR, INVALID_PARAMS
from sidecar.model.errors import BUG_MESSAGE, GitError, SidecarError, StoreError

_log = logging.getLogger(__name__)


class Channel(Protocol):
    """One JSON message a line. Iteration ends when the client has no more to send."""

    def __aiter__(self) -> AsyncIterator[bytes]: ...

    async def send(self, line: bytes) -> None:
        """Does nothing once the client has gone."""


def explain(error: Exception, request_name: str) -> tuple[int, str]:
    """A JSON-RPC code and a message for the caller. A bug is logged, and fails only its request."""
    if isinstance(error, StoreError | GitError):
        _log.error("%s failed: %s", request_name, error)
        return INTERNAL_ERROR, str(error)
    if isinstance(error, SidecarError):
        return INVALID_PARAMS, str(error)
    _log.error("%s failed", request_name, exc_info=error)
    return INTERNAL_ERROR, BUG_MESSAGE
