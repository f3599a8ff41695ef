"""Keeping the standing of a project's memories level with one working tree."""

import os
import time
import weakref
from collections import defaultdict
from collections.abc import Set
from datetime import datetime

from sidecar.capture.checkout import Checkout
from sidecar.capture.commits import refs_signature
from sidecar.capture.sources import Stamp, stamp_of
from sidecar.curate.lineage import Lineage, read_lineage
from sidecar.curate.staleness import Finding, Inspector
from sidecar.model.grounds import Anchor, Grounds
from sidecar.model.ids import commit_memory_id
from sidecar.model.memory import State
from sidecar.model.standings import Standing, Standings
from sidecar.model.text import shorten, valid_unicode
from sidecar.service.bank import Bank
from sidecar.service.surveying.confirmations import Confirmations, is_lost
from sidecar.store.memories import Store

# Looking at more files than this would slow every recall, so it is then done only so often.
_FILES_CHECKED_EACH_TIME = 200
_CHECK_EVERY_S = 2.0
_SEARCH_EVERY_S = 30.0
_MAX_SAVED = 30
_CLOCK_SLACK_NS = 2 * 10**9

_Key = tuple[Anchor, str | None]
"""An anchor, with the commit that was checked out when it was made."""


class Survey:
    """Every call blocks, and only one thread at a time may call `catch_up`."""

    def __init__(self, checkout: Checkout, project_id: str) -> None:
        self.project_id = project_id
        self.standings = Standings()
        self._checkout = checkout
        self._seen: tuple[object, object] | None = None
        self._lineage = Lineage()
        self._findings: dict[_Key, Finding] = {}
        self._stamps: dict[str, Stamp | None] = {}
        self._confirmations = Confirmations(checkout)
        self._checked_at = self._searched_at = 0.0
        self._searched_ns = 0
        self._saved: set[str] = set()

    @property
    def is_gone(self) -> bool:
        return not os.path.isdir(self._checkout.root)

    def look_closely(self) -> None:
        """Have the next check skip nothing, because someone asks."""
        self._checked_at = self._searched_at = 0.0

    def note_saved(self, files: Set[str]) -> None:
        """Missing code is then sought in these, which spares listing the whole tree."""
        if len(self._saved) + len(files) > _MAX_SAVED:
            self.look_closely()
        else:
            self._saved |= files
            self._checked_at = 0.0

    def is_plainly_level(self, bank: Bank) -> bool:
        """Quick enough for the event loop: false if it would take a look at many files to tell."""
        is_long = len(self._stamps) > _FILES_CHECKED_EACH_TIME and self._is_check_due()
        return not is_long and not self.is_behind(bank)

    def is_behind(self, bank: Bank) -> bool:
        if self._seen != (self._refs(), (weakref.ref(bank), bank.store.version)):
            return True
        if self._is_search_due() or (self._saved and self._is_any_missing()):
            return True
        if not self._is_check_due():
            return False
        if self._changed_files():
            return True
        self._checked_at = time.monotonic()
        return False

    def catch_up(self, bank: Bank, now: datetime) -> None:
        # Taken first: whatever changes meanwhile then shows as one more change.
        refs = self._refs()
        has_moved = self._seen is None or refs != self._seen[0]
        if self._seen == (refs, (weakref.ref(bank), bank.store.version)):
            # Only files have changed, and most saves change no finding.
            before = self._findings
            self._inspect(bank.store, before.keys(), has_moved=False)
            if self._findings == before:
                return
            self._seen = refs, None
        self._confirmations.catch_up(bank, now, has_moved=has_moved)
        version = bank.store.version
        grounded = {
            memory_id: grounds
            for memory_id, grounds in bank.store.grounds.all().items()
            if (head := bank.store.catalog.head(memory_id)) and head.state is State.ACTIVE
        }
        if has_moved and self._checkout.git_folder is not None:
            self._lineage = read_lineage(self._checkout, {g.head for g in grounded.values() if g.head})
        elsewhere = {
            name: branch for name, g in grounded.items() if (branch := self._lineage.unmerged_branch(g))
        }
        keys = {
            (anchor, g.head) for name, g in grounded.items() if name not in elsewhere for anchor in g.anchors
        }
        self._inspect(bank.store, keys, has_moved=has_moved)
        self.standings = self._standings(bank.store, grounded, elsewhere)
        self._seen = refs, (weakref.ref(bank), version)

    def _refs(self) -> object:
        return self._checkout.git_folder and refs_signature(self._checkout.git_folder)

    def _is_check_due(self) -> bool:
        is_time = time.monotonic() >= self._checked_at + _CHECK_EVERY_S
        return is_time or len(self._stamps) <= _FILES_CHECKED_EACH_TIME

    def _is_search_due(self) -> bool:
        is_time = time.monotonic() >= self._searched_at + _SEARCH_EVERY_S or not self._searched_at
        return is_time and self._is_any_missing()

    def _is_any_missing(self) -> bool:
        return any(finding.problem for finding in self._findings.values())

    def _stamp(self, file: str) -> Stamp | None:
        return stamp_of(os.path.join(self._checkout.root, file))

    def _changed_files(self) -> set[str]:
        return {file for file, stamp in self._stamps.items() if self._stamp(file) != stamp}

    def _inspect(self, store: Store, keys: Set[_Key], *, has_moved: bool) -> None:
        inspector, started_ns = Inspector(self._checkout), time.time_ns()
        told = sorted(self._saved)
        self._saved.difference_update(told)
        stamps = {file: self._stamp(file) for file in {*self._stamps, *(anchor.file for anchor, _ in keys)}}
        changed = {file for file, stamp in stamps.items() if self._stamps.get(file) != stamp}
        searches = has_moved or self._is_search_due()
        findings = {}
        for key in sorted(keys, key=lambda key: key[0].file):
            (anchor, origin), found = key, self._findings.get(key)
            saved = sorted(changed & {anchor.file, found.file}) if found else []
            # Stale anchors gather over the months, and a save must not have each sought everywhere again.
            if found is None or (saved and (has_moved or not inspector.is_still_missing(anchor, found))):
                found = inspector.inspect(anchor, origin, found)
            elif found.problem and (searches or saved or told):
                recent = inspector.written_since(self._searched_ns - _CLOCK_SLACK_NS) if searches else []
                moved = inspector.look_for(anchor, origin, [*saved, *told, *recent])
                is_blame_due = has_moved and (found.commit is None or is_lost(store, found.commit))
                found = moved or (inspector.blamed(anchor, found) if is_blame_due else found)
            findings[key] = found
        watched = {file for (anchor, _), found in findings.items() for file in (anchor.file, found.file)}
        self._stamps = {file: stamps[file] if file in stamps else self._stamp(file) for file in watched}
        if searches or not self._is_any_missing():
            self._searched_at, self._searched_ns = time.monotonic(), started_ns
        self._findings = findings

    def _standings(self, store: Store, grounded: dict[str, Grounds], elsewhere: dict[str, str]) -> Standings:
        lineage = self._lineage
        holders = {commit_memory_id(sha): sha for sha in lineage.reverted} | self._confirmations.commits
        reverts = {name: lineage.reverted[sha] for name, sha in holders.items() if sha in lineage.reverted}
        culprits = {found.commit for found in self._findings.values() if found.commit}
        cited = _citations(store, culprits.union(reverts.values()))
        branches = {commit_memory_id(sha): branch for sha, branch in lineage.unmerged.items()} | elsewhere
        verdicts = {
            name: Standing(State.ACTIVE, f"from branch {branch}, unmerged here")
            for name, branch in branches.items()
        }
        for sha, twin in lineage.copied.items():
            verdicts[commit_memory_id(sha)] = Standing(
                State.SUPERSEDED, f"its change is in commit {twin[:8]}"
            )
        by_file: dict[str, set[str]] = defaultdict(set)
        by_symbol: dict[str, dict[str, tuple[str, str]]] = defaultdict(dict)
        for memory_id, grounds in grounded.items():
            for anchor in reversed(grounds.anchors):
                found = self._findings.get((anchor, grounds.head)) or Finding(anchor.file, anchor.symbol)
                by_file[found.file].add(memory_id)
                if found.symbol:
                    by_symbol[found.symbol.rpartition(".")[2]][memory_id] = found.file, found.symbol
                if found.problem and memory_id not in elsewhere:
                    reason = f"{found.problem}, in {cited[found.commit]}" if found.commit else found.problem
                    verdicts[memory_id] = Standing(State.STALE, valid_unicode(reason))
        for name, sha in reverts.items():
            verdicts[name] = Standing(State.STALE, f"reverted by {cited[sha]}")
        return Standings(verdicts=verdicts, by_file=dict(by_file), by_symbol=dict(by_symbol))


def _citations(store: Store, commits: Set[str]) -> dict[str, str]:
    """The subject comes from the commit's memory, so it is redacted, and gone once that is erased."""
    titles = {memory.id: memory.title for memory in store.get(map(commit_memory_id, commits))}
    return {
        sha: f"commit {sha[:8]}"
        + (f" ({shorten(title, 60)})" if (title := titles.get(commit_memory_id(sha))) else "")
        for sha in commits
    }
