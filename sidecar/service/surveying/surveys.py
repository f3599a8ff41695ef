"""The survey of each working tree in use, brought up to date when something is about to be read."""

from collections.abc import Callable, Set
from datetime import datetime
from pathlib import Path

import anyio
from anyio import to_thread
from anyio.abc import TaskGroup

from sidecar.capture.checkout import Checkout
from sidecar.model.standings import Standings
from sidecar.service.failures import Failures
from sidecar.service.projects import Projects
from sidecar.service.surveying.survey import Survey
from sidecar.service.workspace import Workspace


class Surveys:
    def __init__(self, tasks: TaskGroup, projects: Projects, now: Callable[[], datetime]) -> None:
        self.failures = Failures()
        self.on_change: Callable[[], None] = lambda: None
        self._tasks = tasks
        self._projects = projects
        self._now = now
        self._surveys: dict[tuple[Path, str], Survey] = {}
        self._running: dict[Survey, anyio.Event] = {}
        self._threads = anyio.CapacityLimiter(2)

    @property
    def pending(self) -> int:
        return len(self._running)

    def look_closely(self) -> None:
        for survey in self._surveys.values():
            survey.look_closely()

    def note_saved(self, checkout: Checkout, project_id: str, files: Set[str]) -> None:
        """Any thread may tell."""
        if files and (survey := self._surveys.get((checkout.root, project_id))):
            survey.note_saved(files)

    def latest(self, checkout: Checkout, project_id: str) -> Standings:
        """As last worked out. Any thread may ask."""
        survey = self._surveys.get((checkout.root, project_id))
        return survey.standings if survey else Standings()

    def latest_of(self, project_id: str) -> Standings:
        """In the first of its working trees to be used. Any thread may ask."""
        surveys = list(self._surveys.values())
        return next((survey.standings for survey in surveys if survey.project_id == project_id), Standings())

    def refresh(self, project_id: str) -> None:
        for survey in self._surveys.values():
            if survey.project_id == project_id and not survey.is_gone:
                self._start(survey)

    async def standings(self, workspace: Workspace, wait_s: float) -> tuple[Standings, bool]:
        """The latest to be had in that time, and whether they are up to date."""
        if workspace.checkout is None or workspace.project is None:
            return Standings(), True
        place = workspace.checkout.root, workspace.project.id
        if place not in self._surveys:
            self.drop_unused()
            self._surveys[place] = Survey(workspace.checkout, workspace.project.id)
        survey = self._surveys[place]
        is_at_rest = survey not in self._running and not self.failures.problems
        if is_at_rest and survey.is_plainly_level(workspace.project.bank):
            return survey.standings, True
        with anyio.move_on_after(wait_s) as waiting:
            # One that is under way may have begun before the latest change.
            if earlier := self._running.get(survey):
                await earlier.wait()
            self._start(survey)
            if current := self._running.get(survey):
                await current.wait()
        return survey.standings, not waiting.cancelled_caught

    def drop_unused(self) -> None:
        self._surveys = {
            place: survey
            for place, survey in self._surveys.items()
            if self._projects.is_open(survey.project_id) and not survey.is_gone
        }
        self.failures.drop(lambda job: job[1] not in self._surveys.values())

    def _start(self, survey: Survey) -> None:
        if survey not in self._running and self.failures.may_try((survey.project_id, survey)):
            self._running[survey] = anyio.Event()
            self._tasks.start_soon(self._run, survey)

    async def _run(self, survey: Survey) -> None:
        before = survey.standings
        with self.failures.guarding((survey.project_id, survey)):
            await to_thread.run_sync(self._catch_up, survey, limiter=self._threads)
        self._running.pop(survey).set()
        if survey.standings is not before and survey.standings != before:
            self.on_change()

    def _catch_up(self, survey: Survey) -> None:
        with self._projects.using(survey.project_id) as project:
            if survey.is_behind(project.bank):
                survey.catch_up(project.bank, self._now())
