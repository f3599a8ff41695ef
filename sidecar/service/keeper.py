"""Storing fixes: one memory for each edit, whichever editors and servers report it."""

import threading
from collections.abc import Iterable, Mapping, Sequence
from datetime import datetime
from itertools import groupby
from pathlib import Path

from msgspec import Struct
from msgspec.structs import replace

from sidecar.capture.checkout import Checkout
from sidecar.capture.drafts import draft
from sidecar.capture.fixes import Fix, changed_symbol, describe, merged
from sidecar.capture.sources import came_from_git
from sidecar.capture.tracker import WITHDRAWAL_WINDOW, Verdict
from sidecar.curate.anchors import anchor_to, made_here
from sidecar.curate.confirmation import commit_holding, confirmed, confirming_commit
from sidecar.model.errors import InvalidInput
from sidecar.model.memory import CURRENT_STATES, MAX_FILES, Memory, Source, State
from sidecar.model.standings import Standings
from sidecar.service.bank import Bank

_DOUBT_LEFT_BY_A_REPEAT = 0.7
_UNDONE = "the edit was undone"


class _Kept(Struct, eq=False):
    """What was done about one edit."""

    parts: list[Fix]
    files: dict[Path, str]
    seen: Memory
    """The edit as a memory of its own, which a repeat never becomes."""
    memory: Memory
    """As it was written."""
    repeated: Memory | None
    """The fix that it repeats, as that was before."""


