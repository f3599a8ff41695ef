"""The brief: what an agent should know before it starts, within a token budget."""

from collections.abc import Sequence
from datetime import datetime

from msgspec import Struct

from sidecar.model.focus import Focus
from sidecar.model.ids import is_memory_id
from sidecar.model.memory import Filter, Kind, Memory, Source, State
from sidecar.model.results import Brief, Hit
from sidecar.model.standings import Standings
from sidecar.model.text import count_tokens, plural, shorten
from sidecar.recall.render import escape, hit_line, memory_line, wrap
from sidecar.store.memories import Store

MIN_BUDGET_TOKENS = 50
# Claude Code shows a model only a preview of anything longer than 10,000 characters.
_MAX_TOKENS = 2400


class _Section(Struct, frozen=True):
    heading: str
    kinds: frozenset[Kind]
    most: int


class _Item(Struct, frozen=True):
    heading: str
    id: str
    """The memory's or, for a line that is no memory, the line itself."""
    line: str


class Situation(Struct, frozen=True, kw_only=True):
    """What the brief is for."""

    relevant: Sequence[Hit]
    at_hand: Sequence[Memory]
    """Those about the files and errors in the editor."""
    focus: Focus
    standings: Standings


_RULES = "Standing rules"
_RELEVANT = "Relevant to the task"
_IN_THE_EDITOR = "In the editor now"
_ERRORS_SHOWN = 3
_FILES_SHOWN = 5
_CONVENTIONS = _Section("Conventions", frozenset({Kind.PREFERENCE, Kind.STYLE}), 200)
_SECTIONS = [
    _Section("Open tasks", frozenset({Kind.TASK}), 10),
    _Section("Decisions", frozenset({Kind.DECISION}), 10),
    _Section("Risks", frozenset({Kind.RISK}), 10),
    _Section("Commands", frozenset({Kind.COMMAND}), 10),
    _Section("Facts", frozenset({Kind.FACT}), 10),
    _Section("Recent notes", frozenset({Kind.NOTE, Kind.SESSION}), 5),
    _Section("Recent fixes", frozenset({Kind.FIX}), 3),
    _Section("Recent commits", frozenset({Kind.COMMIT}), 5),
]
ROLES = {
    "architect": {Kind.DECISION, Kind.FACT, Kind.RISK},
    "reviewer": {Kind.RISK, Kind.DECISION, Kind.FIX},
    "tester": {Kind.COMMAND, Kind.FIX, Kind.RISK},
}


def compose(
    stores: Sequence[Store], situation: Situation, role: str | None, budget_tokens: int, now: datetime
) -> Brief:
    """The user's own rules first, then what bears on the work in hand, then the newest of each kind."""
    budget_tokens = min(budget_tokens, _MAX_TOKENS)
    conventions = _newest(stores, _CONVENTIONS, situation.standings)
    # Only the user's own words are rules. The same thing from an agent or a file is a claim.
    rules = [_item(_RULES, memory, now) for memory in conventions if memory.source is Source.USER]
    matches = [_Item(_RELEVANT, hit.id, hit_line(hit, now)) for hit in situation.relevant]
    matches += _editor_items(situation.focus) + [
        _item(_IN_THE_EDITOR, memory, now) for memory in situation.at_hand
    ]
    groups = [[_item(_CONVENTIONS.heading, memory, now) for memory in conventions]]
    favoured = ROLES.get(role or "", set())
    for section in sorted(_SECTIONS, key=lambda section: not section.kinds & favoured):
        groups.append(
            [_item(section.heading, memory, now) for memory in _newest(stores, section, situation.standings)]
        )

    total = sum(store.catalog.count_kinds().total() for store in stores)
    room = budget_tokens - count_tokens(wrap([_footer(total)]))
    chosen: dict[str, _Item] = {}
    # Rules may not crowd out the task's matches, nor one long section all the others.
    rule_ids = {rule.id for rule in rules}
    room -= _take(rules, room * 2 // 3 if matches else room, chosen)
    room -= _take([match for match in matches if match.id not in rule_ids], room, chosen)
    room -= _take(rules, room, chosen)
    groups[0] = [item for item in groups[0] if item.id not in rule_ids]
    for depth in (3, None):
        for group in groups:
            room -= _take(group[:depth], room, chosen)

    lines = []
    for heading in dict.fromkeys(item.heading for item in chosen.values()):
        lines += [f"## {heading}", *(item.line for item in chosen.values() if item.heading == heading)]
    ids = list(filter(is_memory_id, chosen))
    omitted = max(0, total - len(ids))
    if omitted:
        lines.append(_footer(omitted))
    text = wrap(lines or ["Nothing is remembered here yet."])
    return Brief(text=text, ids=ids, tokens=count_tokens(text), omitted=omitted)


def _take(items: Sequence[_Item], room: int, chosen: dict[str, _Item]) -> int:
    """Add to `chosen` the items that fit, returning the tokens that they use."""
    used = 0
    for item in items:
        opens_section = all(other.heading != item.heading for other in chosen.values())
        cost = count_tokens(f"{item.line}\n") + (count_tokens(f"## {item.heading}\n") if opens_section else 0)
        if item.id not in chosen and used + cost <= room:
            chosen[item.id] = item
            used += cost
    return used


def _editor_items(focus: Focus) -> list[_Item]:
    lines = [f"Just saved: {', '.join(list(focus.saved)[:_FILES_SHOWN])}"] if focus.saved else []
    errors = [
        f"Error in {file}:{error.line + 1}: {shorten(error.message, 160)}"
        for file, some in focus.errors.items()
        for error in some
    ]
    return [
        _Item(_IN_THE_EDITOR, line, escape(shorten(line, 400))) for line in lines + errors[:_ERRORS_SHOWN]
    ]


def _newest(stores: Sequence[Store], section: _Section, standings: Standings) -> list[Memory]:
    """Stale ones last."""
    wanted = Filter(kinds=section.kinds, derived_states=standings.states)
    memories = [
        standings.apply(memory) for store in stores for memory in store.newest(wanted, section.most)[0]
    ]
    return sorted(memories, key=lambda memory: (memory.state is State.ACTIVE, memory.time), reverse=True)[
        : section.most
    ]


def _item(heading: str, memory: Memory, now: datetime) -> _Item:
    return _Item(heading, memory.id, memory_line(memory, now))


def _footer(omitted: int) -> str:
    return f"{plural(omitted, 'more memory')} left out; memory_recall searches all."
