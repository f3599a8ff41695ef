"""`sidecar lsp`, driven by pygls's client and by the small editor that the demo uses."""

import json
import re
from pathlib import Path

import pytest
from lsprotocol import types
from pygls.lsp.client import LanguageClient

from sidecar.cli.peer import PeerFailed
from sidecar.client.framing import as_frame
from tests.helpers import Repo, error, wait_for

BROKEN = "// 😀\nconst 😀 = user.name;\n"
FIXED = "// 😀\nconst 😀 = user?.name;\n"
ERROR = error("'user' is possibly 'undefined'.", 1, source="ts", code=18048)


def fixes(editor):
    return editor.request("sidecar/recall", {"query": "undefined", "kind": "fix"})["hits"]


@pytest.mark.anyio
async def test_an_editor_teaches_an_agent(model, sidecar, repo):
    repo.commit("Send receipts by email", {"mail.ts": ""})
    file = repo.write("src/profile.ts", BROKEN)
    uri = file.as_uri()
    client = LanguageClient("test", "0")
    await client.start_io(*sidecar.command, "lsp", "--stdio", env=sidecar.environment, cwd=Path.home())
    folders = [types.WorkspaceFolder(repo.path.as_uri(), "shop")]
    result = await client.initialize_async(
        types.InitializeParams(types.ClientCapabilities(), workspace_folders=folders)
    )
    assert result.capabilities.text_document_sync.save.include_text
    client.initialized(types.InitializedParams())
    client.text_document_did_open(
        types.DidOpenTextDocumentParams(types.TextDocumentItem(uri, "ts", 0, BROKEN))
    )
    client.protocol.notify("sidecar/diagnostics", {"uri": uri, "diagnostics": [ERROR]})
    after_user = types.Position(1, 15)  # In UTF-16 units.
    edit = types.TextDocumentContentChangePartial(types.Range(after_user, after_user), "?")
    client.text_document_did_change(
        types.DidChangeTextDocumentParams(types.VersionedTextDocumentIdentifier(1, uri), [edit])
    )
    file.write_text(FIXED)
    client.text_document_did_save(types.DidSaveTextDocumentParams(types.TextDocumentIdentifier(uri)))
    client.protocol.notify("sidecar/diagnostics", {"uri": uri, "diagnostics": []})
    await client.shutdown_async(None)
    client.exit(None)
    await client.stop()
    pid = sidecar.pid

    # Nobody tells the daemon of this commit, or asks it anything until it has seen it.
    repo.commit("Handle visitors who are not logged in")
    wait_for(lambda: Path(sidecar.home.log).read_text().count("read 1 new commits") == 2)

    with sidecar.agent() as agent:
        summaries = agent.call("memory_recall", query="null reference when nobody is signed in", limit=2)
        assert "Handle visitors" in summaries
        [fix] = re.findall(r"- (\w+) \(fix", summaries)
        full = agent.call("memory_fetch", ids=[fix])
    assert "'user' is possibly 'undefined'. (ts 18048)" in full
    assert "-const 😀 = user.name;\n+const 😀 = user?.name;" in full
    assert sidecar.pid == pid


def test_the_requests_take_the_tools_arguments_and_give_the_commands_results(sidecar):
    with sidecar.editor() as editor:
        recorded = editor.request("sidecar/record", {"text": "No default exports", "kind": "style"})["id"]
        editor.notify("sidecar/commit")
        assert editor.request("sidecar/recall", {"query": "exports"}) == sidecar.json("recall", "exports")
        assert (
            editor.request("sidecar/fetch", {"ids": [recorded]})["memories"]
            == sidecar.json("show", recorded)["memories"]
        )
        with pytest.raises(PeerFailed, match="the text is empty"):
            editor.request("sidecar/record", {"text": ""})


def test_a_fix_begun_before_a_crash_is_still_captured(sidecar, repo):
    file = repo.write("a.ts", "")
    with sidecar.editor() as editor:
        editor.open(file)
        editor.save(file, BROKEN)
        editor.diagnose(file, [ERROR])
        editor.change(file, FIXED)
        assert fixes(editor) == []
        sidecar.kill()
        assert fixes(editor) == []
        editor.save(file, FIXED)
        editor.diagnose(file, [])
        assert [hit["summary"] for hit in fixes(editor)] == ["Now: const 😀 = user?.name;"]


def test_each_file_goes_to_the_project_of_its_own_workspace_folder(sidecar, tmp_path):
    other = Repo.init(tmp_path / "other")
    file = other.write("a.ts", BROKEN)
    with sidecar.editor() as editor:
        added = [{"uri": other.path.as_uri(), "name": "other"}]
        editor.notify("workspace/didChangeWorkspaceFolders", {"event": {"added": added, "removed": []}})
        editor.open(file)
        editor.diagnose(file, [ERROR | {"code": {"value": 18048, "target": "docs"}}])
        editor.save(file, FIXED)
        editor.diagnose(file, [error("Only a warning", severity=2)])
        assert fixes(editor) == []
    assert [memory["kind"] for memory in sidecar.memories(project=str(other.path))] == ["fix"]


def test_malformed_messages_are_answered_or_ignored_and_never_logged(sidecar, repo):
    file = repo.write("a.ts", BROKEN)
    with sidecar.editor() as editor:
        editor.open(file)
        editor.diagnose(file, [ERROR])
        editor.save(file, FIXED)
        for params in ({"uri": 5}, {"uri": file.as_uri()}, {"uri": file.as_uri(), "diagnostics": [7]}, [1]):
            editor.notify("sidecar/diagnostics", params)
        editor.notify("sidecar/diagnostics", {"uri": "untitled:1", "diagnostics": [ERROR]})
        editor.notify("textDocument/didOpen", {"textDocument": {"text": "zqxjkvw"}})
        editor.notify(
            "textDocument/didChange",
            {"textDocument": {"uri": "file:///no", "version": 1}, "contentChanges": []},
        )
        for method, complaint in (
            ("textDocument/definition", "not as the protocol"),
            ("no/such", "Method Not Found"),
        ):
            with pytest.raises(PeerFailed, match=complaint):
                editor.request(method, {"text": "zqxjkvw"})
        assert fixes(editor) == []
    assert "zqxjkvw" not in sidecar.run("logs").out


def test_broken_frames_and_early_requests_are_answered(sidecar):
    early = json.dumps(
        {"jsonrpc": "2.0", "id": 1, "method": "sidecar/recall", "params": {"query": "x"}}
    ).encode()
    out = sidecar.run("lsp", stdin=as_frame(b"{oops") + b"No-Length: 1\r\n\r\n" + as_frame(early)).out
    assert re.findall(r'"code":(-\d+)', out) == ["-32700", "-32700", "-32002"]


def test_a_warning_teaches_a_fix_when_the_settings_say_so(sidecar, repo):
    sidecar.configure("[capture]\nwarnings = true\n")
    file = repo.write("a.ts", BROKEN)
    with sidecar.editor() as editor:
        editor.open(file)
        editor.diagnose(file, [ERROR | {"severity": 2}])
        editor.save(file, FIXED)
        editor.diagnose(file, [])
        assert [hit["summary"] for hit in fixes(editor)] == ["Now: const 😀 = user?.name;"]
