"""Storing each conversation's summary, and taking out of it what was forgotten. Every call blocks."""

from collections.abc import Sequence
from datetime import datetime

from msgspec.structs import replace

from sidecar.capture.conversation import Conversation
from sidecar.capture.drafts import draft
from sidecar.capture.sessions import summarized
from sidecar.client.hooks.agents import NAMES
from sidecar.model.ids import summary_memory_id
from sidecar.model.memory import WRITTEN_KINDS, Filter, Kind, Memory, Source, State
from sidecar.model.requests import Entry
from sidecar.model.sessions import Label, Summary, is_chat, read_summary, write_summary
from sidecar.model.text import shorten
from sidecar.recall.candidates import Search
from sidecar.recall.search import find
from sidecar.recall.terms import is_distinctive, share_held
from sidecar.service.bank import Bank
from sidecar.service.curating.reconciling import superseded
from sidecar.service.workspace import Workspace

_CONFIDENCE = 0.8
_REPEATS_SHARE = 0.5
_SAID_AGAIN_SHARE = 0.8
_MAX_REPEATS = 100
_NEXT_TURN_WITHIN_S = 15.0  # Embedding a summary costs more than all the rest of its turn.
_QUOTED = "it may have quoted what was forgotten"


def update(workspace: Workspace, conversation: Conversation, time: datetime, now: datetime) -> None:
    if workspace.project is None:
        return
    bank, memory_id = workspace.project.bank, summary_memory_id(conversation.name)
    ids = {name for step in conversation.unsummarized for name in step.memories}
    made = {memory.id: memory for held in workspace.held for memory in held.bank.store.get(ids)}
    with bank.store.lock:
        stored = next(iter(bank.store.get([memory_id])), None)
        # Words that someone gave it, like a choice to archive or forget it, are left to stand.
        is_ours = stored is None or (stored.source, stored.state) == (Source.CONVERSATION, State.ACTIVE)
        is_ours |= stored is not None and is_chat(stored) and stored.state is State.SUPERSEDED
        if is_ours and not bank.store.catalog.is_forgotten(memory_id):
            earlier = read_summary(stored.text if stored else "")
            summary, files = summarized(earlier, stored.files if stored else (), conversation, made)
            if summary != earlier and (summary[Label.AIM] or files):
                memory = _memory(conversation.name, summary, files, time, now)
                memory = replace(memory, origin=_program_of(conversation))
                if _is_anothers(bank, memory):
                    bank.store.retract(memory_id, Source.CONVERSATION)
                    return  # The steps are kept, should it go on to differ.
                if stored:
                    memory = replace(memory, created=stored.created, tags=stored.tags, pinned=stored.pinned)
                bank.write([memory, *_asked_before(bank, memory)], Source.CONVERSATION)
                if conversation.is_rapid and bank.meaning and (head := bank.store.catalog.head(memory_id)):
                    bank.meaning.put_off(head.key, _NEXT_TURN_WITHIN_S)
    conversation.unsummarized.clear()


def conversations_of(bank: Bank, forgotten: Sequence[Memory]) -> set[str]:
    """Those that these came from or were said again in, going by their steps and their summaries."""
    names = set()
    for memory in forgotten:
        if memory.kind in WRITTEN_KINDS:
            names |= {step.conversation for step in bank.store.steps.that_made(memory.id, _MAX_REPEATS)}
        if memory.kind in WRITTEN_KINDS and is_distinctive(memory.text):
            search = Search(memory.text[:1000], _MAX_REPEATS, Filter(kinds=frozenset({Kind.SESSION})))
            hits = find([bank], search, None)
            names |= {
                summary.session
                for summary in bank.store.get(hit.id for hit in hits)
                if summary.session and share_held(memory.text, summary.text) >= _SAID_AGAIN_SHARE
            }
    return names | {memory.session for memory in forgotten if memory.session}


def leave_out(bank: Bank, name: str, forgotten: Sequence[Memory], actor: Source, now: datetime) -> None:
    """Erase from a conversation's summary the lines that repeat these."""
    texts = [text for memory in forgotten for text in (memory.title, memory.text)]
    with bank.store.lock:
        for stored in bank.store.get([summary_memory_id(name)]):
            summary = {
                label: [line for line in lines if not any(_repeats(line, text) for text in texts)]
                for label, lines in read_summary(stored.text).items()
            }
            bank.store.begin_erasure()
            if stored.source is Source.CONVERSATION:
                if not (summary[Label.AIM] or summary[Label.THEN] or stored.files):
                    bank.store.retract(stored.id, actor, reason=_QUOTED)
                    return
                memory = _memory(name, summary, stored.files, stored.time, now)
                kept = {
                    name: getattr(stored, name)
                    for name in ("state", "created", "tags", "pinned", "origin", "successor")
                }
                bank.write([replace(memory, **kept)], actor, _QUOTED)
            # Its earlier versions go in any case, since they may have the words.
            bank.store.versions.drop_earlier(stored.id)


def _repeats(line: str, text: str) -> bool:
    return max(share_held(line, text), share_held(text, line)) >= _REPEATS_SHARE


def _memory(name: str, summary: Summary, files: tuple[str, ...], time: datetime, now: datetime) -> Memory:
    text = write_summary(summary)
    entry = Entry(
        id=summary_memory_id(name),
        title=shorten(text.partition("\n")[0], 120),
        text=text,
        kind=Kind.SESSION,
        source=Source.CONVERSATION,
        confidence=_CONFIDENCE,
        time=time,
        files=files,
        session=name,
    )
    return draft(entry, None, now)


def _program_of(conversation: Conversation) -> str | None:
    """The name of the program that held it, unless that is an agent."""
    return next(
        (step.agent for step in conversation.unsummarized if step.agent and step.agent not in NAMES), None
    )


def _asked_before(bank: Bank, summary: Memory) -> list[Memory]:
    """As superseded. A program may ask one thing all day, and its answers would bury all else on that."""
    if not is_chat(summary):
        return []
    alike = Filter(kinds=frozenset({Kind.SESSION}), title=summary.title)
    requests = [read_summary(summary.text)[label] for label in (Label.AIM, Label.THEN)]
    return [
        superseded(earlier, summary, summary.updated)
        for earlier in bank.store.newest(alike, _MAX_REPEATS)[0]
        if earlier.id != summary.id and is_chat(earlier) and not earlier.pinned
        if [read_summary(earlier.text)[label] for label in (Label.AIM, Label.THEN)] == requests
    ]


def _is_anothers(bank: Bank, summary: Memory) -> bool:
    """Whether the conversation is so far word for word an earlier one, remembered or forgotten."""
    catalog = bank.store.catalog
    twins = set(bank.store.twins_of(summary)) - {summary.id}
    return any(catalog.head(twin) or catalog.is_forgotten(twin) for twin in twins)
