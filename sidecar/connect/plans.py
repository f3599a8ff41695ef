"""Working out what connecting or disconnecting a tool would change. Nothing here writes."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Literal

from sidecar.client.home import Home
from sidecar.connect import files
from sidecar.connect.edits import Copy, Edit, Entry
from sidecar.connect.launcher import Launcher, default_home
from sidecar.connect.originals import Originals, Record, digest
from sidecar.connect.places import Places
from sidecar.connect.tools import Tool, table
from sidecar.model.errors import InvalidInput
from sidecar.model.times import utc_now


@dataclass(frozen=True)
class Rewrite:
    """One file, as it is and as it will be. The two may be the same."""

    path: Path
    """With links resolved."""
    edits: list[Edit]
    old: bytes | None
    new: bytes | None
    old_record: Record | None
    new_record: Record | None

    @property
    def changes(self) -> bool:
        return self.old != self.new

    @property
    def loses_edits(self) -> bool:
        """Whether this is one of sidecar's own files, and somebody has changed it."""
        record = self.old_record
        is_edited = record is not None and self.old is not None and record.written != digest(self.old)
        return isinstance(self.edits[0], Copy) and self.changes and is_edited


@dataclass(frozen=True)
class Planner:
    tools: Mapping[str, Tool]
    originals: Originals
    launcher: Launcher
    project: Path | None
    """None for the user's own settings."""

    def connect(self, tool: Tool) -> list[Rewrite]:
        if not self.edits(tool):
            place = "in a project" if tool.user else f"by this command. {tool.step}"
            raise InvalidInput(f"{tool.title} cannot be connected {place}")
        was_connected = self._was_connected_unrecorded(tool)
        rewrites = []
        for path, edits in self._by_file(tool).items():
            if self.project and not path.is_relative_to(files.real(self.project)):
                raise InvalidInput(f"{edits[0].path} is a link that leads out of the project")
            old, record = files.read(path), self.originals.read(path)
            for edit in edits[1:]:
                edit.add(old, self.launcher)  # So that an error's line is one of the file as it stands.
            new = old
            for edit in edits:
                new = edit.add(new, self.launcher)
            others = self._sharers(tool, path, record)
            is_in = was_connected or (record is not None and tool.name in record.tools)
            before = self._before(old, record, [*others.values(), edits if is_in else []])
            time = record.time if record and new == old else utc_now()
            names = sorted([*others, tool.name])
            new_record = Record(tools=names, before=before, written=digest(new), time=time)
            rewrites.append(Rewrite(path, edits, old, new, record, new_record))
        return rewrites

    def disconnect(self, tool: Tool) -> list[Rewrite]:
        if not self.is_connected(tool):
            return []
        rewrites = []
        for path, edits in self._by_file(tool).items():
            old, record = files.read(path), self.originals.read(path)
            others = self._sharers(tool, path, record)
            new = before = self._before(old, record, [*others.values(), edits])
            if others:
                needed = [edit.place for shared in others.values() for edit in shared]
                new = _removed(old, [edit for edit in edits if edit.place not in needed], before)
            new_record = None
            if others or any(edit.launchers(new) for edit in edits):
                time = record.time if record else utc_now()
                new_record = Record(tools=sorted(others), before=before, written=digest(new), time=time)
            rewrites.append(Rewrite(path, edits, old, new, record, new_record))
        return rewrites

    def edits(self, tool: Tool) -> list[Edit]:
        return tool.edits(self.project)

    def installed(self) -> list[Tool]:
        return [tool for tool in self.tools.values() if tool.is_installed()]

    def state_of(self, tool: Tool) -> Literal["", "connected", "unreadable"]:
        try:
            return "connected" if self.is_connected(tool) else ""
        except InvalidInput:
            return "unreadable"

    def is_recorded(self, tool: Tool) -> bool:
        records = (self.originals.read(path) for path in self._by_file(tool))
        return any(record and tool.name in record.tools for record in records)

    def is_connected(self, tool: Tool) -> bool:
        """By `connect`, with this home or another. A file that does not parse raises only if it may be."""
        return self.is_recorded(tool) or any(self._launchers(edit) for edit in self._own_edits(tool))

    def other_home(self, tool: Tool, home: Home) -> str | None:
        """The home that the tool is connected to, if that is not this one."""
        try:
            found = self._launchers(self.edits(tool)[0])
        except InvalidInput:
            return None
        paths = [Home(launcher.home).path if launcher.home else default_home().path for launcher in found]
        return paths[0] if paths and home.path not in paths else None

    def _launchers(self, edit: Edit) -> list[Launcher]:
        """Those that `connect` may have written: they have a full path, and were not there before it."""
        content = files.read(edit.path)
        if content is None or b"sidecar" not in content:
            return []
        record = self.originals.read(files.real(edit.path))
        users_own = edit.launchers(record.before) if record else []
        return [found for found in edit.launchers(content) if found.is_absolute and found not in users_own]

    def _own_edits(self, tool: Tool) -> list[Edit]:
        """Without those that say only that some other tool is connected."""
        return [
            edit
            for path, edits in self._by_file(tool).items()
            if not self._sharers(tool, path, self.originals.read(path))
            for edit in edits
        ]

    def _was_connected_unrecorded(self, tool: Tool) -> bool:
        """A bare entry for another program's path is as likely the user's own, and must come back."""
        first, *rest = self.edits(tool)
        for found in self._launchers(first):
            if any(found in self._launchers(edit) for edit in rest) or not isinstance(first, Entry):
                return True
            if found.command == self.launcher.command:
                return first.is_untouched(files.read(first.path), found)
        return False

    def _sharers(self, tool: Tool, path: Path, record: Record | None) -> dict[str, list[Edit]]:
        """The other connected tools that use the file, with their edits to it."""
        sharers = {}
        for other, by_file in self._files.items():
            if other != tool.name and path in by_file:
                first_path, [first, *_] = next(iter(by_file.items()))
                is_recorded = record is not None and other in record.tools
                try:
                    if is_recorded:
                        is_sharing = bool(first.launchers(files.read(first_path)))
                    else:
                        is_sharing = first_path != path and bool(self._launchers(first))
                except InvalidInput:
                    is_sharing = is_recorded
                if is_sharing:
                    sharers[other] = by_file[path]
        return sharers

    def _before(self, content: bytes | None, record: Record | None, made: list[list[Edit]]) -> bytes | None:
        """The file without these edits: the original, unless somebody has changed the file since."""
        edits = [edit for group in made for edit in group]
        if record is not None and record.written == digest(content) and (edits or not record.tools):
            return record.before
        earlier = record.before if record else None
        if record is None and any(edit.path.is_symlink() and not isinstance(edit, Copy) for edit in edits):
            earlier = b""  # Sidecar makes no links, so what this one leads to is not its own to delete.
        return _removed(content, edits, earlier)

    def _by_file(self, tool: Tool) -> dict[Path, list[Edit]]:
        return self._files[tool.name]

    @cached_property
    def _files(self) -> dict[str, dict[Path, list[Edit]]]:
        found: dict[str, dict[Path, list[Edit]]] = {name: {} for name in self.tools}
        for name, tool in self.tools.items():
            for edit in self.edits(tool):
                found[name].setdefault(files.real(edit.path), []).append(edit)
        return found


def _removed(content: bytes | None, edits: Iterable[Edit], before: bytes | None) -> bytes | None:
    for edit in reversed(list(edits)):
        if content is not None:
            content = edit.remove(content, before)
    return content


def planner_for(home: Home, project: Path | None) -> Planner:
    return Planner(table(Places.of_this_user()), Originals(home), Launcher.of_this_install(home), project)
