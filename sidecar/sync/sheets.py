"""A memory as a Markdown file: where it goes, what it says, and reading it back."""

import json
import re
import unicodedata
from collections.abc import Callable, Container
from datetime import UTC, datetime
from typing import Any

import msgspec
from msgspec import Struct

from sidecar.capture.drafts import derive_title, draft
from sidecar.capture.frontmatter import read_page
from sidecar.model.decoding import decode
from sidecar.model.errors import InvalidInput
from sidecar.model.grounds import Grounds
from sidecar.model.ids import is_memory_id
from sidecar.model.memory import CURRENT_STATES, Kind, Memory, Source, State
from sidecar.model.requests import Entry
from sidecar.model.text import decode_file
from sidecar.model.times import parse_time

_OPEN, _CLOSED = "tasks/open", "tasks/closed"
_FOLDERS = {
    Kind.NOTE: "memories",
    Kind.FACT: "knowledge/facts",
    Kind.DECISION: "knowledge/decisions",
    Kind.RISK: "knowledge/risks",
    Kind.PREFERENCE: "knowledge/preferences",
    Kind.STYLE: "knowledge/styles",
    Kind.FIX: "knowledge/solutions",
    Kind.COMMAND: "knowledge/commands",
    Kind.TASK: _OPEN,
}
_KINDS = {
    word: kind for kind, folder in _FOLDERS.items() for word in (kind, f"{kind}s", folder.rpartition("/")[2])
} | {"solution": Kind.FIX, "fixes": Kind.FIX}
_STATES = {state.value: state for state in State} | {"open": State.ACTIVE, "done": State.CLOSED}
# Only adding a pack makes a memory a pack's.
_SOURCES = {source.value: source for source in Source} | {Source.PACK.value: Source.IMPORT}
_TRUTHS = dict.fromkeys(("true", "yes", "on", "1"), True) | dict.fromkeys(("false", "no", "off", "0"), False)
_SLUG_CHARS = 48
_PLAIN = re.compile(r"(?!(?:true|false|yes|no|on|off|null|[yn])\Z)[^\W\d][\w ./,()'+-]*(?<! )", re.IGNORECASE)
_HEADING = re.compile(r"\s*# +(\S.*)\n\s*?^(?=.*\S)", re.MULTILINE)
# What would be read as a conflict or as a line's end, or would make git call the file binary.
_UNSAFE = re.compile(r"^(?=<{7}|>{7}|\|{7}).|[\r\0\x1a]", re.MULTILINE)
_ENTITY = re.compile(r"&#(\d{1,3});")


class Sheet(Struct, frozen=True):
    memory: Memory
    """Checked and redacted, with all that the file claims."""
    unstated: frozenset[str]
    """Which of `id`, `time` and `source` the file leaves out."""


def path_for(memory: Memory, present: str | None) -> str:
    """A file keeps its name for good, and its folder for as long as that says the right thing."""
    is_over = memory.kind is Kind.TASK and memory.state not in CURRENT_STATES
    folder = _CLOSED if is_over else _FOLDERS[memory.kind]
    if present is None:
        letters = unicodedata.normalize("NFKD", memory.title[:200]).encode("ascii", "ignore").decode()
        slug = "-".join(re.findall(r"[a-z0-9]+", letters.lower()))
        slug = slug if len(slug) <= _SLUG_CHARS else slug[: _SLUG_CHARS + 1].rpartition("-")[0]
        return f"{folder}/{slug}-{memory.id}.md" if slug else f"{folder}/{memory.id}.md"
    if _implied_by(present) == _implied_by(f"{folder}/"):
        return present
    return f"{folder}/{present.rpartition('/')[2]}"


def without_state(path: str) -> str:
    """The same for a task's file whether it is open or closed."""
    return path.replace(_CLOSED, _OPEN, 1)


def write_sheet(memory: Memory, path: str, without: Container[str] = ()) -> bytes:
    """What the folder says is left out, so that moving the file is enough to change it."""
    text = memory.text
    is_escaped = _UNSAFE.search(text) is not None
    if is_escaped:
        text = _UNSAFE.sub(lambda match: f"&#{ord(match[0])};", text.replace("&#", "&#38;#"))
    is_titled = memory.title != derive_title(memory.text) or _HEADING.match(memory.text)
    grounds = msgspec.to_builtins(memory.grounds or Grounds())
    grounds.get("remedy", {}).pop("repeats", None)
    fields = {
        "id": memory.id,
        "title": is_titled and _scalar(memory.title),
        "state": memory.state is not _implied_by(path)[1] and memory.state,
        "successor": memory.successor,
        "time": memory.time.astimezone(UTC).isoformat().replace("+00:00", "Z"),
        "source": memory.source,
        "confidence": memory.confidence != 1 and repr(memory.confidence),
        "pinned": memory.pinned and "true",
        "ref": memory.ref and _scalar(memory.ref),
        "tags": list(map(_scalar, memory.tags)),
        "files": list(map(_scalar, memory.files)),
        "commits": list(map(_scalar, memory.commits)),
        "sources": list(memory.sources),
        "needs": list(memory.needs),
        "anchors": list(map(_json, grounds.get("anchors", ()))),
        "remedy": "remedy" in grounds and _json(grounds["remedy"]),
        "escaped": is_escaped and "true",
    }
    # One item to a line, so that two people's additions merge.
    lines = [
        "\n  - ".join([f"{name}:", *value]) if isinstance(value, list) else f"{name}: {value}"
        for name, value in fields.items()
        if value and name not in without
    ]
    return "\n".join(["---", *lines, "---", "", text, ""]).encode()


