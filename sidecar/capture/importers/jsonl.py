"""Reading an import file: JSON Lines, as people and programs really save it."""

import json
from typing import Any

from sidecar.capture.importers.haul import MAX_FILE_BYTES
from sidecar.model.decoding import decode
from sidecar.model.errors import InvalidInput
from sidecar.model.ids import is_memory_id
from sidecar.model.memory import MAX_TAGS, Scope, Source
from sidecar.model.requests import Entry
from sidecar.model.text import decode_file, numbered_lines, valid_unicode
from sidecar.model.times import parse_time

_PROBLEMS_SHOWN = 5
_TIMES = ("time", "created", "updated")


def read_entries(content: bytes) -> dict[int, Entry]:
    """Entries by line number. Any bad line fails the whole file, and the error names it."""
    if len(content) > MAX_FILE_BYTES:
        raise InvalidInput(f"the file is over the limit of {MAX_FILE_BYTES >> 20} MB; split it")
    entries = {}
    problems = []
    for number, line in numbered_lines(decode_file(content)):
        # Files joined with `cat` have a byte order mark before each part.
        if line := line.strip().lstrip("\ufeff").rstrip("\x1a"):
            try:
                entries[number] = _entry(line)
            except InvalidInput as error:
                problems.append(f"line {number}: {error}")
                if len(problems) == _PROBLEMS_SHOWN:
                    break
    if problems:
        raise InvalidInput("\n".join(problems))
    return entries


def _entry(line: str) -> Entry:
    try:
        parsed = json.loads(line, strict=False)
    except json.JSONDecodeError as error:
        advice = "; JSON Lines has one whole object on each line" if line in ("[", "{") else ""
        raise InvalidInput(f"not valid JSON at column {error.colno}: {error.msg}{advice}") from None
    except (ValueError, RecursionError):
        raise InvalidInput("nested too deeply, or a number is too long") from None
    if not isinstance(parsed, dict):
        raise InvalidInput('expected one object a line, such as {"text": "…"}')
    fields = {name.strip().lower(): value for name, value in parsed.items()}
    if "\\u" in line:  # Only an escape can bring a lone surrogate.
        fields = {name: _valid(value) for name, value in fields.items()}
    for name in ("id", "ref", "session"):
        if type(fields.get(name)) in (int, float):
            fields[name] = str(fields[name])
    for name in _TIMES:
        value = fields.get(name)
        fields[name] = None if value is None or not str(value).strip() else parse_time(value)
    _drop_foreign(fields)
    return decode(fields, Entry)


def _drop_foreign(fields: dict[str, Any]) -> None:
    """Other programs use `id`, `scope` and `source` too, with meanings of their own."""
    given_id = fields.get("id")
    is_export = isinstance(given_id, str) and is_memory_id(given_id) and fields["created"] is not None
    if not is_export:
        fields["ref"] = fields.get("ref") or given_id
        fields |= dict.fromkeys(("id", "grounds", "successor", "sources", "origin", "pinned", "needs"))
        tags = fields.get("tags")
        fields["tags"] = [str(tag) for tag in tags][:MAX_TAGS] if isinstance(tags, list) else None
        fields["source"] = Source.IMPORT
        fields["scope"] = Scope.USER if str(fields.get("scope")).strip().lower() == "user" else Scope.PROJECT


def _valid(value: Any) -> Any:
    if isinstance(value, list):
        return [valid_unicode(item) if isinstance(item, str) else item for item in value]
    return valid_unicode(value) if isinstance(value, str) else value
