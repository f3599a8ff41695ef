"""The mirror's files in one working tree, as last read, and which memory each is for."""

import os
import re
import time
from contextlib import suppress
from datetime import datetime
from functools import cached_property

from msgspec import Struct
from msgspec.structs import replace

from sidecar.capture.checkout import Checkout
from sidecar.model.errors import InvalidInput
from sidecar.model.ids import derived_memory_id
from sidecar.store.memories import Store
from sidecar.sync.folder import Folder, Listing, Stamp, cause_of, is_sheet
from sidecar.sync.ledger import Ledger, Seen, Tree, place_of
from sidecar.sync.provenance import blobs_of, git_signature, is_locked, read_algorithm
from sidecar.sync.sheets import Sheet, read_sheet, without_state

# Looking at more files than this would slow every recall, so it is then done only so often.
_FILES_CHECKED_EACH_TIME = 200
_FILES_CHECKED_A_SECOND = 1000
# An editor may save by deleting and making anew, and git moves HEAD only after it has written the files.
_QUIET_S = 0.1
_ID_IN_NAME = re.compile(r"[-/]([a-z][0-9a-z]{9})\.md[^/]*\Z")
_ID_IN_TEXT = re.compile(rb"""^id: *["']?([a-z][0-9a-z]{9})\b""", re.MULTILINE | re.IGNORECASE)


class File(Struct, kw_only=True, gc=False):
    path: str
    stamp: Stamp
    place: bytes
    memory_id: str | None = None
    blobs: tuple[str, ...] = ()
    sheet: Sheet | None = None
    """Until what it says has been dealt with."""
    problem: str | None = None


