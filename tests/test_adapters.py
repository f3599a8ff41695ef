"""Reading each agent's payloads as steps, and replying in its form."""

import json
import os
import random
import re
import shlex
import subprocess
import sys

import msgspec
import pytest

from sidecar.client.hooks.agents import NAMES, adapter_for
from sidecar.client.hooks.step import Step
from sidecar.connect.hooks import entries
from tests.payloads import (
    CASES,
    COMMON,
    MAKE,
    ROOT,
    TIME,
    call,
    heard,
    sent,
)


@pytest.fixture(autouse=True)
def no_agent_around(monkeypatch):
    monkeypatch.setattr("sidecar.client.hooks.agents.copilot.TRANSCRIPT_WAITS_S", (0,))
    for name in list(os.environ):
        if name.startswith(("COPILOT_", "CURSOR_", "GEMINI_")):
            monkeypatch.delenv(name)


def read(agent, event, fields):
    payload, argument = sent(agent, event, fields)
    host, adapter = adapter_for(agent, payload)
    assert host == agent
    return adapter.read(payload, argument)


def transcript(tmp_path, *records):
    file = tmp_path / "transcript.jsonl"
    file.write_text("".join(f"{json.dumps(record)}\n" for record in records) + '{"type": "gemini", "half')
    return str(file)


@pytest.mark.parametrize("agent", NAMES)
def test_payloads_become_steps(agent):
    place = {"session": "s", "folder": os.getcwd() if agent == "windsurf" else ROOT}
    for event, fields, expected in CASES[agent]:
        found = read(agent, event, fields)
        if found and found["type"].endswith("_tool"):
            assert found.pop("tool")
        assert found == (expected and expected | place), (event, fields)


@pytest.mark.parametrize("agent", ["claude-code", "codex", "gemini", "cursor", "copilot", "windsurf"])
def test_entries_ask_for_the_events_and_tools_that_have_cases(agent):
    asked = entries(agent, "'/my tools/sidecar' hook")
    assert set(asked) <= {event for event, _, _ in CASES[agent]}
    for event, entry in asked.items():
        line = entry.get("hooks", [entry])[0]["command"]
        assert shlex.split(line)[:4] == ["/my tools/sidecar", "hook", agent, *[event] * (agent == "copilot")]
    for event, fields, expected in CASES[agent]:
        assert event in asked or expected is None
        if expected and "output" in expected and "matcher" in asked[event]:
            assert re.fullmatch(asked[event]["matcher"], fields.get("tool_name") or fields["toolName"])


def specific(event, **fields):
    return {"hookSpecificOutput": {"hookEventName": event, **fields}}


DENIAL = {"permissionDecision": "deny", "permissionDecisionReason": "No"}


@pytest.mark.parametrize(
    ("agent", "event", "context", "refusal", "reply"),
    [
        ("claude-code", "SessionStart", "Hi", "", specific("SessionStart", additionalContext="Hi")),
        ("claude-code", "PreToolUse", "Hi", "", specific("PreToolUse", additionalContext="Hi")),
        ("claude-code", "PreToolUse", "", "No", specific("PreToolUse", **DENIAL)),
        ("codex", "PreToolUse", "", "No", specific("PreToolUse", **DENIAL)),
        ("vscode", "PostToolUse", "Hi", "", specific("PostToolUse", additionalContext="Hi")),
        ("gemini", "AfterTool", "Hi", "", specific("AfterTool", additionalContext="Hi")),
        ("gemini", "BeforeTool", "", "No", {"decision": "deny", "reason": "No"}),
        ("cursor", "postToolUse", "Hi", "", {"additional_context": "Hi"}),
        ("cursor", "beforeSubmitPrompt", "Hi", "", {"continue": True, "additional_context": "Hi"}),
        (
            "cursor",
            "preToolUse",
            "",
            "No",
            {"permission": "deny", "user_message": "No", "agent_message": "No"},
        ),
        ("copilot", "sessionStart", "Hi", "", {"additionalContext": "Hi"}),
        ("copilot", "userPromptTransformed", "Hi", "", {"modifiedTransformedPrompt": "<date/>Go\n\nHi"}),
        ("copilot", "preToolUse", "", "No", DENIAL),
        ("windsurf", "pre_run_command", "Hi", "", "Hi"),
        ("opencode", "before_tool", "", "No", {"context": "", "refusal": "No"}),
        ("openclaw", "prompt", "Hi", "", {"context": "Hi", "refusal": ""}),
    ],
)
def test_reply_takes_the_agents_form_and_is_absent_with_nothing_to_say(agent, event, context, refusal, reply):
    payload, argument = sent(agent, event, {"transformedPrompt": "<date/>Go"})
    _, adapter = adapter_for(agent, payload)
    assert adapter.write(payload, argument, context, refusal) == reply
    assert adapter.write(payload, argument, "", "") is None


