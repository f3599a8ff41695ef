"""When consolidation runs unasked: in a quiet minute, once something has changed."""

import threading
import weakref
from collections.abc import Callable
from datetime import datetime, timedelta

from msgspec import Struct

from sidecar.model.errors import InvalidInput
from sidecar.model.results import Consolidated
from sidecar.model.standings import Standings
from sidecar.service.bank import Bank
from sidecar.service.curating import cards
from sidecar.service.curating.consolidation import consolidate
from sidecar.service.projects import Project
from sidecar.service.settings import SettingsFile
from sidecar.service.workspace import Workspace

_QUIET = timedelta(minutes=1)
# Less than the time after which an idle project is closed, by default.
_PAUSE = timedelta(minutes=5)
_LONGEST_PAUSE = timedelta(days=1)


class _Seen(Struct):
    consolidated: datetime | None = None
    cards_checked: object = None


class Curator:
    """Safe for several threads. Every call but `note_request` blocks."""

    def __init__(
        self, settings: SettingsFile, standings: Callable[[str], Standings], now: Callable[[], datetime]
    ) -> None:
        self._settings = settings
        self._standings = standings
        self._now = now
        self._asked_at = now()
        self._lock = threading.Lock()
        self._seen: weakref.WeakKeyDictionary[Bank, _Seen] = weakref.WeakKeyDictionary()

    def note_request(self) -> None:
        self._asked_at = self._now()

    def consolidate(self, project: Project, user: Project, *, compact: bool) -> Consolidated:
        # A settings file that cannot be read may have asked for things to be kept.
        if problem := self._settings.problem:
            raise InvalidInput(problem)
        standings = self._standings(project.id)
        workspace = Workspace(None, None if project is user else project, user, (), standings)
        with self._lock:
            done = consolidate(workspace, self._settings.current, self._now(), is_asked=compact)
            self._seen_of(project).consolidated = self._now()
        return done

    def consolidate_if_due(self, project: Project, user: Project) -> None:
        now, last, written = self._now(), self._seen_of(project).consolidated, project.bank.store.written_at
        is_due = last is None or abs(now - last) >= (_PAUSE if written > last else _LONGEST_PAUSE)
        is_wanted = self._settings.current.curate.automatic and not self._settings.problem
        # A time that lies ahead is from before the clock was set back.
        is_quiet = all(abs(now - time) >= _QUIET for time in (written, self._asked_at))
        if is_due and is_wanted and is_quiet:
            self.consolidate(project, user, compact=False)

    def mend_cards(self, project: Project) -> None:
        """At once, so that no card goes on saying what has been reversed."""
        seen, standings = self._seen_of(project), self._standings(project.id)
        version = project.bank.store.version, standings.verdicts
        if seen.cards_checked != version:
            if cards.any_misleads(project.bank.store, standings):
                cards.gather(project.bank, standings, self._now())
            seen.cards_checked = version

    def _seen_of(self, project: Project) -> _Seen:
        return self._seen.setdefault(project.bank, _Seen())
