"""The graph's SQL: which keys mention each entity, as a table in the sealed keyword index."""

from collections.abc import Collection, Iterable
from itertools import islice

import numpy as np
from msgspec import Struct
from numpy.typing import NDArray

from sidecar.model.graph import Entity, EntityType
from sidecar.store.contents import items_of
from sidecar.store.database import Cursor, Database, insert, key_list

_ROWS_PER_INSERT = 1000


class Mention(Struct, frozen=True, gc=False):
    handle: str
    """What it is filed under, which all spellings of a name share."""
    type: EntityType
    name: str
    is_listed: bool
    """Whether it is among the memory's files, anchors or commits, and so is spelled in full."""
    key: int
    peers: int
    """How many entities of this type the memory mentions."""


class Mentions(Struct, frozen=True):
    """Those of one spelling."""

    entity: Entity
    is_listed: bool
    keys: NDArray[np.int32]
    peers: NDArray[np.int32]


def create_mentions(cursor: Cursor, mentions: Iterable[Mention]) -> None:
    """Write `file.mentions`, by way of a table in the database that is in use."""
    cursor.execute(
        "CREATE TABLE found (handle TEXT, type TEXT, name TEXT, is_listed BOOL, key INTEGER, peers INTEGER)"
    )
    rows = iter(mentions)
    while batch := list(islice(rows, _ROWS_PER_INSERT)):
        insert(cursor, "found", batch)
    cursor.execute(
        """
        CREATE TABLE file.mentions AS
            SELECT handle, type, name, is_listed, list(key) AS keys, list(peers) AS peers
            FROM found GROUP BY ALL ORDER BY handle;
        DROP TABLE found;
        """
    )


def read_mentions(database: Database, handles: Collection[str]) -> list[Mentions]:
    with database.reading() as cursor:
        found = cursor.execute(
            "SELECT type, name, is_listed, keys, peers FROM mentions "
            f"WHERE handle IN ({','.join('?' * len(handles))})",
            list(handles),
        ).fetchnumpy()
    return [
        Mentions(Entity(EntityType(type_), name), bool(is_listed), keys, peers)
        for type_, name, is_listed, keys, peers in zip(*found.values(), strict=True)
    ]


def read_files(database: Database, keys: Collection[int]) -> list[list[str]]:
    """From a store: the files that each key lists, without the cost of reading its text."""
    if not keys:
        return []
    with database.reading() as cursor:
        rows = cursor.execute(
            f"SELECT {items_of('files')} FROM contents WHERE key IN {key_list(keys)}"
        ).fetchall()
    return [files for (files,) in rows]