def test_host_is_told_from_the_payload_whoever_the_entry_was_written_for(monkeypatch):
    def prompt(entry, argument, payload):
        host, adapter = adapter_for(entry, payload)
        assert adapter.read(payload | {"prompt": "Go"}, argument) == heard(
            "prompt", "Go", session="s", folder=ROOT
        )
        return host

    named = {"hook_event_name": "UserPromptSubmit", "session_id": "s", "cwd": ROOT}
    assert prompt("claude-code", "", named) == "claude-code"
    assert prompt("claude-code", "", named | COMMON["cursor"]) == "cursor"
    assert prompt("claude-code", "", named | {"timestamp": TIME}) == "vscode"
    assert prompt("copilot", "userPromptSubmitted", named | {"timestamp": TIME}) == "vscode"
    monkeypatch.setenv("COPILOT_CLI", "1")
    assert prompt("claude-code", "", named | {"timestamp": TIME}) == "copilot"
    assert prompt("claude-code", "", named) == "claude-code"
    assert adapter_for("fields", named) is None


def test_folder_is_the_root_that_holds_the_file_or_else_from_the_environment(monkeypatch):
    roots = {"workspace_roots": [ROOT, f"{ROOT}-api"]}
    edit = {"file_path": os.path.join(f"{ROOT}-api", "a.py"), "edits": []}
    assert read("cursor", "afterFileEdit", roots | edit)["folder"] == f"{ROOT}-api"
    assert "folder" not in read("claude-code", "Stop", {"cwd": "relative"})
    monkeypatch.setenv("CLAUDE_PROJECT_DIR", ROOT)
    assert read("claude-code", "Stop", {"cwd": None})["folder"] == ROOT


def test_codex_finds_a_commands_exit_code_and_files_in_its_transcript(tmp_path):
    def execution(call_id, code, **fields):
        return {"type": "event_msg", "payload": {"item": {"id": call_id, "exit_code": code, **fields}}}

    path = transcript(
        tmp_path,
        execution("call_1", 2, aggregated_output="long\n" * 100_000),
        execution(
            "call_12", 0, parsed_cmd=[{"type": "read", "path": "a.py"}, {"type": "search", "path": "."}]
        ),
    )
    first, second, unknown = (
        read("codex", "PostToolUse", call("Bash", MAKE, "", tool_use_id=call_id, transcript_path=path))
        for call_id in ("call_1", "call_12", "call_3")
    )
    assert (first["failed"], second["failed"], second["files"]) == (True, False, ["a.py"])
    assert "failed" not in unknown


def test_gemini_reports_a_real_compaction_once(tmp_path):
    def answer(answer_id, content=""):
        return {"id": answer_id, "type": "gemini", "content": content}

    result = {"id": "r", "type": "user", "content": [{"text": '"gemini"'}]}
    summary = [answer("old"), answer("ack", [{"text": "Got it. Thanks for the additional context!"}])]
    histories = [
        [answer("1"), result],
        summary,
        [*summary, answer("1"), answer("1"), result],
        [*summary, answer("1"), result, answer("2")],
    ]
    steps = [
        read("gemini", "PreCompress", {"transcript_path": transcript(tmp_path, *one)}) for one in histories
    ]
    assert [found and found["type"] for found in steps] == [None, None, "compact", None]


