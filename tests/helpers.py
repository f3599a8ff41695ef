"""The ways in which tests enter sidecar: at the service, or through its real processes."""

import json
import os
import subprocess
import time
from datetime import timedelta
from pathlib import Path
from unittest.mock import patch

import anyio
import duckdb
import psutil

from sidecar.cli.peer import SIDECAR, Agent, Editor
from sidecar.client.home import Home
from sidecar.client.rpc import Client
from sidecar.model import requests
from sidecar.model.decoding import decode
from sidecar.model.memory import Source, State
from sidecar.model.paging import import_of
from sidecar.model.requests import Caller, Entry
from sidecar.model.times import utc_now
from sidecar.rpc.server import _CURATION

PATIENCE_S = 90


class Repo:
    def __init__(self, path):
        self.path = Path(path)

    @classmethod
    def init(cls, path):
        path.mkdir(parents=True, exist_ok=True)
        repo = cls(path)
        repo.git("init", "--quiet", "--initial-branch=main")
        return repo

    def git(self, *arguments, stdin=None):
        command = ["git", *map(str, arguments)]
        return (
            subprocess.run(command, cwd=self.path, input=stdin, capture_output=True, check=True)
            .stdout.decode()
            .strip()
        )

    def write(self, name, text):
        file = self.path / name
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_text(text, "utf-8")
        return file

    def commit(self, message, files=None):
        for name, text in (files or {}).items():
            self.write(name, text)
        self.git("add", "--all")
        self.git("commit", "--quiet", "--allow-empty", "--allow-empty-message", "--message", message)
        return self.git("rev-parse", "HEAD")


class Clock:
    """Real time, which a test can move on."""

    def __init__(self):
        self._ahead = timedelta()

    def __call__(self):
        return utc_now() + self._ahead

    def advance(self, seconds):
        self._ahead += timedelta(seconds=seconds)


class Api:
    """The service, called with the keyword arguments of its requests."""

    def __init__(self, service, folder, source=Source.USER):
        self.service = service
        self.caller = Caller(source=source, folder=folder and str(folder))

    def at(self, folder):
        return Api(self.service, folder, self.caller.source)

    def as_agent(self):
        return Api(self.service, self.caller.folder, Source.AGENT)

    async def record(self, text, **arguments):
        return (
            await self.service.record(self.caller, decode({"text": text, **arguments}, requests.Record))
        ).id

    async def recall(self, query, **arguments):
        return await self.service.recall(self.caller, decode({"query": query, **arguments}, requests.Recall))

    async def found(self, query, **arguments):
        return [hit.id for hit in (await self.recall(query, **arguments)).hits]

    async def memories(self, **arguments):
        return (
            await self.service.lookup(self.caller, decode({"limit": 10**6, **arguments}, requests.Lookup))
        ).memories

    async def titles(self, **arguments):
        return sorted(memory.title for memory in await self.memories(**arguments))

    async def get(self, memory_id):
        return (await self.service.fetch(self.caller, requests.Fetch(ids=(memory_id,)))).memories[0]

    async def update(self, memory_id, **changes):
        return await self.service.update(self.caller, decode({"id": memory_id, **changes}, requests.Update))

    async def forget(self, *ids, erase=False):
        return await self.service.forget(self.caller, requests.Forget(ids=ids, erase=erase))

    async def context(self, **arguments):
        return await self.service.context(self.caller, decode(arguments, requests.Context))

    async def load(self, lines):
        entries = {number: decode(line, Entry) for number, line in enumerate(lines, start=1)}
        return await self.service.import_entries(self.caller, import_of(entries))

    async def curate(self, method, **arguments):
        """One of the requests that the commands for tidying make."""
        request_type, handle = _CURATION[method]
        return await handle(self.service.curation, self.caller, decode(arguments, request_type))

    async def states(self, *ids):
        """Without fetching them, which would strengthen them."""
        found = {memory.id: state for state in State for memory in await self.memories(state=state)}
        return [found.get(memory_id) for memory_id in ids]

    async def last_change(self):
        return (await self.curate("changes")).changes[0]

    async def status(self):
        return await self.service.status(self.caller, requests.Request())

    async def settle(self):
        with anyio.fail_after(PATIENCE_S):
            while (status := await self.status()).pending:
                await anyio.sleep(0.02)
        return status


class Install:
    """One sidecar home, used through the real command."""

    command = SIDECAR

    def __init__(self, home, folder, extra):
        self.home = Home(str(home))
        self.folder = folder
        self.client = Client(self.home)
        self._extra = extra

    @property
    def environment(self):
        return os.environ | {"SIDECAR_HOME": self.home.path} | self._extra

    def configure(self, toml):
        self.home.create()
        Path(self.home.settings).write_text(toml)

    def run(self, *arguments, stdin=b"", folder=None, code=0):
        result = subprocess.run(
            [*SIDECAR, *map(str, arguments)],
            input=stdin,
            capture_output=True,
            cwd=folder or self.folder,
            env=self.environment,
        )
        result.out, result.err = (
            result.stdout.decode(errors="replace"),
            result.stderr.decode(errors="replace"),
        )
        assert result.returncode == code, result.err
        assert "Traceback" not in result.err
        return result

    def json(self, *arguments, **options):
        return json.loads(self.run(*arguments, "--json", **options).stdout)

    def call(self, method, **params):
        # If this is the call that starts the daemon, it must do so with this install's environment.
        with patch.dict(os.environ, self._extra):
            return self.client.call(method, {"project": str(self.folder), **params})

    def memories(self, **params):
        return self.call("lookup", limit=10**6, **params)["memories"]

    def settle(self):
        return wait_for(lambda: (status := self.call("status"))["pending"] == 0 and status)

    def agent(self):
        return Agent(self.folder, self.environment)

    def editor(self, **initialize):
        return Editor(self.folder, self.environment, **initialize)

    @property
    def pid(self):
        return int(Path(self.home.pid).read_text())

    def kill(self):
        """`kill -9` this install's daemon, and return once it is dead."""
        pid = self.pid
        psutil.Process(pid).kill()
        wait_for(lambda: not is_alive(pid))


def is_alive(pid):
    try:
        process = psutil.Process(pid)
        # The main thread is a zombie while the others are still letting go of its files.
        return process.status() != psutil.STATUS_ZOMBIE or process.num_threads() > 1
    except psutil.NoSuchProcess:
        return False


def wait_for(condition, pause_s=0.02):
    deadline = time.monotonic() + PATIENCE_S
    while not (result := condition()):
        assert time.monotonic() < deadline, "waited in vain"
        time.sleep(pause_s)
    return result


def error(message, line=0, **fields):
    place = {"line": line, "character": 0}
    return {"range": {"start": place, "end": place}, "severity": 1, "message": message, **fields}


def everything_stored(home):
    """Every file's bytes and, since DuckDB compresses text, every table's rows. No daemon may be running."""
    parts = []
    for path in Path(home.path).rglob("*"):
        if path.is_file():
            parts.append(path.read_bytes().decode("latin-1"))
        if path.suffix == ".duckdb":
            with duckdb.connect(path, read_only=True) as connection:
                for (table,) in connection.execute("SHOW TABLES").fetchall():
                    parts.append(repr(connection.execute(f"FROM {table}").fetchall()))
    return "\n".join(parts)
