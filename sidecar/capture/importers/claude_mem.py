"""claude-mem's database and its export. Its raw prompts and tool calls stay out."""

from collections.abc import Mapping
from pathlib import Path

from sidecar.capture.importers.haul import Haul, Place, Row, list_of, paragraphs, rows_of, text_of, time_of
from sidecar.capture.importers.sqlite import read_tables
from sidecar.model.errors import InvalidInput
from sidecar.model.memory import Kind
from sidecar.model.sessions import Label, summary_of

_KINDS = {
    "bugfix": Kind.FIX,
    "decision": Kind.DECISION,
    "discovery": Kind.FACT,
    "security_alert": Kind.RISK,
    "security_note": Kind.RISK,
}


def read_database(path: Path, place: Place) -> Haul:
    tables = read_tables(path, ["observations", "session_summaries"])
    if "observations" not in tables:
        raise InvalidInput("it is a database, but neither claude-mem's nor Awareness Local's")
    return _read(tables["observations"], tables.get("session_summaries", []), place)


def read_export(export: Mapping[str, object], place: Place) -> Haul:
    return _read(rows_of(export.get("observations")), rows_of(export.get("summaries")), place)


def _read(observations: list[Row], summaries: list[Row], place: Place) -> Haul:
    haul, own = Haul(place, "claude-mem"), place.own_of(set(map(_project, observations + summaries)))
    for row in observations:
        if haul.is_own(_project(row), own) and row.get("type") != "sensitive":
            tags, title = list_of(row.get("concepts")), text_of(row.get("title"))
            body = text_of(row.get("narrative")) or text_of(row.get("text")) or text_of(row.get("subtitle"))
            kind = _KINDS.get(text_of(row.get("type")), Kind.NOTE)
            time = time_of(row.get("created_at"), row.get("created_at_epoch"))
            haul.add(
                # Its ids start from 1 in each install.
                f"{row.get('id')}@{int(time.timestamp()) if time else ''}",
                paragraphs(body, [fact for fact in list_of(row.get("facts")) if fact not in body]) or title,
                Kind.RISK if kind is Kind.FACT and "gotcha" in tags else kind,
                title=title,
                time=time,
                tags=tags,
                files=list_of(row.get("files_modified")) or list_of(row.get("files_read"))[:3],
                session=text_of(row.get("memory_session_id")),
            )
    for row in summaries:
        if haul.is_own(_project(row), own):
            said = {
                Label.AIM: "request",
                Label.DONE: "completed",
                Label.OUTCOME: "learned",
                Label.LOOSE_END: "next_steps",
            }
            haul.add(
                f"summary {row.get('memory_session_id')} {row.get('id')}",
                summary_of({label: text_of(row.get(column)) for label, column in said.items()}),
                Kind.SESSION,
                time=time_of(row.get("created_at"), row.get("created_at_epoch")),
                files=row.get("files_edited"),
                session=text_of(row.get("memory_session_id")),
            )
    return haul


def _project(row: Row) -> str:
    return text_of(row.get("merged_into_project")) or text_of(row.get("project"))
