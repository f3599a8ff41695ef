"""Taking up what was added, edited, moved or deleted in one working tree's mirror. Every call blocks."""

from collections.abc import Sequence
from datetime import datetime

from msgspec import Struct
from msgspec.structs import replace

from sidecar.curate.anchors import Anchorer
from sidecar.model.errors import InvalidInput
from sidecar.model.memory import Memory, Source, State
from sidecar.service.bank import Bank
from sidecar.service.mirroring.accounts import as_claimed, as_mirrored, distrusted, is_mirrored, unfaded
from sidecar.service.mirroring.tree import File, WorkingTree
from sidecar.store.memories import Store
from sidecar.sync.ledger import DELETION, Account, Claim, Landing, Ledger, Seen
from sidecar.sync.provenance import Provenance, Way, read_position
from sidecar.sync.sheets import Sheet, read_sheet
from sidecar.sync.versions import (
    PASSENGERS,
    WORDING,
    blend,
    changed_parts,
    parts_within,
    remembering,
    version_of,
    with_parts,
)

_MAX_TIPS = 100
_MAX_SEARCHED = 20
_GUARDED = WORDING | {"state", "pinned", "source"}
_CHOICES = "`sidecar mirror trust` accepts that, and `sidecar mirror on` writes yours back"


class _Arrival(Struct, frozen=True):
    file: File
    sheet: Sheet
    version: bytes
    is_foreign: bool = False
    parts: set[str] = set()


