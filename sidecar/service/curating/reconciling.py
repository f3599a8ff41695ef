"""Holding a memory against those like it: which one stands, and which pairs need a person. Blocks."""

from collections.abc import Iterable, Sequence
from datetime import datetime

import numpy as np
from msgspec import Struct
from msgspec.structs import replace

from sidecar.curate.pairs.judge import Judgement, Verdict, judge
from sidecar.model.memory import (
    CURRENT_STATES,
    FOREIGN_SOURCES,
    MAX_TAGS,
    RULE_KINDS,
    WRITTEN_KINDS,
    Filter,
    Kind,
    Memory,
    Source,
    State,
)
from sidecar.recall.neighbours import neighbours
from sidecar.recall.terms import share_held
from sidecar.service.bank import Bank
from sidecar.service.leaps import LEAP
from sidecar.store.catalog import Mask
from sidecar.store.memories import Store
from sidecar.store.pairs import Pair

# A fix tells what happened once, and a later one does not make that untrue.
_JUDGED_KINDS = WRITTEN_KINDS - {Kind.FIX}
_NEIGHBOURS = 10
_MAX_IMPORTED = 500
_MAX_QUEUED = 3
_SAME_SUBJECT = 0.6
FOLDED = "says the same as"
"""With the heir's id, it ends the reason of a fold. A copy of the memory in another store needs it too."""
_APART = Judgement(Verdict.APART)


class Reconciled(Struct, kw_only=True):
    memory: Memory
    """As it is now or, if it only restated another, that one."""
    superseded: dict[str, str] = {}
    in_doubt: list[str] = []
    """Those with which it now waits for review."""


def reconcile(
    bank: Bank,
    memory: Memory,
    now: datetime,
    rival: Memory | None = None,
    *,
    is_edit: bool = False,
    among: Mask | None = None,
) -> Reconciled:
    """For a memory just stored. `rival` superseded it before, and now it has been said again.

    An edit may have mended only a typo, so it retires nothing by itself.
    """
    outcome = Reconciled(memory=memory)
    if not is_judged(memory):
        return outcome
    judged = [(rival, _judge(memory, rival))] if rival else []
    judged += [
        (other, judge_pair(other, memory, now))
        for other in neighbours_of(bank, memory, among)
        if not (rival and other.id == rival.id)
    ]
    is_sweeping = sum(judgement.verdict is Verdict.REVERSES for _, judgement in judged) > 1
    # A restatement last, since it may take this memory out of the running.
    for other, judgement in sorted(judged, key=lambda pair: pair[1].verdict is Verdict.RESTATES):
        if is_edit and judgement.verdict is not Verdict.UNSURE:
            judgement = _doubted(judgement, "one was only edited")
        elif (
            is_sweeping
            and judgement.verdict is Verdict.REVERSES
            and share_held(other.text, memory.text) < _SAME_SUBJECT
        ):
            judgement = _doubted(judgement, "it may mean another")
        if judgement.verdict is not Verdict.APART:
            with bank.store.lock:
                _act(bank, outcome, other, judgement, now)
    return outcome


def reconcile_imported(bank: Bank, ids: Sequence[str], now: datetime) -> None:
    """The last of a large import alone. Lines with refs are held only against memories without one."""
    store = bank.store
    nameless = store.select(Filter(kinds=_JUDGED_KINDS, without_ref=True))
    for memory in store.get(ids[-_MAX_IMPORTED:]) if nameless.any() else ():
        reconcile(bank, memory, now, among=nameless if memory.ref else None)


def reconcile_across(bank: Bank, ours: Sequence[str], theirs: Sequence[str], now: datetime) -> None:
    """Two sets, each reconciled within itself. Of large ones, only the last and exact repeats are judged."""
    catalog, judged = bank.store.catalog, bank.store.select(Filter(kinds=_JUDGED_KINDS))
    sides = (
        [h for h in map(catalog.head, ids) if h and judged[h.key : h.key + 1].any()] for ids in (ours, theirs)
    )
    fewer, more = sorted(sides, key=len)
    among, repeated = np.zeros_like(judged), {head.fingerprint for head in more}
    among[[head.key for head in more]] = True
    earlier = [head for head in fewer[:-_MAX_IMPORTED] if head.fingerprint in repeated]
    for memory in bank.store.get(head.memory for head in earlier + fewer[-_MAX_IMPORTED:]):
        reconcile(bank, memory, now, among=among)


