"""The one door into a store: every memory is checked, tidied and redacted here."""

import os
import posixpath
import re
from collections.abc import Iterable, Sequence
from datetime import datetime
from pathlib import Path

import msgspec
from msgspec.structs import replace

from sidecar.client.redaction import PRIVATE, SECRET, redact
from sidecar.model.errors import InvalidInput
from sidecar.model.grounds import Grounds
from sidecar.model.ids import is_memory_id, new_memory_id
from sidecar.model.memory import (
    MAX_FILES,
    MAX_NAME_CHARS,
    MAX_TAGS,
    MAX_TEXT_CHARS,
    MAX_TITLE_CHARS,
    Kind,
    Memory,
    Source,
    State,
)
from sidecar.model.requests import Entry, Update
from sidecar.model.text import map_strings, shorten, storable, valid_unicode

_DERIVED_TITLE_WIDTH = 100
_MAX_TAG_CHARS = 60
_MAX_ORIGIN_CHARS = 60
_MAX_AUTHOR_CHARS = 40
_FIELDS = {item: f"{item}s" for item in ("file", "tag", "commit", "event", "source", "need")}
_NOT_IN_A_TAG = re.compile(r"[^\w.+#/:@]+")
_NOT_IN_AN_ORIGIN = re.compile(r"[^\w./-]")
_NOT_IN_AN_AUTHOR = re.compile(r"[^\w.@'-]+")
_FIRST_SENTENCE = re.compile(r".{15,}?(?:(?<!\be\.g)(?<!\bi\.e)(?<!\bvs)[.!?](?=\s)|[。！？])")


def draft(entry: Entry, root: Path | None, now: datetime) -> Memory:
    """A memory from an entry. Paths under `root` become relative to it."""
    if entry.id is not None and not is_memory_id(entry.id):
        raise InvalidInput("`id` is not one of sidecar's; put another system's id in `ref`", "id")
    text = _text(entry.text)
    return Memory(
        id=entry.id or new_memory_id(),
        title=_title(entry.title or "") or derive_title(text),
        text=text,
        kind=entry.kind,
        state=entry.state,
        scope=entry.scope,
        source=entry.source,
        confidence=entry.confidence,
        time=entry.time or now,
        created=entry.created or now,
        updated=entry.updated or now,
        files=_files(entry.files, root),
        commits=_names(entry.commits, "commit"),
        events=_names(entry.events, "event"),
        ref=entry.ref and _name(entry.ref, "ref"),
        session=entry.session and _name(entry.session, "session"),
        grounds=entry.grounds and checked_grounds(entry.grounds),
        tags=checked_tags(entry.tags),
        pinned=entry.pinned,
        successor=entry.successor and _ids([entry.successor], "successor")[0],
        sources=_ids(entry.sources, "source"),
        origin=entry.origin and _origin(entry.origin),
        author=checked_author(entry.author or "") or None,
        needs=_ids(entry.needs, "need"),
    )


def revise(memory: Memory, update: Update, actor: Source, root: Path | None, now: datetime) -> Memory:
    """The memory with the update applied, or the same object if that changes nothing."""
    text = memory.text if update.text is None else _text(update.text)
    if update.title is not None:
        title = _title(update.title) or derive_title(text)
    else:
        title = derive_title(text) if memory.title == derive_title(memory.text) else memory.title
    revised = replace(
        memory,
        text=text,
        title=title,
        kind=update.kind or memory.kind,
        state=update.state or memory.state,
        files=memory.files if update.files is None else _files(update.files, root),
        tags=memory.tags if update.tags is None else checked_tags(update.tags),
        pinned=memory.pinned if update.pinned is None else update.pinned,
        needs=memory.needs if update.needs is None else update.needs,
        successor=memory.successor if update.state in (None, State.SUPERSEDED) else None,
    )
    if revised.state is State.CLOSED and revised.kind is not Kind.TASK:
        raise InvalidInput(
            f"only a task can be closed, and this is a {revised.kind}; archive it instead", "state"
        )
    if revised == memory:
        return memory
    # Whoever changes what a memory says answers for it: an agent cannot write in the user's name.
    if (text, title, revised.kind) != (memory.text, memory.title, memory.kind):
        pinned = revised.pinned and (actor in (Source.USER, memory.source) or bool(update.pinned))
        revised = replace(revised, source=actor, origin=None, author=None, pinned=pinned)
    return replace(revised, updated=now)


def derive_title(text: str) -> str:
    line = text[:1000].strip().split("\n", 1)[0]
    sentence = _FIRST_SENTENCE.match(line)
    return shorten(sentence[0] if sentence else line, _DERIVED_TITLE_WIDTH)


