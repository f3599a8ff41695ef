"""The connected editors, and what they share."""

import os
from collections.abc import AsyncIterator, Callable, Iterator
from contextlib import asynccontextmanager, contextmanager
from datetime import datetime

import anyio

from sidecar.capture.checkout import Checkout
from sidecar.model.requests import Caller
from sidecar.service.editing.activity import Activity
from sidecar.service.editing.editor import EditorSession, Shared
from sidecar.service.editing.hints import HintBoard
from sidecar.service.failures import Failures, logging_bugs
from sidecar.service.keeper import FixKeeper
from sidecar.service.projects import Projects
from sidecar.service.settings import SettingsFile
from sidecar.service.surveying.surveys import Surveys
from sidecar.service.throttle import Throttle


class Editors:
    def __init__(
        self,
        projects: Projects,
        settings: SettingsFile,
        surveys: Surveys,
        throttle: Throttle,
        now: Callable[[], datetime],
    ) -> None:
        self.hints = HintBoard(projects, surveys.latest)
        self.activity = Activity()
        self.failures = Failures()
        self._shared = Shared(
            projects=projects,
            settings=settings,
            failures=self.failures,
            keeper=FixKeeper(),
            hints=self.hints,
            activity=self.activity,
            throttle=throttle,
            standings=surveys.latest,
            now=now,
            on_save=surveys.note_saved,
            on_fix=self.memories_changed,
        )
        surveys.on_change = self.memories_changed
        self._sessions: set[EditorSession] = set()
        self._listeners: list[Callable[[], None]] = []

    @property
    def pending(self) -> int:
        return sum(session.pending for session in self._sessions)

    @asynccontextmanager
    async def session(self, caller: Caller) -> AsyncIterator[EditorSession]:
        """For one editor. What it was told is stored before the block is left."""
        session = EditorSession(caller, self._shared)
        self._sessions.add(session)
        try:
            async with anyio.create_task_group() as tasks:
                tasks.start_soon(session.run)
                yield session
                tasks.cancel_scope.cancel()
        finally:
            with anyio.move_on_after(3, shield=True):
                await session.flush()
            self._sessions.remove(session)
            self.hints.leave(session)
            self.activity.close(session)

    async def flush(self, wait_s: float) -> None:
        """Wait, for so long at most, until what every editor has told is stored."""
        # Only a later success there would clear it.
        self.failures.drop(lambda job: isinstance(job[1], Checkout) and not os.path.isdir(job[1].root))
        if self._sessions:
            with anyio.move_on_after(wait_s):
                for session in list(self._sessions):
                    await session.caught_up()

    @contextmanager
    def listening(self, listener: Callable[[], None]) -> Iterator[None]:
        """The listener is told whenever memories have changed."""
        self._listeners.append(listener)
        try:
            yield
        finally:
            self._listeners.remove(listener)

    def memories_changed(self) -> None:
        self.hints.refresh()
        for listener in self._listeners:
            with logging_bugs():
                listener()
