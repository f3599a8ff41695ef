"""Input past a limit is refused by that limit's name, in little memory, and costs nothing else."""

import base64
import os
import sqlite3
import subprocess
import sys
import time
import zlib
from contextlib import closing, contextmanager
from itertools import islice
from pathlib import Path

import psutil
import pytest

from sidecar.capture import git
from sidecar.capture.importers import sqlite
from sidecar.client import framing, spool
from sidecar.client.hooks.delivery import complete
from sidecar.client.hooks.offline import answer_alone
from sidecar.client.rpc import RequestFailed
from sidecar.client.transport import dial
from sidecar.model.errors import GitError, InvalidInput
from sidecar.service import throttle
from sidecar.service.editing import editor
from sidecar.service.editing.notices import Saved
from sidecar.sync.packs import repositories
from sidecar.sync.spaces import bundles
from sidecar.sync.spaces.invites import read_invite
from tests.helpers import PATIENCE_S, Clock, Repo, wait_for
from tests.talk import Talk
from tests.test_http import Http

MB = 2**20
KEPT = "Invoices are rendered by typst"
DEEP = "[" * 100_000 + "]" * 100_000
capped = pytest.mark.skipif(sys.platform != "linux", reason="only Linux caps a running process's memory")


def cap(pid, megabytes):
    """It may take so much more than it has now."""
    process = psutil.Process(pid)
    process.rlimit(psutil.RLIMIT_DATA, (process.memory_info().data + megabytes * MB,) * 2)


@pytest.fixture
def huge():
    """Makes files of 8 GB, which take no room on the disk."""
    made = []

    def make(path, start=""):
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(start)
        os.truncate(path, 8 * 2**30)
        made.append(path)
        return path

    yield make
    for path in made:
        path.unlink(missing_ok=True)


def refusal(sidecar, *arguments, megabytes=400, code=1):
    """Its standard input never ends."""
    command = ["sh", "-c", f'ulimit -d {megabytes * 1024}; exec "$@" </dev/zero', "sh", *sidecar.command]
    result = subprocess.run(
        [*command, *arguments], capture_output=True, text=True, cwd=sidecar.folder, env=sidecar.environment
    )
    assert result.returncode == code and "Traceback" not in result.stderr, result.stderr
    return " ".join((result.stdout + result.stderr).split())


@contextmanager
def holding_a_memory(sidecar):
    """The daemon is capped, and at the end is the same one, with the same memory and no other."""
    sidecar.call("record", text=KEPT)
    sidecar.settle()
    cap(pid := sidecar.pid, 1000)
    yield
    assert [memory["text"] for memory in sidecar.memories()] == [KEPT] and sidecar.pid == pid


@capped
def test_messages(sidecar):
    with holding_a_memory(sidecar):
        with sidecar.agent() as agent:
            check_stream(agent, b"", b"\n", framing.as_line)
            with pytest.raises(Exception, match="limit is 100,000"):
                agent.call("memory_record", text="a" * 10**6)
            with pytest.raises(Exception, match="limit is 20,000"):
                agent.call("memory_recall", query="a " * 10**6)
            check_waiting_requests(sidecar, agent)
            assert KEPT in agent.call("memory_recall", query="typst")
        with sidecar.editor() as peer:
            check_stream(peer, b"Content-Length: %d\r\n\r\n" % (200 * MB), b"", framing.as_frame)
            check_open_files(peer)
            assert peer.request("sidecar/recall", {"query": "typst"})["hits"]
        check_socket(sidecar)
        check_http(sidecar)
        sidecar._extra["SIDECAR_HOOK_SECONDS"] = str(PATIENCE_S)
        assert refusal(sidecar, "hook", "codex", megabytes=100, code=0) == ""
        assert Path(sidecar.home.heard, "codex").read_text() == "a payload was over 16 MB"


def check_stream(peer, start, end, frame):
    cap(peer.process.pid, 100)
    for pieces, why in [
        ([start, *[b"a" * MB] * 200, end], "limit of 16 MB"),
        ([frame(DEEP.encode())], "limit is 100 levels"),
        ([frame(b"[" * 102 + b"]" * 102)], "limit is 100 levels"),
        ([frame(b'[{"jsonrpc": "2.0", "id": 1, "method": "ping"}]')], "batches are not supported"),
    ]:
        peer.process.stdin.writelines(pieces)
        peer.process.stdin.flush()
        assert why in next(message for message in peer._messages if "error" in message)["error"]["message"]


