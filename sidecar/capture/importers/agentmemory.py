"""agentmemory's export, and the file of its standalone mode."""

from collections.abc import Iterator, Mapping

from sidecar.capture.importers.haul import (
    Haul,
    Place,
    Row,
    confidence_of,
    list_of,
    name_for,
    paragraphs,
    rows_of,
    state_of,
    text_of,
    time_of,
)
from sidecar.model.memory import Kind, State
from sidecar.model.sessions import Label, summary_of
from sidecar.model.times import utc_now

STANDALONE_KEY = "mem:memories"
_KINDS = {
    "pattern": Kind.STYLE,
    "preference": Kind.PREFERENCE,
    "architecture": Kind.DECISION,
    "bug": Kind.FIX,
    "workflow": Kind.COMMAND,
    "fact": Kind.FACT,
}
# Every other type of observation, and any that no model has rewritten, is a clipped log of a tool call.
_OBSERVED = {"decision": Kind.DECISION, "discovery": Kind.FACT}
_LOG_CONFIDENCE = 0.3
_LISTS = ("lessons", "semanticMemories", "proceduralMemories", "actions", "summaries")


def read(export: Mapping[str, object], place: Place) -> Haul:
    rows = [("memories", row) for row in rows_of(export.get("memories") or export.get(STANDALONE_KEY))]
    rows += [(name, row) for name in _LISTS for row in rows_of(export.get(name))]
    rows += _observations(export)
    haul, own = Haul(place, "agentmemory"), place.own_of({text_of(row.get("project")) for _, row in rows})
    for name, row in rows:
        if not row.get("deleted") and haul.is_own(text_of(row.get("project")), own):
            kind, text = _said(name, row)
            title = text_of(row.get("title") or row.get("name"))
            haul.add(
                f"summary {row.get('sessionId')}"
                if name == "summaries"
                else row.get("id") or name_for(text or title),
                text or title,
                kind,
                title="" if text.startswith(title) else title,
                state=_state(row, kind),
                time=time_of(row.get("createdAt"), row.get("timestamp")),
                confidence=confidence_of(row.get("confidence")),
                tags=row.get("concepts") or row.get("tags"),
                files=row.get("files") or row.get("filesModified"),
                session=text_of(row.get("sessionId")),
            )
    return haul


def _observations(export: Mapping[str, object]) -> Iterator[tuple[str, Row]]:
    projects = {text_of(row.get("id")): row.get("project") for row in rows_of(export.get("sessions"))}
    by_session = export.get("observations")
    for session, some in by_session.items() if isinstance(by_session, dict) else ():
        for row in rows_of(some):
            if text_of(row.get("type")) in _OBSERVED and row.get("confidence") != _LOG_CONFIDENCE:
                yield "observations", {"project": projects.get(session), **row}


def _said(name: str, row: Row) -> tuple[Kind, str]:
    match name:
        case "memories":
            return _KINDS.get(text_of(row.get("type")), Kind.NOTE), text_of(row.get("content"))
        case "observations":
            text = paragraphs(row.get("narrative"), list_of(row.get("facts")))
            return _OBSERVED[text_of(row["type"])], text
        case "lessons":
            return Kind.FACT, paragraphs(row.get("content"), row.get("context"))
        case "semanticMemories":
            return Kind.FACT, text_of(row.get("fact"))
        case "proceduralMemories":
            steps = list_of(row.get("steps"))
            return Kind.COMMAND, paragraphs(row.get("triggerCondition"), steps, row.get("expectedOutcome"))
        case "actions":
            return Kind.TASK, paragraphs(row.get("title"), row.get("description"))
        case _:
            said = {Label.AIM: text_of(row.get("title")), Label.OUTCOME: text_of(row.get("narrative"))}
            return Kind.SESSION, summary_of(
                said | {Label.DECISION: "; ".join(list_of(row.get("keyDecisions")))}
            )


def _state(row: Row, kind: Kind) -> State:
    if row.get("isLatest") is False:
        return State.SUPERSEDED
    expiry = time_of(row.get("forgetAfter"))
    return State.ARCHIVED if expiry and expiry < utc_now() else state_of(row.get("status"), kind)
