"""The failures in `docs/failures.md` that no feature's own tests would catch."""

import io
import json
import logging
import os
import random
import socket
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import partialmethod
from importlib.metadata import requires, version
from pathlib import Path
from subprocess import DEVNULL, PIPE, Popen

import anyio
import duckdb
import psutil
import pytest

from sidecar.client import autostart, forwarder, framing, spool, transport
from sidecar.client.hooks import delivery
from sidecar.client.transport import Connection, encode
from sidecar.daemon import log
from sidecar.mcp import tools
from sidecar.model.errors import StoreError
from sidecar.model.requests import Fetch
from sidecar.store import postings
from sidecar.store.database import Database
from tests.helpers import PATIENCE_S, is_alive, wait_for
from tests.storage.support import back_up, store_of
from tests.talk import Talk

pytestmark = pytest.mark.anyio

NOISE = """\
import os, sys
if "sidecar.daemon" in sys.orig_argv:
    def make_noise(event, _):
        if event == "open":
            os.write(1, b"a native library says hello\\n")
    sys.addaudithook(make_noise)
"""


def padding(count=55):
    """Enough to seal the index."""
    return [{"text": f"padding {number}", "ref": str(number)} for number in range(count)]


def daemons_of(home):
    found = []
    for process in psutil.process_iter():
        with suppress(psutil.Error):
            if process.cmdline()[-2:] == ["sidecar.daemon", home.path] and is_alive(process.pid):
                found.append(process.pid)
    return found


def test_clients_killed_as_they_start_leave_one_daemon_and_its_noise_reaches_no_client(install, tmp_path):
    (tmp_path / "noise").mkdir()
    (tmp_path / "noise/sitecustomize.py").write_text(NOISE)
    sidecar = install(PYTHONPATH=str(tmp_path / "noise"), SIDECAR_HOOK_SECONDS="60")
    greeting = encode({"jsonrpc": "2.0", "id": 1, "method": "tools/list"})

    def start_and_kill(delay_s):
        command = [*sidecar.command, "mcp"]
        with Popen(
            command, stdin=PIPE, stdout=DEVNULL, cwd=sidecar.folder, env=sidecar.environment
        ) as client:
            os.write(client.stdin.fileno(), greeting)
            wait_for(lambda: os.path.exists(sidecar.home.crash_log), 0.002)  # One of them has spawned it.
            time.sleep(delay_s)
            client.kill()

    chance = random.Random(0)
    with ThreadPoolExecutor(8) as pool:
        list(pool.map(start_and_kill, [chance.uniform(0, 0.1) for _ in range(8)]))
    sidecar.call("record", text="No default exports", kind="style")
    wait_for(lambda: daemons_of(sidecar.home) == [sidecar.pid])

    assert "says hello" in Path(sidecar.home.crash_log).read_text()
    hello = {"protocolVersion": "2025-06-18", "clientInfo": {"name": "test", "version": "1"}}
    for channel, asked in (
        (
            "mcp",
            {"method": "tools/call", "params": {"name": "memory_recall", "arguments": {"query": "exports"}}},
        ),
        ("lsp", {"method": "sidecar/recall", "params": {"query": "exports"}}),
    ):
        read, frame = framing.FRAMINGS[channel]
        opening = {"method": "initialize", "params": hello | {"capabilities": {}, "processId": None}}
        stdin = b"".join(
            frame(encode({"jsonrpc": "2.0", "id": n, **m})) for n, m in enumerate([opening, asked])
        )
        printed = sidecar.run(channel, stdin=stdin).stdout
        assert b"says hello" not in printed
        assert "No default exports" in str([reply["result"] for reply in read(io.BytesIO(printed))][-1])
    start = {"hook_event_name": "SessionStart", "session_id": "one", "cwd": str(sidecar.folder)}
    hook = sidecar.run("hook", "claude-code", stdin=json.dumps(start).encode())
    assert "No default exports" in json.loads(hook.stdout)["hookSpecificOutput"]["additionalContext"]


