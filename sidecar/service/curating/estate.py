"""The projects as a whole: listing them, linking two, and removing one. Every call blocks."""

import os
from contextlib import suppress
from pathlib import Path

import msgspec

from sidecar.client.home import SNAPSHOT
from sidecar.model.errors import InvalidInput
from sidecar.model.ids import MIN_PREFIX_CHARS
from sidecar.model.memory import EVERY_STATE, Filter, Source
from sidecar.model.requests import Caller, OtherProject
from sidecar.model.results import KnownProject, KnownProjects
from sidecar.model.text import valid_unicode
from sidecar.service.curating import forgotten
from sidecar.service.identifying import locate
from sidecar.service.packing import packs
from sidecar.service.projects import Project, Projects
from sidecar.sync.spaces import memberships

_BATCH = 500


class _Unknown(InvalidInput):
    pass


class _Counted(msgspec.Struct):
    total: int


def listing(projects: Projects, current: str | None) -> KnownProjects:
    """Without opening any: a snapshot has the count."""
    known = [described(projects, project_id, current) for project_id in list(projects.registry.hints)]
    return KnownProjects(projects=sorted(known, key=lambda project: project.folders))


def described(projects: Projects, project_id: str, current: str | None) -> KnownProject:
    folder, hints = projects.registry.folder_of(project_id), projects.registry.hints.get(project_id, {})
    memories = size = 0
    with suppress(OSError, msgspec.DecodeError):
        size = sum(path.stat().st_size for path in folder.iterdir())
        memories = msgspec.json.decode((folder / SNAPSHOT).read_bytes(), type=_Counted).total
    return KnownProject(
        id=project_id,
        folders=[valid_unicode(path) for path in hints],
        missing=[valid_unicode(path) for path in hints if not os.path.isdir(path)],
        remote=next((clone.remote for clone in hints.values() if clone.remote), None),
        memories=memories,
        bytes=size,
        is_current=project_id == current,
    )


def find(projects: Projects, caller: Caller, given: str) -> str:
    """By a folder, which may be gone, or by the start of an id."""
    hints = dict(projects.registry.hints)
    path, id_start = _meanings(caller, given)
    if given.strip() and os.path.isdir(path) and (checkout := locate(caller, path)):
        found = [project_id] if (project_id := projects.identifier.identify(checkout, create=False)) else []
    else:
        found = [name for name in hints if path in hints[name] or (id_start and name.startswith(id_start))]
    if len(found) > 1:
        raise InvalidInput(f"several projects match {given[:200]!r}; `sidecar projects` lists them")
    if not found:
        raise _Unknown(f"no project has the folder or id {given[:200]!r}; `sidecar projects` lists them")
    return found[0]


def describe_named(projects: Projects, caller: Caller, given: str) -> KnownProject:
    """One that was removed or linked already has no folders."""
    try:
        return described(projects, find(projects, caller, given), None)
    except _Unknown:
        if gone := projects.former.find(*_meanings(caller, given)):
            return described(projects, gone.id, None)
        raise


def find_to_link(projects: Projects, caller: Caller, request: OtherProject) -> str:
    """If the two are linked already, that is this project."""
    try:
        return find(projects, caller, request.other)
    except _Unknown:
        here = locate(caller, request.project)
        heir = projects.identifier.identify(here, create=False) if here else None
        gone = projects.former.find(*_meanings(caller, request.other))
        if heir and gone and gone.heir == heir:
            return heir
        raise


def remove(projects: Projects, caller: Caller, given: str) -> KnownProject:
    """One that was removed already has no folders."""
    try:
        project_id = find(projects, caller, given)
        projects.former.note(project_id, projects.registry.hints.get(project_id, {}), None)
    except _Unknown:
        gone = projects.former.find(*_meanings(caller, given))
        if gone is None or gone.heir:
            raise
        project_id = gone.id
    removed = described(projects, project_id, None)
    projects.remove(project_id)
    return removed


def link(projects: Projects, other_id: str, project: Project, actor: Source) -> None:
    """The other's folders come to stand for this project, which gains its memories and what it forgot."""
    if other_id == project.id:
        return
    if memberships.files_in(projects.registry.folder_of(other_id)):
        raise InvalidInput(
            "the other project is synced; link the other way round, or `sidecar sync leave` there"
        )
    with projects.using(other_id) as other:
        if aside := [folder for folder in projects.set_aside if folder.parent == other.bank.folder]:
            raise InvalidInput(
                f"linking would delete a damaged store's files; first move or delete {aside[0]}"
            )
        _copy(other, project, actor)
        projects.former.note(other_id, [], project.id)
        projects.identifier.join(other_id, project.id)
    projects.remove(other_id, lambda last: _copy(last, project, actor))


def _meanings(caller: Caller, given: str) -> tuple[str, str | None]:
    """As a folder, and as the start of an id."""
    path = os.path.realpath(Path(caller.folder or "", os.path.expanduser(given)))
    return path, given.lower() if len(given) >= MIN_PREFIX_CHARS else None


def _copy(other: Project, project: Project, actor: Source) -> None:
    source, store = other.bank.store, project.bank.store
    ids = [head.memory for head in source.heads(Filter(states=EVERY_STATE))]
    batches = (source.get(ids[start : start + _BATCH]) for start in range(0, len(ids), _BATCH))
    marks = {
        name: max(time, store.mark(name))
        for name, time in source.read_marks().items()
        if name.startswith(forgotten.MARK)
    }
    marks |= packs.marks_of(source) | packs.marks_of(store)
    project.bank.add(batches, actor, restored=set(ids), marks=marks, reason=f"came with project {other.id}")
    store.inherit_tombstones(source)
    with store.lock:
        for pair in source.pairs.all():
            store.pairs.put(pair)
