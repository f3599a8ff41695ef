"""Markdown: agents' instruction files, decision records, Claude Code's memory folder, and any other."""

import re
from pathlib import Path, PurePosixPath

from sidecar.capture.frontmatter import Page, read_page
from sidecar.capture.importers.haul import (
    Haul,
    Place,
    list_of,
    name_for,
    paragraphs,
    read_bytes,
    state_of,
    text_of,
    time_of,
)
from sidecar.capture.importers.points import points_of, sections_of
from sidecar.model.memory import Kind, Scope
from sidecar.model.text import shorten

CLAUDE_INDEX = "MEMORY.md"
_INSTRUCTIONS = re.compile(
    r"(?:^|/)(?:(?:claude|agents?|gemini)(?:\.local|\.override)?\.md|\.(?:cursor|windsurf|cline)rules"
    r"|copilot-instructions\.md|[^/]+\.instructions\.md|[^/]+\.mdc|\.(?:cursor|claude|windsurf)/rules/.+\.md)$",
    re.IGNORECASE,
)
_RECORDS = re.compile(r"(?i)(?:^|/)(?:adrs?|(?:architecture-)?decisions?(?:-records)?)/(?:.+/)?[^/]+\.md$")
_NO_RECORD = re.compile(r"(?i)readme|index|template|^0+-?\.md")
_POINTER = re.compile(
    r"(?m)^[^\w\n]{0,20}(?:\[[^\]\n]*\]\([^)\n]*\.md\)|\[\[[^\]\n]*\]\]|`?[\w./-]+\.md\b).*"
)
_CLAUDE_KINDS = {"user": Kind.PREFERENCE, "feedback": Kind.PREFERENCE, "reference": Kind.FACT}
_DECIDED = ("decision", "decision outcome")
_TITLE_WIDTH = 100
_MAX_RECORD_CHARS = 20_000


def is_instructions(name: str) -> bool:
    return _INSTRUCTIONS.search(name) is not None


def is_record(name: str) -> bool:
    return _RECORDS.search(name) is not None and not _NO_RECORD.search(PurePosixPath(name).name)


def read(path: Path, place: Place, scope: Scope = Scope.PROJECT) -> Haul:
    name = place.name_of(path)
    is_claudes = (path.parent / CLAUDE_INDEX).is_file() and path.parent.name == "memory"
    haul = Haul(place, f"claude-code/{path.name}" if is_claudes else name, is_document=True)
    # Cursor writes globs unquoted, and Claude Code titles, which is not valid YAML.
    page = read_page(read_bytes(path), lenient=is_claudes or path.suffix == ".mdc")
    sections = sections_of(page.body)
    headings = {heading.lower().strip(": ") for heading, _ in sections}
    if path.name == CLAUDE_INDEX:
        _add_points(haul, Page({}, _POINTER.sub("", page.body), page.body_line), path.name, scope)
    elif is_instructions(name):
        _add_points(haul, page, name, scope)
    elif (
        is_claudes
        or page.fields.keys() & {"metadata", "originsessionid"}
        or page.fields.keys() >= {"name", "type"}
    ):
        _add_claude_memory(haul, page, path)
    elif is_record(name) or (
        headings.intersection(_DECIDED) and any(h.startswith("context") for h in headings)
    ):
        _add_record(haul, page, sections)
    else:
        time = time_of(*map(page.fields.get, ("time", "date", "created", "created_at")))
        for heading, text in sections:
            title = heading or text_of(page.fields.get("title"))
            haul.add(
                name_for(text), text, _kind_of(text), title=title, time=time, tags=page.fields.get("tags")
            )
    return haul


def _add_points(haul: Haul, page: Page, name: str, scope: Scope) -> None:
    globs = [glob for key in ("globs", "applyto", "paths") for glob in _globs(page.fields.get(key))]
    globs = (
        []
        if text_of(page.fields.get("alwaysapply")).lower() == "true"
        else [g for g in globs if g.strip("*/")]
    )
    folder = "" if name.startswith(("~", "/")) else re.split(r"(?:^|/)\.", str(PurePosixPath(name).parent))[0]
    fixed = [re.sub(r"(?:^|/)[^/]*[*?{\[].*", "", glob) for glob in globs]
    files = [str(PurePosixPath(folder, one)) for one in fixed or [""] if folder or one]
    where = ", ".join(globs) or (f"{folder}/" if folder else "")
    for point in points_of(page.body):
        kind = Kind.COMMAND if point.is_command else _kind_of(point.words)
        if kind in (Kind.NOTE, Kind.TASK, Kind.FIX):  # Whatever else it looks like, it is an instruction.
            kind = Kind.FACT if "\n" in point.words else Kind.PREFERENCE
        text = f"In {where}: {point.text}" if where else point.text
        at = f"{name}: line {page.body_line + point.line}"
        title = shorten(re.sub(r"```\w*", "", text), _TITLE_WIDTH) if "\n" in text else None
        haul.add(name_for(text), text, kind, at, title=title, files=files, scope=scope)


def _globs(value: object) -> list[str]:
    """A comma between braces is part of its glob."""
    return re.findall(r"(?:\{[^{}]*\}|[^,])+", ",".join(list_of(value)))


def _add_claude_memory(haul: Haul, page: Page, path: Path) -> None:
    nested = page.fields.get("metadata")
    fields = page.fields | (nested if isinstance(nested, dict) else {})
    text = page.body.strip() or text_of(fields.get("description"))
    haul.add(
        "",
        text,
        _CLAUDE_KINDS.get(text_of(fields.get("type")).lower()) or _kind_of(text),
        title=text_of(fields.get("description")) or text_of(fields.get("name")),
        time=time_of(fields.get("modified"), int(path.stat().st_mtime)),
        session=text_of(fields.get("originsessionid")),
    )


def _add_record(haul: Haul, page: Page, sections: list[tuple[str, str]]) -> None:
    """The decision comes first, since a summary shows a memory's opening."""
    title = text_of(page.fields.get("title")) or next((heading for heading, _ in sections if heading), "")
    parts = {
        heading.lower().strip(": "): (heading, text) for heading, text in sections[1:] if heading != title
    }

    def stated(name: str) -> str:
        line = re.search(rf"(?im)^[\W_]{{0,20}}{name}[*_ ]*[:|][*_ ]*([^|\n]+)", page.body)
        return text_of(page.fields.get(name)) or parts.pop(name, ("", ""))[1] or (line[1] if line else "")

    status, time = re.sub("~~.*?~~", "", stated("status")).lower(), time_of(stated("date"))
    # A status that has changed often keeps the earlier one before it.
    word = "".join(
        re.findall(r"\b(?:superseded|deprecated|rejected|withdrawn|accepted|proposed|draft)\b", status)[-1:]
    )
    decided = [parts.pop(name)[1] for name in _DECIDED if name in parts]
    rest = [f"{heading}: {text}" for heading, text in parts.values() if text]
    is_open = word in ("proposed", "draft")
    title = re.sub(r"(?i)^(?:adr)?[\s-]*\d+[.:\s–—-]+", "", title)
    haul.add(
        "",
        (paragraphs(*decided, *rest) or page.body)[:_MAX_RECORD_CHARS],
        Kind.NOTE if is_open else Kind.DECISION,
        title=f"Proposed: {title}" if is_open else title,
        state=state_of(word, Kind.DECISION),
        time=time,
        tags=page.fields.get("tags"),
    )


def _kind_of(text: str) -> Kind:
    from sidecar.capture.extraction.kinds import classify  # It loads NumPy, which a Tab must not wait for.

    return classify(text)[0]
