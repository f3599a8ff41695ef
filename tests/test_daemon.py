"""The daemon's life, with real processes and real crashes."""

import json
import os
import random
import shutil
import signal
import socket
import stat
import subprocess
import sys
import threading
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import psutil
import pytest

import sidecar as package
from sidecar.cli.peer import PeerFailed
from sidecar.cli.workload import Workload
from sidecar.client.transport import read_address
from tests.helpers import everything_stored, is_alive, wait_for


def test_eight_clients_starting_at_once_share_one_daemon(sidecar):
    def work(number):
        if number % 3 == 0:
            return sidecar.json("record", f"Client {number}")
        with (sidecar.agent if number % 3 == 1 else sidecar.editor)() as peer:
            if number % 3 == 1:
                return peer.call("memory_record", text=f"Client {number}")
            return peer.request("sidecar/record", {"text": f"Client {number}"})

    with ThreadPoolExecutor(8) as pool:
        list(pool.map(work, range(8)))
    assert sorted(memory["text"] for memory in sidecar.memories()) == [f"Client {n}" for n in range(8)]
    assert Path(sidecar.home.log).read_text().count("started") == 1
    assert len(list(Path(sidecar.home.path, "projects").iterdir())) == 1


def test_kill_9_during_writes_loses_and_doubles_nothing(sidecar):
    acknowledged = []
    done = threading.Event()

    def write(writer):
        with sidecar.agent() as agent:
            number = 0
            while not done.is_set():
                text = f"Writer {writer} says {(number := number + 1)}"
                reply = agent.call("memory_record", text=text, kind="fix")  # No fix supersedes another.
                acknowledged.append((reply.split(" (")[0].split()[-1], text))

    rng = random.Random(0)
    with ThreadPoolExecutor(4) as pool:
        writers = [pool.submit(write, writer) for writer in range(4)]
        try:
            for _ in range(3):
                goal = len(acknowledged) + rng.randint(20, 80)
                wait_for(lambda goal=goal: len(acknowledged) > goal or any(w.done() for w in writers), 0.001)
                sidecar.kill()
        finally:
            done.set()
    for writer in writers:
        writer.result()
    sidecar.kill()
    assert Counter((memory["id"], memory["text"]) for memory in sidecar.memories()) == Counter(acknowledged)
    last_id, last_text = acknowledged[-1]
    assert last_id in [hit["id"] for hit in sidecar.call("recall", query=last_text)["hits"]]


def test_kill_9_during_an_index_rebuild_loses_nothing(sidecar):
    sidecar.run("import", "-", stdin=lines(3000))
    [project] = Path(sidecar.home.path, "projects").iterdir()
    draft = project / "keywords.duckdb.draft"
    kept = []
    caught_rebuilding = 0
    for attempt, delay_s in enumerate((0, 0.05, 0.2)):
        kept.append(sidecar.call("record", text=f"Keep marmot{attempt}")["id"])
        # Erasing rewrites the store and then rebuilds the index.
        sidecar.call("forget", ids=[sidecar.call("record", text=f"Doomed {attempt}")["id"]], erase=True)
        wait_for(draft.exists, 0.001)
        time.sleep(delay_s)
        sidecar.kill()
        caught_rebuilding += draft.exists()
        assert {hit["id"] for hit in sidecar.call("recall", query="marmot")["hits"]} == set(kept)
        status = sidecar.settle()
        assert (status["memories"], status["problems"]) == (3000 + len(kept), [])
    assert caught_rebuilding


def test_kill_9_during_an_import_leaves_none_of_it_and_the_client_sends_it_again(sidecar):
    sidecar.run("import", "-", stdin=b'{"text": "Before", "ref": "before"}')
    [store] = Path(sidecar.home.path).glob("projects/*/memory.duckdb")
    size = store.stat().st_size
    with ThreadPoolExecutor(1) as pool:
        importing = pool.submit(sidecar.json, "import", "-", stdin=lines(8000))
        # DuckDB writes a large transaction's rows to the file before it commits them.
        wait_for(lambda: store.stat().st_size > size, 0.001)
        sidecar.kill()
    assert (importing.result()["imported"], importing.result()["known"]) in [(8000, 0), (0, 8000)]
    assert sidecar.call("status")["memories"] == 8001


def lines(count):
    """Each has a ref, which spares it being judged against the others."""
    workload = Workload()
    return "\n".join(json.dumps(workload.memory() | {"ref": str(n)}) for n in range(count)).encode()


def test_it_exits_when_idle_but_not_while_a_client_is_connected(sidecar):
    sidecar.configure("[daemon]\nidle_exit_seconds = 0.5\n")
    with sidecar.agent() as agent:
        agent.request("ping")
        pid = sidecar.pid
        time.sleep(2.5)
        assert is_alive(pid)
    wait_for(lambda: not is_alive(pid))
    assert "stopping: idle" in sidecar.run("logs").out


def test_it_exits_when_its_home_is_deleted(sidecar):
    pid = sidecar.json("status")["pid"]
    shutil.rmtree(sidecar.home.path)
    wait_for(lambda: not is_alive(pid))
    assert not os.path.exists(sidecar.home.path)


