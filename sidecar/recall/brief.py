"""The brief: what an agent should know before it starts, within a token budget."""

from collections.abc import Sequence
from datetime import datetime

from msgspec import Struct
from msgspec.structs import replace

from sidecar.client.wrapper import MAX_TOKENS, MIN_TOKENS, RULES, lay_out
from sidecar.model.focus import Focus
from sidecar.model.ids import is_memory_id
from sidecar.model.memory import RULE_KINDS, Filter, Kind, Memory, Source, State
from sidecar.model.results import Brief, Hit
from sidecar.model.sessions import is_chat
from sidecar.model.standings import Standings
from sidecar.model.text import count_tokens, shorten
from sidecar.recall.instructions import IsKnown, nothing_known
from sidecar.recall.render import escape, hit_line, memory_line
from sidecar.recall.summary import where_work_stopped
from sidecar.store.memories import Store

MIN_BUDGET_TOKENS = MIN_TOKENS


class _Section(Struct, frozen=True):
    heading: str
    kinds: frozenset[Kind]
    most: int
    source: Source | None = None
    only_pinned: bool = False


class Item(Struct, frozen=True):
    heading: str
    id: str
    """The memory's or, for a line that is no memory, the line itself."""
    line: str
    memory: Memory | None = None
    words: str = ""
    """What the line has in place of the memory's summary."""


class Situation(Struct, frozen=True, kw_only=True):
    """What the brief is for."""

    relevant: Sequence[Hit] = ()
    at_hand: Sequence[Memory] = ()
    """Those about the files and errors in the editor."""
    focus: Focus = Focus()
    standings: Standings
    is_known: IsKnown = nothing_known
    """Whether the reader has a memory's point from elsewhere."""


_RELEVANT = "Relevant to the task"
_IN_THE_EDITOR = "In the editor now"
_ERRORS_SHOWN = 3
_FILES_SHOWN = 5
_MAX_LOOKED_AT = 500
_MOST_FROM_PACKS = 10
# Only the user's own words are rules. The same thing from an agent or a file is a claim.
_RULES = _Section(RULES, RULE_KINDS, 200, Source.USER)
_PINNED = _Section("Pinned", frozenset(Kind), 50, only_pinned=True)
_CONVENTIONS = _Section("Conventions", RULE_KINDS, 200)
_STOPPED = _Section("Where work stopped", frozenset({Kind.SESSION}), 10)
_STOPPED_WIDTHS = (1100, 500, 400)
_SECTIONS = [
    _Section("Open tasks", frozenset({Kind.TASK}), 10),
    _STOPPED,
    _Section("Decisions", frozenset({Kind.DECISION}), 10),
    _Section("Risks", frozenset({Kind.RISK}), 10),
    _Section("Commands", frozenset({Kind.COMMAND}), 10),
    _Section("Facts", frozenset({Kind.FACT}), 10),
    _Section("Knowledge cards", frozenset({Kind.CARD}), 5),
    _Section("Recent notes", frozenset({Kind.NOTE}), 5),
    _Section("Recent fixes", frozenset({Kind.FIX}), 3),
    _Section("Recent commits", frozenset({Kind.COMMIT}), 5),
]
ROLES = {
    "architect": {Kind.DECISION, Kind.FACT, Kind.RISK},
    "reviewer": {Kind.RISK, Kind.DECISION, Kind.FIX},
    "tester": {Kind.COMMAND, Kind.FIX, Kind.RISK},
}


def compose(
    stores: Sequence[Store],
    situation: Situation,
    role: str,
    budget_tokens: int,
    now: datetime,
    notices: Sequence[str] = (),
) -> Brief:
    """Its text is empty if there is nothing to say. The notices go inside it."""
    budget_tokens = min(budget_tokens, MAX_TOKENS) - count_tokens("\n".join(notices))
    items, total = choose(stores, situation, role, budget_tokens, now)
    ids = [item.id for item in items if is_memory_id(item.id)]
    omitted = max(0, total - len(ids))
    text = lay_out([(item.heading, item.line) for item in items], omitted, notices)
    return Brief(text=text, ids=ids, tokens=count_tokens(text), omitted=omitted)


