"""What `uninstall` must find besides the user's settings: projects, an extension and the installer."""

import shutil
import subprocess
import sys
from dataclasses import replace
from importlib.util import find_spec
from pathlib import Path

from sidecar.client import system
from sidecar.connect import files
from sidecar.connect.plans import Planner
from sidecar.model.errors import InvalidInput

EXTENSION = "sidecar-memory.sidecar"
_PACKAGE = "sidecar-memory"
_CODE_TIMEOUT_S = 60


def connected_projects(planner: Planner) -> list[Path]:
    """Each is a folder above a connected file, for which some tool would be given that file."""

    def files_of(project: Path | None) -> set[Path]:
        there = replace(planner, project=project)
        return {files.real(edit.path) for tool in there.tools.values() for edit in there.edits(tool)}

    unplaced = set(planner.originals.connected_paths()) - files_of(None)
    projects = []
    # Outermost first: `.warp/.mcp.json` is Warp's file in a project, not Claude Code's in `.warp`.
    for folder in sorted({folder for path in unplaced for folder in path.parents}):
        if placed := unplaced & files_of(folder):
            projects.append(folder)
            unplaced -= placed
    return projects


def has_extension() -> bool:
    """VS Code leaves the folder of an extension that was removed until it next starts, but not its entry."""
    try:
        listed = files.read(Path.home() / ".vscode/extensions/extensions.json")
    except InvalidInput:
        return False
    return f'"{EXTENSION}"'.encode() in (listed or b"")


def remove_extension() -> bool:
    """Whether VS Code did it."""
    if code := shutil.which("code"):
        try:
            command = [code, "--uninstall-extension", EXTENSION]
            done = subprocess.run(command, input=b"", capture_output=True, timeout=_CODE_TIMEOUT_S)
        except (OSError, subprocess.TimeoutExpired):
            return False
        return done.returncode == 0
    return False


def package_command() -> str:
    """The line that removes the package, by the installer that made its environment."""
    if Path(sys.prefix, "pipx_metadata.json").exists():
        return f"pipx uninstall {_PACKAGE}"
    if Path(sys.prefix, "uv-receipt.toml").exists():
        return f"uv tool uninstall {_PACKAGE}"
    if find_spec("pip") is None:
        return system.shell_line(["uv", "pip", "uninstall", "--python", sys.executable, _PACKAGE])
    return system.shell_line([sys.executable, "-m", "pip", "uninstall", _PACKAGE])