@pytest.mark.parametrize("frozen", [False, True])
def test_stop_returns_once_the_daemon_is_gone(sidecar, frozen):
    assert sidecar.json("stop") == {"stopped": False}
    pid = sidecar.json("status")["pid"]
    if frozen:
        os.kill(pid, signal.SIGSTOP)
    assert sidecar.json("stop") == {"stopped": True}
    assert not is_alive(pid)


def test_the_daemon_is_private_detached_and_not_on_tcp(sidecar):
    with sidecar.agent() as agent:
        agent.call("memory_record", text="Mine")
        assert psutil.Process(agent.process.pid).children(recursive=True) == []
    assert psutil.Process(sidecar.pid).net_connections("inet") == []
    home = Path(sidecar.home.path)
    private = [home, home / "run", *home.glob("run/daemon.sock"), *home.glob("projects/*/*")]
    assert [path for path in private if stat.S_IMODE(path.stat().st_mode) & 0o077] == []


def test_a_long_home_with_spaces_quotes_and_accents_works(install):
    sidecar = install("o'brien café/" + "deep " * 30)
    recorded = sidecar.json("record", "Far from home")["id"]
    socket_folder = Path(read_address(sidecar.home)["socket"]).parent
    sidecar.kill()
    assert sidecar.json("recall", "far")["hits"][0]["id"] == recorded
    assert not socket_folder.exists()


def test_the_loopback_transport_needs_its_token(sidecar):
    sidecar.configure('[daemon]\ntransport = "loopback"\n')
    with sidecar.agent() as agent:
        assert agent.call("memory_record", text="Over TCP").startswith("Recorded")
    for hello in (b'{"channel": "rpc", "token": "guess"}\n', b"GET / HTTP/1.1\r\n"):
        with socket.create_connection(("127.0.0.1", read_address(sidecar.home)["port"])) as stranger:
            stranger.sendall(hello)
            assert stranger.recv(100) == b""
    assert sidecar.json("status")["memories"] == 1


def test_a_newer_client_replaces_the_daemon_and_an_older_one_does_not(install, tmp_path):
    source = Path(package.__file__).parent
    copy = shutil.copytree(source, tmp_path / "old" / "sidecar", ignore=shutil.ignore_patterns("__pycache__"))
    (copy / "__init__.py").write_text('__version__ = "0.0.1"\n')
    old, new = install(PYTHONPATH=str(copy.parent)), install()
    with old.agent() as agent:
        agent.call("memory_record", text="Before the upgrade")
        assert old.json("status")["version"] == "0.0.1"
        upgraded = new.json("status")
        assert upgraded["version"] == package.__version__
        assert "Before the upgrade" in agent.call("memory_recall", query="upgrade")
    assert old.json("status")["pid"] == upgraded["pid"]


def test_a_home_that_cannot_be_made_gives_errors_and_no_hang(install, tmp_path):
    (tmp_path / "file").write_text("")
    sidecar = install("file/home")
    assert "cannot use the sidecar home" in sidecar.run("status", code=1).err
    with pytest.raises(PeerFailed, match="cannot use the sidecar home"), sidecar.agent() as agent:
        agent.call("memory_recall", query="anything")


def test_a_daemon_started_from_a_git_hook_does_not_keep_that_repository(install, repo, tmp_path):
    repo.commit("Only here")
    assert install(GIT_DIR=str(tmp_path / "elsewhere")).json("list")["memories"][0]["title"] == "Only here"


@pytest.mark.parametrize("channel", ["mcp", "lsp"])
def test_a_forwarder_imports_only_the_standard_library_and_the_client(sidecar, channel):
    def imported(*arguments):
        command = [sys.executable, "-X", "importtime", *arguments]
        result = subprocess.run(command, input=b"", capture_output=True, env=sidecar.environment, check=True)
        return {line.rsplit("|", 1)[1].strip() for line in result.stderr.decode().splitlines()[1:]}

    added = imported("-m", "sidecar", channel) - imported("-c", "pass")
    outside = {name for name in added if name.split(".")[0] not in sys.stdlib_module_names}
    assert {name for name in outside if not name.startswith("sidecar.client")} == {"sidecar"}


def test_the_daemon_leaves_out_psutil_and_the_sdks_client_and_web_server():
    script = (
        "import sys; from sidecar.daemon.imports import import_with_lean_sdk;"
        "import_with_lean_sdk('sidecar.mcp.server'); print(*sys.modules)"
    )
    loaded = set(subprocess.check_output([sys.executable, "-c", script], text=True).split())
    assert "mcp.server.lowlevel" in loaded
    assert not loaded & {"mcp.client", "mcp.server.mcpserver", "uvicorn", "psutil"}


def test_an_erasure_cut_short_is_finished_whichever_project_is_used_next(sidecar, tmp_path):
    sidecar.run("import", "-", stdin=lines(2000))
    sidecar.call("forget", ids=[sidecar.call("record", text="The zqxjkvw marker")["id"]], erase=True)
    sidecar.kill()
    assert list(tmp_path.glob("home/projects/*/erasing"))
    sidecar.run("status", "--wait", folder=tmp_path)
    sidecar.kill()
    assert "zqxjkvw" not in everything_stored(sidecar.home)
