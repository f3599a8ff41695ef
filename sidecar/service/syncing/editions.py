"""A store's memories as sync sees them: without what is worked out here, and each with its pedigree."""

from collections.abc import Collection

from msgspec.structs import replace

from sidecar.model.memory import FOREIGN_SOURCES, Kind, Memory, Source, State
from sidecar.model.pedigree import Pedigree
from sidecar.service.curating.forgetting import ALONE
from sidecar.store.memories import Store
from sidecar.store.pedigrees import Pedigrees
from sidecar.store.priority import giving_way
from sidecar.sync.spaces import merging
from sidecar.sync.spaces.merging import Edition

_DERIVED = {(Kind.COMMIT, Source.GIT), (Kind.CARD, Source.SIDECAR)}


def editions_of(store: Store, ids: Collection[str], pen: str) -> dict[str, Edition]:
    """Stamps whatever has changed in them since they were last looked at. Hold the store's lock."""
    table = Pedigrees(store.database)
    earlier = table.of(ids)
    memories = _unfaded(store, store.get(ids), earlier)
    gone = [name for name in ids if store.catalog.is_forgotten(name) and not _is_forgotten(earlier.get(name))]
    causes, cleared = store.audit.last_causes(gone) if gone else {}, table.cleared()
    worded = store.audit.last_worded(
        [name for name in memories if _is_reworded(earlier.get(name), memories[name])]
    )
    editions = {}
    for name in giving_way(ids):
        pedigree, memory = earlier.get(name), memories.get(name)
        if name in causes:
            editions[name] = Edition(merging.forgotten(pedigree, is_pruned=causes[name].reason in ALONE))
        # One that is a pack's again, after an undo, is withdrawn from the other devices.
        elif pedigree and (pedigree.is_forgotten or memory is None or memory.source is Source.PACK):
            editions[name] = Edition(merging.retracted(pedigree))
        elif memory and (pedigree or not _is_had_anyway(memory)):
            editions[name] = Edition(merging.edited(pedigree, memory, pen, worded.get(name)), memory)
        if name in cleared and not editions[name].pedigree.is_forgotten:
            editions[name] = replace(editions[name], pedigree=merging.cleared(editions[name].pedigree))
    if changed := {name: one.pedigree for name, one in editions.items() if one.pedigree != earlier.get(name)}:
        with store.database.transaction() as cursor:
            table.put(cursor, changed)
    return editions


def _is_forgotten(pedigree: Pedigree | None) -> bool:
    return pedigree is not None and pedigree.is_forgotten


def _is_reworded(pedigree: Pedigree | None, memory: Memory) -> bool:
    return pedigree is not None and "words" in merging.changed_parts(pedigree, memory)


def _is_had_anyway(memory: Memory) -> bool:
    """Each device gets it from its own clone, its own packs or its own upkeep."""
    return (memory.kind, memory.source) in _DERIVED or memory.source in FOREIGN_SOURCES


def _unfaded(store: Store, memories: list[Memory], pedigrees: dict[str, Pedigree]) -> dict[str, Memory]:
    """What is unused here may be in daily use on another device."""
    archived = [
        memory.id
        for memory in memories
        if memory.state is State.ARCHIVED
        and "fate" in merging.changed_parts(pedigrees.get(memory.id), memory)
    ]
    states = store.audit.before_fading(archived)
    return {m.id: replace(m, state=states[m.id]) if m.id in states else m for m in memories}
