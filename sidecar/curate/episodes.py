"""Folding an editor's events into episodes: one for each stretch of work."""

import posixpath
from collections import Counter
from collections.abc import Iterable, Sequence
from datetime import timedelta

from sidecar.model.events import Event, EventType
from sidecar.model.ids import derived_memory_id
from sidecar.model.memory import Kind, Memory, Source
from sidecar.model.requests import Entry
from sidecar.model.sessions import Label, name_files, read_summary, write_summary
from sidecar.model.text import plural

BREAK = timedelta(minutes=45)
_MIN_SAVES = 5
_MAX_FILES = 40
_MAX_DONE = 6
_FAILING_NAMED = 3
_CONFIDENCE = 0.7


def stretches(events: Iterable[Event]) -> list[list[Event]]:
    """The events, which are in order of time, cut at each break."""
    cut: list[list[Event]] = []
    for event in events:
        if not cut or event.time - cut[-1][-1].time >= BREAK:
            cut.append([])
        cut[-1].append(event)
    return cut


def episode_of(events: Sequence[Event], meanwhile: Sequence[Memory]) -> Entry | None:
    """None for a few saves, or for work that a conversation's summary tells of.

    `meanwhile` has the summaries, fixes and commits of that time.
    """
    saves = [event for event in events if event.type is EventType.SAVE]
    files = [file for file, _ in Counter(save.file for save in saves).most_common(_MAX_FILES)]
    told = {
        file
        for memory in meanwhile
        if memory.session and memory.kind is Kind.SESSION
        for file in memory.files
    }
    if sum(save.file not in told for save in saves) < _MIN_SAVES:
        return None
    done = sorted((memory for memory in meanwhile if memory.kind is not Kind.SESSION), key=lambda m: m.time)
    errors = {event.file: event.diagnostics for event in events if event.type is EventType.DIAGNOSTICS}
    failing = [file for file in files if errors.get(file)][:_FAILING_NAMED]
    folder = posixpath.dirname(posixpath.commonprefix(files)) if len(files) > 1 else files[0]
    minutes = max(1, round((saves[-1].time - saves[0].time) / timedelta(minutes=1)))
    aim = f"Worked in the editor on {folder or plural(len(files), 'file')} for {plural(minutes, 'minute')}"
    summary = read_summary("") | {
        Label.AIM: [aim],
        Label.FILES: [name_files(files)],
        Label.DONE: [memory.title for memory in done[-_MAX_DONE:]],
        Label.FAILING: [f"errors in {', '.join(failing)}"] if failing else [],
    }
    return Entry(
        id=derived_memory_id(f"episode {events[0].id}"),
        title=f"{Label.AIM}: {aim}",
        text=write_summary(summary),
        kind=Kind.SESSION,
        source=Source.EDITOR,
        confidence=_CONFIDENCE,
        time=saves[-1].time,
        files=tuple(files),
        sources=tuple(memory.id for memory in done[-_MAX_DONE:]),
    )