class FixKeeper:
    """Safe for several threads. Every call blocks."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._recent: list[_Kept] = []

    def apply(
        self,
        bank: Bank,
        checkout: Checkout,
        verdicts: Sequence[Verdict],
        files: Mapping[Path, str],
        standings: Standings,
        now: datetime,
    ) -> None:
        """`files` names the paths that may be captured."""
        with self._lock:
            self._recent = [kept for kept in self._recent if now - kept.parts[-1].time <= WITHDRAWAL_WINDOW]
            for holds, run in groupby(verdicts, key=lambda verdict: verdict.holds):
                if holds:
                    self._keep(
                        bank, checkout, self._latest(bank, checkout, run, files, now), files, standings
                    )
                else:
                    self._withdraw(bank, checkout, list(run), now)

    def _latest(
        self,
        bank: Bank,
        checkout: Checkout,
        verdicts: Iterable[Verdict],
        files: Mapping[Path, str],
        now: datetime,
    ) -> list[Fix]:
        """The fixes to keep, once the attempts that they replace are withdrawn."""
        fixes: list[Fix] = []
        for verdict in verdicts:
            fix, attempt = verdict.fix, verdict.replaces
            if attempt is not None:
                if _came_from_git(checkout, fix, files):
                    continue
                earlier = [kept.seen for kept in self._recent if attempt in kept.parts]
                if attempt in fixes:
                    fixes.remove(attempt)
                elif earlier and not _is_committed(checkout, earlier[0]):
                    self._withdraw(bank, checkout, [Verdict(attempt, holds=False, is_undone=True)], now)
                else:
                    continue  # Once a fix is committed, later edits to its lines are other work.
            fixes.append(fix)
        return fixes

    def _keep(
        self,
        bank: Bank,
        checkout: Checkout,
        fixes: Sequence[Fix],
        files: Mapping[Path, str],
        standings: Standings,
    ) -> None:
        for fix in merged(fixes):
            parts = [part for part in fixes if part.is_one_with(fix)]
            same = [kept for kept in self._recent if any(map(fix.is_one_with, kept.parts))]
            if same:
                same[0].parts += parts
                same[0].files |= files
                _rewrite(bank, checkout, same[0], fix.time)
            elif not _came_from_git(checkout, fix, files):
                memory = _memory_of(checkout, fix, files)
                if memory is not None:
                    self._recent.append(_Kept(parts, dict(files), memory, *add_fix(bank, memory, standings)))

    def _withdraw(self, bank: Bank, checkout: Checkout, verdicts: Sequence[Verdict], now: datetime) -> None:
        for kept in list(self._recent):
            own = {verdict.fix: verdict.is_undone for verdict in verdicts if verdict.fix in kept.parts}
            if not own:
                continue
            # An undo is a fact about the file. Errors that return say nothing of another server's.
            kept.parts = [] if any(own.values()) else [part for part in kept.parts if part not in own]
            if kept.parts:
                _rewrite(bank, checkout, kept, now)
            else:
                self._recent.remove(kept)
                _take_back(bank, checkout, kept, now)


def _came_from_git(checkout: Checkout, fix: Fix, files: Mapping[Path, str]) -> bool:
    return came_from_git(checkout, files[fix.path], fix.after, by_editor=fix.save.by_editor)


def _is_committed(checkout: Checkout, fix: Memory) -> bool:
    return bool(fix.commits or confirming_commit(checkout, fix))


def add_fix(bank: Bank, fix: Memory, standings: Standings) -> tuple[Memory, Memory | None]:
    """Returns what was written, and the fix that it repeats as that was before."""
    with bank.store.lock:
        if repeated := _repeated_by(bank, fix):
            # Words that the user or an agent gave it are never replaced.
            is_spent = standings.apply(repeated).state is State.STALE and repeated.source is fix.source
            fix = _renewed(repeated, fix) if is_spent else _strengthened(repeated, fix)
            bank.write([fix], fix.source, "the same fix was made again")
            bank.store.uses.add([fix.id], fix.updated)
        else:
            bank.add([[fix]], fix.source)
    return fix, repeated


def _take_back(bank: Bank, checkout: Checkout, kept: _Kept, now: datetime) -> None:
    # Leaving the branch that has the fix takes the edit away too, and is no undo.
    if _is_committed(checkout, kept.seen):
        return
    with bank.store.lock:
        for stored in bank.store.get([kept.memory.id]):
            if stored.text != kept.memory.text or stored.source is not Source.EDITOR:
                return  # Someone has reworded it since.
            if not stored.repeats:
                bank.store.retract(stored.id, Source.EDITOR, reason=_UNDONE)
            elif kept.repeated and stored.repeats == kept.memory.repeats:
                bank.write([replace(kept.repeated, state=stored.state, updated=now)], Source.EDITOR, _UNDONE)
            else:
                bank.write(
                    [replace(_counted(stored, stored.repeats - 1), updated=now)], Source.EDITOR, _UNDONE
                )


def _memory_of(checkout: Checkout, fix: Fix, files: Mapping[Path, str]) -> Memory | None:
    file, symbol = files[fix.path], changed_symbol(fix)
    entry = describe(fix, files, symbol.path)
    if entry is None or entry.grounds is None:
        return None
    grounds = replace(made_here(checkout, entry.grounds), anchors=(anchor_to(file, symbol),))
    try:
        memory = draft(replace(entry, grounds=grounds), None, fix.time)
    except InvalidInput:
        return None
    sha = commit_holding(checkout, file, fix.after)
    return confirmed(memory, sha) if sha else memory


def _rewrite(bank: Bank, checkout: Checkout, kept: _Kept, now: datetime) -> None:
    """Have the memory tell of all the errors that the edit is now known to have cleared."""
    new = None if kept.repeated else _memory_of(checkout, merged(kept.parts)[0], kept.files)
    with bank.store.lock:
        for stored in bank.store.get([kept.memory.id]):
            if new and stored.text == kept.memory.text != new.text and not stored.repeats:
                said = {name: getattr(new, name) for name in ("title", "text", "files", "events", "grounds")}
                kept.memory = replace(stored, updated=now, **said)
                bank.write([kept.memory], Source.EDITOR, "the edit cleared more errors")


def _repeated_by(bank: Bank, fix: Memory) -> Memory | None:
    remedy = fix.remedy
    assert remedy is not None
    known = bank.store.grounds.remedies_for(remedy.signatures)
    same = [memory_id for memory_id, other in known.items() if other.pattern == remedy.pattern]
    return next((other for other in bank.store.get(same) if other.state in CURRENT_STATES), None)


def _strengthened(fix: Memory, repeat: Memory) -> Memory:
    return replace(
        _counted(fix, fix.repeats + 1),
        confidence=round(1 - (1 - fix.confidence) * _DOUBT_LEFT_BY_A_REPEAT, 3),
        files=tuple(dict.fromkeys(fix.files + repeat.files))[:MAX_FILES],
        updated=repeat.updated,
    )


def _renewed(stale: Memory, repeat: Memory) -> Memory:
    """Its own code or commit is gone, so the repeat takes its place."""
    return replace(
        _counted(repeat, stale.repeats + 1),
        id=stale.id,
        created=stale.created,
        tags=stale.tags,
        pinned=stale.pinned,
    )


def _counted(fix: Memory, repeats: int) -> Memory:
    assert fix.grounds and fix.remedy
    return replace(fix, grounds=replace(fix.grounds, remedy=replace(fix.remedy, repeats=repeats)))
