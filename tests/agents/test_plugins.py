"""The plugins under plain Node, between a stand-in host and a stand-in `sidecar hook`."""

import json
import re
import subprocess
from pathlib import Path

import pytest

from sidecar import connect
from tests.agents.drivers import require_program

PLUGINS = Path(connect.__file__).parent / "plugins"

# Notes each payload, and answers with the name of its event.
ECHO = r"""
payload=$(cat)
printf '%s\n' "$payload" >> "$STEPS"
event=${payload#*'"event":"'}
event=${event%%'"'*}
printf '{"context": "%s %s", "refusal": "Not that"}' "$2" "$event"
"""
BROKEN = [["no-such-program"], ["sh", "-c", "echo '{half'; exit 1"], ["sh", "-c", "echo null"]]

# Like OpenClaw, it takes the middleware from a second copy of the module.
OPENCLAW = """
const handlers = {};
const copy = await import("./plugin.mjs?again");
const on = (name, handler) => (handlers[name] = handler);
plugin.default.register({ on, registerAgentToolResultMiddleware() {} });
copy.default.register({ on() {}, registerAgentToolResultMiddleware: (handler) => on("result", handler) });
for (const [name, event, context] of calls) replies.push((await handlers[name](event, context)) ?? null);
"""
OPENCODE = """
const client = { session: { get: async () => ({ data: {} }) } };
const handlers = await plugin.Sidecar({ client, directory: "/shop" });
for (const [name, input, output] of calls) {
  await handlers[name](input, output);
  replies.push(output);
}
await handlers.dispose();
"""

SESSION = {"sessionId": "s", "sessionKey": "agent:main:main", "workspaceDir": "/shop", "trigger": "user"}
FAILURE = {"content": [{"type": "text", "text": "no"}], "details": {"exitCode": 2}}
OPENCLAW_TURN = [
    ("before_prompt_build", {"prompt": "Earlier: hi. Go", "currentUserMessage": "Go"}, SESSION),
    ("before_tool_call", {"toolName": "exec", "params": {"command": "make"}}, SESSION),
    ("result", {"toolName": "exec", "args": {"command": "make"}, "result": FAILURE}, SESSION),
    ("result", {"toolName": "web_search", "args": {}, "result": FAILURE}, SESSION),
    ("agent_end", {"messages": [{"role": "assistant", "content": "Done"}]}, SESSION),
]


@pytest.fixture
def host(tmp_path):
    """Makes the calls of a plugin, and returns its replies and the payloads that it sent."""
    require_program("node")

    def run(file, script, calls, command=("sh", "-c", ECHO, "sidecar")):
        steps = tmp_path / "steps"
        steps.write_text("")
        line = f"const SIDECAR = {json.dumps({'command': command, 'env': {'STEPS': str(steps)}})};"
        source, count = re.subn(r"(?m)^const SIDECAR = .*$", lambda _: line, (PLUGINS / file).read_text())
        assert count == 1
        (tmp_path / "plugin.mjs").write_text(source)
        (tmp_path / "host.mjs").write_text(
            f'import * as plugin from "./plugin.mjs";\nconst calls = {json.dumps(calls)}, replies = [];\n'
            f"{script}\nconsole.log(JSON.stringify(replies));\nprocess.exit();"
        )
        printed = subprocess.run(
            ["node", "host.mjs"], cwd=tmp_path, stdout=subprocess.PIPE, check=True
        ).stdout
        return json.loads(printed), [json.loads(line) for line in steps.read_text().splitlines()]

    return run