def was_redacted(memory: Memory, given: str) -> bool:
    stored = f"{memory.title} {memory.text}"
    return any(marker in stored and marker not in given for marker in (SECRET, PRIVATE))


def relative_path(path: str, root: Path | None) -> str:
    """With forward slashes, and relative to the root if it lies there."""
    if root is not None and os.path.isabs(path):
        top = valid_unicode(str(root))  # As the path may have been made on its way here.
        for spelling in (Path(valid_unicode(one)) for one in (path, os.path.realpath(path))):
            if spelling.is_relative_to(top):
                path = spelling.relative_to(top).as_posix()
                break
    return posixpath.normpath(valid_unicode(path).replace("\\", "/"))


def checked_grounds(grounds: Grounds) -> Grounds:
    cleaned = map_strings(msgspec.to_builtins(grounds), lambda text: redact(storable(text))[:MAX_NAME_CHARS])
    return msgspec.convert(cleaned, Grounds)


def checked_tags(tags: Iterable[str]) -> tuple[str, ...]:
    """In lower case, with a dash for each space, sorted."""
    words = (_NOT_IN_A_TAG.sub("-", _name(part, "tag").lower()) for tag in tags for part in tag.split(","))
    checked = sorted({tag for word in words if (tag := word.lstrip("#-")[:_MAX_TAG_CHARS].rstrip("-"))})
    if len(checked) > MAX_TAGS:
        raise InvalidInput(
            f"a memory can have at most {MAX_TAGS} tags, and this has {len(checked):,}", "tags"
        )
    return tuple(checked)


def checked_author(name: str) -> str:
    """Like an origin, it stands among a memory's labels."""
    return name and _NOT_IN_AN_AUTHOR.sub(" ", _name(name, "author"))[:_MAX_AUTHOR_CHARS].strip()


def _ids(ids: Sequence[str], what: str) -> tuple[str, ...]:
    checked = _names(ids, what)
    if not checked == tuple(ids) == tuple(filter(is_memory_id, checked)):
        raise InvalidInput(f"a {what} must be the id of a memory", _FIELDS.get(what, what))
    return checked


def _origin(origin: str) -> str:
    """It stands among a memory's labels, so it must not be able to pass for another."""
    return _NOT_IN_AN_ORIGIN.sub("_", _name(origin, "origin"))[-_MAX_ORIGIN_CHARS:]


def _text(text: str) -> str:
    _check_length(text, MAX_TEXT_CHARS, "text", "the text", "; split it into several memories")
    text = re.sub(r"(?<!\r)\r+\n", "\n", text) if "\r" in text else text
    text = valid_unicode(text).lstrip("\ufeff\n")
    # Indentation of the first line is kept, since the text may be code.
    text = redact(text.strip("\n").rstrip())
    if not text.replace(PRIVATE, "").strip():
        raise InvalidInput(
            "the text is all <private>, so nothing was kept" if text else "the text is empty", "text"
        )
    # A marker can be longer than what it hides, and an export must always import.
    _check_length(text, MAX_TEXT_CHARS, "text", "once redacted, the text")
    return text


def _title(title: str) -> str:
    _check_length(title, MAX_TEXT_CHARS, "title", "the title")
    title = redact(" ".join(valid_unicode(title).split()))
    return title if len(title) <= MAX_TITLE_CHARS else f"{title[: MAX_TITLE_CHARS - 1].rstrip()}…"


def _files(paths: Sequence[str], root: Path | None) -> tuple[str, ...]:
    return tuple(dict.fromkeys(relative_path(path, root) for path in _names(paths, "file")))


def _names(names: Sequence[str], what: str) -> tuple[str, ...]:
    if not names:
        return ()
    given = [kept for name in names if (kept := storable(name).strip())]
    if len(given) > MAX_FILES:
        raise InvalidInput(
            f"a memory can name at most {MAX_FILES} {what}s, and this names {len(given):,}",
            _FIELDS.get(what, what),
        )
    return tuple(_name(name, what) for name in given)


def _name(name: str, what: str) -> str:
    _check_length(name, MAX_NAME_CHARS, _FIELDS.get(what, what), f"a {what}")
    return redact(storable(name))


def _check_length(text: str, limit: int, field: str, what: str, advice: str = "") -> None:
    if len(text) > limit:
        raise InvalidInput(
            f"{what} is too long: {len(text):,} characters, and the limit is {limit:,}{advice}", field
        )
