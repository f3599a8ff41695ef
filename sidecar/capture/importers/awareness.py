"""Awareness Local's folder. Words come from its files, and titles and states from its index."""

import re
from pathlib import Path

from sidecar.capture.frontmatter import read_page
from sidecar.capture.importers.haul import (
    Haul,
    Place,
    Row,
    confidence_of,
    pages_under,
    paragraphs,
    read_bytes,
    state_of,
    text_of,
    time_of,
)
from sidecar.capture.importers.sqlite import read_tables
from sidecar.model.errors import InvalidInput
from sidecar.model.memory import Kind

FOLDER = ".awareness"
INDEX = "index.db"
_TABLES = {"memories": "memories", "knowledge": "knowledge_cards", "tasks": "tasks"}
_KINDS = {
    "decision": Kind.DECISION,
    "problem_solution": Kind.FIX,
    "workflow": Kind.COMMAND,
    "skill": Kind.COMMAND,
    "pitfall": Kind.RISK,
    "risk": Kind.RISK,
    "personal_preference": Kind.PREFERENCE,
    "activity_preference": Kind.PREFERENCE,
}


def is_its_folder(folder: Path) -> bool:
    return folder.name == FOLDER or ((folder / INDEX).is_file() and (folder / "memories").is_dir())


def read(folder: Path, place: Place) -> Haul:
    haul = Haul(place, "awareness")
    tables: dict[str, list[Row]] = {}
    if (folder / INDEX).exists():
        try:
            tables = read_tables(folder / INDEX, [*_TABLES.values(), "skills"])
        except InvalidInput as error:
            # The files alone would reopen every task that is done.
            raise InvalidInput(
                f"{error}; move {INDEX} aside to import the files without their states"
            ) from None
    for part, table in _TABLES.items():
        rows = {text_of(row.get("id")): row for row in tables.get(table, [])}
        for path in pages_under(folder / part):
            with haul.noting(place.name_of(path)):
                page = read_page(read_bytes(path), lenient=True)
                name = text_of(page.fields.get("id")) or path.stem
                indexed = {column: value for column, value in rows.pop(name, {}).items() if value}
                status = {"status": "done"} if path.parent.name == "done" and not indexed else {}
                _add(haul, part, name, page.fields | status | indexed, page.body)
        for name, row in rows.items():
            _add(haul, part, name, row, text_of(row.get("summary") or row.get("description")))
    for row in tables.get("skills", []):
        skill = {**row, "category": "skill", "title": row.get("name")}
        _add(
            haul,
            "knowledge",
            text_of(row.get("id")),
            skill,
            paragraphs(row.get("summary"), row.get("methods")),
        )
    return haul


def _add(haul: Haul, part: str, name: str, fields: Row, body: str) -> None:
    heading = re.match(r"\s*# +(.*)\n?", body)
    title = text_of(fields.get("title")) or (heading[1].strip() if heading else "")
    body = body[heading.end() :] if heading and heading[1].strip() == title else body
    sort = text_of(fields.get("category") or fields.get("type")).lower()
    kind = Kind.TASK if part == "tasks" else _KINDS.get(sort, Kind.FACT if part == "knowledge" else Kind.NOTE)
    session = text_of(fields.get("session_id"))
    haul.add(
        name,
        body.strip() or (title if part != "memories" else ""),
        kind,
        title=title,
        state=state_of(fields.get("status"), kind),
        time=time_of(fields.get("created_at")),
        confidence=confidence_of(fields.get("confidence")),
        tags=fields.get("tags"),
        session="" if session == "null" else session,
    )
