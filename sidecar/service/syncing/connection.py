"""A remote, for a worker thread that must not hang with it: the daemon has to stop, and close its stores."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import TypeVar

import anyio
from anyio import from_thread, to_thread

from sidecar.model.errors import RemoteError
from sidecar.store.holdings import Held
from sidecar.sync.spaces.memberships import Membership
from sidecar.sync.spaces.remotes import Remote, open_remote

# A network mount has no limit of its own.
_TIMEOUT_S = 300
_T = TypeVar("_T")


def connect(membership: Membership) -> Remote:
    space = membership.space
    return _Connection(_aside(partial(open_remote, space.url, space.id, membership.access)))


class _Connection:
    def __init__(self, remote: Remote) -> None:
        self._remote = remote

    def list(self) -> dict[str, Held]:
        return _aside(self._remote.list)

    def get(self, name: str) -> bytes | None:
        return _aside(partial(self._remote.get, name))

    def put(self, name: str, content: bytes) -> Held:
        return _aside(partial(self._remote.put, name, content))

    def delete(self, names: Sequence[str]) -> None:
        _aside(partial(self._remote.delete, names))


def _aside(call: Callable[[], _T]) -> _T:
    """On a thread of its own, which is given up when this one's task is cancelled."""

    async def wait() -> _T:
        with anyio.move_on_after(_TIMEOUT_S):
            return await to_thread.run_sync(call, abandon_on_cancel=True)
        raise RemoteError(f"the remote did not answer in {_TIMEOUT_S} seconds")

    return from_thread.run(wait)
