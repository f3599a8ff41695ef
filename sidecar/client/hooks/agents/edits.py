"""What a tool that writes does to files, read from its arguments."""

from __future__ import annotations

from sidecar.client.hooks.agents.fields import field, tables, text, texts

TYPE_CHECKING = False
if TYPE_CHECKING:
    from sidecar.client.hooks.step import Edit, Payload

PATCH_HEADINGS = ("*** Add File: ", "*** Update File: ", "*** Delete File: ", "*** Move to: ")


def read(arguments: Payload) -> tuple[list[str], list[Edit]]:
    """The files written, and the edits as far as they are told."""
    patch = text(arguments, "patch_text", "patch", "input", "command")
    files, edits = _patched(patch) if "*** Begin Patch" in patch else _replaced(arguments)
    return list(dict.fromkeys(files)), [edit for edit in edits if edit["file"] and edit["old"] != edit["new"]]


def file_of(arguments: Payload) -> str:
    return text(arguments, "file_path", "path", "notebook_path", "absolute_path")


def overwriting(arguments: Payload, original: str) -> Payload:
    """Arguments that write a whole file, as those of an edit to only the lines that differ from before."""
    content = text(arguments, "content")
    if not (original and content):
        return arguments
    old, new = original.splitlines(), content.splitlines()
    head = _shared(old, new)
    tail = _shared(old[head:][::-1], new[head:][::-1])
    return {
        "file_path": file_of(arguments),
        "old_string": "\n".join(old[head : len(old) - tail]),
        "new_string": "\n".join(new[head : len(new) - tail]),
    }


def _shared(old: list[str], new: list[str]) -> int:
    differing = (index for index, (one, other) in enumerate(zip(old, new, strict=False)) if one != other)
    return next(differing, min(len(old), len(new)))


def _replaced(arguments: Payload) -> tuple[list[str], list[Edit]]:
    parts = tables(field(arguments, "edits")) or tables(field(arguments, "replacements")) or [arguments]
    edits: list[Edit] = [
        {
            "file": file_of(part) or file_of(arguments),
            "old": text(part, "old_string", "old_str", "old_text"),
            "new": text(part, "new_string", "new_str", "new_text")
            or text(part, "content", "file_text", "new_source", "new_code", "code"),
        }
        for part in parts
    ]
    return [edit["file"] for edit in edits if edit["file"]] + texts(field(arguments, "files")), edits


def _patched(patch: str) -> tuple[list[str], list[Edit]]:
    """The format of `apply_patch`. Each hunk is an edit, with its lines of context on both sides."""
    files: list[str] = []
    hunks: list[tuple[str, list[str]]] = []
    for line in patch.replace("\r\n", "\n").split("\n"):
        if line.startswith(PATCH_HEADINGS) and (file := line.partition(": ")[2].strip()):
            files.append(file)
            hunks.append((file, []))
        elif hunks and line.startswith("@@"):
            hunks.append((files[-1], []))
        elif hunks and line.startswith((" ", "-", "+")):
            hunks[-1][1].append(line)
    return files, [
        {"file": file, "old": _side(lines, "-"), "new": _side(lines, "+")} for file, lines in hunks
    ]


def _side(lines: list[str], sign: str) -> str:
    return "\n".join(line[1:] for line in lines if line[0] in (" ", sign))
