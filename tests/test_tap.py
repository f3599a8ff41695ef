"""`sidecar tap` as a real process, and what it makes of a conversation."""

import json
import os
import random
import signal
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path

import psutil
import pytest
from hypothesis import given
from hypothesis import strategies as st

from sidecar.client import framing
from sidecar.client.overhearing import Side, overhear
from sidecar.client.replay import Replay
from tests.helpers import error, is_alive, wait_for

ECHO = "import sys\nwhile data := sys.stdin.buffer.read1(): sys.stdout.buffer.write(data); sys.stdout.flush()"
STUBBORN = "import os, time; print(os.getpid(), flush=True); time.sleep(600)"
URI = "file:///shop/a.py"
FIRST, SECOND = error("first"), error("second")
posix = pytest.mark.skipif(os.name == "nt", reason="needs POSIX signals")


def frame(**message):
    return framing.as_frame(json.dumps({"jsonrpc": "2.0", **message}).encode())


def python(code):
    return [sys.executable, "-c", code]


class Tapped:
    """An editor's end of a tapped server."""

    def __init__(self, process):
        self.process = process
        self._messages = framing.read_frames(process.stdout)

    def notify(self, method, **params):
        self.send(method=method, params=params)

    def request(self, method, **params):
        self.send(id=1, method=method, params=params)
        return next(message for message in self._messages if "method" not in message)["result"]

    def send(self, **message):
        self.process.stdin.write(frame(**message))
        self.process.stdin.flush()


@contextmanager
def tapped(sidecar, server, command=None):
    with subprocess.Popen(
        [*(command or sidecar.command), "tap", "--", *server],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        cwd=sidecar.folder,
        env=sidecar.environment,
    ) as process:
        try:
            yield Tapped(process)
        except BaseException:
            process.kill()
            raise


@contextmanager
def ruff(sidecar, command=None):
    with tapped(sidecar, [Path(sys.executable).with_name("ruff"), "server"], command) as editor:
        capabilities = {"general": {"positionEncodings": ["utf-8"]}, "textDocument": {"diagnostic": {}}}
        editor.request("initialize", rootUri=sidecar.folder.as_uri(), capabilities=capabilities)
        editor.notify("initialized")
        yield editor
        editor.send(id=2, method="shutdown")
        editor.send(method="exit")
        editor.process.communicate()
    assert editor.process.returncode == 0


def fix_an_import(editor, repo, meanwhile=lambda: None):
    file = repo.write("report.py", 'print("é😀", json.dumps({}))\n')
    document = {"uri": file.as_uri()}
    opened = document | {"languageId": "python", "version": 0, "text": file.read_text("utf-8")}
    editor.notify("textDocument/didOpen", textDocument=opened)
    pulled = editor.request("textDocument/diagnostic", textDocument=document)
    assert [found["code"] for found in pulled["items"]] == ["F821"]
    meanwhile()
    start = {"line": 0, "character": 0}
    change = {"range": {"start": start, "end": start}, "text": "import json\n\n"}
    editor.notify("textDocument/didChange", textDocument=document | {"version": 1}, contentChanges=[change])
    repo.write("report.py", change["text"] + opened["text"])
    editor.notify("textDocument/didSave", textDocument=document)
    assert editor.request("textDocument/diagnostic", textDocument=document)["items"] == []


def test_a_fix_seen_by_a_real_server_is_remembered(sidecar, repo):
    sidecar.settle()
    with ruff(sidecar) as editor:
        fix_an_import(editor, repo)
    [fix] = wait_for(lambda: sidecar.memories(kind="fix"))
    assert fix["title"] == "Fixed in report.py: Undefined name `json` (Ruff F821)"
    assert "+import json" in fix["text"]


def test_the_tap_starts_the_daemon_and_outlives_it(sidecar, repo):
    def kill_daemon():
        wait_for(lambda: os.path.exists(sidecar.home.address) and sidecar.call("status")["project"]["events"])
        sidecar.kill()

    with ruff(sidecar) as editor:
        fix_an_import(editor, repo, meanwhile=kill_daemon)
        assert "+import json" in wait_for(lambda: sidecar.memories(kind="fix"))[0]["text"]


@posix
def test_the_server_carries_on_while_the_daemon_is_frozen(sidecar, repo):
    daemon = psutil.Process(sidecar.settle()["pid"])
    try:
        with ruff(sidecar) as editor:
            fix_an_import(editor, repo, meanwhile=daemon.suspend)
    finally:
        daemon.resume()


def test_the_server_carries_on_when_no_daemon_can_start(install, repo, tmp_path):
    (tmp_path / "file").write_text("")
    with ruff(install("file/home")) as editor:
        fix_an_import(editor, repo)


