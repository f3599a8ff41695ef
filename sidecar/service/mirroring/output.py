"""Writing changed memories to their files, and removing the files of those that are gone. Blocks.

A file is written when its memory changes, and never because git took it away or brought an older one:
a file that git did not expect would stand in the way of the next switch, merge or `stash pop`.
"""

from collections.abc import Sequence, Set

from sidecar.capture.sources import is_under_way, read_head
from sidecar.model.memory import Memory, State
from sidecar.service.mirroring.accounts import as_mirrored
from sidecar.service.mirroring.tree import WorkingTree
from sidecar.store.memories import Store
from sidecar.sync.folder import MAX_FILES
from sidecar.sync.ledger import Account, Ledger, Seen
from sidecar.sync.provenance import Provenance
from sidecar.sync.sheets import path_for, write_sheet
from sidecar.sync.versions import is_same, version_of


def remove_gone(store: Store, ledger: Ledger, mirrored: Set[str], trees: Sequence[WorkingTree]) -> None:
    """Those erased, retracted, or of a kind that is not mirrored."""
    gone = ledger.accounts.keys() - mirrored
    for record in ledger.trees:
        # Their ids alone stay, for a working tree that cannot be reached now.
        record.seen |= dict.fromkeys(gone, Seen())
        for memory_id in gone:
            record.landings.pop(ledger.accounts[memory_id].place, None)
    for tree in trees:
        seen = tree.record.seen
        unknown = [file for file in tree.files.values() if file.memory_id not in mirrored]
        # Where the mirror is off, a file that git has restored since is the repository's to keep.
        is_swept = bool(unknown) and tree.record.is_on and not is_under_way(tree.checkout)
        ever = set(store.catalog.ids_starting("", or_forgotten=True)) if is_swept else set()
        left = {
            file.memory_id
            for file in unknown
            if (name := file.memory_id) in seen or (name in ever and not store.catalog.head(name))
            if not tree.remove(file)
        }
        for name in [name for name, was in seen.items() if not was.place and name not in left]:
            if not tree.listing.problems or name in mirrored:
                del seen[name]
    for name in gone:
        del ledger.accounts[name]
    if gone:
        ledger.names = {place: name for place, name in ledger.names.items() if name not in gone}


def write_changes(store: Store, ledger: Ledger, trees: Sequence[WorkingTree]) -> None:
    """Each to one working tree, the first that suits, from which git takes it to the others."""
    owed = [name for name, account in ledger.accounts.items() if _is_owed(account)]
    if not owed:
        return
    ready = [tree for tree in trees if not is_under_way(tree.checkout)]
    holders = {name: next((tree for tree in trees if name in tree.holders), None) for name in owed}
    branches = {read_head(tree.checkout).branch: tree for tree in reversed(trees)} if len(trees) > 1 else {}
    accounts = ledger.accounts
    writable = (
        name for name in owed if holders[name] or not accounts[name].level or accounts[name].is_deleted
    )
    for memory in store.get(writable):
        account, branch = accounts[memory.id], memory.grounds and memory.grounds.branch
        tree = holders[memory.id] or (branch and branches.get(branch)) or trees[0]
        file = tree.holders.get(memory.id)
        is_free = not (file.sheet or file.problem) if file else not _stays_deleted(memory, account)
        if is_free and tree in ready:
            _write(store, memory, account, tree)


def write_everything(store: Store, ledger: Ledger, tree: WorkingTree, provenance: Provenance) -> None:
    """Also what git has taken away or changed. A broken file is still left alone."""
    for memory in store.get(behind_in(store, ledger, tree)):
        account, file = ledger.accounts[memory.id], tree.holders.get(memory.id)
        is_elsewhere = not (file or account.refused) and provenance.is_elsewhere(account.place)
        is_held = file is not None and bool(file.problem or (file.sheet and not account.refused))
        if not (is_elsewhere or is_held or provenance.is_under_way):
            _write(store, memory, account, tree)


def behind_in(store: Store, ledger: Ledger, tree: WorkingTree) -> list[str]:
    behind = []
    for name, account in ledger.accounts.items():
        file, seen, head = tree.holders.get(name), tree.record.seen.get(name), store.catalog.head(name)
        if file is None or seen is None:
            is_level = head is None or (account.is_deleted and head.state is State.ARCHIVED)
        else:
            is_as_taken = not _is_owed(account) and is_same(account.file, seen.version)
            is_level = file.sheet is None and (is_as_taken or is_same(account.current, seen.version))
        behind += [] if is_level else [name]
    return behind


def _is_owed(account: Account) -> bool:
    return account.level != account.current and not is_same(account.level, account.current)


def _stays_deleted(memory: Memory, account: Account) -> bool:
    return account.is_deleted and memory.state is State.ARCHIVED


def _write(store: Store, memory: Memory, account: Account, tree: WorkingTree) -> None:
    memory = as_mirrored(store, memory, account)
    version, file = version_of(memory), tree.holders.get(memory.id)
    if file and not file.sheet and is_same(version, tree.record.seen[memory.id].version):
        account.level, account.file = version, tree.record.seen[memory.id].version
        return
    if file is None and len(tree.files) >= MAX_FILES:
        tree.failures[""] = f"holds {MAX_FILES:,} files, which is the limit, so no more are written"
        return
    path = path_for(memory, file.path if file else None)
    if file and path != file.path and path in tree.files:
        path = path_for(memory, None)
    if tree.write(memory.id, path, write_sheet(memory, path), version):
        account.level = account.file = version
        account.place, account.is_deleted, account.refused = tree.holders[memory.id].place, False, b""
