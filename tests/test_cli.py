"""The commands, run as a person or a script runs them."""

import json
import subprocess
import sys

import msgspec
import pytest

from sidecar.cli import bench
from sidecar.cli.app import app
from sidecar.cli.measuring.report import Report
from tests.helpers import Repo, everything_stored
from tests.test_redaction import TAIL


def test_the_contracts_commands_and_their_json(sidecar, repo):
    repo.write("src/order.ts", "")
    arguments = ["Orders use a repository", "--title", "Orders", "--kind", "decision", "--file", "order.ts"]
    memory_id = sidecar.json("record", *arguments, folder=repo.path / "src")["id"]
    sidecar.run("record", "-", "--scope", "user", stdin="Café\r\nau lait\r\n".encode("utf-8-sig"))

    [hit] = sidecar.json("recall", "repository", "pattern", "--limit", 1)["hits"]
    assert hit.keys() >= {"id", "title", "summary", "kind", "state", "score"}
    [memory] = sidecar.json("show", hit["id"])["memories"]
    assert memory.keys() >= {"id", "title", "text", "kind", "state", "files", "time", "ref"}
    assert (memory["id"], memory["title"], memory["files"]) == (memory_id, "Orders", ["src/order.ts"])
    assert sidecar.json("list", "--kind", "decision")["memories"] == [memory]
    assert [memory["text"] for memory in sidecar.json("list", "--limit", 1)["memories"]] == ["Café\nau lait"]
    assert sidecar.json("status").items() >= {"pid": sidecar.pid, "memories": 2, "pending": 0}.items()
    assert memory_id in sidecar.run("context", "orders").out
    assert sidecar.json("recall", "-Werror")["hits"] == []

    sidecar.run("edit", memory_id, "--text", "Orders use plain SQL")
    assert "update by user" in sidecar.run("show", memory_id, "--history").out
    sidecar.run("forget", memory_id, "--archive")
    assert "(archived) Orders" in sidecar.run("list", "--state", "archived").out
    sidecar.run("forget", memory_id, "--yes")
    sidecar.kill()
    assert "plain SQL" not in everything_stored(sidecar.home)


def test_each_command_is_listed_under_its_own_name():
    assert [command.name for command in app.commands.values()] == list(app.commands)


def test_a_command_imports_none_of_the_others():
    script = "import sys; from sidecar.cli.app import app; app.commands['recall']; print(*sys.modules)"
    imported = subprocess.check_output([sys.executable, "-c", script], text=True).split()
    assert "sidecar.cli.memories" in imported
    assert not {"sidecar.cli.doctor", "sidecar.connect", "duckdb", "numpy"}.intersection(imported)


@pytest.mark.parametrize(
    ("arguments", "complaint"), [(["forget", "k3f9"], "add --yes"), (["edit", "k3f9"], "nothing to change")]
)
def test_a_closed_standard_input_is_no_terminal(arguments, complaint, monkeypatch, capsys):
    monkeypatch.setattr(sys, "stdin", None)
    for name in ("VISUAL", "EDITOR"):
        monkeypatch.delenv(name, raising=False)
    assert app.main(arguments, standalone_mode=False) == 1
    assert complaint in capsys.readouterr().err


def test_edit_opens_the_users_editor(install, tmp_path):
    script = tmp_path / "editor.py"
    script.write_text("import sys\nwith open(sys.argv[1], 'a') as file: file.write('And more')")
    sidecar = install(VISUAL=f"{sys.executable} {script}")
    memory_id = sidecar.json("record", "Some")["id"]
    sidecar.run("edit", memory_id)
    assert sidecar.memories()[0]["text"] == "Some\nAnd more"


