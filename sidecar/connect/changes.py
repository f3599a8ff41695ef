"""Carrying out a plan, whole or not at all, and showing one."""

import difflib
from collections.abc import Sequence
from contextlib import suppress

from sidecar.client.redaction import redact_source
from sidecar.connect import files
from sidecar.connect.edits import Copy
from sidecar.connect.originals import Originals
from sidecar.connect.plans import Rewrite
from sidecar.model.errors import InvalidInput


def check(rewrites: Sequence[Rewrite]) -> None:
    for rewrite in rewrites:
        if rewrite.changes:
            files.require_writable(rewrite.path)


def apply(rewrites: Sequence[Rewrite], originals: Originals) -> list[str]:
    """Returns notes for the user. The caller has locked the originals."""
    notes = [
        f"Your version of {rewrite.path} is now {originals.set_aside(rewrite.path, rewrite.old)}."
        for rewrite in rewrites
        if rewrite.loses_edits and rewrite.old is not None
    ]
    begun: list[Rewrite] = []
    written: list[Rewrite] = []
    try:
        for rewrite in rewrites:
            begun.append(rewrite)
            # The original is kept before the file changes, and goes only after.
            if rewrite.new_record is not None and rewrite.new_record != rewrite.old_record:
                originals.write(rewrite.path, rewrite.new_record)
            if rewrite.changes:
                if files.read(rewrite.path) != rewrite.old:
                    raise InvalidInput(f"another program has just changed {rewrite.path}; try again")
                originals.note_folders(rewrite.path)
                files.write(rewrite.path, rewrite.new)
                written.append(rewrite)
    except BaseException:
        for rewrite in reversed(begun):
            with suppress(InvalidInput):
                if rewrite in written:
                    files.write(rewrite.path, rewrite.old)
                originals.write(rewrite.path, rewrite.old_record)
                if rewrite.old is None:
                    originals.remove_folders(rewrite.path)
        raise
    for rewrite in rewrites:
        if rewrite.new_record is None:
            originals.write(rewrite.path, None)
        if rewrite.new is None:
            _remove_own_folders(rewrite)
            originals.remove_folders(rewrite.path)
    return notes


def diff(rewrite: Rewrite) -> str:
    """Of sidecar's own entries alone. Their neighbours hold other servers' keys, even on the same line."""
    lines: list[str] = []
    for edit in rewrite.edits:
        if not isinstance(edit, Copy):
            old, new = (edit.excerpt(content).splitlines() for content in (rewrite.old, rewrite.new))
            hunks = list(difflib.unified_diff(old, new, lineterm=""))[2:]
            lines += ["@@" if line.startswith("@@") else line for line in hunks]
    return redact_source("\n".join(lines[1:]))


def _remove_own_folders(rewrite: Rewrite) -> None:
    """The record of which were made may have been lost."""
    edit = rewrite.edits[0]
    if isinstance(edit, Copy) and edit.folder:
        for folder in edit.path.parents:
            if folder.is_relative_to(edit.folder):
                with suppress(OSError):
                    folder.rmdir()
