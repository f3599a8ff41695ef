"""Ranking: each candidate's signals, weighed by value. Fusing ranks does worse than words alone on code."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence

import numpy as np
from msgspec import Struct
from msgspec.structs import replace

from sidecar.embed.encoder import Encoder
from sidecar.model.focus import Focus
from sidecar.model.memory import WRITTEN_KINDS, Filter, Kind, Memory, State
from sidecar.model.results import Hit
from sidecar.model.standings import Standings
from sidecar.recall.bm25 import Scores
from sidecar.recall.candidates import Candidates, Gathered, Search, Searchable, gather
from sidecar.recall.floor import Floor
from sidecar.recall.graph.signal import with_link
from sidecar.recall.reasons import reasons_for
from sidecar.recall.render import with_summaries
from sidecar.recall.signals import combine, weighed
from sidecar.recall.terms import words_matching
from sidecar.recall.wording import is_understood
from sidecar.store.catalog import Head, Mask
from sidecar.store.memories import Store

_STALE_FACTOR = 0.6
_WITHOUT_CODE_FACTOR = 0.7
_LIFTABLE = 15
_FILE_LIFT = 0.5
_ERROR_LIFT = 0.8
_REPEAT_LIFT = 0.05
_REPEATS_COUNTED = 4
# A hit below all these is marked weak.
_STRONG_KEYWORD = 0.25
_STRONG_COVER = 0.7
_STRONG_COSINE = 0.3
_STRONG_NEARNESS = 0.99


class _Ranked(Struct, frozen=True, gc=False):
    store: Store
    head: Head
    score: float
    weak: bool
    among: Candidates
    place: int


def find(
    banks: Sequence[Searchable], search: Search, encoder: Encoder | None, focus: Focus = Focus()
) -> list[Hit]:
    """The best hits, best first. Without an encoder, by keyword alone."""
    gathered = gather(banks, search, encoder)
    trusts_cosine = encoder is not None and is_understood(encoder, search.query)
    floor = None
    if search.is_unasked:
        kinds = sum((bank.store.catalog.count_kinds() for bank in banks), Counter[Kind]())
        floor = Floor(search.query, kinds, trusts_cosine=trusts_cosine)
    # What a memory is about shows only once it is read, so a few more are read than are asked for.
    count = search.limit + (_LIFTABLE if focus.files else 0)
    is_code_found = not all(candidates.lacks_code.all() for candidates in gathered.by_bank)
    ranked: list[_Ranked] = []
    for candidates in gathered.by_bank:
        scores = with_link(combine(candidates.signals, gathered.scales), candidates.link)
        if is_code_found:
            scores[candidates.lacks_code] *= _WITHOUT_CODE_FACTOR
        is_strong = _is_strong(candidates, trusts_cosine)
        best = _ranked(candidates, scores, is_strong, search.wanted, len(scores) if floor else count, floor)
        ranked += _one_of_history(list(best)) if floor else best
    ranked.sort(key=lambda one: (one.score, one.head.time), reverse=True)
    hits = _hits(ranked[:count], gathered.worth, search, focus)
    if not search.explain:
        return hits
    by_id = {one.head.memory: one for one in ranked[:count]}
    return [_explained(hit, by_id[hit.id], gathered, is_code_found) for hit in hits]


def _explained(hit: Hit, one: _Ranked, gathered: Gathered, is_code_found: bool) -> Hit:
    """The score is worked out again, a stage at a time."""
    signals = {name: values[[one.place]] for name, values in one.among.signals.items()}
    combined = combine(signals, gathered.scales)
    linked = float(with_link(combined, one.among.link[[one.place]])[0])
    coded = linked * _WITHOUT_CODE_FACTOR if is_code_found and one.among.lacks_code[one.place] else linked
    stages = {"link": linked, "code": coded, "stale": one.score, "at hand": hit.score}
    return replace(
        hit,
        why=reasons_for(weighed(signals, gathered.scales), float(combined[0]), stages),
        matched=words_matching(f"{hit.title} {hit.summary}", gathered.worth),
    )


def _ranked(
    candidates: Candidates, scores: Scores, is_strong: Mask, wanted: Filter, count: int, floor: Floor | None
) -> Iterator[_Ranked]:
    """At least the best `count`, in no order."""
    admits = floor and floor.over(candidates)
    least = 0.0
    for place in np.argsort(-scores).tolist():
        score = float(scores[place])
        if score <= 0 or score < least:
            return
        head = candidates.store.catalog.head_at(int(candidates.keys[place]))
        if head is None or (admits and not admits(place, head.kind)):
            continue
        if _state_of(head, wanted) is State.STALE:
            score *= _STALE_FACTOR
        elif (count := count - 1) == 0:
            least = score
        yield _Ranked(candidates.store, head, score, not is_strong[place], candidates, place)


def _is_strong(candidates: Candidates, trusts_cosine: bool) -> Mask:
    signals = candidates.signals
    is_strong: Mask = np.maximum(signals["words"], candidates.link) >= _STRONG_KEYWORD
    is_strong |= (signals["cover"] >= _STRONG_COVER) | (signals.get("date", 0) >= _STRONG_NEARNESS)
    return is_strong | (trusts_cosine & ~candidates.lacks_code & (candidates.cosine >= _STRONG_COSINE))


def _one_of_history(ranked: Sequence[_Ranked]) -> list[_Ranked]:
    """Of the commits and conversations, the best alone."""
    history = sorted((one for one in ranked if one.head.kind not in WRITTEN_KINDS), key=lambda one: one.score)
    return [one for one in ranked if one.head.kind in WRITTEN_KINDS] + history[-1:]


def _state_of(head: Head, wanted: Filter) -> State:
    return wanted.derived_states.get(head.memory, head.state) if head.state is State.ACTIVE else head.state


def _lifted(score: float, memory: Memory, standings: Standings, focus: Focus) -> float:
    """Enough to decide between close matches, and never so much that a poor one beats a good one."""
    near = [
        freshness
        for file, freshness in focus.files.items()
        if file in memory.files or memory.id in standings.by_file.get(file, ())
    ]
    repeats = min(memory.repeats, _REPEATS_COUNTED)
    lift = (
        _FILE_LIFT * max(near, default=0) + _ERROR_LIFT * (memory.id in focus.fixes) + _REPEAT_LIFT * repeats
    )
    # The odds are raised, which keeps a score under 1.
    return score * (1 + lift) / (1 + score * lift)


def _hits(ranked: Sequence[_Ranked], worth: Mapping[str, float], search: Search, focus: Focus) -> list[Hit]:
    memories = {
        memory.id: search.standings.apply(memory)
        for store in {one.store for one in ranked}
        for _, memory in store.read(one.head.key for one in ranked if one.store is store)
    }
    hits = [
        Hit(
            id=memory.id,
            title=memory.title,
            summary="",
            kind=memory.kind,
            state=memory.state,
            score=round(_lifted(one.score, memory, search.standings, focus), 4),
            weak=one.weak,
            scope=memory.scope,
            source=memory.source,
            time=memory.time,
            files=memory.files,
            ref=memory.ref,
            origin=memory.origin,
            author=memory.author,
            pinned=memory.pinned,
            note=memory.note,
            repeats=memory.repeats,
        )
        for one in ranked
        if (memory := memories.get(one.head.memory))
    ]
    hits.sort(key=lambda hit: hit.score, reverse=True)
    return with_summaries(hits[: search.limit], memories, worth)
