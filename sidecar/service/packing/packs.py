"""Adding, updating, listing and removing packs. Every call blocks, and is safe to repeat."""

from collections import Counter
from datetime import datetime

import msgspec
from msgspec.structs import asdict, replace

from sidecar.capture.drafts import draft
from sidecar.model.errors import InvalidInput, NotFound
from sidecar.model.ids import derived_memory_id
from sidecar.model.memory import WRITTEN_KINDS, Filter, Memory, Source
from sidecar.model.packs import AddPack, Pack, PackChange, Packs, RemovePack, checked_name, named
from sidecar.model.requests import Entry
from sidecar.service.bank import Bank
from sidecar.service.curating.reconciling import reconcile_imported
from sidecar.service.packing.plan import Plan, ref_start
from sidecar.service.workspace import Workspace
from sidecar.store.memories import Store
from sidecar.sync.packs.sources import is_gone

# With its name, the mark that holds a pack. That of a pack which was removed is empty.
_MARK = "pack "


def listing(workspace: Workspace) -> Packs:
    return Packs(packs=[pack for held in workspace.held for pack in _packs_in(held.bank.store)])


def add(workspace: Workspace, request: AddPack, actor: Source, now: datetime) -> PackChange:
    """A pack that is here already is updated, unless this is another of the same name."""
    [bank] = workspace.banks(request.scope)
    pack = Pack(
        name=checked_name(request.name),
        scope=request.scope,
        description=request.description,
        location=request.location,
        commit=request.commit,
    )
    memories = _drafts(bank.store, pack.name, request, now)
    with bank.store.lock:
        earlier = named(_packs_in(bank.store), pack.name, None)
        if (
            earlier
            and earlier.location
            and not is_gone(earlier.location)
            and replace(earlier.location, ref=request.location.ref) != pack.location
        ):
            raise InvalidInput(
                f"a pack named {pack.name} is here already, from {earlier.location}; "
                "remove it first, or give this one another --name",
                "name",
            )
        plan = Plan(bank.store, pack.name, memories, now)
        if not request.dry_run:
            _carry_out(
                bank, plan, pack, msgspec.json.encode(pack).decode(), "updated" if earlier else "added"
            )
    if not request.dry_run:
        reconcile_imported(bank, [memory.id for memory in plan.written], now)
    return plan.as_change(pack, applied=not request.dry_run)


def remove(workspace: Workspace, request: RemovePack, actor: Source, now: datetime) -> PackChange:
    pack = named(listing(workspace).packs, request.name, request.scope) or _removed_before(workspace, request)
    [bank] = workspace.banks(pack.scope)
    with bank.store.lock:
        plan = Plan(bank.store, pack.name, [], now)
        if not request.dry_run:
            _carry_out(bank, plan, pack, "", "removed")
    return plan.as_change(pack, applied=not request.dry_run)


def marks_of(store: Store) -> dict[str, str]:
    return {name: pack for name, pack in store.read_marks().items() if name.startswith(_MARK) and pack}


def _packs_in(store: Store) -> list[Pack]:
    counts = Counter(m.pack for m in store.get(h.memory for h in store.heads(Filter(source=Source.PACK))))
    restored = {name: Pack(name=name, scope=store.scope) for name in counts if name}
    added = (msgspec.json.decode(mark, type=Pack) for mark in marks_of(store).values())
    packs = restored | {pack.name: pack for pack in added}
    return [replace(packs[name], memories=counts[name]) for name in sorted(packs)]


def _removed_before(workspace: Workspace, request: RemovePack) -> Pack:
    name = checked_name(request.name)
    for store in workspace.stores:
        if request.scope in (None, store.scope) and _MARK + name in store.read_marks():
            return Pack(name=name, scope=store.scope)
    raise NotFound(f"no pack here is named {name}; `sidecar pack list` shows them")


def _drafts(store: Store, name: str, request: AddPack, now: datetime) -> list[Memory]:
    """Ids are this store's alone: a reworded memory is mirrored and synced, to others who have the pack."""
    memories = []
    for key, given in request.entries.items():
        if given.kind not in WRITTEN_KINDS:
            raise InvalidInput(f"a pack cannot hold a {given.kind}", "entries")
        ref = ref_start(name) + derived_memory_id(key)
        entry = Entry(
            **asdict(replace(given, time=min(given.time or now, now))),
            id=derived_memory_id(f"{store.id} {ref}"),
            scope=store.scope,
            source=Source.PACK,
        )
        memories.append(replace(draft(entry, None, now), ref=ref, origin=name))
    return memories


def _carry_out(bank: Bank, plan: Plan, pack: Pack, mark: str, verb: str) -> None:
    retracted = [memory.id for memory in plan.removed]
    reason = f"the pack {pack.name} was {verb}"
    bank.write(plan.written, Source.PACK, reason, retracted=retracted, marks={_MARK + pack.name: mark})
