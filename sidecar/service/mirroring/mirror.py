"""Keeping one project's memories level with the mirror in each of its working trees."""

import os
import threading
from collections.abc import Callable
from datetime import datetime
from pathlib import Path

import msgspec
from msgspec import Struct

from sidecar.capture.checkout import Checkout, find_checkout
from sidecar.model.errors import InvalidInput
from sidecar.model.mirror import MirrorAction, MirrorStatus
from sidecar.service.bank import Bank
from sidecar.service.curating.reconciling import reconcile
from sidecar.service.mirroring.accounts import drop_accounts_ahead, set_trust, update_accounts
from sidecar.service.mirroring.intake import Intake
from sidecar.service.mirroring.output import behind_in, remove_gone, write_changes, write_everything
from sidecar.service.mirroring.tree import WorkingTree
from sidecar.service.settings import SettingsFile
from sidecar.store.files import write_atomically
from sidecar.store.memories import Store
from sidecar.sync.folder import may_hold_mirror
from sidecar.sync.ledger import LEDGER, Tree, read_ledger

_MAX_ROUNDS = 5
_MAX_RECONCILED = 500


class Surroundings(Struct, frozen=True):
    bank: Bank
    user: Store
    is_ours: Callable[[Checkout], bool]
    """Whether a checkout belongs to this project."""
    now: datetime


