"""Every version of memories' content, the earlier ones too, which only erasure and compaction look at."""

from collections.abc import Iterable
from datetime import datetime

from sidecar.model.memory import Source
from sidecar.model.times import to_microseconds
from sidecar.store.contents import items_of
from sidecar.store.database import TEXTS, Database, as_json

OF_MEMORIES = f"key IN (SELECT key FROM records WHERE memory IN {TEXTS})"
_IS_EARLIER = "key NOT IN (SELECT arg_max(key, position) FROM records GROUP BY memory)"


class Versions:
    """Hold the store's lock to drop any. Their bytes go when it is next scrubbed."""

    def __init__(self, database: Database) -> None:
        self._database = database

    def words_of(self, memory_ids: Iterable[str]) -> list[tuple[str, str]]:
        """Each title and text."""
        with self._database.reading() as cursor:
            query = f"SELECT DISTINCT title, text FROM contents WHERE {OF_MEMORIES}"
            return cursor.execute(query, [as_json(list(memory_ids))]).fetchall()

    def holding(self, text: str) -> set[str]:
        """The memories of which some version has it."""
        return self._memories("contains(title || chr(10) || text, ?)", text)

    def citing(self, memory_ids: Iterable[str]) -> set[str]:
        return self._memories(
            f"list_has_any({items_of('sources')}, ?::JSON::TEXT[])", as_json(list(memory_ids))
        )

    def drop_earlier(self, memory_id: str, holding: str = "") -> None:
        """Other devices drop theirs too, if it is synced."""
        with self._database.writing() as cursor:
            [(dropped,)] = cursor.execute(
                f"""DELETE FROM contents
                    WHERE {OF_MEMORIES} AND {_IS_EARLIER} AND contains(title || chr(10) || text, ?)""",
                [as_json([memory_id]), holding],
            ).fetchall()
            if dropped:
                cursor.execute("UPDATE pedigrees SET was_cleared = true WHERE memory = ?", [memory_id])

    def drop_drafts(self, before: datetime) -> int:
        """The earlier versions of summaries, of which each turn of a conversation leaves one."""
        with self._database.writing() as cursor:
            [(dropped,)] = cursor.execute(
                f"""DELETE FROM contents WHERE {_IS_EARLIER} AND key IN
                    (SELECT key FROM records GROUP BY key
                     HAVING bool_and(actor = '{Source.CONVERSATION}') AND max(clock) < ?)""",
                [to_microseconds(before)],
            ).fetchall()
        return int(dropped)

    def _memories(self, condition: str, value: str) -> set[str]:
        with self._database.reading() as cursor:
            rows = cursor.execute(
                f"SELECT memory FROM records WHERE key IN (SELECT key FROM contents WHERE {condition})",
                [value],
            ).fetchall()
        return {memory for (memory,) in rows}
