"""Play episodes against real language servers, and store what they say.

\b
    npm install --prefix FOLDER pyright typescript@5 typescript-language-server
    ./dev bench episodes.record FOLDER

Only new and changed episodes are recorded, unless some are named or `--all` is given.
"""

import json
import os
import subprocess
import sys
import tempfile
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

import click
import psutil

from bench.episodes.connection import Connection
from bench.episodes.desk import Beat, Desk
from bench.episodes.script import HALVES, Episode, read_episodes
from bench.episodes.traces import Diagnostic, Report, Trace, read_traces, write_traces
from sidecar.client.transport import Message

_RUFF = [sys.executable, "-m", "ruff"]
_QUIET_S = 0.9
# tsserver waits 2.5 s before it acts on a change to a file that is not open.
_LONG_QUIET_S = 3.5
_TYPESCRIPT_OPTIONS = {"disableAutomaticTypingAcquisition": True, "tsserver": {"useSyntaxServer": "never"}}


@click.command(help=__doc__)
@click.argument("folder", type=click.Path(exists=True, resolve_path=True, path_type=Path))
@click.argument("names", nargs=-1)
@click.option("--all", "everything", is_flag=True, help="Record every episode again.")
@click.option("--jobs", default=4, help="Episodes at once.")
def main(folder: Path, names: tuple[str, ...], everything: bool, jobs: int) -> None:
    episodes, traces = read_episodes(), read_traces()
    current = {(trace.episode, trace.fingerprint) for trace in traces.values()}
    wanted = [
        episode
        for episode in episodes
        if everything or episode.name in names or (episode.name, episode.fingerprint) not in current
    ]
    with ThreadPoolExecutor(jobs) as pool:
        for trace in pool.map(partial(record, modules=folder / "node_modules"), wanted):
            print(f"{trace.episode}: {len(trace.reports)} reports", flush=True)
            traces[trace.episode] = trace
            for half in HALVES:
                write_traces(half, (traces[e.name] for e in episodes if e.half == half and e.name in traces))


def record(episode: Episode, modules: Path) -> Trace:
    with tempfile.TemporaryDirectory(prefix="episode-") as home:
        environment = {"PATH": os.environ["PATH"], "HOME": home, "GIT_CONFIG_NOSYSTEM": "1"}
        desk = Desk(Path(home).resolve() / "project", environment)
        desk.prepare(episode)
        servers = _Servers(episode, modules, desk.folder, environment)
        desk.notify = servers.notify
        try:
            servers.start()
            servers.wait_for_quiet(_QUIET_S)
            servers.begin_beat()
            for beat in desk.play(episode.steps):
                if beat is Beat.RESTART:
                    servers.stop()
                    servers.clear()
                    servers.start()
                    desk.announce_buffers()
                if beat is not Beat.HURRIED:
                    servers.wait_for_quiet(_LONG_QUIET_S if beat is Beat.WAIT else _QUIET_S)
                # Before the editor acts, not after: ruff answers within a millisecond.
                servers.begin_beat()
            reports = list(servers.reports)
        finally:
            servers.stop()
    return Trace(episode.name, episode.fingerprint, _versions(episode, modules), reports)


class _Servers:
    def __init__(self, episode: Episode, modules: Path, root: Path, environment: dict[str, str]) -> None:
        self.reports: list[Report] = []
        self._episode, self._modules, self._root, self._environment = episode, modules, root, environment
        self._connections: list[Connection] = []
        self._lists: dict[str, dict[str, list[Diagnostic]]] = {}
        self._reporting = threading.Lock()
        self._beat, self._beat_at = -1, time.monotonic()

    def start(self) -> None:
        for server in self._episode.servers:
            self._connections.append(self._connect(server))

    def stop(self) -> None:
        while self._connections:
            self._connections.pop().close()

    def clear(self) -> None:
        """Editors drop the diagnostics of a server that has gone."""
        for file, lists in self._lists.items():
            for server in lists:
                self._note(server, (self._root / file).as_uri(), [])

    def notify(self, method: str, params: Message) -> None:
        if "textDocument" not in params or params["textDocument"]["uri"].endswith((".py", ".ts")):
            for connection in self._connections:
                connection.notify(method, params)

    def begin_beat(self) -> None:
        self._beat, self._beat_at = self._beat + 1, time.monotonic()

    def wait_for_quiet(self, quiet_s: float) -> None:
        """No message says that a server has finished, and on a busy machine silence does not either."""
        count, since = len(self.reports), time.monotonic()
        while time.monotonic() - since < quiet_s:
            time.sleep(0.05)
            if len(self.reports) != count or any(map(_is_busy, self._connections)):
                count, since = len(self.reports), time.monotonic()

    def _connect(self, server: str) -> Connection:
        programs = self._modules / ".bin"
        pyright = [str(programs / "pyright-langserver"), "--stdio"]
        command = {
            "pyright": pyright,
            "pyright-workspace": pyright,
            "ruff": [*_RUFF, "server"],
            "typescript": [str(programs / "typescript-language-server"), "--stdio"],
        }[server]
        analysis = {"diagnosticMode": "workspace" if server == "pyright-workspace" else "openFilesOnly"}
        return Connection(
            command,
            self._root,
            self._environment,
            partial(self._note, server),
            options=_TYPESCRIPT_OPTIONS if server == "typescript" else None,
            settings={"python": {"analysis": analysis}, "python.analysis": analysis},
        )

    def _note(self, server: str, uri: str, sent: list[Message]) -> None:
        file = uri.removeprefix(f"{self._root.as_uri()}/")
        with self._reporting:
            lists = self._lists.setdefault(file, {})
            lists[server] = [Diagnostic.from_lsp(diagnostic, self._root) for diagnostic in sent]
            merged = [diagnostic for diagnostics in lists.values() for diagnostic in diagnostics]
            delay_ms = round((time.monotonic() - self._beat_at) * 1000) if self._beat >= 0 else 0
            self.reports.append(Report(max(self._beat, 0), delay_ms, file, merged))


def _is_busy(connection: Connection) -> bool:
    """Running, or waiting for a core or the disk."""
    try:
        server = psutil.Process(connection.process.pid)
        states = {process.status() for process in (server, *server.children())}
    except psutil.NoSuchProcess:
        return False
    return bool(states & {psutil.STATUS_RUNNING, psutil.STATUS_DISK_SLEEP})


def _versions(episode: Episode, modules: Path) -> dict[str, str]:
    versions = {}
    for server in episode.servers:
        if server == "ruff":
            versions[server] = subprocess.check_output([*_RUFF, "--version"], text=True).split()[1]
            continue
        for package in (
            ["typescript", "typescript-language-server"] if server == "typescript" else ["pyright"]
        ):
            versions[package] = json.loads((modules / package / "package.json").read_bytes())["version"]
    return versions


if __name__ == "__main__":
    main()