def test_the_server_carries_on_when_the_copying_raises(sidecar, repo, capfd):
    broken = "import sidecar.client.framing as f, sidecar.__main__ as m; f.parse = lambda _: 1 / 0; m.main()"
    printed = []

    def wait_for_the_failure():
        wait_for(lambda: printed.append(capfd.readouterr().err) or "ZeroDivisionError" in "".join(printed))

    with ruff(sidecar, python(broken)) as editor:
        fix_an_import(editor, repo, meanwhile=wait_for_the_failure)


def test_every_byte_passes_unchanged(sidecar):
    sent = b"".join(
        [
            frame(method="textDocument/publishDiagnostics", params={"uri": 5}),
            framing.as_frame(b"{oops\xff"),
            b"No-Length: 1\r\n\r\n",
            frame(method="huge", params="x" * 2 * framing.MAX_MESSAGE_BYTES),
            random.Random(0).randbytes(2**20),
            b"Content-Length: 99\r\n\r\n{",
        ]
    )
    assert sidecar.run("tap", "--", *python(ECHO), stdin=sent).stdout == sent


@pytest.mark.parametrize("dashes", [["--"], []])
def test_arguments_errors_and_the_exit_code_are_the_servers(sidecar, dashes):
    server = python("import sys; print(sys.argv[1:], end='', file=sys.stderr); sys.exit(7)")
    result = sidecar.run("tap", *dashes, *server, "--stdio", "--help", "a b", code=7)
    assert (result.out, result.err) == ("", "['--stdio', '--help', 'a b']")


def test_a_server_that_cannot_be_run_is_named(sidecar, repo):
    assert "'no-such-server': it was not found" in sidecar.run("tap", "--", "no-such-server", code=127).err
    assert "cannot run" in sidecar.run("tap", "--", repo.write("notes.txt", ""), code=126).err
    assert "Missing argument" in sidecar.run("tap", "--", code=2).err


@posix
@pytest.mark.parametrize("name", ["SIGTERM", "SIGHUP", *(["SIGKILL"] if sys.platform == "linux" else [])])
def test_a_signal_ends_the_server_too(sidecar, name, request):
    # Under `nohup`, the tap would inherit the ignoring of this signal.
    earlier = signal.signal(signal.SIGHUP, signal.SIG_DFL)
    request.addfinalizer(lambda: signal.signal(signal.SIGHUP, earlier))
    with tapped(sidecar, python(STUBBORN)) as editor:
        server = int(editor.process.stdout.readline())
        editor.process.send_signal(signal.Signals[name])
        assert editor.process.wait() == -signal.Signals[name]
    wait_for(lambda: not is_alive(server))


@posix
def test_a_server_may_handle_a_signal_in_its_own_way(sidecar):
    handler = "import signal; signal.signal(signal.SIGTERM, lambda *_: print('bye') or exit(3)); "
    with tapped(sidecar, python(handler + STUBBORN)) as editor:
        editor.process.stdout.readline()
        editor.process.terminate()
        assert (editor.process.communicate()[0], editor.process.returncode) == (b"bye\n", 3)


def test_the_tap_ends_with_the_server_though_a_child_holds_its_output(sidecar):
    launcher = f"import subprocess; print(subprocess.Popen({python('import time; time.sleep(600)')}).pid)"
    with tapped(sidecar, python(launcher)) as editor:
        child = psutil.Process(int(editor.process.stdout.readline()))
        try:
            assert editor.process.wait() == 0
        finally:
            child.kill()


def handshake(result):
    params = {"rootUri": "file:///shop", "initializationOptions": {"licence": "private"}, "capabilities": {}}
    return [
        (Side.EDITOR, frame(id=1, method="initialize", params=params)),
        (Side.SERVER, frame(id=1, result=result)),
    ]


def push(*diagnostics):
    params = {"uri": URI, "diagnostics": diagnostics}
    return [(Side.SERVER, frame(method="textDocument/publishDiagnostics", params=params))]


def pull(identifier=None, **reply):
    params = {"textDocument": {"uri": URI}, "identifier": identifier}
    return [
        (Side.EDITOR, frame(id=2, method="textDocument/diagnostic", params=params)),
        (Side.SERVER, frame(id=2, method="workspace/configuration", params={})),
        (Side.SERVER, frame(id=2, **reply)),
    ]


def full(*diagnostics, **more):
    return {"kind": "full", "items": diagnostics, **more}


def told(*steps):
    """Each list that the daemon is given, as the file's name and then the messages."""
    chunks = handshake({"capabilities": {}}) + [chunk for step in steps for chunk in step]
    lists = [message["params"] for message in overhear(chunks) if message["method"] == "sidecar/diagnostics"]
    return [
        " ".join([Path(listed["uri"]).name, *(found["message"] for found in listed["diagnostics"])])
        for listed in lists
    ]


