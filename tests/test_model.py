"""Getting the model, from a hub that the test runs on loopback."""

import hashlib
import os
import pty
import shutil
import subprocess
import threading
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pytest

from sidecar.embed import models
from sidecar.model.errors import ModelUnavailable
from tests.helpers import wait_for


@pytest.fixture
def hub(model):
    """Serves the real model. It holds back the graph's second half until `release` is set."""
    snapshot = model.tokenizer.parent

    class Handler(BaseHTTPRequestHandler):
        def do_HEAD(self):
            server.requests.append((self.command, self.path, self.headers.get("Authorization")))
            file = snapshot / self.path.partition("/resolve/")[2].partition("/")[2]
            content = file.read_bytes() if file.is_file() and server.is_up else b""
            self.send_response(200 if content else 403)
            self.send_header("Content-Length", str(len(content)))
            self.send_header("ETag", hashlib.sha256(content).hexdigest())
            self.send_header("X-Repo-Commit", "0" * 40)
            self.end_headers()
            return content

        def do_GET(self):
            content = self.do_HEAD()
            self.wfile.write(content[: len(content) // 2])
            if self.path.endswith(".onnx"):
                server.release.wait()
            self.wfile.write(content[len(content) // 2 :])

        def log_message(self, *arguments):
            """Quiet."""

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.requests, server.release, server.is_up = [], threading.Event(), True
        threading.Thread(target=server.serve_forever).start()
        yield server
        server.release.set()
        server.shutdown()


@pytest.fixture
def fresh(hub, install, tmp_path):
    """An install with no model yet."""
    endpoint = f"http://127.0.0.1:{hub.server_port}"
    return install(
        HF_HUB_CACHE=str(tmp_path / "empty"), HF_HUB_OFFLINE="0", HF_ENDPOINT=endpoint, HF_TOKEN="hf_mine"
    )


def test_recall_goes_on_during_the_one_download_and_vectors_follow(fresh, hub):
    recorded = fresh.json("record", "Prices are kept as integer cents")["id"]
    during = fresh.json("recall", "cents")
    assert ([hit["id"] for hit in during["hits"]], "downloading" in during["notices"][0]) == (
        [recorded],
        True,
    )
    assert fresh.json("status")["pending"] == 1
    hub.release.set()
    fresh.settle()
    asked = list(hub.requests)
    fresh.run("stop")
    after = fresh.json("recall", "currency amounts")
    assert ([hit["id"] for hit in after["hits"]], after["notices"]) == ([recorded], [])
    assert hub.requests == asked
    assert {token for *_, token in asked} == {None}


def test_a_terminal_shows_the_downloads_progress(fresh, hub):
    screen, terminal = pty.openpty()
    environment = fresh.environment | {"TERM": "xterm", "COLUMNS": "120"}
    with subprocess.Popen(
        [*fresh.command, "doctor"], stdout=terminal, stderr=terminal, env=environment, cwd=fresh.folder
    ):
        os.close(terminal)
        shown = b""
        with suppress(OSError):
            while chunk := os.read(screen, 4096):
                shown += chunk
                if b"of 23.0 MB" in shown:
                    hub.release.set()
    os.close(screen)
    assert b"Downloading the embedding model" in shown
    assert b"by keyword and by meaning" in shown


def test_import_without_the_model_says_so_and_doctor_tries_again(fresh, hub):
    hub.is_up = False
    result = fresh.run("import", "-", stdin=b'{"text": "Prices are kept as integer cents"}')
    assert ("Imported 1 memory" in result.out, "keyword only" in result.err) == (True, True)
    hub.is_up = True
    hub.release.set()
    fresh.run("doctor")
    wait_for(lambda: fresh.call("status")["without_vectors"] == 0)


def test_with_downloads_off_nothing_is_asked_of_the_hub(fresh, hub):
    fresh.configure("[model]\ndownload = false\n")
    assert "`model.download` is off" in fresh.json("status")["model"]["problem"]
    assert hub.requests == []


def test_offline_it_says_why_there_is_no_model():
    with pytest.raises(ModelUnavailable, match="HF_HUB_OFFLINE is set"):
        models.download("minilm", lambda done, total: None)


def test_a_model_in_a_folder_is_used_and_onnxruntime_reports_to_nobody(model, install, tmp_path):
    sidecar = install(SIDECAR_MODEL=str(model.tokenizer.parent), HF_HUB_CACHE=str(tmp_path / "empty"))
    sidecar.run("record", "Prices are kept as integer cents")
    assert sidecar.json("recall", "currency amounts")["hits"]
    sidecar.run("stop")
    # With its telemetry on, onnxruntime keeps a device id and a queue of events in the user's home.
    assert list(Path.home().iterdir()) == []


def test_a_damaged_download_is_mended_as_doctor_says(fresh, hub, model, tmp_path):
    cached = tmp_path / "empty" / "models--Xenova--all-MiniLM-L6-v2"
    snapshot = cached / "snapshots" / "cut"
    (snapshot / "onnx").mkdir(parents=True)
    shutil.copy(model.tokenizer, snapshot)
    (snapshot / "onnx" / model.graph.name).write_bytes(model.graph.read_bytes()[: 2**20])
    recorded = fresh.call("record", text="Prices are kept as integer cents")["id"]
    assert fresh.call("recall", query="cents")["hits"][0]["id"] == recorded
    assert f"delete {cached}, then run `sidecar doctor`" in fresh.call("status")["model"]["problem"]
    shutil.rmtree(cached)
    hub.release.set()
    fresh.run("doctor")
    assert fresh.call("recall", query="currency amounts")["hits"][0]["id"] == recorded


def test_a_damaged_model_leaves_keyword_recall(install, tmp_path):
    (tmp_path / "model").mkdir()
    for name in ("tokenizer.json", "model.onnx"):
        (tmp_path / "model" / name).write_text("junk")
    sidecar = install(SIDECAR_MODEL=str(tmp_path / "model"))
    sidecar.run("record", "Still here")
    assert "keyword only" in sidecar.run("recall", "still").err
    assert "put whole ones there" in sidecar.run("doctor").out
