"""Background work: sealing, embedding, scrubbing, and closing what is idle."""

import time
import weakref
from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext
from datetime import datetime

import anyio
from anyio import to_thread
from anyio.abc import TaskGroup
from msgspec.structs import replace

from sidecar.capture.checkout import Checkout
from sidecar.client.home import SNAPSHOT
from sidecar.client.system import return_free_memory
from sidecar.model.results import ModelState, Work
from sidecar.service.bank import Bank
from sidecar.service.curating.curator import Curator
from sidecar.service.curating.deferral import reconcile_a_step, reconcile_waiting
from sidecar.service.embedder import Embedder
from sidecar.service.failures import Failures
from sidecar.service.leaps import is_clock_believed
from sidecar.service.listening.snapshots import Snapshots
from sidecar.service.projects import Project, Projects
from sidecar.service.safekeeping.backing_up import back_up_if_due
from sidecar.service.settings import SettingsFile
from sidecar.service.surveying.surveys import Surveys
from sidecar.service.ticks import next_tick
from sidecar.service.watching.watcher import Watcher
from sidecar.store.projects import USER

_JUDGE_WAIT_S = 1.0
_PAUSE_S = 0.05
_LONGEST_HOLD_S = 5.0
_LONGEST_REST_S = 15  # For what time alone brings: retries, consolidation, backups and closing.
_EXPIRE_EVERY_S = 3600.0