def test_mistakes_get_a_message_and_a_failing_exit_code(sidecar):
    memory_id = sidecar.json("record", "Safe")["id"]
    for arguments, complaint in [
        (["record", ""], "the text is empty"),
        (["record", "x", "--kind", "idea"], "unknown kind 'idea'"),
        (["show", memory_id, "nonesuch"], "'nonesuch'"),
        (["list", "--since", "soon"], "cannot read the time"),
        (["forget", memory_id], "add --yes"),
        (["context", "--budget", "5"], "at least 50"),
    ]:
        result = sidecar.run(*arguments, "--json", code=1)
        assert (complaint in result.err, result.out) == (True, "")
    assert "limit is 100,000" in sidecar.run("record", "-", stdin=b"x" * 10**6, code=1).err
    assert "No such option: --limt" in sidecar.run("recall", "x", "--limt", "3", code=2).err
    for bad in (b"{oops", b'{"text": " "}'):
        complaint = sidecar.run("import", "-", stdin=b'{"text": "Good"}\n' + bad, code=1).err
        assert ("nothing was imported" in complaint, "line 2" in complaint) == (True, True)
    assert len(sidecar.memories()) == 1


def test_stored_text_stays_text_in_any_terminal(install):
    sidecar = install(FORCE_COLOR="1", PYTHONIOENCODING="cp1252", COLUMNS="200")
    memory_id = sidecar.json("record", "[red]x[/red] :smile: \x1b]0;title\x07 \u202e 构建")["id"]
    for arguments in (["show", memory_id], ["list"], ["recall", "smile"], ["context"]):
        shown = sidecar.run(*arguments).out
        assert "[red]x[/red] :smile: \\x1b]0;title\\x07 \\u202e" in shown
    assert sidecar.json("show", memory_id)["memories"][0]["text"].endswith("构建")


def test_no_command_passes_a_stored_escape_to_the_terminal(sidecar, run, repo):
    escapes = "\x1b]0;title\x07 \x9b2J \u202e"
    repo.commit(f"Smile {escapes}", {"a\x1b[2J.py": "A = 1\n"})
    rule = {"title": f"Smile {escapes}", "files": [f"a{escapes}.py"], "kind": "preference"}
    memory_id = sidecar.call("record", text=f"Always use npm to smile {escapes}", **rule)["id"]
    with sidecar.agent() as agent:
        agent.call("memory_record", text=f"Never use npm to smile {escapes}", kind="preference")
    sidecar.call("record", text=f"Smile {escapes}", kind="task")
    for arguments in (
        *(["show", memory_id], ["list"], ["recall", "smile", "--explain"], ["context"], ["tasks"]),
        *(["history", "--all"], ["history", memory_id], ["review"], ["graph", memory_id], ["export"]),
        *(["pin", memory_id], ["forget", memory_id, "--yes"]),
    ):
        shown = run(*arguments)
        assert not set("\x1b\x07\x9b\u202e") & set(shown), arguments
        assert "mile" in shown or arguments[0] in ("pin", "forget")


def test_an_edit_over_a_newer_one_is_reported_and_printed(install, tmp_path):
    script = tmp_path / "editor.py"
    sidecar = install(VISUAL=f"{sys.executable} {script}")
    memory_id = sidecar.call("record", text="Deploys run on Tuesdays")["id"]
    meanwhile = [*sidecar.command, "edit", memory_id, "--text", "Deploys run on Mondays"]
    script.write_text(
        f"import subprocess, sys; subprocess.run({meanwhile}); open(sys.argv[1], 'w').write('On Fridays')"
    )
    refused = sidecar.run("edit", memory_id, code=1)
    assert "On Fridays" in refused.out and "changed after you read it" in refused.err
    assert [memory["text"] for memory in sidecar.memories()] == ["Deploys run on Mondays"]


