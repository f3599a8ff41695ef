"""Listing backups, and putting one in its store's place. Every call blocks, and none needs a sound store."""

import shutil
from collections.abc import Callable, Mapping
from contextlib import suppress
from datetime import datetime
from functools import partial
from pathlib import Path

from sidecar.capture.identity import recognise
from sidecar.model.backups import Backup, Backups, Covered, Occasion
from sidecar.model.errors import InvalidInput, NotFound, StoreError
from sidecar.model.memory import Scope
from sidecar.service.projects import Projects
from sidecar.service.safekeeping.backing_up import back_up, for_each
from sidecar.store import backups, recovery, replacing, zips
from sidecar.store.backups import BackupFile
from sidecar.store.journal import has_entries
from sidecar.store.projects import USER, Hints
from sidecar.store.scrubbing import are_backups_tainted
from sidecar.store.trial import find_fault


def listing(projects: Projects, project_id: str | None) -> Backups:
    return Backups(
        [
            Backup(id=name, occasion=file.occasion, time=file.time, bytes=file.bytes)
            for name, (_, file) in _by_id(projects, project_id).items()
        ]
    )


def restore_backup(
    projects: Projects, project_id: str | None, given: str, now: datetime, *, dry_run: bool = False
) -> Covered:
    """One of this project's, or of the user scope's."""
    if (found := _by_id(projects, project_id).get(given.strip().lower())) is None:
        raise NotFound(f"no file or backup is named {given[:200]!r}; `sidecar backup --list` shows the ids")
    owner, file = found

    def one(_: str) -> None:
        _replace(projects, owner, partial(shutil.copyfile, file.path), now)

    return for_each({owner: projects.registry.hints.get(owner, {})}, one, dry_run=dry_run)


def restore_zip(projects: Projects, path: Path, now: datetime, *, dry_run: bool = False) -> Covered:
    with zips.reading(path) as home_zip:
        zipped = home_zip.projects()
        known = projects.registry.hints
        ids_here = _ids_here(zipped, known)
        # Named by their folders here, so that the user can tell what would be replaced.
        named = {name: known.get(ids_here[name]) or hints for name, hints in zipped.items()}

        def one(project_id: str) -> None:
            here = ids_here[project_id]
            if project_id != USER and project_id not in projects.registry.hints:
                projects.identifier.adopt(here, zipped[project_id])
            _replace(projects, here, partial(home_zip.extract, project_id), now)

        return for_each(named, one, dry_run=dry_run)


def _ids_here(zipped: Mapping[str, Hints], known: Mapping[str, Hints]) -> dict[str, str]:
    """On a new machine, a project may have been used, and so given another id, before it is restored."""
    others = {name: hints for name, hints in known.items() if name not in zipped}
    ids = {name: name for name in zipped}
    for name, hints in zipped.items():
        if name != USER and name not in known:
            likes = (recognise(folder, clone, others) for folder, clone in hints.items())
            ids[name] = next(filter(None, likes), name)
            others.pop(ids[name], None)
    return ids


def _by_id(projects: Projects, project_id: str | None) -> dict[str, tuple[str, BackupFile]]:
    """With their owners, newest first in each scope."""
    return {
        f"{scope}-{file.number}": (owner, file)
        for scope, owner in ((Scope.PROJECT, project_id), (Scope.USER, USER))
        if owner is not None
        for file in reversed(backups.backups_of(projects.store_of(owner)))
    }


def _replace(projects: Projects, project_id: str, copy_to: Callable[[Path], object], now: datetime) -> None:
    if _is_unsettled(projects.store_of(project_id)):
        with suppress(StoreError), projects.visiting(project_id):
            pass  # What a crash left goes into the store, and so into its backup.
    with projects.closed(project_id) as store, replacing.workbench(store) as prepared:
        # They hold the erased words, and the one made here would go with them.
        if are_backups_tainted(store.parent):
            raise StoreError("something is still being erased from the backups; try again in a moment")
        copy_to(prepared)
        if fault := find_fault(prepared):
            raise InvalidInput(f"the backup is damaged, and nothing was changed: {fault.cause}")
        if _is_unsettled(store):
            recovery.set_aside(store, f"On {now:%Y-%m-%d}, a store that would not close was restored.")
        elif store.exists():
            backups.add(store, Occasion.RESTORE, now, partial(shutil.copyfile, store))
        replacing.replace(store, prepared)
    # A recovery starts from the newest backup, which must not be what was just given up.
    # None is rotated out, since the user may be trying one after another.
    with projects.visiting(project_id) as project:
        back_up(project.bank.store, Occasion.DAILY, None, now)


def _is_unsettled(store: Path) -> bool:
    return recovery.was_left_open(store) or has_entries(store)
