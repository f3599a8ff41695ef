"""How another tool starts sidecar, and how to tell that from what a settings file says."""

import os
import shlex
import shutil
import sys
import sysconfig
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import PureWindowsPath
from typing import Self

from sidecar.client import system
from sidecar.client.home import Home


@dataclass(frozen=True)
class Launcher:
    command: tuple[str, ...]
    home: str | None
    """None for the default."""

    @classmethod
    def of_this_install(cls, home: Home) -> Self:
        # Links are not followed: the one that pipx or uv puts on the path outlives an upgrade.
        script = (
            shutil.which(os.path.abspath(sys.argv[0])) if _is_sidecar(sys.argv[:1]) else None
        ) or shutil.which("sidecar", path=sysconfig.get_path("scripts"))
        command = (script,) if script else (sys.executable, "-P", "-m", "sidecar")
        return cls(command, None if home.path == default_home().path else home.path)

    @classmethod
    def of_server(cls, words: Sequence[object], environment: object) -> Self | None:
        """From the command line of `sidecar mcp` or `sidecar lsp`."""
        command = tuple(map(str, words[:-1]))
        if not (_is_sidecar(command) and words[-1] in ("mcp", "lsp")):
            return None
        home = environment.get("SIDECAR_HOME") if isinstance(environment, dict) else None
        return cls(command, str(home) if home else None)

    @classmethod
    def of_hook(cls, line: object, agent: str) -> Self | None:
        try:
            words = shlex.split(line) if isinstance(line, str) else []
            at = words.index("hook")
        except ValueError:
            return None
        command, rest = tuple(words[:at]), words[at + 1 :]
        home = None
        if rest[:1] == ["--home"] and rest[1:]:
            home, rest = rest[1], rest[2:]
        return cls(command, home) if _is_sidecar(command) and rest[:1] == [agent] else None

    @property
    def is_absolute(self) -> bool:
        return os.path.isabs(self.command[0])

    @property
    def program(self) -> tuple[str, ...]:
        """The same for a script and a link to it."""
        is_script = len(self.command) == 1 and self.is_absolute
        return (os.path.realpath(self.command[0]),) if is_script else self.command

    @property
    def environment(self) -> dict[str, str]:
        return {"SIDECAR_HOME": self.home} if self.home else {}

    @property
    def hook_words(self) -> list[str]:
        return [*self.command, "hook", *(["--home", self.home] if self.home else [])]

    @property
    def hook_line(self) -> str:
        return system.shell_line(self.hook_words)


def default_home() -> Home:
    return Home(os.path.expanduser(os.path.join("~", ".sidecar")))


def _is_sidecar(command: Sequence[str]) -> bool:
    if len(command) == 1:
        return PureWindowsPath(command[0]).name.lower() in ("sidecar", "sidecar.exe")  # Either slash.
    return tuple(command[-2:]) == ("-m", "sidecar")
