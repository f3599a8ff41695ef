"""The part of the service that makes backups and restores them."""

from collections.abc import Awaitable, Callable
from datetime import datetime
from functools import partial
from pathlib import Path

import anyio
from anyio import to_thread

from sidecar.model.backups import BackUp, Backups, Covered, Restore
from sidecar.model.errors import InvalidInput
from sidecar.model.requests import Caller, Request
from sidecar.service.identifying import locate
from sidecar.service.projects import Projects
from sidecar.service.safekeeping import backing_up, restoring
from sidecar.service.settings import SettingsFile


class Safekeeping:
    """It opens no workspace, so that it serves when a store will not open."""

    def __init__(
        self,
        projects: Projects,
        settings: SettingsFile,
        catch_up: Callable[[], Awaitable[object]],
        on_restore: Callable[[], Awaitable[None]],
        now: Callable[[], datetime],
    ) -> None:
        """`catch_up` stores what has been captured and is still waiting."""
        self._projects = projects
        self._settings = settings
        self._catch_up = catch_up
        self._on_restore = on_restore
        self._now = now
        self._one_at_a_time = anyio.CapacityLimiter(1)

    async def backups(self, caller: Caller, request: Request) -> Backups:
        return await to_thread.run_sync(restoring.listing, self._projects, await self._of(caller, request))

    async def back_up(self, caller: Caller, request: BackUp) -> Covered:
        if request.to is None:
            work = partial(backing_up.back_up_all, self._projects, self._keep, self._now())
        elif Path(request.to).is_absolute() and "\0" not in request.to:
            work = partial(backing_up.write_zip, self._projects, Path(request.to))
        else:
            raise InvalidInput("`to` must be a whole path", "to")
        await self._catch_up()
        return await to_thread.run_sync(work, limiter=self._one_at_a_time)

    async def restore(self, caller: Caller, request: Restore) -> Covered:
        if (path := Path(request.backup)).is_absolute():
            work = partial(restoring.restore_zip, self._projects, path)
        else:
            work = partial(
                restoring.restore_backup, self._projects, await self._of(caller, request), request.backup
            )
        if request.dry_run:
            return await to_thread.run_sync(partial(work, self._now(), dry_run=True))
        await self._catch_up()
        restored = await to_thread.run_sync(work, self._now(), limiter=self._one_at_a_time)
        await self._on_restore()
        return restored

    @property
    def _keep(self) -> int:
        return self._settings.current.backup.keep

    async def _of(self, caller: Caller, request: Request) -> str | None:
        if (checkout := locate(caller, request.project)) is None:
            return None
        return await to_thread.run_sync(partial(self._projects.identifier.identify, checkout, create=False))
