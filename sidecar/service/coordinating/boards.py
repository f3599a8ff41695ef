"""A project's board: its agents, leases and signals, in RAM and in one file beside its store.

They are of this machine alone, so they stay out of the store, and thereby of exports, the mirror and sync.
"""

import logging
from collections.abc import Callable, Sequence
from contextlib import suppress
from datetime import datetime
from pathlib import Path

import anyio
import msgspec
from anyio import to_thread
from anyio.abc import TaskGroup
from msgspec import Struct
from msgspec.structs import replace

from sidecar.capture.checkout import Checkout, find_checkout
from sidecar.capture.drafts import relative_path
from sidecar.client.redaction import redact
from sidecar.curate.dependencies import is_open
from sidecar.model.coordination import Signal
from sidecar.model.errors import InvalidInput, StoreError
from sidecar.model.memory import MAX_NAME_CHARS, Scope
from sidecar.model.text import decode_file, valid_unicode
from sidecar.recall.terms import is_distinctive
from sidecar.service.coordinating.leases import Hold, Leases
from sidecar.service.coordinating.members import Member, Members
from sidecar.service.coordinating.signals import Signals
from sidecar.service.curating.forgetting import Erasure
from sidecar.service.projects import Projects
from sidecar.service.workspace import Workspace
from sidecar.store.files import draft_of, write_atomically

_FILE = "coordination.json"
_log = logging.getLogger(__name__)


class _Saved(Struct):
    members: list[Member] = []
    holds: list[Hold] = []
    signals: list[Signal] = []


class LiveBoard:
    """Only the event loop may call it, so whatever is done between two awaits is one atomic step."""

    def __init__(self, project_id: str, projects: Projects) -> None:
        self._id = project_id
        self._projects = projects
        self._path = projects.registry.folder_of(project_id) / _FILE
        self.notices: list[str] = []
        """For the next who asks."""
        saved = self._read()
        self.members = Members(saved.members)
        self.leases = Leases(saved.holds)
        self.signals = Signals(saved.signals)
        self._saved_version = self.version
        self._saving = anyio.Lock()

    @property
    def version(self) -> int:
        return self.members.version + self.leases.version + self.signals.version

    @property
    def is_quiet(self) -> bool:
        return not (self.leases.holds or self.signals.by_id)

    @property
    def is_saved(self) -> bool:
        return self._saved_version == self.version

    @property
    def is_removed(self) -> bool:
        return self._id not in self._projects.registry.hints

    def sweep(self, now: datetime) -> None:
        """Clear away what is over. Whoever looks does this first, so that an idle daemon need not."""
        self.leases.expire(now)
        self.signals.expire(now)
        for member in self.members.all:
            member.seen = min(member.seen, now)
        if project := next((one for one in self._projects.now_open() if one.id == self._id), None):
            catalog = project.bank.store.catalog
            self.leases.release(lambda lease: bool(lease.task and not is_open(lease.task, catalog)))
        self.dismiss(self.members.departed((hold.lease.holder for hold in self.leases.holds), now))

    def dismiss(self, members: list[Member]) -> None:
        self.leases.release(lambda lease: any(lease.holder in member.names for member in members))
        self.members.dismiss(members)

    def note_seen(self, member: Member, checkout: Checkout, now: datetime) -> None:
        """An agent that does anything is still at work on its tasks."""
        member.seen, member.folder = now, valid_unicode(str(checkout.root))
        if self.leases.holds and (member.session or member.connection):
            self.leases.keep_up(lambda lease: bool(lease.task) and lease.holder in member.names, now)

    def path_of(self, checkout: Checkout, folder: str | Path, file: str) -> str | None:
        """From the top of whichever of the project's working trees holds it, or None if none does."""
        try:
            path = Path(folder, file.replace("\\", "/")).resolve()
            nearest = find_checkout(path if path.is_dir() else path.parent)
        except (OSError, ValueError, RuntimeError):
            return None
        root = (
            nearest.root
            if self._projects.identifier.identify_unchanged(nearest) == self._id
            else checkout.root
        )
        is_inside = path.is_relative_to(root) and len(str(path)) <= MAX_NAME_CHARS
        return redact(relative_path(str(path), root)) if is_inside else None

    async def erase(self, erasure: Erasure, phrases: Sequence[str]) -> None:
        """Signals that quote it, or are of that conversation, go. Such leases stay, without their reasons."""
        speaker = self.members.in_session(erasure.conversation) if erasure.conversation else None
        quotes = [" ".join(phrase.split()).casefold() for phrase in phrases]

        def is_doomed(text: str, name: str) -> bool:
            return bool(speaker and name in speaker.names) or any(one in text.casefold() for one in quotes)

        self.signals.drop(lambda signal: erasure.is_whole_project or is_doomed(signal.text, signal.sender))
        if erasure.is_whole_project:
            self.leases.release(lambda _: True)
            self.members.dismiss(list(self.members.all))
        for hold in self.leases.where(lambda lease: is_doomed(lease.reason, lease.holder)):
            hold.lease = replace(hold.lease, reason="")
            self.leases.version += 1
        # What is on the disk may say more than RAM does, if it is damaged or a write was cut short.
        files = (self._path, draft_of(self._path))
        if not (self._saving.locked() or any(file.exists() for file in files)):
            return
        self._saved_version = -1
        if await self.save():
            for file in files:
                with suppress(OSError):
                    file.unlink()

    async def save(self) -> str | None:
        """Returns why it could not. Those who wait here together share one write."""
        async with self._saving:
            if not (self.is_saved or self.is_removed):
                version, signals = self.version, list(self.signals.by_id.values())
                content = msgspec.json.encode(_Saved(self.members.all, self.leases.holds, signals))
                try:
                    await to_thread.run_sync(write_atomically, self._path, content)
                except StoreError as error:
                    _log.error("%s", error)
                    return str(error)
                self._saved_version = version
            return None

    def _read(self) -> _Saved:
        try:
            return msgspec.json.decode(decode_file(self._path.read_bytes()), type=_Saved)
        except FileNotFoundError:
            pass
        except (OSError, ValueError, RecursionError, InvalidInput, msgspec.DecodeError) as error:
            _log.error("cannot read %s: %s", self._path, type(error).__name__)
            self.notices.append(f"{_FILE} could not be read, so earlier leases are gone; take them again.")
        return _Saved()


