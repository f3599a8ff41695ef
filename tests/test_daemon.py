"""The daemon's life, with real processes and real crashes."""

import json
import os
import shutil
import signal
import socket
import stat
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import psutil
import pytest

from sidecar.cli.measuring.workload import Workload
from sidecar.cli.peer import PeerFailed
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
