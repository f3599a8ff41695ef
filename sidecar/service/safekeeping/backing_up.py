"""Making backups, in the home or as a zip. Every call blocks."""

import os
from collections.abc import Callable, Mapping
from datetime import datetime, timedelta
from pathlib import Path

from sidecar.model.backups import Covered, Occasion
from sidecar.model.errors import SidecarError, StoreError
from sidecar.model.settings import BackupSettings
from sidecar.model.text import valid_unicode
from sidecar.service.projects import Projects
from sidecar.store import backups, replacing, zips
from sidecar.store.memories import Store
from sidecar.store.projects import USER, Hints

_PERIOD = timedelta(days=1)
_QUIET = timedelta(minutes=1)
_BACKED_UP = "backed up"


def back_up_if_due(store: Store, settings: BackupSettings, now: datetime) -> None:
    """Once a day, if a memory has changed: in a quiet minute, or once a day more has brought none."""
    if not settings.automatic or not store.position or store.needs_scrub:
        return
    last = max(backups.backups_of(store.database.path), default=None)
    if last and store.mark(_BACKED_UP) == str(store.position):
        return
    # Whichever way the clock has moved.
    overdue = abs(now - last.time) - _PERIOD if last else abs(now - store.opened_at)
    if overdue >= (timedelta() if abs(now - store.written_at) >= _QUIET else _PERIOD):
        back_up(store, Occasion.DAILY, settings.keep, now)


def back_up(store: Store, occasion: Occasion, keep: int | None, now: datetime) -> None:
    with store.lock:
        backups.add(store.database.path, occasion, now, store.database.copy_to)
        store.write_marks({_BACKED_UP: str(store.position)})
        if keep is not None:
            backups.rotate(store.database.path, keep)


def back_up_all(projects: Projects, keep: int, now: datetime) -> Covered:
    def one(project_id: str) -> None:
        with projects.visiting(project_id) as project:
            back_up(project.bank.store, Occasion.MANUAL, keep, now)

    return for_each(_everything(projects), one)


def write_zip(projects: Projects, path: Path) -> Covered:
    everything = _everything(projects)

    def one(project_id: str) -> None:
        with projects.visiting(project_id) as project:
            store = project.bank.store
            with store.lock, replacing.workbench(store.database.path) as copy:
                store.database.copy_to(copy)
                home_zip.add(project_id, everything[project_id], copy)

    with zips.creating(path) as home_zip:
        covered = for_each(everything, one)
        if covered.problems and (path.exists() or not covered.stores):
            raise StoreError(f"{path} was not written: {covered.problems[0]}")
    return covered


def for_each(chosen: Mapping[str, Hints], work: Callable[[str], None], *, dry_run: bool = False) -> Covered:
    """One that fails does not stop the others."""
    stores, problems = [], []
    for project_id, hints in chosen.items():
        label = "the user scope" if project_id == USER else _name_of(project_id, hints)
        try:
            if not dry_run:
                work(project_id)
            stores.append(label)
        except SidecarError as error:
            problems.append(f"{label}: {error}")
    return Covered(stores=stores, problems=problems)


def _name_of(project_id: str, hints: Hints) -> str:
    """Those of its folders that were on another machine come last."""
    return valid_unicode(next(filter(os.path.isdir, hints), next(iter(hints), project_id)))


def _everything(projects: Projects) -> dict[str, Hints]:
    return {USER: {}, **projects.registry.hints}
