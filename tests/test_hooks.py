"""`sidecar hook` and `sidecar run` as real processes, with and without the daemon."""

import json
import os
import subprocess
import sys
from pathlib import Path

import psutil
import pytest

from sidecar.client import system
from sidecar.client.hooks.agents import NAMES
from tests.helpers import everything_stored, wait_for

posix = pytest.mark.skipif(os.name != "posix", reason="needs signals or a terminal")


@pytest.fixture
def sidecar(install):
    return install(SIDECAR_HOOK_SECONDS="60")


def hook(sidecar, event, session="s1", folder=None, **fields):
    payload = {
        "session_id": session,
        "cwd": str(folder or sidecar.folder),
        "hook_event_name": event,
        **fields,
    }
    printed = sidecar.run("hook", "claude-code", stdin=json.dumps(payload).encode()).stdout
    return json.loads(printed)["hookSpecificOutput"] if printed else {}


def bash(sidecar, command, **fields):
    return hook(sidecar, "PreToolUse", tool_name="Bash", tool_input={"command": command}, **fields)


@pytest.fixture
def no_start(sidecar):
    """Call it to stop the daemon, and keep hooks from starting another."""
    lock = system.FileLock(sidecar.home.start_lock)

    def stop():
        sidecar.run("stop")
        sidecar.home.create()
        assert lock.acquire(0)
        return lock

    yield stop
    lock.release()


def test_a_hook_starts_the_daemon_without_waiting_and_loses_nothing(sidecar):
    assert hook(sidecar, "UserPromptSubmit", prompt="Remember that staging lives on zanzibar") == {}
    wait_for(lambda: not os.listdir(sidecar.home.spool))
    assert "zanzibar" in hook(sidecar, "SessionStart", "s2", source="startup")["additionalContext"]
    assert Path(sidecar.home.heard, "claude-code").read_text() == ""


def test_the_brief_and_the_guard_work_with_and_without_the_daemon(sidecar, repo, tmp_path, no_start):
    repo.commit("Begin")
    sidecar.call("record", text="Comments are in English", kind="style", scope="user")
    sidecar.call("record", text="Always use yarn, never pnpm", kind="preference", scope="user")
    hook(sidecar, "UserPromptSubmit", prompt="Always use pnpm, never npm.")
    briefs = []
    for session in ("with", "without"):
        briefs.append(hook(sidecar, "SessionStart", session, source="startup")["additionalContext"])
        assert bash(sidecar, "pnpm install", session=session) == {}
        refusal = bash(sidecar, "cd api && npm install", session=session)
        assert refusal["permissionDecision"] == "deny"
        assert "from the user, just now) Always use pnpm, never npm" in refusal["permissionDecisionReason"]
        assert bash(sidecar, "cd api && npm install", session=session) == {}
        if session == "with":
            no_start()
    assert briefs[0] == briefs[1] and "pnpm" in briefs[0] and "English" in briefs[0]

    repo.git("worktree", "add", "--quiet", tmp_path / "tree")
    assert "never npm" in hook(sidecar, "SessionStart", folder=tmp_path / "tree")["additionalContext"]
    (tmp_path / "other").mkdir()
    elsewhere = hook(sidecar, "SessionStart", folder=tmp_path / "other")["additionalContext"]
    assert "English" in elsewhere and "never npm" not in elsewhere

    sidecar.configure("[guard]\nmode = 'warn'")
    warning = bash(sidecar, "npm i left-pad")
    assert "permissionDecision" not in warning and "never npm" in warning["additionalContext"]
    sidecar.configure("[guard]\nmode = 'off'")
    assert bash(sidecar, "npm ci") == {}


def test_the_spool_outlasts_its_worktree_and_a_mistake_in_the_settings(sidecar, repo, tmp_path, no_start):
    repo.commit("Begin")
    repo.git("worktree", "add", "--quiet", tmp_path / "tree")
    lock = no_start()
    hook(sidecar, "UserPromptSubmit", folder=tmp_path / "tree", prompt="Remember that staging is zanzibar")
    repo.git("worktree", "remove", tmp_path / "tree")
    lock.release()
    sidecar.configure("[recall]\nbudget_token = 3")
    wait_for(lambda: any("wait in the spool" in problem for problem in sidecar.call("status")["problems"]))
    sidecar.configure("")
    sidecar.run("stop")
    sidecar.settle()
    assert [memory["scope"] for memory in sidecar.memories() if "zanzibar" in memory["text"]] == ["project"]


def test_the_spool_holds_no_secret_or_contents_and_nothing_when_off(sidecar, no_start):
    no_start()
    token = "ghp_" + "a1B2" * 9
    edit = {"file_path": str(sidecar.folder / "a.py"), "old_string": "quince", "new_string": "medlar"}
    hook(sidecar, "UserPromptSubmit", prompt=f"the token is {token}")
    hook(sidecar, "UserPromptSubmit", prompt="don't remember this: tamarind")
    hook(sidecar, "Stop", last_assistant_message="tamarind")
    hook(sidecar, "PostToolUse", "s2", tool_name="Edit", tool_input=edit)
    stored = everything_stored(sidecar.home)
    assert "a.py" in stored and not [
        word for word in (token, "tamarind", "quince", "medlar") if word in stored
    ]

    sidecar.configure("# Mine.\n[capture]\nwarnings = true  # Also mine.\n")
    assert sidecar.json("exclude") == {"excluded": [str(sidecar.folder)]}
    hook(sidecar, "UserPromptSubmit", prompt="excluded")
    assert sidecar.json("include") == {"excluded": []}
    assert "true  # Also mine." in Path(sidecar.home.settings).read_text()
    Path(sidecar.home.paused).touch()
    hook(sidecar, "UserPromptSubmit", prompt="paused")
    assert len(os.listdir(sidecar.home.spool)) == 4