def test_a_hook_does_without_an_outdated_daemon_and_two_homes_share_nothing(install, monkeypatch):
    # Both are too long for a socket's path, so that their sockets are in the folder that all users share.
    one, other = (install(f"{'deep ' * 30}/{name}") for name in ("one", "other"))
    one.call("record", text="No default exports", kind="style")
    assert (other.memories(), one.settle()["memories"]) == ([], 1)
    folders = {Path(transport.read_address(sidecar.home)["socket"]).parent for sidecar in (one, other)}
    assert [folder.stat().st_mode & 0o077 for folder in folders] == [0, 0]

    started = []
    monkeypatch.setattr(delivery.install, "should_replace", lambda daemon: True)
    monkeypatch.setattr(autostart, "start_unwaited", started.append)
    step = {"type": "start", "hears": True, "agent": "codex", "folder": str(one.folder)}
    context, refusal, problem = delivery.deliver(one.home, step, time.time() + 60)
    assert ("No default exports" in context, refusal, problem, started) == (True, "", "", [one.home])


@pytest.mark.parametrize("fault", ["mended store", "newer store", "settings", "full spool"])
async def test_a_fault_is_announced_when_a_conversation_starts(session, home, fault):
    async with session() as api:
        await api.record("No default exports", kind="style")
        assert "doctor" not in await Talk(api, "before").start()
    if fault == "mended store":
        store_of(home).write_bytes(b"junk" * 5000)
    elif fault == "newer store":
        with duckdb.connect(store_of(home)) as connection:
            connection.execute("UPDATE marks SET value = '99' WHERE name = 'format'")
    elif fault == "settings":
        Path(home.settings).write_text("broken = [")
    else:
        spool.count_dropped(home)
    async with session() as api:
        assert "`sidecar doctor`" in (await Talk(api).answer("start", hears=True)).context


@pytest.mark.parametrize(
    ("said", "reason"),
    [(None, "did not answer in time"), (b'{"jsonrpc": "2.0", "id": 7, "resu', "keeps exiting")],
    ids=["frozen", "dying in mid-reply"],
)
def test_a_request_is_answered_though_the_daemon_never_does(home, monkeypatch, said, reason):
    sockets, written = [], []

    def play_daemon(stream):
        while stream.recv(1000) and said is None:
            pass
        stream.sendall(said or b"")
        stream.shutdown(socket.SHUT_WR)

    def connect(_):
        sockets.extend(pair := socket.socketpair())
        threading.Thread(target=play_daemon, args=pair[:1], daemon=True).start()
        return Connection(pair[1])

    monkeypatch.setattr(forwarder.Forwarder, "_connect", connect)
    if said is None:
        monkeypatch.setattr(forwarder, "_REQUEST_TIMEOUT_S", 0.05)
    request = {"jsonrpc": "2.0", "id": 7, "method": "tools/call", "params": {"name": "memory_record"}}
    forwarder.Forwarder(home, "mcp", written.append).run(iter([request]))
    for stream in sockets:
        stream.close()
    [reply] = map(json.loads, written)
    assert reply["id"] == 7 and reason in reply["error"]["message"]


async def test_a_reply_to_an_agent_is_capped(api):
    ids = tuple([await api.record(f"{word} " + "." * 60_000, kind="fix") for word in ("First", "Second")])
    reply = await tools.fetch(api.service, api.caller, Fetch(ids=ids))
    assert len(reply) < 100_000 and reply.endswith(f"fetch these next: {ids[1]}")


def test_the_log_is_capped(home, monkeypatch):
    monkeypatch.setattr(logging.getLogger(), "handlers", [])
    monkeypatch.setattr(logging, "raiseExceptions", True)
    monkeypatch.setattr(logging, "captureWarnings", lambda _: None)
    monkeypatch.setattr(log, "_MAX_BYTES", 1000)
    log.start_logging(home)
    for _ in range(100):
        logging.getLogger("sidecar.test").error("Something failed again")
    logging.getLogger().handlers[0].close()
    logging.getLogger("sidecar").setLevel(logging.NOTSET)
    logs = Path(home.log).parent.glob(f"{Path(home.log).name}*")
    assert 1000 < sum(path.stat().st_size for path in logs) <= 3000


