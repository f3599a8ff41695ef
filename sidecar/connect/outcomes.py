"""Connecting or disconnecting one tool, from the plan to what came of it."""

from collections.abc import Callable
from typing import Literal

from msgspec import Struct

from sidecar.connect import changes
from sidecar.connect.places import shown
from sidecar.connect.plans import Planner, Step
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


def carry_out(planner: Planner, plan: Callable[[Tool], list[Step]], tool: Tool, *, dry_run: bool) -> Outcome:
    notes = []
    try:
        steps = plan(tool)
        changes.check(steps)
        if steps and not dry_run:
            with planner.ledger.locked():
                steps = plan(tool)  # Another sidecar may have held the lock.
                notes = changes.apply(steps, planner.ledger)
    except (InvalidInput, OSError) as error:
        return Outcome(tool=tool.name, title=tool.title, error=str(error))
    changed = [_file_change(step) for step in steps if step.changes]
    if plan == planner.connect:
        notes += [tool.step] if changed and tool.step else []
    else:
        notes += [
            f"An entry for sidecar that was there before `connect` stays in {shown(step.path)}."
            for step in steps
            if step.new_record and not step.new_record.tools
        ]
    return Outcome(tool=tool.name, title=tool.title, files=changed, notes=notes)


def _file_change(step: Step) -> FileChange:
    return FileChange(
        path=str(step.edits[0].path),
        action="create" if step.old is None else "delete" if step.new is None else "change",
        diff=changes.diff(step),
    )
