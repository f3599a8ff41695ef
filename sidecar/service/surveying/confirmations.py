"""Giving each recent fix the commit that holds it, and the new one if that is rewritten."""

from datetime import datetime, timedelta

from msgspec import Struct
from msgspec.structs import replace

from sidecar.capture.checkout import Checkout
from sidecar.curate.confirmation import changed_between, confirmed, confirming_commit, searched_tips
from sidecar.model.ids import commit_memory_id
from sidecar.model.memory import Source, State
from sidecar.service.bank import Bank
from sidecar.store.memories import Store

_MAX_AWAITED = 20
_AWAITED_FOR = timedelta(days=30)


class _Fix(Struct, frozen=True):
    key: int
    commits: tuple[str, ...]
    time: datetime


class Confirmations:
    """For one working tree. Every call blocks."""

    def __init__(self, checkout: Checkout) -> None:
        self._checkout = checkout
        self._fixes: dict[str, _Fix] = {}
        self._sought: dict[int, str] = {}
        """The file of each key that has been sought."""
        self._tips: list[str] = []

    @property
    def commits(self) -> dict[str, str]:
        """By the id of each fix that has one."""
        return {name: sha for name, fix in self._fixes.items() for sha in fix.commits}

    def catch_up(self, bank: Bank, now: datetime, *, has_moved: bool) -> None:
        store = bank.store
        self._read_fixes(store)
        awaited = [
            (name, fix)
            for name, fix in sorted(self._fixes.items(), key=lambda pair: pair[1].time)
            if all(is_lost(store, sha) for sha in fix.commits) and now - fix.time <= _AWAITED_FOR
        ]
        keys = [fix.key for _, fix in awaited[-_MAX_AWAITED:]]
        self._sought = {key: self._sought[key] for key in keys if key in self._sought}
        if has_moved:
            self._note_new_commits()
        for key, fix in store.read(key for key in keys if key not in self._sought):
            sha = confirming_commit(self._checkout, fix)
            if sha is not None and sha not in fix.commits:
                with store.lock:
                    # Read again by its key, which it no longer has if it was changed meanwhile.
                    bank.write(
                        [replace(confirmed(same, sha), updated=now) for _, same in store.read([key])],
                        Source.GIT,
                        f"confirmed by commit {sha[:8]}",
                    )
                store.uses.add([fix.id], now)
            self._sought[key] = next(iter(fix.files), "")
        self._read_fixes(store)

    def _note_new_commits(self) -> None:
        """Many fixes are never committed, and a commit to other files must not have each sought again."""
        files = list(filter(None, self._sought.values()))
        tips = searched_tips(self._checkout) if files and self._checkout.git_folder else []
        changed = changed_between(self._checkout, self._tips, tips, files) if self._tips and tips else files
        self._sought = {key: file for key, file in self._sought.items() if file not in changed}
        self._tips = tips

    def _read_fixes(self, store: Store) -> None:
        keys = {head.key for head in map(store.catalog.head, store.grounds.remedies()) if head}
        self._fixes = {name: fix for name, fix in self._fixes.items() if fix.key in keys}
        unread = keys - {fix.key for fix in self._fixes.values()}
        self._fixes |= {fix.id: _Fix(key, fix.commits, fix.time) for key, fix in store.read(unread)}


def is_lost(store: Store, sha: str) -> bool:
    """Whether the commit was amended, rebased or dropped."""
    head = store.catalog.head(commit_memory_id(sha))
    return head is not None and head.state is State.SUPERSEDED