def is_judged(memory: Memory) -> bool:
    return memory.kind in _JUDGED_KINDS and memory.state in CURRENT_STATES and not memory.is_planned


def neighbours_of(bank: Bank, memory: Memory, among: Mask | None = None) -> list[Memory]:
    """Those that it is held against, closest first."""
    kinds = frozenset({Kind.TASK}) if memory.kind is Kind.TASK else _JUDGED_KINDS - {Kind.TASK}
    near = neighbours(bank, memory.titled_text, Filter(kinds=kinds), _NEIGHBOURS + 1, among)
    return [other for other in near if not other.is_planned and _are_comparable(bank.store, memory, other)]


def judge_pair(known: Memory, new: Memory, now: datetime) -> Judgement:
    return _judge(*_in_order(known, new, now))


def heir_of(store: Store, memory: Memory) -> Memory | None:
    """The current memory that a superseded one has given way to, however many came between."""
    passed = {memory.id}
    while memory.state is State.SUPERSEDED and memory.successor and memory.successor not in passed:
        passed.add(memory.successor)
        memory = next(iter(store.get([memory.successor])), memory)
        if memory.state in CURRENT_STATES:
            return memory
    return None


def is_folded_into(memory: Memory, heir: Memory) -> bool:
    """Whether it was superseded for saying what the other says, and not for saying otherwise."""
    return memory.id in heir.sources or any(
        _judge(*pair).verdict is Verdict.RESTATES for pair in ((heir, memory), (memory, heir))
    )


def was_ever_folded_into(store: Store, memory: Memory, heir: Memory) -> bool:
    """Though the heir may have been reworded since."""
    reasons = (record.reason for record in store.audit.of_memory(memory.id))
    return any(reason.endswith(f"{FOLDED} {heir.id}") for reason in reasons) or is_folded_into(memory, heir)


def outweighs(one: Memory, other: Memory) -> bool:
    """Of two that say the same, whether the first is the one to keep."""
    weights = [
        (m.source is Source.USER, m.kind in RULE_KINDS, m.kind is not Kind.NOTE, bool(m.files))
        for m in (one, other)
    ]
    return weights[0] > weights[1]


def superseded(memory: Memory, successor: Memory, now: datetime) -> Memory:
    return replace(memory, state=State.SUPERSEDED, successor=successor.id, pinned=False, updated=now)


def inheriting(heir: Memory, others: Iterable[Memory], now: datetime) -> Memory:
    """With the others' tags and pin. The same object if that changes nothing."""
    everyone = [heir, *others]
    tags = tuple(sorted({tag for memory in everyone for tag in memory.tags}))[:MAX_TAGS]
    grown = replace(heir, tags=tags, pinned=any(memory.pinned for memory in everyone))
    return heir if grown == heir else replace(grown, updated=now)


def _are_comparable(store: Store, one: Memory, other: Memory) -> bool:
    has_two_names = one.ref and other.ref and one.ref != other.ref
    is_inherited = one.origin == other.origin == Source.REPOSITORY
    is_drawn = one.id in other.sources or other.id in one.sources
    pair = store.pairs.get(one.id, other.id)
    return not (one.id == other.id or has_two_names or is_inherited or is_drawn or (pair and pair.is_settled))


def _in_order(known: Memory, new: Memory, now: datetime) -> tuple[Memory, Memory]:
    if new.created <= now < known.created - LEAP:  # The clock has been set back since.
        return known, new
    # Two devices that judge one pair must agree, though each knew another half of it first.
    return (known, new) if (known.time, known.created) <= (new.time, new.created) else (new, known)


def _judge(earlier: Memory, later: Memory) -> Judgement:
    """By their words, unless their titles or files suggest that they speak of different things."""
    judgement = judge(earlier.text, later.text)
    titled = earlier.titled_text, later.titled_text
    if titled != (earlier.text, later.text) and earlier.title != later.title:
        with_titles = judge(*titled)
        if judgement.verdict is Verdict.APART:
            judgement = with_titles
        elif with_titles.verdict is not judgement.verdict:
            return _doubted(judgement, "their titles differ")
    if earlier.files and later.files and set(earlier.files).isdisjoint(later.files):
        return _doubted(judgement, "they are about different files")
    return _APART if later.kind is Kind.TASK and judgement.verdict is not Verdict.RESTATES else judgement