class Upkeep:
    def __init__(
        self,
        tasks: TaskGroup,
        projects: Projects,
        embedder: Embedder,
        settings: SettingsFile,
        snapshots: Snapshots,
        curator: Curator,
        surveys: Surveys,
        now: Callable[[], datetime],
    ) -> None:
        self._projects = projects
        self._embedder = embedder
        self._settings = settings
        self._snapshots = snapshots
        self._curator = curator
        self._surveys = surveys
        self._now = now
        self.failures = Failures()
        self._expired_at: dict[str, float] = {}
        self._idle_at: weakref.WeakKeyDictionary[Project, object] = weakref.WeakKeyDictionary()
        """The circumstances in which each last had nothing to do."""
        self._wake = anyio.Event()
        self._is_working = False
        self._writes = 0
        self._held_until = 0.0
        tasks.start_soon(self._work)
        self.watcher = Watcher(tasks, projects, settings, self._take_in_commits, now)

    @property
    def is_busy(self) -> bool:
        return self._is_working or bool(self.watcher.pending)

    def wake(self) -> None:
        self._wake.set()

    @contextmanager
    def held_back(self) -> Iterator[None]:
        """Start nothing during a write or just after, since the next of a run would compete with it."""
        self._writes += 1
        try:
            yield
        finally:
            self._writes -= 1
            self._held_until = time.monotonic() + _PAUSE_S

    def follow(self, checkout: Checkout, project: Project) -> anyio.Event | None:
        """As `Watcher.follow`, for a request."""
        self._curator.note_request()
        return self.watcher.follow(checkout, project)

    def with_outstanding(self, work: Work) -> Work:
        """With its own filled in, across every open project. Blocks."""
        projects = self._projects.hold_open()
        try:
            banks = [project.bank for project in projects]
            can_embed = self._embedder.status.state not in (ModelState.UNAVAILABLE, ModelState.OFF)
            return replace(
                work,
                commits=self.watcher.pending,
                contradictions=sum(len(bank.store.unjudged.waiting) for bank in banks),
                vectors=sum(
                    bank.count_without_vectors(self._embedder.encoder) for bank in banks if can_embed
                ),
                index=sum(bank.keywords.needs_seal or not bank.store.is_stocked for bank in banks),
                erasure=sum(bank.store.needs_scrub for bank in banks),
            )
        finally:
            self._projects.release(*projects)

    def refresh_snapshots(self) -> None:
        """Of every open project, once settled, without the pause that a run of writes is given. Blocks."""
        for project in self._projects.hold_open():
            self._attempt(
                project, "judge", lambda held, _: reconcile_waiting(held.bank, self._now(), _JUDGE_WAIT_S)
            )
            self._attempt(project, "cards", lambda held, _: self._curator.mend_cards(held))
            self._attempt(project, SNAPSHOT, self._snapshots.refresh)
            self._projects.release(project)

    def _take_in_commits(self, project_id: str) -> None:
        self._surveys.refresh(project_id)
        self.wake()

    def _attempt(self, project: Project, name: str, job: Callable[[Project, Project], None]) -> None:
        """The job is given the project and the user scope."""
        if not project.bank.failed and self.failures.may_try((project.id, name)):
            # The user scope's own upkeep must not count as a use, or it would never be idle.
            using_user = nullcontext(project) if project.id == USER else self._projects.using(USER)
            with self.failures.guarding((project.id, name)), using_user as user:
                job(project, user)

    async def _work(self) -> None:
        # One thread does all of it, a short step for each project in turn.
        while True:
            await self._embedder.wait_for_local_model()
            with anyio.move_on_after(_LONGEST_HOLD_S):
                while self._writes or time.monotonic() < self._held_until:
                    await anyio.sleep(_PAUSE_S if self._writes else self._held_until - time.monotonic())
            self._wake, seen = anyio.Event(), self._circumstances()
            were_open = len(self._projects.now_open())
            self._is_working = await to_thread.run_sync(self._step)
            if were_open > len(self._projects.now_open()):
                self._surveys.drop_unused()
                await to_thread.run_sync(return_free_memory)
            while not (self._is_working or self._wake.is_set()):
                with anyio.CancelScope(deadline=next_tick()):
                    await self._wake.wait()
                if self._snapshots.is_any_put_off or self._circumstances() != seen:
                    break

    def _circumstances(self) -> object:
        """While these stay as they were, another step would find nothing to do."""
        return [
            self._own_circumstances(one) for one in self._projects.now_open()
        ], self._shared_circumstances()

    def _own_circumstances(self, project: Project) -> object:
        bank = project.bank
        return (
            weakref.ref(project),
            (bank.store.version, self._surveys.latest_of(project.id).verdicts),
            (bank.failed, bank.store.needs_scrub, bank.keywords.needs_seal),
            (meaning := bank.meaning) and meaning.is_any_put_off,
        )

    def _shared_circumstances(self) -> object:
        encoder, period = self._embedder.encoder, self._now().timestamp() // _LONGEST_REST_S
        return encoder and weakref.ref(encoder), self._settings.current, period

    def _work_on(self, project: Project, *, is_busy: bool) -> bool:
        """Whether there was work. What takes long is left while another project `is_busy`."""
        worked = False
        self._attempt(project, "expiry", self._expire_events)
        for job in (self._reconcile, Bank.tidy, Bank.embed):
            if not project.bank.failed and self.failures.may_try((project.id, job)):
                with self.failures.guarding((project.id, job)):
                    worked |= job(project.bank, self._embedder.encoder)
        self._attempt(project, "cards", lambda held, _: self._curator.mend_cards(held))
        if not (worked or is_busy):
            self._attempt(project, "consolidation", self._curator.consolidate_if_due)
            self._attempt(project, "backup", self._back_up_if_due)
        return worked

    def _step(self) -> bool:
        worked, shared = False, self._shared_circumstances()
        for project in self._projects.hold_open():
            circumstances = self._own_circumstances(project), shared
            if self._idle_at.get(project) != circumstances or self.failures.problems:
                worked |= self._work_on(project, is_busy=worked)
                is_idle = not (worked or project.bank.keywords.needs_seal)  # An import holds that back.
                self._idle_at[project] = circumstances if is_idle else None
            self._attempt(project, SNAPSHOT, self._snapshots.refresh_unless_recent)
            self._projects.release(project)
            if project.bank.failed and self.failures.may_try((project.id, "reopen")):
                with self.failures.guarding((project.id, "reopen")):
                    self._projects.release(self._projects.acquire(project.id))
        with self.failures.guarding((None, "close")):
            self._projects.close_idle(self._settings.current.daemon.idle_close_seconds, self._has_work)
        self.failures.drop(lambda job: job[0] is not None and not self._projects.is_open(job[0]))
        return worked

    def _reconcile(self, bank: Bank, _: object) -> bool:
        return reconcile_a_step(bank, self._now())

    def _back_up_if_due(self, project: Project, _: Project) -> None:
        # A settings file that cannot be read may have asked for more to be kept.
        if not self._settings.problem:
            back_up_if_due(project.bank.store, self._settings.current.backup, self._now())

    def _has_work(self, bank: Bank) -> bool:
        can_embed = bool(self._embedder.encoder and bank.meaning and len(bank.meaning.missing()))
        return not bank.failed and (can_embed or bank.store.needs_scrub)

    def _expire_events(self, project: Project, _: Project) -> None:
        """Consolidation does too, but it may be off, and it waits for a quiet minute."""
        # A settings file that cannot be read may have asked for events to be kept longer.
        if time.monotonic() >= self._expired_at.get(project.id, 0) and not self._settings.problem:
            self._expired_at[project.id] = time.monotonic() + _EXPIRE_EVERY_S
            if is_clock_believed(store := project.bank.store, now := self._now()):
                store.events.expire(self._settings.current.capture.expiry(now))
