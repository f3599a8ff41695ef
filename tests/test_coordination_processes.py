"""Coordination among real forwarders, hooks and commands, on one daemon."""

import json
import random
import re
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack

import msgspec
import pytest

from sidecar.model.ids import new_memory_id
from sidecar.model.paging import import_of
from sidecar.model.requests import Entry
from tests.helpers import PATIENCE_S, wait_for

# An agent: it runs each hook through a shell, and passes each call to its own server.
HOST = """
import json, os, shlex, subprocess, sys
from sidecar.cli.peer import SIDECAR, Agent

class Claude(Agent):
    def request(self, method, params):
        named = {"clientInfo": {"name": "claude-code", "version": "0"}} if method == "initialize" else {}
        return super().request(method, params | named)

with Claude(".", os.environ) as agent:
    for line in sys.stdin:
        tool, arguments, stdin = json.loads(line)
        if tool:
            print(json.dumps(agent.call(tool, **arguments)), flush=True)
        else:
            command = shlex.join([*SIDECAR, *arguments]) + "; exit"
            done = subprocess.run(command, shell=True, input=stdin, capture_output=True, text=True)
            print(json.dumps(done.stdout), flush=True)
"""


@pytest.fixture(autouse=True)
def without_a_model(sidecar):
    sidecar.configure("[model]\nenabled = false\n")


class Host(subprocess.Popen):
    def __init__(self, sidecar, session):
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
        environment = sidecar.environment | {"SIDECAR_HOOK_SECONDS": "60"}
        super().__init__([sys.executable, "-c", HOST], cwd=sidecar.folder, env=environment, **pipes)
        self._common = {"session_id": session, "cwd": str(sidecar.folder), "hook_event_name": "PreToolUse"}

    def ask(self, tool, arguments, stdin=""):
        print(json.dumps([tool, arguments, stdin]), file=self.stdin, flush=True)
        return json.loads(self.stdout.readline())

    def edit(self, file):
        return self.before("Edit", file_path=file)

    def before(self, tool, **arguments):
        payload = self._common | {"tool_name": tool, "tool_input": arguments}
        printed = self.ask("", ["hook", "claude-code"], json.dumps(payload))
        return json.loads(printed)["hookSpecificOutput"] if printed else {}


def test_twenty_agents_racing_for_200_tasks_claim_each_once_and_in_order(sidecar):
    chance, ids = random.Random(8), [new_memory_id() for _ in range(200)]
    needs = {id: chance.sample(ids[:place], min(place, chance.randint(0, 3))) for place, id in enumerate(ids)}
    entries = {
        line: Entry(id=id, text=f"Port module {line}", kind="task", ref="planned", needs=needs[id])
        for line, id in enumerate(chance.sample(ids, len(ids)))
    }
    sidecar.call("import", pages=msgspec.to_builtins(import_of(entries).pages))
    claims, finished, closed = [], set(), []
    progress, start = threading.Condition(), threading.Barrier(20, timeout=PATIENCE_S)

    def work(agent):
        start.wait()
        while (seen := len(closed)) < len(ids):
            answer = agent.call("memory_coordinate", action="claim")
            if claimed := re.match(r"Claimed (\w+) .* You are ([\w-]+)", answer):
                claims.append((claimed[1], claimed[2], finished.issuperset(needs[claimed[1]])))
                finished.add(claimed[1])
                agent.call("memory_coordinate", action="close", id=claimed[1])
            with progress:
                if not claimed:
                    assert progress.wait_for(lambda seen=seen: len(closed) > seen, PATIENCE_S)
                    continue
                closed.append(claimed[1])
                progress.notify_all()

    with ExitStack() as stack, ThreadPoolExecutor(20) as pool:
        agents = [stack.enter_context(sidecar.agent()) for _ in range(20)]
        list(pool.map(work, agents))
        assert len(sidecar.memories(state="closed")) == 200
        for text in ("One more", "Another"):
            agents[0].call("memory_coordinate", action="add", text=text)
        answer = agents[0].call("memory_coordinate", action="claim")
        agents[0]._last_id -= 1  # As a forwarder sends it again after a crash.
        assert agents[0].call("memory_coordinate", action="claim") == answer
        assert "Another" in agents[0].call("memory_coordinate", action="claim")
        tools = json.dumps(agents[0].request("tools/list")["tools"], separators=(",", ":"))
    assert sorted(task for task, _, _ in claims) == sorted(ids)
    assert all(was_ready for _, _, was_ready in claims)
    assert len({name for _, name, _ in claims}) == 20
    assert len(tools) <= 6000


def test_two_sessions_of_one_agent_in_one_folder_and_a_person(sidecar, repo, run):
    first = run("tasks", "add", "Design the schema", "--json")["task"]["id"]
    second = run("tasks", "add", "Write the migration", "--needs", first, "--json")["task"]["id"]
    assert "make a cycle" in run("tasks", "needs", first, second, code=1)
    assert "Design the schema" in run("tasks", "claim", "--as", "script")
    assert "No task is ready: 1 claimed, 1 waiting" in run("tasks", "claim", code=1)
    assert re.search(f"migration  waits for {first}\n.*schema  claimed by script", run("tasks"))

    with Host(sidecar, "one") as one, Host(sidecar, "two") as two:
        assert two.edit("a.py") == {}
        call = {"action": "lock", "path": "a.py", "reason": "Renaming"}
        one.before("mcp__sidecar__memory_coordinate", **call)
        leased = one.ask("memory_coordinate", call)
        name = re.search(r"You are ([\w-]+)", leased)[1]
        assert one.edit("a.py") == {}
        refusal = two.edit("a.py")
        assert refusal["permissionDecision"] == "deny"
        assert f"a.py ({name}, 30m left): Renaming" in refusal["permissionDecisionReason"]
        assert two.edit("a.py") == {}
        two.before("Bash", command="./lease.sh")
        assert "Leased b.py" in two.ask("", ["lease", "b.py"])
        assert two.edit("b.py") == {}
        assert f"{name} holds a.py for 30m more: Renaming" in run("lease", ".", code=1)

        run("signal", "Lunch")
        assert "From user to everyone" in one.edit("a.py")["additionalContext"]
        assert "Lunch" not in one.ask("memory_lookup", {})
        assert "Lunch" in two.ask("memory_lookup", {})
        assert two.edit("b.py") == {}
        assert re.search(f"Lunch  heard by {name}, claude-code-", run("agents"))

        def held():
            return [lease["file"] or lease["task"] for lease in run("agents", "--json")["leases"]]

        assert held() == [first, "a.py", "b.py"]
        two.kill()
        wait_for(lambda: held() == [first, "a.py"])
    assert held() == [first]
    assert "script holds task" in run("tasks", "close", first, "--as", "other", code=1)
    assert "Released task" in run("release", "--task", first, "--force")
    assert f"Now ready: {second}" in run("tasks", "close", first, "--as", "other")
