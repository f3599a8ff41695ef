"""The reference MCP memory server's graph: each observation and each relation becomes a fact."""

import json
from collections.abc import Iterable, Mapping

from sidecar.capture.importers.haul import Haul, Place, Row, list_of, name_for, rows_of, text_of
from sidecar.model.errors import InvalidInput
from sidecar.model.memory import Kind
from sidecar.model.text import numbered_lines

_ORIGIN = "server-memory"
_MAX_BAD_LINES = 1000


def is_its_line(row: Row) -> bool:
    return row.get("type") in ("entity", "relation") and "text" not in row


def read_lines(text: str, place: Place, where: str) -> Haul:
    haul, rows = Haul(place, _ORIGIN), []
    for number, line in numbered_lines(text):
        try:
            rows += rows_of([json.loads(line.lstrip("\ufeff"))]) if line.strip(" \t\x1a") else []
        except (ValueError, RecursionError):
            haul.problems.append(f"{where}: line {number}: not valid JSON")
            if len(haul.problems) > _MAX_BAD_LINES:
                raise InvalidInput(f"more than {_MAX_BAD_LINES:,} of its lines are not valid JSON") from None
    _add(haul, rows)
    return haul


def read_graph(graph: Mapping[str, object], place: Place) -> Haul:
    haul = Haul(place, _ORIGIN)
    _add(haul, rows_of(graph.get("entities")) + rows_of(graph.get("relations")))
    return haul


def _add(haul: Haul, rows: Iterable[Row]) -> None:
    for row in rows:
        name, relation = text_of(row.get("name")), text_of(row.get("relationType")).replace("_", " ")
        texts = [f"{text_of(row.get('from'))} {relation} {text_of(row.get('to'))}"] if relation else []
        texts += [
            one if name.lower() in one.lower() else f"{name}: {one}"
            for one in list_of(row.get("observations"))
        ]
        for text in texts:
            haul.add(name_for(text), text, Kind.FACT, tags=[row.get("entityType")])
