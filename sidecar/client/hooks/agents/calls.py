"""Tool calls as steps. Only those that run a command, touch a file or coordinate count, by any name."""

from __future__ import annotations

from sidecar.client.hooks.agents import edits
from sidecar.client.hooks.agents.fields import field, table, text, texts

TYPE_CHECKING = False
if TYPE_CHECKING:
    from sidecar.client.hooks.step import Edit, Step

COORDINATE = "memory_coordinate"  # Each agent puts the server's name before it, in a way of its own.
# In lower case, and without underscores.
SHELLS = {"bash", "exec", "powershell", "runcommand", "runinterminal", "runshellcommand", "shell"}
READERS = {"read", "readcode", "readfile", "view"}
EDITORS = {"strreplacebasededittool", "strreplaceeditor"}
WRITERS = {
    *EDITORS,
    "applypatch",
    "create",
    "createfile",
    "edit",
    "editfiles",
    "editnotebookfile",
    "inserteditintofile",
    "multiedit",
    "multireplacestringinfile",
    "notebookedit",
    "replace",
    "replacestringinfile",
    "write",
    "writecode",
    "writefile",
}


def before(tool: str, arguments: object) -> Step | None:
    if tool.endswith(COORDINATE):
        return {"type": "before_tool", "tool": tool, "call": table(arguments)}
    step, _ = _read(tool, arguments)
    return step


def after(tool: str, arguments: object, *, failed: bool | None, output: str = "") -> Step | None:
    """`output` is kept only of a command: of other tools it is a file's content, or says nothing new."""
    step, changes = _read(tool, arguments)
    if step is None:
        return None
    step["type"] = "after_tool"
    if failed is not None:
        step["failed"] = failed
    if "command" in step:
        step["output"] = output
    if failed:
        step.pop("writes", None)
    elif changes:
        step["edits"] = changes
    return step


def is_shell(tool: str) -> bool:
    return _plain(tool) in SHELLS


def is_failure(exit_code: object) -> bool | None:
    """None without a code, or with that of a command which was interrupted or killed."""
    if isinstance(exit_code, str) and exit_code.isdecimal() and len(exit_code) < 12:
        exit_code = int(exit_code)
    if type(exit_code) is not int or exit_code in (-1, 130, 137, 143):
        return None
    return exit_code != 0


def _read(tool: str, arguments: object) -> tuple[Step | None, list[Edit]]:
    name, named = _plain(tool), table(arguments)
    step: Step = {"type": "before_tool", "tool": tool}
    if name in SHELLS:
        command = text(named, "command", "command_line") or _line(texts(field(named, "command")))
        return (step | {"command": command} if command.strip() else None), []
    if name in READERS or (name in EDITORS and text(named, "command") == "view"):
        file = edits.file_of(named)
        return (step | {"files": [file]} if file else None), []
    if name in WRITERS:
        files, changes = edits.read(named or {"input": arguments})
        return (step | {"files": files, "writes": True} if files else None), changes
    return None, []


def _plain(tool: str) -> str:
    return tool.lower().replace("_", "")


def _line(argv: list[str]) -> str:
    if len(argv) >= 3 and argv[-2].lower() in ("-c", "-lc", "-command", "/c"):
        return argv[-1]
    import shlex

    return shlex.join(argv)