def test_export_then_import_loses_nothing(install, repo):
    repo.commit("A commit that was archived", {"a.ts": ""})
    first, second = install("first"), install("second")
    lines = [
        {
            "text": "Full\u2028line",
            "title": "T",
            "kind": "risk",
            "files": ["a"],
            "time": "1999-01-02T03:04:05.678901Z",
        },
        {"text": "Turn", "session": "s1", "ref": "r1"},
        {"text": "password=hunter2 <private>x</private> stays hidden"},
    ]
    first.run("import", "-", stdin="\n".join(map(json.dumps, lines)).encode())
    first.call("record", text="Everywhere", scope="user")
    first.call("update", id=first.call("record", text="Old")["id"], state="superseded")
    first.call("forget", ids=[first.memories(kind="commit")[0]["id"]])
    exported = first.run("export").out
    assert len(exported.splitlines()) == 6

    second.settle()  # It has read the commit from git by itself.
    second.run("import", "-", stdin=exported.encode())
    assert sorted(second.run("export").out.splitlines()) == sorted(exported.splitlines())
    assert second.json("import", "-", stdin=exported.encode())["imported"] == 0


def test_no_way_in_lets_a_secret_reach_disk(sidecar, repo):
    secret = f"ghp_{TAIL}"
    repo.git("remote", "add", "origin", f"https://me:{secret}@host.test/shop.git")
    repo.commit(f"Commit {secret}")
    assert "were removed" in sidecar.run("record", f"Text {secret}", "--title", secret, "--file", secret).err
    sidecar.run(
        "import", "-", stdin=json.dumps({"text": f"Line {secret}", "ref": secret, "session": secret}).encode()
    )
    sidecar.run("recall", secret)
    with sidecar.agent() as agent, sidecar.editor() as editor:
        agent.call("memory_record", text=f"Agent <private>{TAIL}</private>")
        memory_id = editor.request("sidecar/record", {"text": f"Editor {secret}"})["id"]
        agent.call("memory_update", id=memory_id, text=f"Updated {secret}")
    assert sidecar.settle()["memories"] == 5
    sidecar.kill()
    stored = everything_stored(sidecar.home)
    assert ("Updated [redacted]" in stored, TAIL in stored) == (True, False)


def test_doctor_tells_healthy_from_broken(model, sidecar, repo, tmp_path):
    repo.commit("First")
    report = sidecar.json("doctor")
    assert all(check["ok"] for check in report["checks"])
    assert {check["name"] for check in report["checks"]} >= {"project store", "recall", "model", "mcp", "lsp"}
    assert [memory["title"] for memory in sidecar.memories()] == ["First"]
    sidecar.configure("[daemon\n")
    assert "line 1" in sidecar.run("doctor", code=1).out
    sidecar.configure("")
    sidecar.run("stop")
    [store] = tmp_path.glob("home/projects/*/memory.duckdb")
    store.write_bytes(b"junk" * 5000)
    assert "found damaged" in sidecar.run("doctor", code=1).out
    sidecar.run("doctor", folder=Repo.init(tmp_path / "other").path)


def test_the_demo_tells_the_story_and_leaves_nothing(model, install, tmp_path):
    (tmp_path / "scratch").mkdir()
    out = install(TMPDIR=str(tmp_path / "scratch")).run("demo").out
    assert "remembers a commit: Apply loyalty discounts" in out
    assert "+  const discount = order.customer?.discountRate ?? 0;" in out
    assert list((tmp_path / "scratch").iterdir()) == []
    assert not (tmp_path / "home").exists()


def test_bench_reports_and_holds_to_its_budget(sidecar, capsys):
    small = ["bench", "--memories", 20, "--requests", 5, "--starts", 1]
    result = sidecar.run(*small, "--budget-ms", 0, "--json", code=1)
    report = msgspec.json.decode(result.stdout, type=Report)
    assert report.memories == 20
    assert report.latency_ms.keys() == bench.LABELS.keys()
    assert all(0 < times.p50 <= times.p95 <= times.p99 for times in report.latency_ms.values())
    assert "over the budget" in result.err
    assert bench.overrun(report, 60_000) is None
    bench.print_report(report)
    assert "editor, code lens" in capsys.readouterr().out