@pytest.mark.parametrize(("agent", "event"), [("copilot", "agentStop"), ("vscode", "Stop")])
def test_closing_message_comes_from_the_transcript_unless_that_lags(tmp_path, agent, event):
    def closing(*records):
        return read(agent, event, {"transcriptPath": transcript(tmp_path, *records)}).get("text")

    def message(role, content, **fields):
        return {"type": f"{role}.message", "data": {"content": content, **fields}}

    assert (
        closing(message("user", "Go"), message("assistant", "Done"), {"type": "assistant.turn_end"}) == "Done"
    )
    assert closing(message("assistant", "Done"), message("user", "Again")) is None
    assert closing(message("assistant", "Looking", toolRequests=[{"name": "view"}])) is None


JUNK = [
    None,
    True,
    0,
    -1.5,
    "",
    " ",
    "{",
    '"',
    "[1]",
    "\0",
    "\ud800",
    "9" * 5000,
    "[" * 5000,
    [],
    [None],
    ["x"],
    {},
]


def damaged(value, rng):
    if rng.random() < 0.15:
        return rng.choice([*JUNK, json.dumps(value), [value], {"text": value}])
    if isinstance(value, dict):
        return {key: damaged(item, rng) for key, item in value.items() if rng.random() < 0.95}
    if isinstance(value, list):
        return [damaged(item, rng) for item in value]
    return value[: rng.randrange(len(value) + 1)] if isinstance(value, str) and rng.random() < 0.1 else value


@pytest.mark.parametrize("agent", NAMES)
def test_damaged_payload_gives_a_well_formed_step_or_none(agent, tmp_path):
    rng = random.Random(agent)
    paths = [transcript(tmp_path, {"type": "gemini"}, ["assistant.message"]), str(tmp_path), "missing"]
    steps = []
    for event, fields, _ in CASES[agent] * 30:
        whole, argument = sent(
            agent, event, {"transcript_path": rng.choice(paths), "tool_use_id": "g"} | fields
        )
        payload = {key: damaged(value, rng) for key, value in whole.items()}
        _, adapter = adapter_for(agent, payload)
        if found := adapter.read(payload, argument):
            json.dumps(adapter.write(payload, argument, "context", ""))
            steps.append(found)
    assert msgspec.convert(steps, list[Step]) == steps
    assert len({found["type"] for found in steps}) > 3
    assert "example.com" not in repr(steps)


def test_adapters_import_nothing_beyond_what_json_and_socket_do():
    script = f"""
import json, socket, sys
before = set(sys.modules)
from sidecar.client.hooks.agents import adapter_for
for agent, payload in {[(agent, sent(agent, "", {})[0]) for agent in NAMES]!r}:
    adapter_for(agent, payload)
print(*sorted(name for name in set(sys.modules) - before if not name.startswith("sidecar")))
"""
    imported = subprocess.run(
        [sys.executable, "-c", script], capture_output=True, text=True, check=True
    ).stdout
    assert set(imported.split()) <= {"__future__"}


def test_outside_git_claude_codes_project_stays_where_it_was_launched(tmp_path, repo, monkeypatch):
    for launched_in, project in ((tmp_path / "plain", str(tmp_path / "plain")), (repo.path, None)):
        (launched_in / "api").mkdir(parents=True)
        monkeypatch.setenv("CLAUDE_PROJECT_DIR", str(launched_in))
        payload = {"hook_event_name": "Stop", "cwd": str(launched_in / "api")}
        assert adapter_for("claude-code", payload)[1].read(payload, "").get("project") == project