@posix
def test_a_frozen_daemon_is_done_without(install):
    sidecar = install(SIDECAR_HOOK_SECONDS="3")
    sidecar.call("record", text="No default exports", kind="style")
    sidecar.settle()
    daemon = psutil.Process(sidecar.pid)
    daemon.suspend()
    try:
        assert "No default exports" in hook(sidecar, "SessionStart")["additionalContext"]
    finally:
        daemon.resume()


def test_nothing_makes_a_hook_fail(sidecar, no_start, tmp_path):
    no_start()
    garbage = [b"", b"\xff\xfe\x00", b"[1]", b"{" * 100_000, b'{"hook_event_name": 3, "cwd": []}', b"null"]
    for agent, payload in zip(NAMES, garbage * 2, strict=False):
        assert sidecar.run("hook", agent, stdin=payload).out.strip() in ("", "{}")
    assert "not a JSON object" in Path(sidecar.home.heard, NAMES[0]).read_text()
    start = b'\xef\xbb\xbf{"hook_event_name": "SessionStart"}'
    (tmp_path / "file").touch()
    for arguments in ([], ["--bogus"], ["nobody"], ["--home"], ["--home", tmp_path / "file", "codex"]):
        assert sidecar.run("hook", *arguments, stdin=start).out == ""


def test_a_hook_ends_though_its_input_never_does(install):
    sidecar = install()
    with subprocess.Popen(
        [*sidecar.command, "hook", "codex"], stdin=subprocess.PIPE, env=sidecar.environment
    ) as ran:
        assert ran.wait() == 0


def test_a_hook_imports_nothing_slow(sidecar):
    sidecar.call("status")
    edit = {"file_path": str(sidecar.folder / "a.py"), "content": "x"}
    payload = {
        "hook_event_name": "PostToolUse",
        "tool_name": "Write",
        "tool_input": edit,
        "cwd": str(sidecar.folder),
    }

    def imported(*arguments):
        command = [sys.executable, "-X", "importtime", *arguments]
        ran = subprocess.run(
            command, input=json.dumps(payload), capture_output=True, text=True, env=sidecar.environment
        )
        return {line.rpartition("|")[2].strip().partition(".")[0] for line in ran.stderr.splitlines()}

    extra = imported("-c", "from sidecar.__main__ import main; main()", "hook", "claude-code")
    extra -= imported("-c", "import json, socket")
    assert {"sidecar"} <= extra <= {"sidecar", "__future__", "binascii", "contextlib", "fcntl", "signal"}


def test_run_learns_a_persons_fix_and_prints_it_next_time(sidecar, repo):
    repo.commit("Begin", {"api/total.py": "order = {}\nprint('total', order['discount'])\n"})
    sidecar.call("status")

    def run(code):
        ran = sidecar.run("run", "--", sys.executable, "-c", CHECK, folder=repo.path / "api", code=code)
        sidecar.settle()
        return ran

    assert run(3).err == "KeyError: 'discount'\n"
    repo.write("api/total.py", "order = {}\nprint('total', order.get('discount', 0))\n")
    assert run(0).out == "total 0\n"
    repo.git("checkout", "--", ".")
    for _ in range(2):
        assert "+print('total', order.get('discount', 0))" in run(3).err
    assert [fix["files"] for fix in sidecar.memories(kind="fix")] == [["api/total.py"]]
    assert "cannot run nothing-of-the-kind" in sidecar.run("run", "--", "nothing-of-the-kind", code=127).err


CHECK = """\
import sys
try: exec(open('total.py').read())
except KeyError as e: print('KeyError:', e, file=sys.stderr); sys.exit(3)"""


@posix
def test_run_gives_the_command_a_terminal_with_its_keys_and_dies_as_it_does(sidecar, no_start):
    no_start()
    outer, inner = os.openpty()
    code = (
        "import signal; signal.signal(2, signal.SIG_DFL); print('key?', flush=True);"
        "print(open('/dev/tty').readline().upper()); signal.pause()"
    )
    command = [*sidecar.command, "run", "--", sys.executable, "-c", code]
    with subprocess.Popen(
        command, stdin=inner, env=sidecar.environment, preexec_fn=system.take_terminal
    ) as ran:
        for awaited, keys in ((b"key?", b"quince\r"), (b"QUINCE", b"\x03")):
            shown = b""
            while awaited not in shown:
                shown += os.read(outer, 100)
            os.write(outer, keys)
        assert ran.wait() == -2
    os.close(outer)
    os.close(inner)


@posix
def test_run_keeps_two_streams_in_order_and_runs_a_bare_script(sidecar, repo, no_start):
    no_start()
    repo.write("check", "for n in 1 2 3; do echo out$n; echo err$n >&2; done").chmod(0o755)
    command = [*sidecar.command, "run", "--", "./check"]
    printed = subprocess.check_output(
        command, stderr=subprocess.STDOUT, cwd=repo.path, env=sidecar.environment
    )
    assert printed.split() == [b"out1", b"err1", b"out2", b"err2", b"out3", b"err3"]
