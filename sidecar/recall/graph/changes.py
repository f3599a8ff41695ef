"""Which files change together, going by the commits."""

import math
from collections import Counter
from collections.abc import Collection

import numpy as np
from msgspec import Struct

from sidecar.model.graph import SWEEPING_FILES, Entity, EntityType
from sidecar.model.memory import Filter, Kind
from sidecar.recall.graph.linking import Links
from sidecar.store.catalog import Mask
from sidecar.store.mentions import read_files

_COMMITS_READ = 60
_FILES_WEIGHED = 8
_MIN_COMMITS = 2
_MIN_STRENGTH = 0.15


class Companion(Struct, frozen=True):
    file: Entity
    commits: int
    strength: float
    """The share of the commits that change it too, less twice its share of all the others."""
    mentioning: Mask


def companions_of(links: Links, subject: Entity) -> list[Companion]:
    """The other files that the latest commits which mention it change. Strongest first."""
    bank, linked, own = links.bank, links.mentioning(subject), links.meanings(subject)
    commits = bank.store.catalog.select(Filter(kinds=frozenset({Kind.COMMIT})))[: len(linked)]
    latest = bank.store.catalog.newest_first(commits & linked)[:_COMMITS_READ].tolist()
    # A file goes with an issue by one commit, and with another file only by habit.
    fewest = _MIN_COMMITS if subject.type is EntityType.FILE else 1
    if len(latest) < fewest:
        return []
    changes = [files for files in read_files(bank.store.database, latest) if 0 < len(files) < SWEEPING_FILES]
    together = Counter(file for files in changes for file in files)
    weights: dict[str, float] = {}
    for files in changes:
        for file in files:
            weights[file] = weights.get(file, 0.0) + _weight(files)
    frequent = [
        entity
        for file in sorted(weights, key=lambda file: (-weights[file], file))
        if together[file] >= fewest and (entity := Entity(EntityType.FILE, file)) not in own
    ][:_FILES_WEIGHED]
    theirs = links.on(frequent)
    others, whole = commits & ~linked, sum(map(_weight, changes))
    companions = []
    for entity in frequent:
        mentioning = theirs.strengths(entity) == 1
        usual = int(np.count_nonzero(mentioning & others)) / max(1, int(np.count_nonzero(others)))
        if (strength := weights[entity.name] / whole - 2 * usual) >= _MIN_STRENGTH:
            companions.append(Companion(entity, together[entity.name], strength, mentioning))
    return sorted(companions, key=lambda companion: companion.strength, reverse=True)


def _weight(files: Collection[str]) -> float:
    return 1 / math.sqrt(max(2, len(files)))
