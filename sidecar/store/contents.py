"""What memories say, by key: the table that erasure deletes from, and the shelf in front of it."""

from collections.abc import Iterator, Mapping, Sequence

import msgspec
from msgspec import Struct

from sidecar.model.grounds import Grounds
from sidecar.model.memory import Memory, Scope
from sidecar.model.times import from_microseconds
from sidecar.store.catalog import Head, Mask
from sidecar.store.database import Database, Put, as_json, key_list
from sidecar.store.shelf import Shelf

_ROWS_PER_FETCH = 1000
_FEW_KEYS = 200
_MANY_KEYS = 5000


class Content(Struct, frozen=True, array_like=True, gc=False):
    title: str
    text: str
    files: tuple[str, ...]
    commits: tuple[str, ...]
    events: tuple[str, ...]
    ref: str | None
    session: str | None
    grounds: str | None
    """As JSON."""
    tags: tuple[str, ...]
    sources: tuple[str, ...]
    origin: str | None
    author: str | None
    needs: tuple[str, ...]


_CONTENT = msgspec.json.Decoder(Content)
_GROUNDS = msgspec.json.Decoder(Grounds)
_LISTS = ("files", "commits", "events", "tags", "sources", "needs")


def items_of(column: str) -> str:
    """SQL for the list that a column holds as text, with a NUL between items. No item has one."""
    return f"coalesce(string_split(nullif({column}, ''), chr(0)), [])"


_FIELDS = ", ".join(items_of(name) if name in _LISTS else name for name in Content.__struct_fields__)
_PACKED = f"SELECT key, encode(json_array({_FIELDS})) FROM contents"


def content_of(memory: Memory) -> Content:
    return Content(
        title=memory.title,
        text=memory.text,
        files=memory.files,
        commits=memory.commits,
        events=memory.events,
        ref=memory.ref,
        session=memory.session,
        grounds=as_json(memory.grounds) if memory.grounds else None,
        tags=memory.tags,
        sources=memory.sources,
        origin=memory.origin,
        author=memory.author,
        needs=memory.needs,
    )


def memory_of(head: Head, content: Content, scope: Scope) -> Memory:
    return Memory(
        id=head.memory,
        title=content.title,
        text=content.text,
        kind=head.kind,
        state=head.state,
        scope=scope,
        source=head.source,
        confidence=head.confidence,
        time=from_microseconds(head.time),
        created=from_microseconds(head.created),
        updated=from_microseconds(head.updated),
        files=content.files,
        commits=content.commits,
        events=content.events,
        ref=content.ref,
        session=content.session,
        grounds=_GROUNDS.decode(content.grounds) if content.grounds else None,
        tags=content.tags,
        pinned=head.pinned,
        successor=head.successor,
        sources=content.sources,
        origin=content.origin,
        author=content.author,
        needs=content.needs,
    )


class Contents:
    def __init__(self, database: Database) -> None:
        self._database = database
        self._shelf = Shelf(database.path.parent)

    def current(self, keys: Sequence[int]) -> dict[int, Content]:
        """For keys that the catalog has just given. The shelf holds deleted content until it is restocked."""
        found = {key: _CONTENT.decode(packed) for key, packed in self._shelf.get(keys).items()}
        return found | self.stored([key for key in keys if key not in found])

    def stored(self, keys: Sequence[int]) -> dict[int, Content]:
        """Of any version that has not been deleted."""
        if not keys:
            return {}
        with self._database.reading() as cursor:
            rows = cursor.execute(f"{_PACKED} WHERE key IN {key_list(keys)}").fetchall()
        return {key: _CONTENT.decode(packed) for key, packed in rows}

    def grounds(self) -> Iterator[tuple[int, Grounds]]:
        """By key, of every version that has any. Others wait to read until the last is taken."""
        with self._database.reading() as cursor:
            cursor.execute("SELECT key, grounds FROM contents WHERE grounds IS NOT NULL")
            while rows := cursor.fetchmany(_ROWS_PER_FETCH):
                yield from ((key, _GROUNDS.decode(grounds)) for key, grounds in rows)

    def paths(self, keys: Sequence[int]) -> list[tuple[int, str]]:
        """Each file or folder that one of these current keys names."""
        if len(keys) <= _FEW_KEYS:
            return [(key, path) for key, content in self.current(keys).items() for path in content.files]
        with self._database.reading() as cursor:
            rows = cursor.execute(
                f"""SELECT key, unnest({items_of("files")}) FROM contents
                    WHERE key IN (SELECT unnest(?::JSON::BIGINT[]))""",
                [as_json(keys)],
            )
            return rows.fetchall()

    def add(self, put: Put, contents: Mapping[int, Content]) -> None:
        """After a rollback the keys are given out again, and what comes under them replaces these."""
        put("contents", [_row(key, content) for key, content in contents.items()])
        self._shelf.put([(key, msgspec.json.encode(content)) for key, content in contents.items()])

    def restock(self, live: Mask) -> None:
        """Have these alone on the shelf. Nothing may be written meanwhile."""
        self._shelf.clear()
        with self._database.writing() as cursor:
            cursor.execute(_PACKED)
            while rows := cursor.fetchmany(_ROWS_PER_FETCH):
                self._shelf.put([(key, packed) for key, packed in rows if live[key]])
        if len(live) > _MANY_KEYS:
            self._database.release_memory()

    def close(self) -> None:
        self._shelf.clear()


def _row(key: int, content: Content) -> dict[str, object]:
    fields = msgspec.structs.asdict(content)
    return fields | {"key": key} | {name: "\0".join(fields[name]) for name in _LISTS}
