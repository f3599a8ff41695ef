"""A throwaway home and repository, for `demo`, `bench` and the evaluations."""

import os
import subprocess
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

import msgspec

from sidecar.cli import progress
from sidecar.cli.peer import SIDECAR, PeerFailed
from sidecar.client import autostart
from sidecar.client.home import Home
from sidecar.client.rpc import Client
from sidecar.model.errors import GitError
from sidecar.model.results import Status


class Sandbox:
    def __init__(self, folder: Path) -> None:
        self.home = Home(str(folder / "home"))
        self.project = folder.resolve() / "shop"
        self.project.mkdir(exist_ok=True)
        self.environment = {
            name: value
            for name, value in os.environ.items()
            if not name.startswith("GIT_") and name not in ("SIDECAR_PROJECT", "CLAUDE_PROJECT_DIR")
        } | {"SIDECAR_HOME": self.home.path, "GIT_CONFIG_GLOBAL": os.devnull, "GIT_CONFIG_NOSYSTEM": "1"}
        self.client = Client(self.home)

    def git(self, *arguments: str) -> str:
        identity = ["-c", "user.name=sidecar", "-c", "user.email=sidecar@localhost"]
        try:
            return subprocess.check_output(
                ["git", *identity, *arguments], cwd=self.project, env=self.environment, text=True
            ).strip()
        except (OSError, subprocess.CalledProcessError) as error:
            raise GitError(f"this needs a working git: {error}") from None

    def load(self, entries: Iterable[object]) -> None:
        """Through the real `sidecar import`, whose progress and errors go to the terminal."""
        result = subprocess.run(
            [*SIDECAR, "import", "-"],
            input=msgspec.json.Encoder().encode_lines(entries),
            stdout=subprocess.DEVNULL,
            cwd=self.project,
            env=self.environment,
        )
        if result.returncode:
            raise PeerFailed("`sidecar import` failed")

    def status(self) -> Status:
        return msgspec.convert(self.client.call("status", {"project": str(self.project)}), Status)

    def settle(self) -> Status:
        return progress.wait_until(progress.is_settled, self.status)

    def stop(self) -> None:
        self.client.close()
        autostart.stop(self.home)


@contextmanager
def open_sandbox() -> Iterator[Sandbox]:
    """Leaving the block ends its daemon and deletes everything."""
    with tempfile.TemporaryDirectory(prefix="sidecar-") as folder:
        sandbox = Sandbox(Path(folder))
        try:
            yield sandbox
        finally:
            sandbox.stop()
