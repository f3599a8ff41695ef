"""What one request can see: its project, if it has one, and the user scope."""

from collections.abc import Iterable
from datetime import datetime
from pathlib import Path

from msgspec import Struct
from msgspec.structs import replace

from sidecar.capture.checkout import Checkout
from sidecar.curate.anchors import Anchorer
from sidecar.curate.strength import strength_of
from sidecar.model.errors import InvalidInput, NoProject, UnknownMemory
from sidecar.model.focus import Focus
from sidecar.model.ids import MIN_PREFIX_CHARS
from sidecar.model.memory import Filter, Memory, Scope
from sidecar.model.standings import Standings
from sidecar.service.bank import Bank
from sidecar.service.projects import Project
from sidecar.store.memories import Store


class Workspace(Struct, frozen=True):
    checkout: Checkout | None
    project: Project | None
    """None without a checkout, and for a folder with no history where nothing has been stored."""
    user: Project
    exclude: tuple[str, ...]
    """Globs for the files that must not be looked into."""
    standings: Standings = Standings()
    focus: Focus = Focus()

    @property
    def root(self) -> Path | None:
        return self.checkout.root if self.checkout else None

    @property
    def held(self) -> list[Project]:
        return [self.project, self.user] if self.project else [self.user]

    @property
    def stores(self) -> list[Store]:
        return [held.bank.store for held in self.held]

    @property
    def own(self) -> Project | None:
        """Where what happens here is kept. None for a project in which nothing has yet."""
        return self.project if self.checkout else self.user

    @property
    def widest_scope(self) -> Scope | None:
        """For `banks`: both, or outside any project the user's."""
        return None if self.checkout else Scope.USER

    def banks(self, scope: Scope | None = None) -> list[Bank]:
        """Those of one scope or of both. Any but the user scope alone needs a project."""
        if scope is not Scope.USER and self.checkout is None:
            raise no_project()
        return [held.bank for held in self.held if scope in (None, held.bank.store.scope)]

    def anchorer(self) -> Anchorer | None:
        return Anchorer(self.checkout, self.exclude) if self.checkout else None

    def among(self, wanted: Filter) -> Filter:
        """The filter, taking states and files to be what they are in this working tree."""
        anchored = self.standings.ids_under(wanted.file) if wanted.file else frozenset()
        return replace(wanted, derived_states=self.standings.states, anchored_in_file=anchored)

    def get(self, ids: Iterable[str]) -> list[Memory]:
        """In the order asked, as they stand here."""
        wanted = list(ids)
        found = {memory.id: memory for held in self.held for memory in held.bank.store.get(wanted)}
        return [self.standings.apply(found[name]) for name in wanted if name in found]

    def with_strength(self, memory: Memory, now: datetime) -> Memory:
        for store in self.stores:
            if head := store.catalog.head(memory.id):
                return replace(memory, strength=round(strength_of(head, store.uses.of(memory.id), now), 2))
        return memory

    def find(self, given: str, *, or_forgotten: bool = False) -> tuple[Bank, str] | None:
        """The bank and whole id for an id, or for the start of one."""
        start = given.strip().removeprefix("memory://").lower()
        banks = [held.bank for held in self.held]
        for bank in banks:
            if bank.store.catalog.head(start) or (or_forgotten and bank.store.catalog.is_forgotten(start)):
                return bank, start
        if len(start) < MIN_PREFIX_CHARS:
            return None
        found = [
            (bank, whole)
            for bank in banks
            for whole in bank.store.catalog.ids_starting(start, or_forgotten=or_forgotten)
        ]
        if len(found) > 1:
            raise InvalidInput(f"{len(found)} ids start with {start!r}; give more of the id")
        return found[0] if found else None

    def require(self, given: str, *, or_forgotten: bool = False) -> tuple[Bank, str]:
        found = self.find(given, or_forgotten=or_forgotten)
        if found is None:
            raise self.unknown(given)
        return found

    def stored(self, bank: Bank, memory_id: str) -> Memory:
        """For an id that was found a moment ago."""
        for memory in bank.store.get([memory_id]):
            return memory
        raise self.unknown(memory_id)

    def unknown(self, given: str) -> UnknownMemory | NoProject:
        if self.checkout is None:
            return no_project()
        if self.find(given, or_forgotten=True):
            return UnknownMemory(f"the memory {given[:40]!r} was erased")
        return UnknownMemory(f"no memory has the id {given[:40]!r} in this project or the user scope")


def no_project() -> NoProject:
    return NoProject(
        "no project found: the working directory is the home folder or unknown. Give the project's path "
        "as `project` (--project on the command line), or use the `user` scope"
    )
