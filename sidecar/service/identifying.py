"""Which project a request is about."""

import os
import threading

from sidecar.capture import identity
from sidecar.capture.checkout import Checkout, find_checkout, is_catch_all
from sidecar.model.errors import InvalidInput
from sidecar.model.requests import Caller
from sidecar.store.projects import Clone, Hints, Registry


def locate(caller: Caller, project: str | None) -> Checkout | None:
    """The checkout named by the request, else by `SIDECAR_PROJECT`, else by the caller's folder."""
    if named := project or caller.project:
        path = working_folder(caller, project)
        if not os.path.isabs(path) or not os.path.isdir(path):
            what = "`project`" if project else "SIDECAR_PROJECT"
            raise InvalidInput(
                f"{what} must be the path of a folder that exists, and {named[:200]!r} is not", "project"
            )
        return find_checkout(path)
    if caller.folder is None or not os.path.isdir(caller.folder):
        return None
    checkout = find_checkout(caller.folder)
    return None if is_catch_all(checkout.root) else checkout


def working_folder(caller: Caller, project: str | None) -> str:
    """The folder that is named, or that holds the file that is named, or else the caller's."""
    named = project or caller.project
    if not named:
        return caller.folder or ""
    path = os.path.join(caller.folder or "", named if "\0" in named else os.path.expanduser(named))
    return os.path.dirname(path) if os.path.isabs(path) and os.path.isfile(path) else path


class Identifier:
    """Keeps the registry level with the folders that it is shown. Safe for several threads."""

    def __init__(self, registry: Registry) -> None:
        self._registry = registry
        self._lock = threading.RLock()

    def identify(self, checkout: Checkout, *, create: bool) -> str | None:
        """The project's id. A folder with no commit or remote gets one only to store something."""
        if project_id := self.identify_unchanged(checkout):
            return project_id
        known = dict(self._registry.hints)
        earlier = identity.earlier_place(checkout, known)
        seen = identity.observe(checkout, known[earlier[0]][earlier[1]].root if earlier else None)
        return self._place(checkout, seen, create=create)

    def identify_unchanged(self, checkout: Checkout) -> str | None:
        """The id, if it can be told without asking git."""
        return identity.unchanged_project(checkout, dict(self._registry.hints))

    def look_again(self, checkout: Checkout, project_id: str) -> None:
        """Take up a first commit, or a root commit that was rewritten."""
        seen = identity.observe(checkout, None)
        with self._lock:
            if project_id in self._registry.hints:  # Or else it was removed meanwhile.
                self._place(checkout, seen, create=True)

    def join(self, other_id: str, project_id: str) -> None:
        """Have the other's folders stand for this project."""
        with self._lock:
            known = self._registry.hints
            self._registry.save(project_id, known[project_id] | known.get(other_id, {}))
            self._registry.strike(other_id)

    def adopt(self, project_id: str, hints: Hints) -> None:
        """Have a project from another home known here. A folder that is known already stays whose it is."""
        with self._lock:
            known = self._registry.hints
            new = {path: hints[path] for path in hints if not any(path in other for other in known.values())}
            self._registry.save(project_id, known.get(project_id, {}) | new)

    def strike(self, project_id: str) -> None:
        with self._lock:
            self._registry.strike(project_id)

    def _place(self, checkout: Checkout, seen: Clone, *, create: bool) -> str | None:
        here = str(checkout.clone)
        with self._lock:
            known = self._registry.hints
            if not os.path.isdir(here):  # An editor may still have it open. What was known of it must stay.
                return identity.recognise(here, seen, known)
            if earlier := identity.earlier_place(checkout, known):
                name, was = earlier
                hints = known[name]
                if not identity.has_left(was, seen, hints):
                    kept = {here if path == was else path: clone for path, clone in hints.items()}
                    return self._registry.save(name, kept | {here: seen})
                self._registry.save(name, {path: clone for path, clone in hints.items() if path != was})
            project_id = identity.unchanged_project(checkout, known) or identity.recognise(here, seen, known)
            if project_id is None and not (seen.root or seen.remote or create):
                return None
            return self._registry.save(project_id, known.get(project_id or "", {}) | {here: seen})
