"""The parts of a filter that need memories' content."""

import numpy as np

from sidecar.model.memory import Filter
from sidecar.store.catalog import Catalog, Mask
from sidecar.store.contents import items_of
from sidecar.store.database import Database, key_list
from sidecar.store.paths import NamedPaths

_FEW_KEYS = 200


def select(database: Database, catalog: Catalog, paths: NamedPaths, wanted: Filter) -> Mask:
    mask = catalog.select(wanted)
    if file := wanted.file or wanted.covers:
        if wanted.file:
            # The path itself, a path that ends in it, or anything under a folder of that name.
            named = _where(database, mask, items_of("files"), "contains('/' || item || '/', ?)", f"/{file}/")
        else:
            named = paths.covering(file, mask)
        heads = map(catalog.head, wanted.anchored_in_file)
        named[[head.key for head in heads if head and head.key < len(named)]] = True
        mask &= named
    if wanted.commit is not None:
        mask &= _where(database, mask, items_of("commits"), "starts_with(item, ?)", wanted.commit)
    if wanted.tag is not None:
        mask &= _where(database, mask, items_of("tags"), "item = ?", wanted.tag)
    if wanted.session is not None:
        mask &= _where(database, mask, "[session]", "item = ?", wanted.session)
    if wanted.event_start is not None:
        mask &= _where(database, mask, items_of("events"), "starts_with(item, ?)", wanted.event_start)
    if wanted.ref_start is not None:
        mask &= _where(database, mask, "[ref]", "starts_with(item, ?)", wanted.ref_start)
    if wanted.without_ref:
        mask &= _where(database, mask, "[ref]", "coalesce(item, '') = ?", "")
    if wanted.title is not None:
        mask &= _where(database, mask, "[title]", "contains(lower(item), lower(?))", wanted.title)
    return mask


def _where(database: Database, among: Mask, column: str, condition: str, value: str) -> Mask:
    """The keys with an `item` in the list column that meets the condition."""
    keys = np.flatnonzero(among)
    if not len(keys):
        return among.copy()
    rows = f"contents WHERE key IN {key_list(keys)}" if len(keys) <= _FEW_KEYS else "contents"
    with database.reading() as cursor:
        found = cursor.execute(
            f"SELECT key FROM (SELECT key, unnest({column}) AS item FROM {rows}) WHERE {condition}", [value]
        ).fetchnumpy()
    return np.isin(np.arange(len(among)), found["key"])