def choose(
    stores: Sequence[Store], situation: Situation, role: str, budget_tokens: int, now: datetime
) -> tuple[list[Item], int]:
    """What fits, and how many memories there are in all.

    Rules and what is pinned first, then what bears on the work in hand, then the newest of each kind.
    """
    conventions = _newest(stores, _CONVENTIONS, situation)
    rules = [
        _item(section.heading, memory, now)
        for section in (_RULES, _PINNED)
        for memory in _newest(stores, section, situation)
    ]
    matches = [Item(_RELEVANT, hit.id, hit_line(hit, now)) for hit in situation.relevant]
    matches += _editor_items(situation.focus) + [
        _item(_IN_THE_EDITOR, memory, now) for memory in situation.at_hand
    ]
    groups = [[_item(_CONVENTIONS.heading, memory, now) for memory in conventions]]
    favoured = ROLES.get(role, set())
    for section in sorted(_SECTIONS, key=lambda section: not section.kinds & favoured):
        memories = _newest(stores, section, situation)
        items = [_item(section.heading, memory, now) for memory in memories]
        groups.append(_stopped_items(memories, now) if section is _STOPPED else items)

    total = sum(store.catalog.count_kinds().total() for store in stores)
    room = budget_tokens - count_tokens(lay_out([], total))
    chosen: dict[str, Item] = {}
    # Rules may not crowd out the task's matches, nor one long section all the others.
    rule_ids = {rule.id for rule in rules}
    room -= _take(rules, room * 2 // 3 if matches else room, chosen)
    room -= _take([match for match in matches if match.id not in rule_ids], room, chosen)
    room -= _take(rules, room, chosen)
    groups[0] = [item for item in groups[0] if item.id not in rule_ids]
    for depth in (3, None):
        for group in groups:
            room -= _take(group[:depth], room, chosen)
    return list(chosen.values()), total


def _take(items: Sequence[Item], room: int, chosen: dict[str, Item]) -> int:
    """Add to `chosen` the items that fit, returning the tokens that they use."""
    used = 0
    for item in items:
        opens_section = all(other.heading != item.heading for other in chosen.values())
        cost = count_tokens(f"{item.line}\n") + (count_tokens(f"## {item.heading}\n") if opens_section else 0)
        if item.id not in chosen and used + cost <= room:
            chosen[item.id] = item
            used += cost
    return used


def _editor_items(focus: Focus) -> list[Item]:
    lines = [f"Just saved: {', '.join(list(focus.saved)[:_FILES_SHOWN])}"] if focus.saved else []
    errors = [
        f"Error in {file}:{error.line + 1}: {shorten(error.message, 160)}"
        for file, some in focus.errors.items()
        for error in some
    ]
    return [Item(_IN_THE_EDITOR, line, escape(shorten(line, 400))) for line in lines + errors[:_ERRORS_SHOWN]]


def _newest(stores: Sequence[Store], section: _Section, situation: Situation) -> list[Memory]:
    """Packs get only the places that are left, or a large one would crowd out all else."""
    wanted = Filter(
        kinds=section.kinds,
        source=section.source,
        pinned=section.only_pinned or None,
        derived_states=situation.standings.states,
    )
    if section.source or section.only_pinned:
        return _first(stores, wanted, section.most, situation)
    own = _first(stores, replace(wanted, without_packs=True), section.most, situation)
    left = min(section.most - len(own), _MOST_FROM_PACKS)
    return own + (_first(stores, replace(wanted, source=Source.PACK), left, situation) if left else [])


def _first(stores: Sequence[Store], wanted: Filter, most: int, situation: Situation) -> list[Memory]:
    """The newest, with stale ones last."""
    memories = [memory for store in stores for memory in _unknown(store, wanted, most, situation)]
    return sorted(memories, key=lambda m: (m.state is State.ACTIVE, m.time), reverse=True)[:most]


def _unknown(store: Store, wanted: Filter, most: int, situation: Situation) -> list[Memory]:
    """The newest that the reader lacks, however many that it has come before them."""
    limit = most
    while True:
        newest, total = store.newest(wanted, limit)
        found = [
            memory
            for memory in map(situation.standings.apply, newest)
            if not situation.is_known(memory) and (memory.pinned or not is_chat(memory))
        ]
        if len(found) >= most or limit >= min(total, _MAX_LOOKED_AT):
            return found[:most]
        limit *= 4


def _stopped_items(summaries: Sequence[Memory], now: datetime) -> list[Item]:
    """Any editing since, the last conversation, and of those before it first the ones that changed files."""
    editing = [summary for summary in summaries[:1] if summary.source is Source.EDITOR]
    talks = [summary for summary in summaries if summary.source is not Source.EDITOR]
    latest = [*talks[:1], *sorted(talks[1:], key=lambda summary: not summary.files)][: 3 - len(editing)]
    # The most room goes to the latest conversation that changed files.
    by_room = [*sorted(latest, key=lambda summary: not summary.files), *editing]
    widths = dict(zip(by_room, _STOPPED_WIDTHS, strict=False))
    return [
        _item(_STOPPED.heading, summary, now, where_work_stopped(summary, widths[summary]))
        for summary in editing + latest
    ]


def _item(heading: str, memory: Memory, now: datetime, words: str = "") -> Item:
    words = memory.title if memory.kind is Kind.CARD else words  # Its lines are memories of their own.
    return Item(heading, memory.id, memory_line(memory, now, words), memory, words)