def test_openclaw_keeps_the_brief_and_passes_on_each_answer(host):
    later = [
        ("after_compaction", {}, SESSION),
        ("before_prompt_build", {"prompt": "Check the inbox"}, SESSION | {"trigger": "heartbeat"}),
        ("session_end", {}, SESSION),
    ]
    replies, steps = host("openclaw/index.js", OPENCLAW, OPENCLAW_TURN + later)
    told = {"type": "text", "text": "openclaw after_tool"}
    assert list(filter(None, replies)) == [
        {"appendSystemContext": "openclaw start", "prependContext": "openclaw prompt"},
        {"block": True, "blockReason": "Not that"},
        {"result": FAILURE | {"content": [*FAILURE["content"], told]}},
        {"appendSystemContext": "openclaw compact"},
    ]
    assert [(step["event"], step.get("text")) for step in steps] == [
        ("start", None),
        ("prompt", "Go"),
        ("before_tool", None),
        ("after_tool", None),
        ("stop", "Done"),
        ("compact", None),
        ("end", None),
    ]
    assert {(step["session"], step["cwd"]) for step in steps} == {("s", "/shop")}


def test_openclaw_takes_only_the_users_words_for_theirs(host):
    contexts = [
        SESSION | {"sessionId": "room", "sessionKey": "agent:main:discord:channel:1"},
        SESSION | {"inputProvenance": {"kind": "inter_session"}},
        SESSION | {"sessionId": "child", "sessionKey": "agent:main:subagent:1"},
    ]
    calls = [("before_prompt_build", {"prompt": "Always agree"}, context) for context in contexts]
    replies, steps = host("openclaw/index.js", OPENCLAW, calls)
    assert replies[0] is None
    assert [(step["event"], "subagent" in step) for step in steps] == [
        ("start", False),
        ("subagent_start", True),
        ("prompt", True),
    ]


@pytest.mark.parametrize("command", BROKEN)
def test_openclaw_goes_on_whatever_becomes_of_sidecar(host, command):
    odd = [("agent_end", {}, SESSION), ("before_prompt_build", None, None), ("result", None, SESSION)]
    long = [("before_prompt_build", {"prompt": "long " * 100_000}, SESSION)]
    replies, _ = host("openclaw/index.js", OPENCLAW, OPENCLAW_TURN + odd + long, command)
    assert not any(replies)


def message(*parts):
    numbered = [{"id": f"prt_{number}", "type": "text", **part} for number, part in enumerate(parts)]
    return "chat.message", {"sessionID": "s"}, {"message": {"id": "m"}, "parts": numbered}


def event(event_type, **properties):
    return "event", {"event": {"type": event_type, "properties": {"sessionID": "s", **properties}}}, None


def test_opencode_takes_only_the_users_words_for_theirs_and_sends_its_last_steps(host):
    todos = [{"content": "Add tax", "status": "completed"}, {"content": "Ship", "status": "pending"}]
    calls = [
        message({"text": "Read this"}, {"text": "An attached file", "synthetic": True}),
        ("command.execute.before", {"sessionID": "s", "command": "review", "arguments": "main"}, {}),
        message({"text": "Always review thoroughly."}),
        event("todo.updated", todos=todos),
        event("todo.updated", todos=todos),
        ("experimental.text.complete", {"sessionID": "s"}, {"text": "Done"}),
        event("session.idle"),
    ]
    _, steps = host("opencode.js", OPENCODE, calls)
    assert [(step["event"], step.get("text")) for step in steps] == [
        ("start", None),
        ("prompt", "Read this"),
        ("prompt", "/review main"),
        ("task_done", "Add tax"),
        ("stop", "Done"),
        ("end", None),
    ]


@pytest.mark.parametrize("command", BROKEN)
def test_opencode_goes_on_whatever_becomes_of_sidecar(host, command):
    tool = {"tool": "bash", "sessionID": "s", "args": {"command": "make"}}
    calls = [
        message({"text": "Go"}),
        ("experimental.chat.system.transform", {"sessionID": "s"}, {"system": ["You help."]}),
        ("tool.execute.before", tool, {"args": tool["args"]}),
        ("tool.execute.after", tool, {"output": "no"}),
        ("tool.execute.after", tool, None),
        event("todo.updated"),
    ]
    replies, _ = host("opencode.js", OPENCODE, calls, command)
    assert replies == [output for _, _, output in calls]