@pytest.mark.parametrize(
    ("result", "encoding"),
    [
        ({"capabilities": {}}, "utf-16"),
        ({"capabilities": {"positionEncoding": "utf-8"}}, "utf-8"),
        ({"capabilities": {}, "offsetEncoding": "utf-32"}, "utf-32"),
    ],
)
def test_the_daemon_is_first_told_the_workspace_and_the_servers_encoding(result, encoding):
    asked, answered = handshake(result)
    initialize, *rest = overhear([asked, *push(FIRST), answered])
    assert initialize["params"] == {
        "rootUri": "file:///shop",
        "processId": None,
        "capabilities": {"general": {"positionEncodings": [encoding]}},
        "initializationOptions": {"tap": True},
    }
    assert [message["method"] for message in rest] == ["initialized", "sidecar/diagnostics"]


def test_unchanged_and_failed_pulls_are_not_empty_lists():
    assert told(
        pull(result={"kind": "unchanged"}),
        pull(result=full(FIRST)),
        pull(error={"code": -32802, "message": "cancelled"}),
        pull(result=None),
        pull(result={"kind": "unchanged"}),
        pull(result=full()),
    ) == ["a.py first", "a.py first", "a.py"]


def test_what_is_pushed_and_what_is_pulled_add_up():
    assert told(
        push(FIRST),
        pull(result=full(SECOND)),
        pull("lint", result=full(FIRST)),
        push(),
        pull("lint", result=full()),
    ) == ["a.py first", "a.py first second", "a.py first second", "a.py second first", "a.py second"]


def test_related_documents_and_workspace_reports_are_heard():
    workspace = [
        (Side.EDITOR, frame(id="w", method="workspace/diagnostic", params={"partialResultToken": "t"})),
        (Side.SERVER, frame(method="$/progress", params={"token": "t", "value": {"items": [full(uri="c")]}})),
        (
            Side.SERVER,
            frame(id="w", result={"items": [full(FIRST, uri="d"), {"kind": "unchanged", "uri": "b"}]}),
        ),
    ]
    related = pull(result=full(relatedDocuments={"b": full(SECOND)}))
    assert told(related, workspace) == ["a.py", "b second", "c", "d first"]


@given(st.integers(1, 200))
def test_chunks_may_end_anywhere(size):
    stream = b"".join(chunk for _, chunk in push(FIRST) + push(SECOND, FIRST) + push())
    chunks = [(Side.SERVER, stream[start : start + size]) for start in range(0, len(stream), size)]
    assert told(chunks) == ["a.py first", "a.py second first", "a.py"]


def passive_requests(file):
    start = {"line": 0, "character": 0}
    document = {"textDocument": {"uri": file.as_uri()}}
    action = {"range": {"start": start, "end": start}, "context": {"diagnostics": []}}
    return [
        ("textDocument/hover", document | {"position": start}),
        ("textDocument/codeLens", document),
        ("textDocument/codeAction", document | action),
        ("workspace/symbol", {"query": "x"}),
    ]


def test_passive_requests_leave_a_stopped_daemon_stopped(sidecar, repo):
    with sidecar.editor() as editor:
        sidecar.run("stop")
        for method, params in passive_requests(repo.write("a.py", "")):
            assert editor.request(method, params) is None
            editor.notify("$/cancelRequest", {"id": 1})
    assert sidecar.json("stop") == {"stopped": False}


@posix
def test_passive_requests_get_null_from_a_daemon_that_fails_or_is_frozen(sidecar, repo):
    with sidecar.editor() as editor:
        assert editor.request("textDocument/hover", {"not": "valid"}) is None
        daemon = psutil.Process(sidecar.pid)
        daemon.suspend()
        try:
            for method, params in passive_requests(repo.write("a.py", "")):
                assert editor.request(method, params) is None
        finally:
            daemon.resume()


def test_a_replay_stays_small_however_long_the_session():
    replay = Replay()

    def note(method, **params):
        replay.note({"method": method, "params": {"textDocument": {"uri": URI}, **params}})

    note("textDocument/didOpen")
    for number in range(1000):
        note("sidecar/diagnostics", uri=URI, diagnostics=[number])
        note("textDocument/didChange", contentChanges=[{"text": str(number)}])
        note("sidecar/diagnostics", uri=f"file:///unopened/{number}", diagnostics=[FIRST])
    note("sidecar/diagnostics", uri="file:///unopened/999", diagnostics=[])
    kept = [message["params"] for message in replay.notifications()]
    edits = [params.get("diagnostics") or params["contentChanges"] for params in kept[1:5]]
    assert edits == [[0], [{"text": "998"}], [999], [{"text": "999"}]]
    assert [params["uri"] for params in kept[5:]] == [f"file:///unopened/{n}" for n in range(900, 999)]

    for _ in range(20_000):
        note("textDocument/didChange", contentChanges=[{"range": {}, "text": "x"}])
    assert len(replay.notifications()) == 99
    note("textDocument/didSave", text="whole")
    assert replay.notifications()[0]["params"]["textDocument"]["text"] == "whole"
