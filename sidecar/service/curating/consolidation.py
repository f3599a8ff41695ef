"""Moving what is known up the tiers, and clearing out what is spent. Blocks, and is safe to repeat."""

from collections import defaultdict
from collections.abc import Sequence
from contextlib import suppress
from datetime import UTC, datetime, timedelta

from msgspec.structs import replace

from sidecar.capture.conversation import Conversation, prefix_of
from sidecar.capture.drafts import draft
from sidecar.client.hooks.breaches import breaks
from sidecar.client.hooks.step import TERMINAL
from sidecar.curate.episodes import BREAK, episode_of, stretches
from sidecar.curate.recurrence import CONVERSATIONS, recurring_procedures, recurring_statements
from sidecar.model.errors import InvalidInput
from sidecar.model.memory import (
    EVERY_STATE,
    FOREIGN_SOURCES,
    WRITTEN_KINDS,
    Filter,
    Kind,
    Memory,
    Source,
    State,
)
from sidecar.model.requests import Entry
from sidecar.model.results import Consolidated
from sidecar.model.settings import Settings
from sidecar.recall.guard import rules_in
from sidecar.recall.neighbours import neighbours
from sidecar.recall.terms import share_held
from sidecar.service.bank import Bank
from sidecar.service.curating import cards
from sidecar.service.curating.fading import fade
from sidecar.service.curating.reconciling import reconcile
from sidecar.service.leaps import is_clock_believed
from sidecar.service.listening import summaries
from sidecar.service.sieve import Outcome
from sidecar.service.workspace import Workspace
from sidecar.store.memories import Store

_FOLDED = "events folded until"
_SUMMARIZED = "conversations summed up until"
_COMPACTED = "compacted"
_COMPACT_EVERY = timedelta(days=7)
_MAX_EVENTS = 50_000
_MAX_STEPS = 10_000
_MAX_MEANWHILE = 200
_NEIGHBOURS = 5
_KNOWN_SHARE = 0.75
_PROMOTED = "it came up again and again"
_EPOCH = datetime.fromtimestamp(0, UTC)


def consolidate(workspace: Workspace, settings: Settings, now: datetime, *, is_asked: bool) -> Consolidated:
    """For the workspace's project or, if it has none, for the user scope."""
    bank, done = workspace.held[0].bank, Consolidated()
    if workspace.project is not None:
        done.episodes = _sum_up_conversations(workspace, now) + _fold_editing(bank, now)
        steps = bank.store.steps.that_say_or_run(_MAX_STEPS)
        done.facts = _add_recurring(workspace, list(recurring_statements(steps)), now)
        rules = rules_in(workspace.stores, workspace.standings)
        allowed = [
            entry
            for jobs, entry in recurring_procedures(steps)
            if not any(breaks(job, bans) for job in jobs for _, bans in rules)
        ]
        done.procedures = _add_recurring(workspace, allowed, now)
    done.facts += _promote_notes(bank, now)
    may_discard = is_asked or is_clock_believed(bank.store, now)
    done.faded = fade(bank, now) if settings.curate.fade and may_discard else 0
    done.cards = cards.gather(bank, workspace.standings, now)
    if may_discard:
        expiry = settings.capture.expiry(now)
        done.expired_events = bank.store.events.expire(expiry)
        _compact(bank.store, expiry, now, is_asked=is_asked)
    return done


def _marked(store: Store, mark: str, now: datetime) -> datetime:
    """One that lies ahead is from before the clock was set back, and would hold up the work until then."""
    time = store.marked_time(mark) or _EPOCH
    return time if time <= now else _EPOCH


def _set_mark(store: Store, mark: str, time: datetime) -> None:
    store.write_marks({mark: time.isoformat()})


def _sum_up_conversations(workspace: Workspace, now: datetime) -> int:
    """Those that broke off in the middle of a turn. The rest were summed up as they went."""
    store = workspace.held[0].bank.store
    names = store.steps.unfinished(_marked(store, _SUMMARIZED, now), now - BREAK)
    made = 0
    for name in names:
        with store.lock:
            steps, version = store.steps.of_conversation(prefix_of(name), _MAX_STEPS), store.version
            if steps and steps[-1].agent != TERMINAL:
                summaries.update(workspace, Conversation(name, steps), steps[-1].time, now)
            made += store.version != version
    if names:
        _set_mark(store, _SUMMARIZED, now - BREAK)
    return made