class Intake:
    """For one look at one working tree. All is decided before anything is changed."""

    def __init__(
        self, bank: Bank, user: Store, ledger: Ledger, tree: WorkingTree, exclude: Sequence[str]
    ) -> None:
        self._bank = bank
        self._store = bank.store
        self._user = user
        self._ledger = ledger
        self._tree = tree
        self._anchorer = Anchorer(tree.checkout, exclude)
        self._position = read_position(tree.checkout)
        self.provenance = Provenance(tree.checkout, tree.record, self._position, ledger.tips)
        self._new: list[_Arrival] = []
        self._edits: list[_Arrival] = []
        self._refused: list[_Arrival] = []
        self._absent: dict[str, Way] = {}
        self._refusals: dict[str, str] = {}
        self._postponed: dict[bytes, Landing] = {}

    def run(self, now: datetime) -> list[str]:
        """Returns the ids of the memories that are new."""
        for file in self._tree.holders.values():
            landing = self.provenance.landed.get(file.place)
            if landing and landing.is_contested and not (file.sheet or file.problem):
                self._tree.reread(file, now)
        self._decide()
        if self._tree.has_git_moved:
            return []
        if not self.provenance.is_under_way:
            self._tree.record.landings = self.provenance.waiting | self._postponed
        for is_foreign in (False, True):
            actor = Source.REPOSITORY if is_foreign else Source.USER
            self._add([new for new in self._new if new.is_foreign == is_foreign], actor)
            self._edit([edit for edit in self._edits if edit.is_foreign == is_foreign], actor, now)
            gone = [name for name, way in self._absent.items() if (way is Way.FOREIGN) == is_foreign]
            self._archive(gone, actor, now)
        for refused in self._refused:
            account = self._ledger.accounts[refused.sheet.memory.id]
            account.refused, account.refused_parts = refused.version, tuple(sorted(refused.parts))
        self._tree.refusals = self._refusals
        if not self.provenance.is_under_way:
            self._tree.record.position = self._position
            if commit := self._position.commit:
                tips = [tip for tip in self._ledger.tips if tip != commit]
                self._ledger.tips = [*tips, commit][-_MAX_TIPS:]
        return [new.sheet.memory.id for new in self._new]

    def _decide(self) -> None:
        tree, unread = self._tree, [file for file in self._tree.files.values() if file.sheet]
        ever = set(self._store.catalog.ids_starting("", or_forgotten=True)) if unread else set()
        for file in unread:
            assert file.sheet is not None
            name = file.sheet.memory.id
            arrival = _Arrival(file, file.sheet, version_of(file.sheet.memory, file.sheet.unstated))
            if name in ever and self._store.catalog.head(name) is None:
                continue
            if tree.holders[name] is not file:
                self._refusals[file.path] = f"has the id of {tree.holders[name].path}; remove its `id` line"
            elif name in self._ledger.accounts and is_mirrored(self._store, name):
                self._consider_edit(arrival, self._ledger.accounts[name])
            elif name in ever or self._user.catalog.head(name):
                self._refusals[file.path] = (
                    "has the id of a memory that is not mirrored; remove its `id` line"
                )
            elif not self._store.was_forgotten(file.sheet.memory):
                self._consider_addition(arrival)
            elif tree.record.is_on:
                self._refusals[file.path] = "says what was forgotten; `sidecar record` would store it again"
        if not tree.listing.problems:
            for name, seen in tree.record.seen.items():
                if name not in tree.holders and is_mirrored(self._store, name):
                    self._consider_absence(name, seen)

    def _consider_addition(self, new: _Arrival) -> None:
        # Where the mirror is off, even an untracked file may have come with the folder, as from an archive.
        way = self._way_of(new.file) if self._tree.record.is_on else Way.FOREIGN
        if way is not Way.UNDER_WAY:
            is_own = way is not Way.FOREIGN and self.provenance.is_own(new.file.place, new.file.blobs)
            self._new.append(replace(new, is_foreign=not is_own))

    def _consider_edit(self, edit: _Arrival, account: Account) -> None:
        name = edit.sheet.memory.id
        seen = self._tree.record.seen.get(name)
        base = seen.version if seen else account.file or account.current
        differing = changed_parts(account.current, edit.version)
        parts = changed_parts(base, edit.version) & differing
        unwritten = changed_parts(account.level, account.current) if account.level else set()
        chosen = self._chosen(edit, changed_parts(account.file or base, edit.version) & differing - unwritten)
        revived = {"state"} & differing if account.is_deleted and seen is None else set()
        if edit.version == account.refused:
            way, parts = Way.FOREIGN, differing.intersection(account.refused_parts)
        else:
            way = self._way_of(edit.file) if parts or revived or chosen else Way.REVISITED
            if way is Way.UNDER_WAY:
                return
            if way is Way.REVISITED:
                parts = set()
            elif way is not Way.HAND or seen is None:
                parts = parts - self._outdated(edit.version, account, seen) | chosen
            if way is not Way.FOREIGN and (
                self._carries_refused(edit.version, parts, account) or self._carries_foreign(edit, parts)
            ):
                way = Way.FOREIGN
            if way is Way.FOREIGN:
                parts -= unwritten
            if way in (Way.FOREIGN, Way.OWN_COMMIT) or not self.provenance.has_moved:
                parts |= revived
        edit = replace(edit, is_foreign=way is Way.FOREIGN, parts=parts)
        if self._may_change(name, way):
            self._edits.append(edit)
        elif parts <= PASSENGERS:
            self._edits.append(replace(edit, parts=set()))
        elif way is Way.FOREIGN:
            self._refused.append(edit)
            self._refusals[edit.file.path] = f"the repository changed your memory {name}; {_CHOICES}"
        else:
            if landing := self.provenance.landed.get(edit.file.place):
                self._postponed[edit.file.place] = landing
            self._refusals[edit.file.path] = (
                "was edited, but the mirror is off; `sidecar mirror on` takes it up"
            )

    def _chosen(self, edit: _Arrival, parts: set[str]) -> set[str]:
        """Which of them the user's merge, rebase or commit decided. They count even if they are old."""
        landing = self.provenance.landed.get(edit.file.place) if parts - PASSENGERS else None
        if landing is None or not landing.is_chosen or landing.blob not in edit.file.blobs:
            return set()
        rivals = [self._memory_in(blob, edit) for blob in landing.rivals]
        # A file that was not there, or was broken, differs in every part.
        versions = [version_of(rival) if rival else b"" for rival in rivals]
        return parts & {part for version in versions for part in changed_parts(version, edit.version)}

    def _carries_foreign(self, edit: _Arrival, parts: set[str]) -> bool:
        """Whether it brings a line or a standing from someone's commit that has not been merged."""
        for change in self.provenance.unmerged_changes(edit.file.place) if parts & _GUARDED else ():
            if (theirs := self._memory_in(change.new, edit)) is None:
                continue
            before = self._memory_in(change.old[0], edit)
            version, [mine] = version_of(theirs), self._store.get([edit.sheet.memory.id])
            altered = changed_parts(version_of(before), version) if before else set()
            if parts & _GUARDED & altered - changed_parts(version, edit.version):
                return True
            if "words" in parts and _lines_of(edit.sheet.memory) & _lines_of(theirs) - _lines_of(
                before
            ) - _lines_of(mine):
                return True
        return False

    def _memory_in(self, blob: str, edit: _Arrival) -> Memory | None:
        content = self.provenance.history.content_of(blob)
        try:
            return read_sheet(content, edit.file.path, edit.sheet.memory.time).memory
        except InvalidInput:
            return None

    def _carries_refused(self, version: bytes, parts: set[str], account: Account) -> bool:
        """Tagging a file, or popping a stash into it, does not accept what the repository put there."""
        if account.refused in (b"", DELETION):
            return False
        rewritten = set() if self.provenance.has_moved else changed_parts(account.refused, version)
        return bool(parts.intersection(account.refused_parts) - rewritten)

    def _outdated(self, version: bytes, account: Account, seen: Seen | None) -> set[str]:
        """A rebase or a squash makes new commits of old versions. A revert is made over the current one."""
        old = parts_within(account.past, version)
        if old and seen and self.provenance.was_replaced(seen.blobs):
            return old & changed_parts(seen.version, account.current)
        return old

    def _consider_absence(self, name: str, seen: Seen) -> None:
        if self._tree.listing.is_removed:
            way = Way.REVISITED
        elif self._ledger.accounts[name].refused == DELETION and not seen.blobs:
            way = Way.FOREIGN
        else:
            way = self.provenance.of_absence(seen.place)
        if way is not Way.UNDER_WAY:
            self._absent[name] = way

    def _way_of(self, file: File) -> Way:
        return self.provenance.of_file(file.place, file.blobs, file.stamp[0])

    def _may_change(self, name: str, way: Way) -> bool:
        head, is_trusted = self._store.catalog.head(name), self._ledger.is_trusted
        if head is None or head.source is Source.REPOSITORY:
            return True
        if way is Way.FOREIGN:
            return is_trusted
        return self._tree.record.is_on or (is_trusted and bool(self._ledger.accounts[name].inherited))

    def _add(self, arrivals: Sequence[_Arrival], actor: Source) -> None:
        memories, accounts = [], {}
        for new in arrivals:
            memory = new.sheet.memory
            if "id" in new.sheet.unstated and memory.grounds is None:
                memory = self._grounded(memory, is_said_here=not new.is_foreign)
            version = version_of(memory)
            account = accounts[memory.id] = Account(current=version, level=version, file=new.version)
            if new.is_foreign:
                account.inherited = version
                memory = replace(memory, origin=Source.REPOSITORY.value)
                memory = memory if self._ledger.is_trusted else distrusted(memory, account)
            memories.append(memory)
        if memories:
            self._bank.add([memories], actor, restored=accounts, reason="its file was added to the mirror")
        self._ledger.accounts |= accounts
        for new in arrivals:
            self._note(new)

    def _edit(self, edits: Sequence[_Arrival], actor: Source, now: datetime) -> None:
        by_id = {edit.sheet.memory.id: edit for edit in edits if edit.parts}
        # Whoever rewords a memory vouches for it against the code. That can take a search, so it comes first.
        vouched = {
            memory.id: self._grounded(with_parts(memory, edit.sheet.memory, edit.parts), is_said_here=True)
            for memory in self._store.get(by_id)
            if (edit := by_id[memory.id]).parts & {"words", "files"}
            and not (edit.is_foreign or "grounds" in edit.parts)
        }
        with self._store.lock:
            pairs = [(memory, self._edited(memory, by_id[memory.id])) for memory in self._store.get(by_id)]
            changed = []
            for before, (stated, memory) in pairs:
                memory = replace(memory, grounds=vouched.get(memory.id, memory).grounds)
                self._count_as_level(stated, memory, by_id[memory.id])
                changed += [replace(memory, updated=now)] if memory != before else []
            if changed:
                self._bank.write(changed, actor, "its file was changed in the mirror")
        for edit in edits:
            account = self._ledger.accounts[edit.sheet.memory.id]
            account.level, account.file = account.level or account.current, account.file or edit.version
            if account.refused in (edit.version, DELETION) or edit.parts.intersection(account.refused_parts):
                account.refused = b""
            self._note(edit)

    def _edited(self, memory: Memory, edit: _Arrival) -> tuple[Memory, Memory]:
        """As it was mirrored before, and as it is to be stored."""
        account, said = self._ledger.accounts[memory.id], edit.sheet.memory
        stated = as_mirrored(self._store, memory, account)
        if memory.source is Source.REPOSITORY:
            # An edit by hand leaves it untrusted too: a formatter makes such edits.
            taken = with_parts(stated, said, edit.parts)
            account.claim = Claim(taken.source, taken.pinned)
            return stated, replace(taken, source=Source.REPOSITORY, pinned=memory.pinned)
        taken = with_parts(unfaded(self._store, memory), said, edit.parts)
        if edit.parts & WORDING and edit.is_foreign:
            return stated, replace(taken, source=said.source, origin=Source.REPOSITORY.value)
        is_reworded = edit.parts & WORDING and "source" not in edit.parts
        return stated, replace(taken, source=Source.USER) if is_reworded else taken

    def _count_as_level(self, before: Memory, memory: Memory, edit: _Arrival) -> None:
        """Only in the parts that the edit led to: any other change is still owed to the file."""
        account = self._ledger.accounts[memory.id]
        if memory.source is Source.REPOSITORY and account.claim:
            memory = as_claimed(memory, account)
            account.inherited = version_of(memory)
        elif edit.is_foreign and edit.parts & WORDING:
            account.inherited = version_of(memory)
        earlier, version = version_of(before), version_of(memory)
        account.level = blend(account.level or earlier, version, changed_parts(earlier, version))
        account.file = blend(account.file or edit.version, edit.version, edit.parts)
        account.is_deleted &= "state" not in edit.parts
        for record in self._ledger.trees:
            record.landings.pop(edit.file.place, None)

    def _archive(self, names: Sequence[str], actor: Source, now: datetime) -> None:
        seen, archived = self._tree.record.seen, []
        with self._store.lock:
            for memory in self._store.get(name for name in names if self._absent[name] is not Way.REVISITED):
                account, way = self._ledger.accounts[memory.id], self._absent[memory.id]
                if memory.state is State.ARCHIVED:
                    account.is_deleted, account.refused = True, b""
                elif self._may_change(memory.id, way):
                    archived.append(replace(memory, state=State.ARCHIVED, updated=now))
                    account.level = blend(account.level, version_of(archived[-1]), {"state"})
                    account.is_deleted, account.refused = True, b""
                elif way is Way.FOREIGN:
                    account.refused = DELETION
                    seen[memory.id] = replace(seen[memory.id], blobs=())
                    self._refusals[memory.id] = f"the repository deleted this memory's file; {_CHOICES}"
            if archived:
                self._bank.write(archived, actor, "its file was deleted from the mirror")
        for name in names:
            if name not in self._refusals:
                del seen[name]

    def _grounded(self, memory: Memory, *, is_said_here: bool) -> Memory:
        if is_said_here and len(self._new) + len(self._edits) <= _MAX_SEARCHED:
            return self._anchorer.ground(memory)
        return memory if memory.remedy else self._anchorer.ground_imported(memory)

    def _note(self, arrival: _Arrival) -> None:
        file, name = arrival.file, arrival.sheet.memory.id
        account = self._ledger.accounts[name]
        account.place, account.past = file.place, remembering(account.past, arrival.version)
        self._tree.record.seen[name] = Seen(file.place, file.blobs, arrival.version)
        if "id" in arrival.sheet.unstated:
            self._ledger.names[file.place] = name
        file.sheet = None


def _lines_of(memory: Memory | None) -> set[str]:
    lines = [memory.title, *memory.text.splitlines()] if memory else []
    return {line.strip() for line in lines} - {""}