def check_waiting_requests(sidecar, agent):
    daemon = psutil.Process(sidecar.pid)
    daemon.suspend()
    try:
        for number in range(1001):
            agent._send({"id": f"w{number}", "method": "ping"})
        refused = next(agent._messages)
    finally:
        daemon.resume()
    assert refused["id"] == "w1000" and "1,000 requests are waiting" in refused["error"]["message"]
    assert ["result" in message for message in islice(agent._messages, 1000)] == [True] * 1000


def check_open_files(peer):
    for number in range(5001):
        document = {"uri": f"file:///elsewhere/{number}", "languageId": "", "version": 0, "text": ""}
        peer.notify("textDocument/didOpen", {"textDocument": document})
    assert "limit of 5,000 open files" in peer.receive("window/logMessage")["message"]


def check_socket(sidecar):
    with closing(dial(sidecar.home, "rpc")) as connection:
        connection.send(DEEP.encode() + b"\n")
        assert "expected a JSON-RPC request" in connection.receive().decode()
        with pytest.raises(OSError):
            for _ in range(2000):
                connection.send(b"a" * MB)
        assert "limit of 268,435,456 bytes" in connection.receive().decode()
    with pytest.raises(RequestFailed, match="limit of 64 MB"):
        sidecar.call("import", pages={"project": [base64.b64encode(two_gigabytes_packed()).decode()]})


def check_http(sidecar):
    with Http(sidecar.call("view")) as http:
        for path in ("/memories", f"{http.origin}/mcp"):
            assert "4 MB" in http.ask("POST", path, 413, content=iter([b" " * MB] * 5))["error"]["message"]
            headers = {"Content-Type": "application/json", "Accept": "application/json, text/event-stream"}
            assert http.ask("POST", path, 400, content=DEEP, headers=headers)["error"]


def two_gigabytes_packed():
    packer = zlib.compressobj()
    first, next_one = (packer.compress(bytes(MB)) + packer.flush(zlib.Z_FULL_FLUSH) for _ in range(2))
    return first + next_one * 2047


@capped
def test_files(sidecar, repo, tmp_path, huge):
    with holding_a_memory(sidecar):
        for name, start in [("a.jsonl", "{"), ("b.jsonl", ""), ("AGENTS.md", "# A")]:
            huge(tmp_path / "other" / name, start)
        assert "limit of 200 MB" in refusal(sidecar, "import", "-")
        for name, limit in {"a.jsonl": 200, "b.jsonl": 200, "AGENTS.md": 1}.items():
            assert f"limit of {limit} MB" in refusal(sidecar, "import", tmp_path / "other" / name)
        assert "limit is 100,000 characters" in refusal(sidecar, "record", "-")

        huge(tmp_path / "pack/a.md").with_name("sidecar-pack.toml").write_text('name = "big"')
        assert "a.md: is over the limit of 1 MB" in refusal(sidecar, "pack", "add", "-y", tmp_path / "pack")

        sidecar.run("mirror", "on")
        sheet = huge(repo.path / ".sidecar/knowledge/big.md")
        wait_for(lambda: "big.md: is over the limit of 1 MB" in str(sidecar.call("status")["problems"]))
        sheet.unlink()

        check_remote(sidecar, tmp_path / "remote", huge)

        huge(Path(sidecar.home.settings))
        assert "limit of 1 MB" in str(sidecar.call("status")["problems"])
        sidecar.configure("a" + ".a" * 100_000 + " = 1")
        assert "more than 100 parts" in str(sidecar.call("status")["problems"])
        huge(Path.home() / ".cursor/mcp.json")
        assert "limit of 200 MB" in refusal(sidecar, "connect", "cursor")


def check_remote(sidecar, remote, huge):
    space = read_invite(sidecar.call("sync_init", url=remote.as_uri(), name="desk")["invite"])
    large, packed = (bundles.new_name(bundles.Name("p", "0" * 12, number)) for number in (1, 2))
    huge(remote / space.id / large)
    bomb = two_gigabytes_packed()
    with pytest.MonkeyPatch.context() as patched:
        patched.setattr(zlib, "compress", lambda *_, **__: bomb)
        (remote / space.id / packed).write_bytes(bundles.encrypt(space, packed, bundles.Bundle({}, [])))
    [status] = sidecar.call("sync_now")["spaces"]
    assert status["error"] is None and ["64 MB" in one for one in status["problems"]] == [True, True]


