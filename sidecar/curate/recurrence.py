"""What recurs across conversations: things said again and again, and commands run in the same order."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from itertools import groupby

from sidecar.capture.conversation import suffix_of
from sidecar.capture.extraction.kinds import classify
from sidecar.capture.extraction.sentences import is_request, pieces_of
from sidecar.capture.habits import habit_of
from sidecar.model.memory import Kind, Source
from sidecar.model.requests import Entry
from sidecar.model.steps import Step, StepType
from sidecar.recall.terms import telling_terms

CONVERSATIONS = 3
_MIN_TERMS = 4
_ALIKE = 0.7
_PIECES_OF_A_STEP = 12
_RAREST_TERMS = 3
_MAX_RIVALS = 200
_MAX_COMMANDS = 5
# Of the times that the first command passes, in how many the rest must follow.
_USUALLY = 0.5
_EVENTS_CITED = 5
_CONFIDENCE = 0.6
_LASTING = frozenset({Kind.FACT, Kind.RISK, Kind.DECISION, Kind.COMMAND, Kind.PREFERENCE, Kind.STYLE})
# How the work in hand stands is said in every conversation, and holds in none of the next.
_PROGRESS = (
    r"(?i)\b(?:i|i['’]\w+|you|your|me|now|still|currently|already|done|ready|pass(?:es|ed|ing)?|fail(?:s|ed|ing)"
    r"|green|clean(?:ly)?|succeed\w*|successful\w*|complete\w*|unchanged|no (?:other|further|errors?|changes)"
    r"|(?:was|were|been) \w+ed)\b|^\w+ed\b|已|通过|完成|现在|目前"
)


def recurring_statements(steps: Sequence[Step]) -> Iterator[Entry]:
    """Sentences of prompts and closing messages, each in the words in which it was last said."""
    said = [
        (step, piece.text, terms)
        for step in steps
        if step.text and step.type in (StepType.PROMPT, StepType.STOP) and not step.subagent
        for piece in pieces_of(step.text)[:_PIECES_OF_A_STEP]
        if piece.can_stand and not re.search(_PROGRESS, piece.text) and not is_request(piece.text)
        if len(terms := telling_terms(piece.text)) >= _MIN_TERMS
    ]
    for group in _alike([terms for *_, terms in said]):
        steps_in_it, text = [said[place][0] for place in group], said[group[-1]][1]
        if _recurs(steps_in_it) and (kind := classify(text)[0]) in _LASTING:
            yield _entry(text, kind, steps_in_it)


def recurring_procedures(steps: Sequence[Step]) -> Iterator[tuple[tuple[str, ...], Entry]]:
    """Commands that pass one after another in a turn, with the memory that tells of them."""
    seen: dict[tuple[str, ...], list[Step]] = defaultdict(list)
    for run in _runs(steps):
        for start in range(len(run)):
            for end in range(start, min(start + _MAX_COMMANDS, len(run))):
                seen[tuple(step.job for step in run[start : end + 1])].append(run[end])
    usual = [
        jobs
        for jobs, ends in seen.items()
        if len(set(jobs)) == len(jobs) > 1 and len(ends) >= _USUALLY * len(seen[jobs[:1]]) and _recurs(ends)
    ]
    for jobs in usual:
        if not any(set(jobs) < set(longer) for longer in usual):
            text = f"These are usually run in this order: {', then '.join(f'`{job}`' for job in jobs)}."
            yield jobs, _entry(text, Kind.COMMAND, seen[jobs])


def _recurs(steps: Sequence[Step]) -> bool:
    """A turn that is played again in another conversation counts once."""
    return min(len({step.session for step in steps}), len(set(map(suffix_of, steps)))) >= CONVERSATIONS


def _entry(text: str, kind: Kind, steps: Sequence[Step]) -> Entry:
    events = tuple(step.id for step in steps[-_EVENTS_CITED:])
    return Entry(
        text=text,
        kind=kind,
        source=Source.SIDECAR,
        confidence=_CONFIDENCE,
        time=steps[-1].time,
        events=events,
    )


def _alike(texts: Sequence[frozenset[str]]) -> list[list[int]]:
    """Groups of places. Each text joins the first that is like it, of those that share a rare term."""
    counts = Counter(term for terms in texts for term in terms)
    groups: dict[int, list[int]] = {}
    firsts: dict[str, list[int]] = defaultdict(list)
    for place, terms in enumerate(texts):
        shared = [term for term in terms if counts[term] >= CONVERSATIONS]
        rarest = sorted(shared, key=lambda term: (counts[term], term))[:_RAREST_TERMS]
        rivals = sorted({first for term in rarest for first in firsts[term][-_MAX_RIVALS:]})
        first = next((other for other in rivals if _are_alike(terms, texts[other])), place)
        groups.setdefault(first, []).append(place)
        for term in rarest if first == place else ():
            firsts[term].append(place)
    return [group for group in groups.values() if len(group) >= CONVERSATIONS]


def _are_alike(one: frozenset[str], other: frozenset[str]) -> bool:
    is_other_number = any(term.isdigit() for term in one ^ other)
    return len(one & other) >= _ALIKE * len(one | other) and not is_other_number


def _runs(steps: Sequence[Step]) -> Iterator[list[Step]]:
    """The commands that passed in each turn. One that is run twice over counts once."""
    for _, conversation in groupby(sorted(steps, key=lambda step: step.session), lambda step: step.session):
        for is_command, turn in groupby(conversation, lambda step: bool(step.job)):
            passed = (step for step in turn if is_command and step.failed is False and habit_of(step.job))
            yield [list(same)[-1] for _, same in groupby(passed, lambda step: step.job)]
