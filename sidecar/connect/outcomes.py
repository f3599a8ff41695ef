"""Connecting or disconnecting one tool, from the plan to what came of it."""

from collections.abc import Callable
from typing import Literal

from msgspec import Struct

from sidecar.connect import changes
from sidecar.connect.places import shown
from sidecar.connect.plans import Planner, Rewrite
from sidecar.connect.tools import Tool
from sidecar.model.errors import InvalidInput


class FileChange(Struct, frozen=True, kw_only=True):
    path: str
    action: Literal["create", "change", "delete"]
    diff: str
    """Empty for a file that is wholly sidecar's."""


class Outcome(Struct, frozen=True, kw_only=True):
    tool: str
    title: str
    files: list[FileChange] = []
    notes: list[str] = []
    error: str | None = None


def carry_out(
    planner: Planner, plan: Callable[[Tool], list[Rewrite]], tool: Tool, *, dry_run: bool
) -> Outcome:
    notes = []
    try:
        rewrites = plan(tool)
        changes.check(rewrites)
        if rewrites and not dry_run:
            with planner.originals.locked():
                rewrites = plan(tool)  # Another sidecar may have held the lock.
                notes = changes.apply(rewrites, planner.originals)
    except (InvalidInput, OSError) as error:
        return Outcome(tool=tool.name, title=tool.title, error=str(error))
    changed = [_file_change(rewrite) for rewrite in rewrites if rewrite.changes]
    if plan == planner.connect:
        notes += [tool.step] if changed and tool.step else []
    else:
        notes += [
            f"An entry for sidecar that was there before `connect` stays in {shown(rewrite.path)}."
            for rewrite in rewrites
            if rewrite.new_record and not rewrite.new_record.tools
        ]
    return Outcome(tool=tool.name, title=tool.title, files=changed, notes=notes)


def _file_change(rewrite: Rewrite) -> FileChange:
    return FileChange(
        path=str(rewrite.edits[0].path),
        action="create" if rewrite.old is None else "delete" if rewrite.new is None else "change",
        diff=changes.diff(rewrite),
    )