def read_sheet(content: bytes, path: str, now: datetime, without: Container[str] = ()) -> Sheet:
    """An error names the line. The keys in `without` are not looked at."""
    page = read_page(content)
    given = {name: value for name, value in page.fields.items() if value != "" and name not in without}

    def field(read: Callable[[Any], Any], *names: str) -> Any:
        name = next((name for name in names if name in given), None)
        try:
            return None if name is None else read(given[name])
        except (InvalidInput, msgspec.ValidationError) as error:
            raise InvalidInput(f"line {_line_of(name, content)}: `{name}`: {error}") from None

    text, title = page.body, field(_text, "title")
    if field(_choice(_TRUTHS), "escaped"):
        text = _ENTITY.sub(lambda match: chr(int(match[1])), text)
    if title is None and (heading := _HEADING.match(text)):
        title, text = heading[1], text[heading.end() :]
    kind, state = _implied_by(path)
    # Other programs have `type`, `status` and `id` too, with meanings of their own.
    kind = field(_choice(_KINDS), "kind") or _KINDS.get(str(given.get("type")).lower(), kind)
    stated = field(_choice(_STATES), "state") or _STATES.get(str(given.get("status")).lower(), state)
    name = field(_text, "id")
    is_ours = name is not None and is_memory_id(name)
    anchors = field(lambda anchors: _grounds({"anchors": anchors}).anchors, "anchors")
    remedy = field(lambda remedy: _grounds({"remedy": remedy}).remedy, "remedy")
    entry = Entry(
        text=text if text.strip() else title or "",
        id=name if is_ours else None,
        title=title,
        kind=kind,
        state=state if state is State.CLOSED and stated in CURRENT_STATES else stated,
        source=field(_choice(_SOURCES), "source") or Source.USER,
        confidence=field(_confidence, "confidence") if "confidence" in given else 1.0,
        time=field(lambda time: parse_time(_text(time)), "time", "date", "created", "created_at"),
        files=field(_list, "files", "file") or (),
        commits=field(_list, "commits") or (),
        ref=field(_text, "ref") or (None if is_ours else name),
        grounds=Grounds(anchors=anchors or (), remedy=remedy) if anchors or remedy else None,
        tags=field(lambda tags: _list(tags, r",|\s(?=#)"), "tags", "tag") or (),
        pinned=bool(field(_choice(_TRUTHS), "pinned", "pin")),
        successor=field(lambda successor: _ids(successor)[0], "successor"),
        sources=field(_ids, "sources") or (),
        needs=field(lambda needs: _ids(needs) if needs else (), "needs") or (),
    )
    try:
        memory = draft(entry, None, now)
    except InvalidInput as error:
        raise InvalidInput(f"line {page.body_line if 'the text' in str(error) else 1}: {error}") from None
    stating = {"id": entry.id, "time": entry.time, "source": given.get("source")}
    return Sheet(memory, frozenset(name for name, value in stating.items() if value is None))


def _implied_by(path: str) -> tuple[Kind, State]:
    top, inner, *_ = [*path.lower().split("/")[:-1], "", ""]
    if top == "tasks":
        return Kind.TASK, State.CLOSED if inner in ("closed", "done") else State.ACTIVE
    return _KINDS.get(inner) or _KINDS.get(top, Kind.FACT if top == "knowledge" else Kind.NOTE), State.ACTIVE


def _scalar(text: str) -> str:
    return text if _PLAIN.fullmatch(text) else _json(text)


def _json(value: object) -> str:
    """YAML reads JSON, once what cannot be printed is spelled out."""
    text = json.dumps(value, ensure_ascii=False)
    return "".join(char if char.isprintable() else f"\\U{ord(char):08x}" for char in text)


def _line_of(name: str | None, content: bytes) -> int:
    keys = (line.partition(":")[0].strip("\"' ").lower() for line in decode_file(content).splitlines())
    return next((line for line, key in enumerate(keys, start=1) if re.sub(r"[ -]", "_", key) == name), 1)


def _text(value: object) -> str:
    if not isinstance(value, str):
        raise InvalidInput("expected one value; put it in quotes")
    return value


def _list(value: object, separator: str = ",") -> tuple[str, ...]:
    return tuple(map(_text, value) if isinstance(value, list) else re.split(separator, _text(value)))


def _ids(value: object) -> tuple[str, ...]:
    ids = tuple(dict.fromkeys(name.strip() for name in _list(value)))
    if not ids or not all(map(is_memory_id, ids)):
        raise InvalidInput("expected the id of a memory")
    return ids


def _choice(choices: dict[str, Any]) -> Callable[[object], Any]:
    def choose(value: object) -> Any:
        if (word := _text(value).strip().lower()) not in choices:
            known = dict.fromkeys(str(choice).lower() for choice in choices.values())
            raise InvalidInput(f"use one of: {', '.join(known)}")
        return choices[word]

    return choose


def _confidence(value: object) -> float:
    try:
        return decode({"text": "", "confidence": float(_text(value).replace(",", "."))}, Entry).confidence
    except (ValueError, InvalidInput):
        raise InvalidInput("expected a number from 0 to 1") from None


def _grounds(fields: dict[str, Any]) -> Grounds:
    return msgspec.convert(fields, Grounds, strict=False)