class Boards:
    def __init__(self, tasks: TaskGroup, projects: Projects, now: Callable[[], datetime]) -> None:
        self._tasks = tasks
        self._projects = projects
        self._now = now
        self._boards: dict[str, LiveBoard] = {}

    @property
    def is_any_leased(self) -> bool:
        holds = (
            hold for board in self._boards.values() if not board.is_removed for hold in board.leases.holds
        )
        return any(hold.lease.expires > self._now() for hold in holds)

    def of(self, project_id: str) -> LiveBoard:
        if project_id not in self._boards:
            self._boards = {name: board for name, board in self._boards.items() if not board.is_removed}
            self._boards[project_id] = LiveBoard(project_id, self._projects)
        return self._boards[project_id]

    def at(self, checkout: Checkout) -> LiveBoard | None:
        """Opens no store and runs no git, so a project that has never been used has none."""
        project_id = self._projects.identifier.identify_unchanged(checkout)
        return self.of(project_id) if project_id else None

    async def erase(self, workspace: Workspace, erasure: Erasure) -> None:
        """A memory of the user scope may have been quoted in any project."""
        own = workspace.project.id if workspace.project else None
        if own:
            await self.of(own).erase(erasure, erasure.phrases)
        if any(memory.scope is Scope.USER for memory in erasure.memories):
            for project_id in self._projects.registry.hints.keys() - {own}:
                await self.of(project_id).erase(erasure, list(filter(is_distinctive, erasure.phrases)))

    def swept(self, board: LiveBoard) -> LiveBoard:
        """For those who only look. What has expired leaves the disk too."""
        was_quiet = board.is_quiet
        board.sweep(self._now())
        if not was_quiet:
            self.save_soon(board)
        return board

    def save_soon(self, board: LiveBoard) -> None:
        """For those who must not wait for the disk. After a crash, an agent may be told a thing twice."""
        if not board.is_saved:
            self._tasks.start_soon(_save_shielded, board)


async def _save_shielded(board: LiveBoard) -> None:
    with anyio.CancelScope(shield=True):
        await board.save()
