"""The memories that arm the guard."""

from collections.abc import Sequence
from functools import lru_cache

from sidecar.model.memory import WRITTEN_KINDS, Filter, Kind, Memory, Source, State
from sidecar.model.standings import Standings
from sidecar.recall.bans import bans_in
from sidecar.store.memories import Store

_MAX_RULES = 500
_KINDS = WRITTEN_KINDS - {Kind.FIX, Kind.TASK}
_bans_in = lru_cache(maxsize=16)(bans_in)


def rules_in(stores: Sequence[Store], standings: Standings) -> list[tuple[Memory, list[list[str]]]]:
    """The user's own words that still hold and forbid a command, each with its bans.

    Give the project's store first: what it says outranks a rule for every project.
    """
    wanted = Filter(
        kinds=_KINDS, states=frozenset({State.ACTIVE}), source=Source.USER, derived_states=standings.states
    )
    memories = [memory for store in stores for memory in store.newest(wanted, _MAX_RULES)[0]][::-1]
    bans = _bans_in(tuple(memory.text for memory in memories))
    return [(memory, some) for memory, some in zip(memories, bans, strict=True) if some][::-1]
