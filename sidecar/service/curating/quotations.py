"""Taking erased words out of the memories that quote them. Hold the store's lock."""

from collections.abc import Sequence
from datetime import datetime

from msgspec.structs import replace

from sidecar.capture.drafts import revise
from sidecar.model.memory import WRITTEN_KINDS, Kind, Memory, Source
from sidecar.model.requests import Update
from sidecar.service.bank import Bank

_QUOTED = "it quoted what was forgotten"


def take_out(
    bank: Bank, erased: Sequence[Memory], phrases: Sequence[str], actor: Source, now: datetime
) -> list[str]:
    """Returns the memories that stay although they have the words, or were merged from them."""
    store, ids, left = bank.store, {memory.id for memory in erased}, []
    citing = store.versions.citing(ids)
    for memory in store.get(citing.union(*map(store.versions.holding, phrases)) - ids):
        if memory.kind is Kind.COMMIT:
            continue
        store.begin_erasure()
        if memory.kind is Kind.CARD and memory.source is Source.SIDECAR:
            store.retract(memory.id, actor, reason=_QUOTED)
        elif memory.kind not in WRITTEN_KINDS:
            _cut_lines(bank, memory, erased, phrases, actor, now)
        elif memory.id in citing:
            left += [] if _unmerge(bank, memory, erased, phrases, actor, now) else [memory.id]
        else:
            for phrase in phrases:
                store.versions.drop_earlier(memory.id, phrase)
            left += [memory.id] if _holds(memory.titled_text, phrases) else []
    return left


def _cut_lines(
    bank: Bank,
    summary: Memory,
    erased: Sequence[Memory],
    phrases: Sequence[str],
    actor: Source,
    now: datetime,
) -> None:
    cited = [memory for memory in erased if memory.id in summary.sources]
    marks = [*phrases, *(memory.id for memory in erased), *(memory.title for memory in cited)]
    text = "\n".join(line for line in summary.text.split("\n") if not _holds(line, marks))
    if text.strip():
        _rewrite(bank, summary, text, marks, actor, now)
    else:
        bank.store.retract(summary.id, actor, reason=_QUOTED)


def _unmerge(
    bank: Bank, merged: Memory, erased: Sequence[Memory], phrases: Sequence[str], actor: Source, now: datetime
) -> bool:
    """Only the very words are cut, since the rest is another memory's. Says whether that cleared it."""
    text = merged.text
    for part in (memory for memory in erased if memory.id in merged.sources):
        text = text.replace(f"\n\n{part.text}", "").replace(part.text, "")
    text = text if text.strip() else merged.text
    is_part = any(memory.successor == merged.id for memory in erased)
    _rewrite(bank, merged, text, [*phrases, *(memory.id for memory in erased)], actor, now)
    return not _holds(text, phrases) and (text != merged.text or not is_part)


def _rewrite(
    bank: Bank, memory: Memory, text: str, marks: Sequence[str], actor: Source, now: datetime
) -> None:
    update = Update(id=memory.id, text=text, title="" if _holds(memory.title, marks) else None)
    cleared = replace(revise(memory, update, memory.source, None, now), updated=now)
    bank.write(
        [replace(cleared, sources=tuple(name for name in memory.sources if name not in marks))],
        actor,
        _QUOTED,
    )
    bank.store.versions.drop_earlier(memory.id)


def _holds(text: str, phrases: Sequence[str]) -> bool:
    return any(phrase in text for phrase in phrases)
