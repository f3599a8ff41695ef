"""The MCP project's own conformance suite and Inspector, against `/mcp`."""

import json
import re
import subprocess

from tests.agents.drivers import require_program
from tests.helpers import PATIENCE_S

# The others need the suite's own tools, prompts and resources, or a capability that sidecar does not claim.
SCENARIOS = (
    "server-initialize",
    "ping",
    "tools-list",
    "resources-list",
    "prompts-list",
    "server-sse-multiple-streams",
    "dns-rebinding-protection",
)


def output_of(folder, *command):
    done = subprocess.run(command, cwd=folder, capture_output=True, text=True, timeout=PATIENCE_S)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def test_the_conformance_scenarios_pass(sidecar, tmp_path):
    require_program("conformance")
    served = sidecar.call("view")
    url = f"{served['mcp']}?token={served['token']}"
    for scenario in SCENARIOS:
        printed = output_of(tmp_path, "conformance", "server", "--url", url, "--scenario", scenario)
        assert re.search(r"Passed: ([1-9])/\1, 0 failed, 0 warnings", printed), printed


def test_the_inspector_lists_and_calls_tools(sidecar, tmp_path):
    require_program("mcp-inspector")
    served = sidecar.call("view")
    inspect = ("mcp-inspector", "--cli", served["mcp"], "--transport", "http")
    inspect += ("--header", f"Authorization: Bearer {served['token']}", "--method")
    tools = json.loads(output_of(tmp_path, *inspect, "tools/list"))["tools"]
    assert "memory_record" in [tool["name"] for tool in tools]
    record = ("--tool-name", "memory_record", "--tool-arg", "text=Prices are integer cents")
    output_of(tmp_path, *inspect, "tools/call", *record)
    assert [memory["text"] for memory in sidecar.memories()] == ["Prices are integer cents"]
