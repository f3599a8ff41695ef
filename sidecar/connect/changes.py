"""Carrying out a plan, whole or not at all, and showing one."""

import difflib
from collections.abc import Sequence
from contextlib import suppress

from sidecar.client.redaction import redact_source
from sidecar.connect import files
from sidecar.connect.edits import Copy
from sidecar.connect.ledger import Ledger
from sidecar.connect.plans import Step
from sidecar.model.errors import InvalidInput


def check(steps: Sequence[Step]) -> None:
    for step in steps:
        if step.changes:
            files.require_writable(step.path)


def apply(steps: Sequence[Step], ledger: Ledger) -> list[str]:
    """Returns notes for the user. The caller holds the ledger's lock."""
    notes = [
        f"Your version of {step.path} is now {ledger.set_aside(step.path, step.old)}."
        for step in steps
        if step.loses_edits and step.old is not None
    ]
    begun: list[Step] = []
    written: list[Step] = []
    try:
        for step in steps:
            begun.append(step)
            # The original is kept before the file changes, and goes only after.
            if step.new_record is not None and step.new_record != step.old_record:
                ledger.write(step.path, step.new_record)
            if step.changes:
                if files.read(step.path) != step.old:
                    raise InvalidInput(f"another program has just changed {step.path}; try again")
                ledger.note_folders(step.path)
                files.write(step.path, step.new)
                written.append(step)
    except BaseException:
        for step in reversed(begun):
            with suppress(InvalidInput):
                if step in written:
                    files.write(step.path, step.old)
                ledger.write(step.path, step.old_record)
                if step.old is None:
                    ledger.remove_folders(step.path)
        raise
    for step in steps:
        if step.new_record is None:
            ledger.write(step.path, None)
        if step.new is None:
            _remove_own_folders(step)
            ledger.remove_folders(step.path)
    return notes


def diff(step: Step) -> str:
    """Of sidecar's own entries alone. Their neighbours hold other servers' keys, even on the same line."""
    lines: list[str] = []
    for edit in step.edits:
        if not isinstance(edit, Copy):
            old, new = (edit.excerpt(content).splitlines() for content in (step.old, step.new))
            hunks = list(difflib.unified_diff(old, new, lineterm=""))[2:]
            lines += ["@@" if line.startswith("@@") else line for line in hunks]
    return redact_source("\n".join(lines[1:]))


def _remove_own_folders(step: Step) -> None:
    """The record of which were made may have been lost."""
    edit = step.edits[0]
    if isinstance(edit, Copy) and edit.folder:
        for folder in edit.path.parents:
            if folder.is_relative_to(edit.folder):
                with suppress(OSError):
                    folder.rmdir()