class WorkingTree:
    """Every call blocks, and only one thread at a time may make one."""

    def __init__(self, checkout: Checkout, record: Tree) -> None:
        self.checkout = checkout
        self.record = record
        self.folder = Folder(checkout.root)
        self.listing = Listing()
        self.files: dict[str, File] = {}
        self.holders: dict[str, File] = {}
        """By id, the file that stands for each memory."""
        self.refusals: dict[str, str] = {}
        self.failures: dict[str, str] = {}
        """By path, what could not be written or removed."""
        self._git: object = self
        self._checked_at: float | None = None

    @property
    def problems(self) -> list[str]:
        if not (self.record.is_on or self.files):
            return []
        broken = {path: file.problem for path, file in self.files.items() if file.problem}
        found = self.listing.problems | broken | self.refusals | self.failures
        return [f"{os.path.join(self.folder.path, path)}: {found[path]}" for path in sorted(found)]

    @property
    def has_git_moved(self) -> bool:
        return git_signature(self.checkout) != self._git

    @property
    def is_slow_to_check(self) -> bool:
        return len(self.listing.files) > _FILES_CHECKED_EACH_TIME and self._is_check_due()

    def has_changed(self) -> bool:
        stamp, files = self.folder.stamp, self.listing.files
        if self.has_git_moved or any(stamp(path) != was for path, was in self.listing.folders.items()):
            return True
        if self._checked_at is None or len(files) <= _FILES_CHECKED_EACH_TIME:
            if self.folder.list() != self.listing:
                return True
        elif not self._is_check_due():
            return False
        elif any(stamp(path) != was for path, was in files.items()):
            return True
        self._checked_at = time.monotonic()
        return False

    def look_closely(self) -> None:
        self._checked_at = None

    def look_again(self) -> None:
        self._git = self

    def read(self, store: Store, ledger: Ledger, now: datetime) -> bool:
        """False, having read nothing, while the files are still being changed."""
        signature, listing = git_signature(self.checkout), self.folder.list()
        if listing.files != self.listing.files:
            time.sleep(_QUIET_S)
            if self.folder.list() != listing:
                return False
            if is_locked(self.checkout) or git_signature(self.checkout) != signature:
                return False
            self._read_files(listing, store, ledger, now)
        self.listing, self._git, self._checked_at = listing, signature, time.monotonic()
        return True

    def reread(self, file: File, now: datetime) -> None:
        """For a file that has not changed, but counts anew."""
        with suppress(OSError, InvalidInput):
            sheet = read_sheet(self.folder.read(file.path), file.path, now)
            if file.memory_id and self.folder.stamp(file.path) == file.stamp:
                file.sheet = replace(sheet, memory=replace(sheet.memory, id=file.memory_id))

    def write(self, memory_id: str, path: str, content: bytes, version: bytes) -> bool:
        """False if that would overwrite something that has not been read, or if it failed."""
        old, folder = self.holders.get(memory_id), path.rpartition("/")[0]
        if (old and self.folder.stamp(old.path) != old.stamp) or (
            self.folder.stamp(path) and not (old and old.path == path)
        ):
            return False
        folders = self.listing.folders
        unchanged = [name for name in ("", folder) if folders.get(name) == self.folder.stamp(name)]
        try:
            self.folder.write(path, content)
        except (OSError, InvalidInput) as error:
            self.failures[folder] = f"cannot be written to: {cause_of(error)}"
            return False
        folders |= {
            name: self.folder.stamp(name) for name in unchanged
        }  # Or each write would cost a listing.
        if old and old.path != path:
            self.remove(old)
        stamp = self.listing.files[path] = self.folder.stamp(path) or (0, 0, 0, 0)
        blobs = blobs_of(content, self._algorithm)
        file = File(path=path, stamp=stamp, place=place_of(path), memory_id=memory_id, blobs=blobs)
        self.files[path] = self.holders[memory_id] = file
        self.record.seen[memory_id] = Seen(file.place, blobs, version)
        self.record.landings.pop(file.place, None)
        self.refusals.pop(old.path if old else memory_id, None)
        return True

    def remove(self, file: File) -> bool:
        try:
            self.folder.remove(file.path)
        except (OSError, InvalidInput) as error:
            self.failures[file.path] = f"cannot be removed: {cause_of(error)}"
            return False
        del self.files[file.path], self.listing.files[file.path]
        self.refusals.pop(file.path, None)
        if file.memory_id and self.holders.get(file.memory_id) is file:
            del self.holders[file.memory_id]
        return True

    @cached_property
    def _algorithm(self) -> str:
        return read_algorithm(self.checkout)

    def _is_check_due(self) -> bool:
        pause_s = len(self.listing.files) / _FILES_CHECKED_A_SECOND
        return self._checked_at is None or time.monotonic() >= self._checked_at + pause_s

    def _read_files(self, listing: Listing, store: Store, ledger: Ledger, now: datetime) -> None:
        seen = self.record.seen
        files = {path: file for path, file in self.files.items() if listing.files.get(path) == file.stamp}
        fresh = [
            File(path=path, stamp=stamp, place=place_of(path))
            for path, stamp in listing.files.items()
            if path not in files
        ]
        files |= {file.path: file for file in fresh}
        places = {file.place for file in files.values()}
        by_place = ledger.names | {was.place: name for name, was in seen.items()}
        moved = {was.blobs[0]: name for name, was in seen.items() if was.blobs and was.place not in places}
        for file in fresh:
            known = by_place.get(file.place)
            self._read_file(file, known, now)
            if file.sheet and "id" in file.sheet.unstated:
                file.memory_id = known or moved.get(file.blobs[0]) or _id_for(file.path, file.sheet, store)
                file.sheet = replace(file.sheet, memory=replace(file.sheet.memory, id=file.memory_id))
        self.files, self.holders = files, {}
        # Of two files with one id, the one that had it first, or else the one that is named for it.
        for file in sorted(files.values(), key=lambda file: (len(file.path), file.path)):
            if file.memory_id and is_sheet(file.path):
                other = self.holders.setdefault(file.memory_id, file)
                if other is not file and self._rank(file) > self._rank(other):
                    self.holders[file.memory_id] = file

    def _rank(self, file: File) -> tuple[bool, bool]:
        seen = self.record.seen.get(file.memory_id or "")
        return seen is not None and seen.place == file.place, file.path.endswith(f"{file.memory_id}.md")

    def _read_file(self, file: File, known: str | None, now: datetime) -> None:
        """Even a broken file or an editor's backup gets an id if it can, so that forgetting finds it."""
        named = _ID_IN_NAME.search(file.path)
        file.memory_id = known or (named and named[1])
        if not is_sheet(file.path):
            return
        content = b""
        try:
            content = self.folder.read(file.path)
            file.blobs = blobs_of(content, self._algorithm)
            seen = self.record.seen.get(known or "", Seen())
            if (seen.place, seen.blobs[:1]) != (file.place, file.blobs[:1]):
                file.sheet = read_sheet(content, file.path, now)
                file.memory_id = file.sheet.memory.id
        except (OSError, InvalidInput) as error:
            file.problem = cause_of(error)
            if not known and (stated := _ID_IN_TEXT.search(content)):
                file.memory_id = stated[1].decode()


def _id_for(path: str, sheet: Sheet, store: Store) -> str:
    """The same in every clone. New words under the name of a forgotten file are a new memory."""
    name = derived_memory_id(f"mirror {place_of(without_state(path)).hex()}")
    if store.catalog.is_forgotten(name) and not store.was_forgotten(sheet.memory):
        return derived_memory_id(f"{name} {sheet.memory.text}")
    return name