async def test_erased_words_leave_the_bytes_of_files_that_are_not_compressed(session, home, monkeypatch):
    monkeypatch.setattr(Database, "__init__", partialmethod(Database.__init__, compress=False))

    def holders():
        return {p.parent.name if "-" in p.name else p.name for p in files() if b"zqxjkvw" in p.read_bytes()}

    def files():
        return filter(Path.is_file, Path(home.path).rglob("*"))

    async with session() as api:
        await Talk(api).tell("Remember that staging lives on zqxjkvw")
        bulk = [await api.record(f"zqxjkvw {n} " + "lorem " * 10_000, kind="fix") for n in range(3)]
        await api.load(padding())
        await api.settle()
        await back_up(api)
    assert holders() == {"memory.duckdb", "keywords.duckdb", "snapshot.json", "backups"}
    size = store_of(home).stat().st_size
    async with session() as api:
        await api.forget(*bulk, *await api.found("staging lives"), erase=True)
        await api.settle()
    assert holders() == set()
    assert store_of(home).stat().st_size < size - 3 * 60_000


async def test_the_store_has_no_index_or_key_and_no_extension_is_downloaded_or_leaves_a_schema(
    model, session, home
):
    async with session() as api:
        await api.load(padding())
        await api.settle()
    files = list(store_of(home).parent.glob("*.duckdb"))
    assert sorted(path.stem for path in files) == ["keywords", "memory", "vectors"]
    for path in files:
        with duckdb.connect(path, read_only=True) as connection:
            found = connection.execute(
                """SELECT index_name FROM duckdb_indexes()
                   UNION ALL SELECT constraint_text FROM duckdb_constraints()
                       WHERE constraint_type <> 'NOT NULL'
                   UNION ALL SELECT schema_name FROM duckdb_tables() WHERE schema_name <> 'main'"""
            ).fetchall()
        # The one key is in a file that is made anew if it is damaged.
        assert found == [("PRIMARY KEY(slot)",)] * (path.stem == "vectors"), path.name
    assert not list(Path.home().glob(".duckdb/**/*.duckdb_extension"))
    assert {f"{name}=={version('duckdb')}" for name in ("duckdb", "duckdb-extension-fts")} <= set(
        requires("sidecar-memory")
    )


async def test_without_the_extension_words_are_still_found_and_the_fault_is_reported(
    api, tmp_path, monkeypatch
):
    monkeypatch.setattr(postings, "files", lambda _: tmp_path)
    wanted = await api.record("Prices are integer cents")
    await api.load(padding())
    with anyio.fail_after(PATIENCE_S):
        while not (problems := (await api.status()).problems):
            await anyio.sleep(0.02)
    assert "fts.duckdb_extension" in problems[0]
    assert await api.found("cents") == [wanted]


async def test_a_fatal_error_fails_one_request_and_no_other_project(api, tmp_path):
    (tmp_path / "other").mkdir()
    await api.record("Prices are integer cents")
    await api.settle()
    [bank] = [project.bank for project in api.service._projects.now_open() if project.id != "user"]
    other = api.at(tmp_path / "other")
    await other.record("Chapters are numbered from one")
    with pytest.raises(StoreError, match="invalidated"), bank.store.database.writing() as cursor:
        cursor.execute("SET debug_checkpoint_abort = 'before_header'; CHECKPOINT")
    await other.record("Figures have captions")
    await api.settle()
    await api.record("Deploys go out on Tuesday")
    assert await api.titles() == ["Deploys go out on Tuesday", "Prices are integer cents"]
    assert len(await other.memories()) == 2