def _fold_editing(bank: Bank, now: datetime) -> int:
    """A stretch that may still go on is folded too, and again as it grows."""
    store, made = bank.store, 0
    with store.lock:
        cut = stretches(store.events.from_editors(_marked(store, _FOLDED, now), _MAX_EVENTS))
        for events in cut:
            since, until = events[0].time.replace(microsecond=0), events[-1].time + BREAK
            wanted = Filter(kinds=frozenset({Kind.SESSION, Kind.FIX, Kind.COMMIT}), since=since, until=until)
            if entry := episode_of(events, store.newest(wanted, _MAX_MEANWHILE)[0]):
                made += _put_episode(bank, draft(entry, None, now))
        if over := [events for events in cut if now - events[-1].time >= 2 * BREAK]:
            _set_mark(store, _FOLDED, over[-1][-1].time)
    return made


def _put_episode(bank: Bank, episode: Memory) -> bool:
    reason = "folded from the editor's events"
    for stored in bank.store.get([episode.id]):
        if (stored.source, stored.state) != (Source.EDITOR, State.ACTIVE) or stored.text == episode.text:
            return False
        grown = replace(episode, created=stored.created, tags=stored.tags, pinned=stored.pinned)
        bank.write([grown], Source.SIDECAR, reason)
        return True
    return bool(bank.add([[episode]], Source.SIDECAR, reason=reason)[Outcome.NEW])


def _add_recurring(workspace: Workspace, entries: Sequence[Entry], now: datetime) -> int:
    bank, added = workspace.held[0].bank, 0
    for entry in entries:
        with suppress(InvalidInput), bank.store.lock:
            memory = draft(entry, None, now)
            # Its steps go when what they say is forgotten, which may have happened since they were read.
            is_attested = bank.store.steps.of_conversation(entry.events[-1], 1)
            if is_attested and not any(_is_known(held.bank, memory) for held in workspace.held):
                reason = f"it recurred in {CONVERSATIONS} conversations or more"
                added += bank.add([[memory]], Source.SIDECAR, reason=reason)[Outcome.NEW]
                reconcile(bank, memory, now)
    return added


def _is_known(bank: Bank, memory: Memory) -> bool:
    """In any state: an agent repeats what it was told, and what was retired must stay so."""
    wanted = Filter(kinds=WRITTEN_KINDS, states=EVERY_STATE)
    return bank.store.was_forgotten(memory) or any(
        share_held(memory.text, other.text) >= (1 if other.source is Source.SIDECAR else _KNOWN_SHARE)
        for other in neighbours(bank, memory.text, wanted, _NEIGHBOURS)
    )


def _promote_notes(bank: Bank, now: datetime) -> int:
    """A note becomes a fact once it has been said or fetched in several conversations, or on several days."""
    store = bank.store
    with store.lock:
        notes = store.heads(Filter(kinds=frozenset({Kind.NOTE})))
        used = {
            head.memory for head in notes if head.source not in FOREIGN_SOURCES and store.uses.of(head.memory)
        }
        sessions: dict[str | None, set[str | None]] = defaultdict(set)
        for memory in store.get(store.succeeded_by(used)):
            sessions[memory.successor].add(memory.session)
        due = [
            replace(note, kind=Kind.FACT, updated=now)
            for note in store.get(used)
            if max(len(store.uses.of(note.id)), len((sessions[note.id] | {note.session}) - {None}))
            >= CONVERSATIONS
            and all(record.reason != _PROMOTED for record in store.audit.of_memory(note.id))
        ]
        for fact in due:
            bank.write([fact], Source.SIDECAR, _PROMOTED)
    return len(due)


def _compact(store: Store, expiry: datetime, now: datetime, *, is_asked: bool) -> None:
    """DuckDB reuses the room of deleted rows but keeps their bytes, and never makes a file smaller."""
    if is_asked or now - _marked(store, _COMPACTED, now) >= _COMPACT_EVERY:
        with store.lock:
            if is_asked or store.mark(_COMPACTED):
                store.begin_compaction()
                store.versions.drop_drafts(expiry)
            _set_mark(store, _COMPACTED, now)