class Mirror:
    """Safe for several threads. The event loop may call `visit`, `look_closely` and `is_plainly_level`."""

    def __init__(self, project_folder: Path, store: Store, home: Path, settings: SettingsFile) -> None:
        self.problems: dict[Path, list[str]] = {}
        self.is_settled = True
        """False if the files would not hold still for long enough to be read."""
        self._path = project_folder / LEDGER
        self._home = home
        self._settings = settings
        self._lock = threading.Lock()
        self._ledger = read_ledger(self._path)
        self._saved = msgspec.msgpack.encode(self._ledger)
        drop_accounts_ahead(store, self._ledger)
        self._trees: dict[Path, WorkingTree] = {}
        self._visited = {Path(os.fsdecode(record.root)) for record in self._ledger.trees}
        self._writer: Path | None = None
        self._version: int | None = None

    def visit(self, root: Path, *, is_writer: bool) -> None:
        if root not in self._trees:
            self._visited.add(root)
        if is_writer:
            self._writer = root

    def look_closely(self) -> None:
        """What could not be written is tried again too."""
        for tree in self._trees.values():
            tree.look_closely()
            self._version = None if tree.failures else self._version

    def is_plainly_level(self, store: Store) -> bool:
        """False if it would take a wait, or a look at many files, to tell."""
        if not self._lock.acquire(blocking=False):
            return False
        try:
            return not (any(tree.is_slow_to_check for tree in self._trees.values()) or self._is_behind(store))
        finally:
            self._lock.release()

    def is_behind(self, store: Store) -> bool:
        """False while another thread is at work on it."""
        if not self._lock.acquire(blocking=False):
            return False
        try:
            return self._is_behind(store)
        finally:
            self._lock.release()

    def catch_up(self, around: Surroundings) -> None:
        with self._lock:
            self._catch_up(around)

    def act(self, around: Surroundings, root: Path, action: MirrorAction) -> MirrorStatus:
        with self._lock:
            # First, so that files that came with the folder are not taken for the user's own.
            self.look_closely()
            self._catch_up(around)
            ledger, tree, store = self._ledger, self._trees[root], around.bank.store
            if action == "on" and (problem := tree.listing.problems.get("")):
                raise InvalidInput(f"{tree.folder.path} {problem}")
            if action == "on" and not self.is_settled:
                raise InvalidInput(f"{tree.folder.path} keeps changing, or git is at work; try again")
            if action in ("on", "off"):
                for record in ledger.trees:
                    record.is_on = action == "on" if record.clone == tree.record.clone else record.is_on
            elif action != "status":
                set_trust(around.bank, ledger, action == "trust", around.now)
            if action != "status":
                for other in self._trees.values():
                    other.look_again()
                self._catch_up(around)
            if action == "on":
                write_everything(store, ledger, tree, self._intake(around, tree).provenance)
                self._catch_up(around)
                self._save()
            return MirrorStatus(
                folder=tree.folder.path,
                on=tree.record.is_on,
                trusted=ledger.is_trusted,
                files=len(tree.holders),
                inherited=sum(bool(account.inherited) for account in ledger.accounts.values()),
                behind=len(behind_in(store, ledger, tree)) if tree.record.is_on else 0,
                problems=tree.problems,
            )

    def _is_behind(self, store: Store) -> bool:
        if self._visited or store.version != self._version:
            return True
        return any(tree.has_changed() for tree in self._trees.values())

    def _catch_up(self, around: Surroundings) -> None:
        for _ in range(_MAX_ROUNDS):
            if not self._is_behind(around.bank.store):
                return
            try:
                self._round(around)
            except BaseException:
                self._version = None
                for tree in self._trees.values():
                    tree.look_again()
                raise
            finally:
                self._save()

    def _round(self, around: Surroundings) -> None:
        store, ledger = around.bank.store, self._ledger
        self._find_trees(around.is_ours)
        trees = sorted(self._trees.values(), key=lambda tree: tree.checkout.root != self._writer)
        changed = [tree for tree in trees if tree.has_changed()]
        unsettled = [tree for tree in changed if not tree.read(store, ledger, around.now)]
        settled = [tree for tree in trees if tree not in unsettled]
        self._version, self.is_settled = None if unsettled else store.version, not unsettled
        for tree in settled:
            tree.failures = {}
        remove_gone(store, ledger, update_accounts(store, ledger), settled)
        for tree in changed:
            if tree in settled and (tree.record.is_on or not self._settings.excludes(tree.checkout.root)):
                new = self._intake(around, tree).run(around.now)
                update_accounts(store, ledger)
                self._reconcile(around, new)
        writing = [tree for tree in trees if tree.record.is_on]
        if writing and not any(tree in unsettled or tree.has_git_moved for tree in writing):
            write_changes(store, ledger, writing)

    def _intake(self, around: Surroundings, tree: WorkingTree) -> Intake:
        return Intake(around.bank, around.user, self._ledger, tree, self._settings.current.capture.exclude)

    def _reconcile(self, around: Surroundings, new: list[str]) -> None:
        # Inherited memories are not held against one another, so a fresh clone is spared the search.
        if new and not all(account.inherited for account in self._ledger.accounts.values()):
            for memory in around.bank.store.get(new[-_MAX_RECONCILED:]):
                reconcile(around.bank, memory, around.now)

    def _find_trees(self, is_ours: Callable[[Checkout], bool]) -> None:
        roots = set(self._trees)
        while self._visited:
            roots.add(self._visited.pop())
        trees = {}
        for root in sorted(roots):
            checkout = find_checkout(root) if root.is_dir() else None
            if checkout and checkout.root == root and may_hold_mirror(root, self._home) and is_ours(checkout):
                record, known = self._record_of(checkout), self._trees.get(root)
                is_known = known is not None and known.record is record and known.checkout == checkout
                trees[root] = known if known and is_known else WorkingTree(checkout, record)
        self._trees = trees
        # A clone that is not there may only have been moved, or be on a disk that is not mounted.
        self._ledger.trees = [
            record for record in self._ledger.trees if not record.worktree or os.path.isdir(record.root)
        ]

    def _record_of(self, checkout: Checkout) -> Tree:
        root, folder = os.fsencode(checkout.root), checkout.worktree_folder
        clone = os.fsencode(checkout.stamp() or checkout.clone)
        is_linked = folder is not None and folder.resolve() != checkout.git_folder
        worktree = os.fsencode(folder.name) if folder and is_linked else b""
        records = self._ledger.trees
        for record in records:
            # A plain folder may have become a repository.
            if (record.clone, record.worktree) == (clone, worktree) or record.clone == record.root == root:
                record.root, record.clone = root, clone
                return record
        is_on = any(record.is_on for record in records if record.clone == clone)
        records[:] = [
            *(record for record in records if record.root != root),
            Tree(root, clone, worktree, is_on),
        ]
        return records[-1]

    def _save(self) -> None:
        self.problems = {root: tree.problems for root, tree in self._trees.items()}
        content = msgspec.msgpack.encode(self._ledger)
        if content != self._saved:
            write_atomically(self._path, content)
            self._saved = content
