"""What is known about a file or another entity. Every call blocks."""

from collections.abc import Iterable, Sequence
from itertools import chain, islice, zip_longest

import numpy as np
from msgspec.structs import replace

from sidecar.capture.drafts import relative_path
from sidecar.capture.privacy import is_private
from sidecar.curate.anchors import looks_like_code, outline_of
from sidecar.model.errors import InvalidInput
from sidecar.model.graph import Entity, EntityType, LinkType, Related
from sidecar.model.memory import EVERY_STATE, MAX_NAME_CHARS, Filter, Kind, Memory, Scope
from sidecar.model.text import storable
from sidecar.recall.graph.changes import companions_of
from sidecar.recall.graph.linking import Links, anchored_to
from sidecar.recall.graph.names import readings_of
from sidecar.recall.graph.related import MOST_OF_A_TYPE, related_by
from sidecar.service.bank import Bank
from sidecar.service.workspace import Workspace
from sidecar.store.catalog import Mask

_HISTORY = frozenset({Kind.COMMIT, Kind.SESSION})
# A commit and a fix say which files they are about, whatever symbols they name.
_FOUND_BY_SYMBOL = Filter(kinds=frozenset(Kind) - {Kind.COMMIT, Kind.FIX}, states=EVERY_STATE)
_MEMORIES_FOR_RELATED = 50
_MAX_FILES_OUTLINED = 3
_MAX_SYMBOLS = 300


class Subject:
    """For one request: the memories that pass a filter, and are about its file and one of the entities."""

    def __init__(
        self, workspace: Workspace, scope: Scope | None, wanted: Filter, entities: Sequence[Entity]
    ) -> None:
        self._workspace = workspace
        self._file = Entity(EntityType.FILE, storable(wanted.file)) if wanted.file else None
        self._asked = [*entities, *([self._file] if self._file else [])]
        self._links = {bank: Links(bank, self._asked) for bank in workspace.banks(scope)}
        self._masks: dict[Bank, Mask] = {}
        for bank, links in self._links.items():
            mask = bank.store.select(replace(wanted, file=None))[: links.size]
            if self._file:
                listing = bank.store.select(wanted)[: links.size]
                mask &= listing | links.mentioning(self._file) | self._naming_symbols(links, self._file)
            if entities:
                mask &= np.any([self._about(links, entity) for entity in entities], axis=0)
            self._masks[bank] = mask

    @property
    def total(self) -> int:
        return sum(int(mask.sum()) for mask in self._masks.values())

    def spellings_of(self, entity: Entity) -> set[Entity]:
        """Those that some memory has. Empty if none mentions it."""
        return {spelling for links in self._links.values() for spelling in links.meanings(entity)}

    def memories(self, limit: int) -> list[Memory]:
        """What is known, then what happened, each newest first.

        Kinds take turns for the places, and history is sure of only a quarter of them.
        """
        known = self._newest([kind for kind in Kind if kind not in _HISTORY], limit)
        history = self._newest([kind for kind in Kind if kind in _HISTORY], limit)
        known = known[: limit - min(len(history), limit // 4)]
        chosen = known + history[: limit - len(known)]
        found = [
            self._workspace.standings.apply(memory)
            for bank in self._masks
            for _, memory in bank.store.read(key for holder, key in chosen if holder is bank)
        ]
        return sorted(found, key=lambda memory: (memory.kind not in _HISTORY, memory.time), reverse=True)

    def related(self) -> list[Related]:
        own = {spelling for entity in self._asked for spelling in self.spellings_of(entity)}
        own.update([self._file] if self._file else [])
        companions = self.companions(self._file) if self._file else []
        return companions + related_by(self.memories(_MEMORIES_FOR_RELATED), own)

    def companions(self, file: Entity) -> list[Related]:
        found = (one for links in self._links.values() for one in companions_of(links, file))
        return [
            Related(one.file, LinkType.CHANGES_WITH, one.commits) for one in islice(found, MOST_OF_A_TYPE)
        ]

    def _newest(self, kinds: Iterable[Kind], limit: int) -> list[tuple[Bank, int]]:
        """The newest of each kind, then the second newest of each, and so on."""
        queues = []
        for kind in kinds:
            of_kind = Filter(kinds=frozenset({kind}), states=EVERY_STATE)
            heads = [
                (bank, head)
                for bank, mask in self._masks.items()
                for catalog in [bank.store.catalog]
                for key in catalog.newest_first(mask & catalog.select(of_kind)[: len(mask)])[:limit].tolist()
                if (head := catalog.head_at(key))
            ]
            queues.append(sorted(heads, key=lambda held: held[1].time, reverse=True))
        turns = (sorted(filter(None, turn), key=lambda held: -held[1].time) for turn in zip_longest(*queues))
        return [(bank, head.key) for bank, head in chain.from_iterable(turns)][:limit]

    def _about(self, links: Links, entity: Entity) -> Mask:
        return links.mentioning(entity) | links.mask_of(anchored_to(entity, self._workspace.standings))

    def _naming_symbols(self, links: Links, file: Entity) -> Mask:
        """Those that name a symbol which the file defines now, and are not anchored to a namesake."""
        mask = np.zeros(links.size, np.bool_)
        root, standings = self._workspace.root, self._workspace.standings
        if root is None or links.bank.store.scope is Scope.USER:
            return mask
        paths = sorted({file.name, *(spelling.name for spelling in links.meanings(file))})
        allowed = (path for path in paths if not is_private(path, self._workspace.exclude))
        outlines = ((path, outline) for path in allowed if (outline := outline_of(root, path)))
        for path, outline in islice(outlines, _MAX_FILES_OUTLINED):
            symbols = {
                Entity(EntityType.SYMBOL, one.path): one.name for one in outline.symbols[:_MAX_SYMBOLS]
            }
            theirs = links.on(symbols)
            for symbol, name in symbols.items():
                naming = np.zeros(links.size, np.bool_)
                for one, certainty in theirs.spellings(symbol):
                    if certainty == 1 and not one.is_listed and _is_distinctive(one.entity.name):
                        naming[one.keys] = True
                places = standings.by_symbol.get(name, {}).items()
                mask |= naming & ~links.mask_of(memory for memory, (home, _) in places if home != path)
        return mask & links.bank.store.catalog.select(_FOUND_BY_SYMBOL)[: links.size]


def entities_named(name: str, workspace: Workspace) -> list[Entity]:
    if not name.strip() or len(name) > MAX_NAME_CHARS:
        raise InvalidInput(f"a name must have from 1 to {MAX_NAME_CHARS:,} characters")
    name = storable(name.strip())
    path = Entity(EntityType.FILE, relative_path(name, workspace.root))
    readings = readings_of(name)
    return [path, *(entity for entity in readings if entity.type is not EntityType.FILE)]


def _is_distinctive(name: str) -> bool:
    """Any file may define `run` or `__init__`."""
    return "." in name or name[0].isupper() or (looks_like_code(name) and not name.startswith("__"))
