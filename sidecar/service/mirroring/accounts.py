"""Keeping the mirror's account of each memory up with the store, and granting trust. Every call blocks."""

from datetime import datetime

from msgspec.structs import replace

from sidecar.model.memory import EVERY_STATE, WRITTEN_KINDS, Filter, Memory, Source, State
from sidecar.service.bank import Bank
from sidecar.store.memories import Store
from sidecar.sync.ledger import Account, Claim, Ledger, Position
from sidecar.sync.versions import WORDING, changed_parts, remembering, version_of

_MIRRORED = Filter(kinds=WRITTEN_KINDS, states=EVERY_STATE, without_packs=True)


def update_accounts(store: Store, ledger: Ledger) -> set[str]:
    """Returns the ids of all the memories that are mirrored."""
    accounts, heads = ledger.accounts, store.heads(_MIRRORED)
    clocks = {
        head.memory: head.clock
        for head in heads
        if head.memory not in accounts or accounts[head.memory].clock != head.clock
    }
    causes = store.audit.last_causes(clocks) if clocks else {}
    for memory in store.get(clocks):
        account = accounts.setdefault(memory.id, Account())
        was_level = account.level == account.current
        account.clock = clocks[memory.id]
        account.current = version_of(as_mirrored(store, memory, account))
        if was_level and causes[memory.id].device != store.device:
            # Git will bring that device's file, and would not put it over one written here.
            account.level = account.current
        account.past = remembering(account.past, account.current)
        is_adopted = not ledger.is_trusted and memory.source is not Source.REPOSITORY
        if is_adopted or WORDING & changed_parts(account.inherited, account.current):
            account.inherited = b""
    return {head.memory for head in heads}


def drop_accounts_ahead(store: Store, ledger: Ledger) -> None:
    """Of what a restored store lacks. Those files are then read anew, not removed or overwritten."""
    ever = set(store.catalog.ids_starting("", or_forgotten=True))
    for name, account in list(ledger.accounts.items()):
        head = store.catalog.head(name)
        if name not in ever or (head and head.clock < account.clock):
            del ledger.accounts[name]
            if head:
                ledger.accounts[name] = Account(claim=account.claim, inherited=account.inherited)
            # As in a clone that is seen for the first time, git is asked whose each commit is.
            ledger.tips = []
            for tree in ledger.trees:
                tree.position = Position()
                tree.seen.pop(name, None)


def is_mirrored(store: Store, memory_id: str) -> bool:
    head = store.catalog.head(memory_id)
    return head is not None and head.kind in WRITTEN_KINDS and head.source is not Source.PACK


def as_mirrored(store: Store, memory: Memory, account: Account) -> Memory:
    """Without what holds only on this device: that it has faded, or is not trusted."""
    return unfaded(store, as_claimed(memory, account))


def as_claimed(memory: Memory, account: Account) -> Memory:
    if memory.source is Source.REPOSITORY and (claim := account.claim):
        return replace(memory, source=claim.source, pinned=memory.pinned or claim.pinned)
    return memory


def unfaded(store: Store, memory: Memory) -> Memory:
    if memory.state is not State.ARCHIVED:
        return memory
    return replace(memory, state=store.audit.before_fading([memory.id]).get(memory.id, memory.state))


def distrusted(memory: Memory, account: Account) -> Memory:
    account.claim = Claim(memory.source, memory.pinned)
    return replace(memory, source=Source.REPOSITORY, pinned=False)


def set_trust(bank: Bank, ledger: Ledger, is_trusted: bool, now: datetime) -> None:
    """What the user has reworded since it came is their own, and stays so."""
    with bank.store.lock:
        update_accounts(bank.store, ledger)
        changed = []
        for memory in bank.store.get(name for name, account in ledger.accounts.items() if account.inherited):
            account = ledger.accounts[memory.id]
            if is_trusted and memory.source is Source.REPOSITORY and account.claim:
                changed.append(as_claimed(memory, account))
            elif not is_trusted and memory.source is not Source.REPOSITORY:
                changed.append(distrusted(memory, account))
        reason = "the repository is trusted" if is_trusted else "the repository is no longer trusted"
        bank.write([replace(memory, updated=now) for memory in changed], Source.USER, reason)
        ledger.is_trusted = is_trusted
