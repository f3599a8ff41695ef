"""How memories stand in one working tree. It is worked out from the code, and never stored."""

from collections.abc import Mapping, Set

from msgspec import Struct
from msgspec.structs import replace

from sidecar.model.memory import Memory, State


class Standing(Struct, frozen=True):
    state: State
    note: str


class Standings(Struct, frozen=True, kw_only=True):
    verdicts: Mapping[str, Standing] = {}
    """By id, for the memories of which there is something to say."""
    by_file: Mapping[str, Set[str]] = {}
    """The ids anchored in each file, under the name that it has now."""
    by_symbol: Mapping[str, Mapping[str, tuple[str, str]]] = {}
    """For each symbol's present name, the ids anchored to it, each with the symbol's file and path."""

    @property
    def states(self) -> dict[str, State]:
        """Those that replace `active`."""
        return {name: found.state for name, found in self.verdicts.items() if found.state is not State.ACTIVE}

    def apply(self, memory: Memory) -> Memory:
        found = self.verdicts.get(memory.id)
        if found is None or memory.state is not State.ACTIVE:
            return memory
        return replace(memory, state=found.state, note=found.note)

    def ids_under(self, path: str) -> frozenset[str]:
        """Anchored in the path itself, in a path that ends in it, or under a folder of that name."""
        return frozenset().union(*(ids for file, ids in self.by_file.items() if f"/{path}/" in f"/{file}/"))