def _doubted(judgement: Judgement, why: str) -> Judgement:
    is_reversal = judgement.verdict is Verdict.REVERSES
    return Judgement(Verdict.UNSURE, f"{judgement.reason}, but {why}") if is_reversal else _APART


def _act(bank: Bank, outcome: Reconciled, other: Memory, judgement: Judgement, now: datetime) -> None:
    stored = bank.store.get([other.id, outcome.memory.id])
    # Either may have been changed while they were judged.
    if [m.text for m in stored if m.state in CURRENT_STATES] != [other.text, outcome.memory.text]:
        return
    earlier, later = _in_order(stored[0], stored[1], now)
    if judgement.verdict is Verdict.RESTATES:
        is_unshared = any(one.author and two.origin for one, two in ((earlier, later), (later, earlier)))
        if FOREIGN_SOURCES.isdisjoint((earlier.source, later.source)) and not is_unshared:
            outcome.memory = _fold(bank, earlier, later, now)
        return
    obstacle = _obstacle(earlier, later)
    if judgement.verdict is Verdict.UNSURE or obstacle:
        if len(outcome.in_doubt) < _MAX_QUEUED:
            is_sure = judgement.verdict is Verdict.REVERSES
            reason = f"{judgement.reason}, but {obstacle}" if is_sure else judgement.reason
            bank.store.pairs.put(Pair(earlier.id, later.id, reason, is_settled=False))
            outcome.in_doubt.append(other.id)
        return
    loser, heir = superseded(earlier, later, now), as_heir(later, earlier, now)
    reason = f"reversed by {later.id}: {judgement.reason}"
    bank.write([loser] if heir is later else [loser, heir], Source.SIDECAR, reason)
    if earlier.id == other.id:
        outcome.memory = heir
        outcome.superseded[other.id] = other.title
    else:
        outcome.memory = loser


def _obstacle(earlier: Memory, later: Memory) -> str:
    """Why the later may not retire the earlier without asking."""
    if later.source in FOREIGN_SOURCES:
        return f"the later came with {'a pack' if later.source is Source.PACK else 'the repository'}"
    if earlier.author and later.origin:  # The team would lose the one, and never get the other.
        return "the earlier is a teammate's"
    if (
        later.source is Source.USER
        and not later.origin
        and (later.author == earlier.author or not earlier.pinned)
    ):
        return ""
    if earlier.pinned:
        return "the earlier is pinned"
    is_outranked = earlier.source is Source.USER and later.source is not Source.USER
    return "the earlier is the user's own word" if is_outranked else ""


def as_heir(later: Memory, earlier: Memory, now: datetime) -> Memory:
    """What the user says in place of a rule is a rule, though it may be worded as news."""
    if earlier.source in FOREIGN_SOURCES:
        return later
    heir = inheriting(later, [earlier], now)
    is_rule = earlier.kind in RULE_KINDS and earlier.source is later.source is Source.USER
    is_vague = later.kind is Kind.NOTE != earlier.kind and earlier.kind not in RULE_KINDS
    if is_vague or (is_rule and later.kind not in RULE_KINDS):
        return replace(heir, kind=earlier.kind, updated=now)
    return heir


def _fold(bank: Bank, earlier: Memory, later: Memory, now: datetime) -> Memory:
    """Returns the one that stands: the earlier, unless the later carries more weight."""
    kept, folded = (later, earlier) if outweighs(later, earlier) else (earlier, later)
    heir = kept
    if folded.source in (kept.source, Source.USER):
        heir = inheriting(kept, [folded], now)
        # Said again, it is vouched for against the code as it is now.
        if (
            folded is later
            and kept.anchors
            and kept.anchors != later.anchors
            and later.source is not Source.IMPORT
        ):
            heir = replace(heir, grounds=later.grounds, updated=now)
    heir = replace(heir, pinned=True, updated=now) if folded.pinned and not heir.pinned else heir
    changed = [superseded(folded, kept, now), *([] if heir is kept else [heir])]
    bank.write(changed, Source.SIDECAR, f"{FOLDED} {kept.id}")
    bank.store.uses.add([kept.id], now)
    return heir