def test_a_database_is_measured_by_what_it_gives(tmp_path, monkeypatch):
    monkeypatch.setattr(sqlite, "_MAX_BYTES", MB)
    with closing(sqlite3.connect(tmp_path / "a.db")) as database, database:
        database.execute("CREATE TABLE notes (size, text AS (zeroblob(size)))")
        database.executemany("INSERT INTO notes VALUES (?)", [[100_000]] * 20)
    with pytest.raises(InvalidInput, match="limit of 1 MB"):
        sqlite.read_tables(tmp_path / "a.db", ["notes"])


def test_git_is_cut_off(tmp_path, monkeypatch):
    source = Repo.init(tmp_path / "source")
    (source.path / "large").write_bytes(os.urandom(2 * MB))
    source.commit("Add a pack", {"sidecar-pack.toml": 'name = "big"'})
    monkeypatch.setattr(repositories, "_MAX_FETCHED_BYTES", MB)
    with pytest.raises(GitError, match="limit of 1 MB"):
        repositories.fetch(source.path.as_uri(), None, None)
    monkeypatch.setattr(git, "_MAX_OUTPUT_BYTES", MB)
    with pytest.raises(GitError, match="limit of 1 MB"):
        git.git(source.path, "show", "HEAD:large")


@pytest.mark.anyio
async def test_a_full_spool_keeps_what_it_has_and_room_for_others(home, session, repo, tmp_path, monkeypatch):
    def problem(folder, text="Look"):
        step = {"type": "prompt", "agent": "codex", "folder": str(folder), "text": text}
        complete(home, step, time.time())
        return answer_alone(home, step, should_start=False)["problem"]

    for name, limit in {"MAX_STEPS": 4, "MAX_STEPS_OF_A_FOLDER": 2, "MAX_BYTES": 20_000}.items():
        monkeypatch.setattr(spool, name, limit)
    assert problem(repo.path, KEPT) == problem(repo.path) == ""
    assert problem(repo.path) == "the spool is full, at 2 steps from one folder"
    assert problem(tmp_path / "a", "Look " * 5000).endswith(" MB")
    assert problem(tmp_path / "a") == problem(tmp_path / "b") == ""
    assert problem(tmp_path / "c") == "the spool is full, at 4 steps"
    assert len(spool.names(home)) == 4
    async with session() as api:
        assert (await api.settle()).dropped == ["the spool was full, and sidecar dropped 3 steps"]
        assert problem(repo.path) == ""


@pytest.mark.anyio
async def test_a_loop_of_tool_calls_costs_no_prompt_and_no_other_project(session, tmp_path, monkeypatch):
    monkeypatch.setattr(throttle, "BURST_EVENTS", 3)
    monkeypatch.setattr(throttle, "EVENTS_PER_MINUTE", 0.01)
    async with session(now=(clock := Clock())) as api:
        talk = Talk(api)
        for number in range(5):
            await talk.run(f"make {number}")
        await talk.say("Remember that staging is wiped weekly.")
        await Talk(api.at(Repo.init(tmp_path / "other").path), "s2").run("make")
        [dropped] = (await api.status()).dropped
        assert "steps came faster than the limit of 0.01 a minute, and sidecar dropped 2" in dropped
        assert await api.found("staging")
        clock.advance(100 * 60)
        await talk.run("make again")
        assert (await api.status()).dropped == [dropped]
        clock.advance(86400)
        assert (await api.status()).dropped == []


@pytest.mark.anyio
async def test_an_editors_flood_is_counted(api, desk, monkeypatch):
    monkeypatch.setattr(editor, "_MAX_BACKLOG", 3)
    monkeypatch.setattr(throttle, "BURST_EVENTS", 2)
    monkeypatch.setattr(throttle, "EVENTS_PER_MINUTE", 0.01)
    for number in range(5):
        desk.write(f"{number}.py", "a = 1\n")
        desk.session.tell(Saved(desk.root / f"{number}.py", "a = 1\n"))
    await desk.session.flush()
    [dropped] = (await api.status()).dropped
    assert "editors' events" in dropped and "dropped 3;" in dropped
