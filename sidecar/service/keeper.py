"""Storing fixes: one memory for each edit, whichever editors and servers report it."""

import threading
from collections.abc import Mapping, Sequence
from contextlib import suppress
from datetime import datetime
from pathlib import Path

from msgspec import Struct
from msgspec.structs import replace

from sidecar.capture.checkout import Checkout
from sidecar.capture.drafts import draft
from sidecar.capture.fixes import Fix, describe, enclosing_symbol, merged
from sidecar.capture.sources import came_from_git, read_head
from sidecar.capture.syntax import Outline
from sidecar.capture.tracker import WITHDRAWAL_WINDOW
from sidecar.curate.anchors import anchor_to
from sidecar.curate.confirmation import confirming_commit
from sidecar.model.errors import InvalidInput
from sidecar.model.memory import MAX_FILES, Memory, Source
from sidecar.service.bank import Bank

_DOUBT_LEFT_BY_A_REPEAT = 0.7


class _Kept(Struct, eq=False):
    """What was done about one edit."""

    parts: list[Fix]
    files: dict[Path, str]
    memory: Memory
    """As it was written."""
    repeated: Memory | None
    """The fix that it repeats, as that was before."""


class FixKeeper:
    """Safe for several threads. Every call blocks."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._recent: list[_Kept] = []

    def keep(self, bank: Bank, checkout: Checkout, fixes: Sequence[Fix], files: Mapping[Path, str]) -> None:
        """`files` names the paths that may be captured."""
        with self._lock:
            self._recent = [
                kept for kept in self._recent if fixes[0].time - kept.parts[0].time <= WITHDRAWAL_WINDOW
            ]
            for fix in merged(fixes):
                parts = [part for part in fixes if part.is_one_with(fix)]
                if kept := next(
                    (kept for kept in self._recent if any(map(fix.is_one_with, kept.parts))), None
                ):
                    kept.parts += parts
                    kept.files |= files
                    _rewrite(bank, checkout, kept, fix.time)
                elif came_from_git(checkout, files[fix.path], fix.after, by_editor=fix.save.by_editor):
                    continue
                elif memory := _memory_of(checkout, fix, files):
                    self._recent.append(_Kept(parts, dict(files), *_add(bank, memory)))

    def withdraw(self, bank: Bank, checkout: Checkout, fixes: Sequence[Fix], now: datetime) -> None:
        with self._lock:
            for kept in [kept for kept in self._recent if any(fix in kept.parts for fix in fixes)]:
                kept.parts = [part for part in kept.parts if part not in fixes]
                if kept.parts:
                    _rewrite(bank, checkout, kept, now)
                else:
                    self._recent.remove(kept)
                    _take_back(bank, checkout, kept, now)


def _add(bank: Bank, fix: Memory) -> tuple[Memory, Memory | None]:
    """Returns what was written, and the fix that it repeats as that was before."""
    with bank.store.lock:
        if repeated := _repeated_by(bank, fix):
            fix = _strengthened(repeated, fix)
            bank.write([fix], Source.EDITOR)
        else:
            bank.add([[fix]], Source.EDITOR)
    return fix, repeated


def _take_back(bank: Bank, checkout: Checkout, kept: _Kept, now: datetime) -> None:
    # Leaving the branch that has the fix takes the edit away too, and is no undo.
    if kept.repeated is None and confirming_commit(checkout, kept.memory):
        return
    with bank.store.lock:
        if bank.store.get([kept.memory.id]) != [kept.memory]:
            return  # It has been edited, repeated or forgotten since.
        if kept.repeated is None:
            bank.store.retract(kept.memory.id, Source.EDITOR)
        else:
            bank.write([replace(kept.repeated, updated=now)], Source.EDITOR)


def _memory_of(checkout: Checkout, fix: Fix, files: Mapping[Path, str]) -> Memory | None:
    with suppress(InvalidInput):
        if entry := describe(fix, files):
            assert entry.grounds is not None
            outline, path = Outline(fix.path.name, fix.after), enclosing_symbol(fix)
            symbol = next((symbol for symbol in outline.symbols if symbol.path == path), outline.whole)
            branch, head = read_head(checkout)
            grounds = replace(
                entry.grounds, branch=branch, head=head, anchors=(anchor_to(files[fix.path], symbol),)
            )
            return draft(replace(entry, grounds=grounds), None, fix.time)
    return None


def _rewrite(bank: Bank, checkout: Checkout, kept: _Kept, now: datetime) -> None:
    """Have the memory tell of all the errors that the edit is now known to have cleared."""
    new = None if kept.repeated else _memory_of(checkout, merged(kept.parts)[0], kept.files)
    with bank.store.lock:
        for stored in bank.store.get([kept.memory.id]):
            if new and stored.text == kept.memory.text != new.text and not stored.repeats:
                said = {name: getattr(new, name) for name in ("title", "text", "files", "events", "grounds")}
                kept.memory = replace(stored, updated=now, **said)
                bank.write([kept.memory], Source.EDITOR)


def _repeated_by(bank: Bank, fix: Memory) -> Memory | None:
    remedy = fix.remedy
    assert remedy is not None
    same = [
        memory_id
        for memory_id, other in bank.store.grounds.remedies().items()
        if other.pattern == remedy.pattern and not set(other.signatures).isdisjoint(remedy.signatures)
    ]
    return next(iter(bank.store.get(same[:1])), None)


def _strengthened(fix: Memory, repeat: Memory) -> Memory:
    """It now stands on the latest code that had it, so a fix in use does not go stale."""
    assert fix.remedy and repeat.grounds
    remedy = replace(fix.remedy, repeats=fix.repeats + 1)
    return replace(
        fix,
        confidence=round(1 - (1 - fix.confidence) * _DOUBT_LEFT_BY_A_REPEAT, 3),
        files=tuple(dict.fromkeys(fix.files + repeat.files))[:MAX_FILES],
        grounds=replace(repeat.grounds, remedy=remedy),
        updated=repeat.updated,
    )
