"""A loaded system that is ready to start, and the one client that drives them all."""

import json
import subprocess
import threading
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path

import psutil
from msgspec import Struct

from bench.peers.cache import Cache
from bench.peers.peers import SIDECAR_DIALECT, Dialect, Peer
from bench.sets import Item
from sidecar.cli.peer import SIDECAR, Agent
from sidecar.cli.sandbox import open_sandbox
from sidecar.embed.models import cache_folder

_SESSION_LIMIT_S = 1200
_EXIT_WAIT_S = 10


class Server(Struct, frozen=True, kw_only=True):
    command: list[str]
    folder: Path
    environment: Mapping[str, str]
    log: Path
    dialect: Dialect
    names: Mapping[str, str]
    """What it calls each memory, by ref. Where it keeps one of several that are equal, they share a name."""
    daemon: "Daemon | None" = None


class Daemon(Struct, frozen=True):
    pid: Callable[[], int]
    stop: Callable[[], None]


@contextmanager
def loaded_sidecar(items: Sequence[Item]) -> Iterator[Server]:
    with open_sandbox() as sandbox:
        home = sandbox.project.with_name("user")
        home.mkdir()
        sandbox.environment |= {"HF_HUB_CACHE": str(cache_folder()), "HOME": str(home)}
        sandbox.git("init", "--quiet")
        sandbox.load(item.as_import_line() for item in items)
        sandbox.settle()
        exported = subprocess.check_output([*SIDECAR, "export"], cwd=sandbox.project, env=sandbox.environment)
        memories = map(json.loads, exported.splitlines())
        yield Server(
            command=[*SIDECAR, "mcp"],
            folder=sandbox.project,
            environment=sandbox.environment,
            log=home / "server.log",
            dialect=SIDECAR_DIALECT,
            names={memory["ref"]: memory["id"] for memory in memories if memory.get("ref")},
            daemon=Daemon(lambda: sandbox.status().pid, sandbox.stop),
        )


@contextmanager
def loaded_peer(cache: Cache, peer: Peer, items: Sequence[Item]) -> Iterator[Server]:
    with cache.home(peer, items) as home:
        program, *arguments = peer.command
        names = json.loads((home / "names.json").read_text())
        yield Server(
            command=[str(cache.programs(peer) / program), *arguments],
            folder=home,
            environment=cache.environment(peer, home),
            log=home / "server.log",
            dialect=peer.dialect,
            names={item.id: name for item, name in zip(items, names, strict=True)},
        )


class Session(Agent):
    """A peer need not answer by a deadline, or exit with its input, so this one is ended if it does not."""

    def __init__(self, server: Server) -> None:
        self._server = server
        super().__init__(server.folder, server.environment)
        self._name = Path(server.command[0]).name
        self._watchdog = threading.Timer(_SESSION_LIMIT_S, self.process.kill)
        self._watchdog.start()

    def __exit__(self, *error: object) -> None:
        self._watchdog.cancel()
        tree = _tree_of(self.process.pid)
        with suppress(OSError, subprocess.TimeoutExpired):
            self.process.communicate(timeout=_EXIT_WAIT_S)
        for process in tree:
            with suppress(psutil.NoSuchProcess):
                if not self._server.daemon or process.pid == self.process.pid:
                    process.kill()
        self.process.wait()

    def processes(self) -> set[psutil.Process]:
        daemon = self._server.daemon
        return _tree_of(self.process.pid) | (_tree_of(daemon.pid()) if daemon else set())

    def _spawn(
        self, command: list[str], folder: str | Path, environment: Mapping[str, str]
    ) -> subprocess.Popen[bytes]:
        with self._server.log.open("ab") as log:
            pipe = subprocess.PIPE
            return subprocess.Popen(
                self._server.command, stdin=pipe, stdout=pipe, stderr=log, cwd=folder, env=environment
            )


def _tree_of(pid: int) -> set[psutil.Process]:
    with suppress(psutil.NoSuchProcess):
        root = psutil.Process(pid)
        return {root, *root.children(recursive=True)}
    return set()
