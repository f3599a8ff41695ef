"""Leaving out of what an agent is told whatever its instruction files have told it."""

from collections.abc import Callable
from functools import lru_cache

from sidecar.client.instructions.files import loaded_by
from sidecar.client.instructions.points import Instructions, wording_of
from sidecar.model.memory import WRITTEN_KINDS, Memory, State

IsKnown = Callable[[Memory], bool]


def nothing_known(memory: Memory) -> bool:
    return False


def known_to(agent: str, folder: str) -> IsKnown:
    """Going by the files as they are now."""
    instructions = _parsed(tuple(loaded_by(agent, folder))) if agent else None
    return (lambda memory: instructions.say(wording(memory))) if instructions else nothing_known


def wording(memory: Memory) -> dict[str, list[str]]:
    """Empty for a stale memory, whose warning no file has."""
    is_plain = memory.kind in WRITTEN_KINDS and memory.state is State.ACTIVE
    return wording_of(memory.text, memory.origin) if is_plain else {}


@lru_cache(maxsize=8)
def _parsed(files: tuple[tuple[str, str], ...]) -> Instructions:
    return Instructions(files)
