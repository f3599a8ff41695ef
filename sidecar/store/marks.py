"""Named values kept beside the memories, such as how far a history has been read."""

from collections.abc import Mapping

from sidecar.store.database import Cursor


def set_marks(cursor: Cursor, marks: Mapping[str, str]) -> None:
    for name, value in marks.items():
        cursor.execute("DELETE FROM marks WHERE name = ?", [name])
        cursor.execute("INSERT INTO marks VALUES (?, ?)", [name, value])
