"""`sidecar mcp`, driven by the SDK's own client and by raw lines."""

import json
import re
from pathlib import Path

import pytest
from mcp import Client, MCPError, StdioServerParameters, types

from tests.helpers import Repo

pytestmark = pytest.mark.anyio

ERAS = pytest.mark.parametrize("mode", ["legacy", "2026-07-28"])


def connect(sidecar, mode, folder=None, **options):
    program, *arguments = sidecar.command
    server = StdioServerParameters(
        command=program, args=[*arguments, "mcp"], env=sidecar.environment, cwd=folder or sidecar.folder
    )
    return Client(server, mode=mode, **options)


async def call(client, tool, *, fails=False, **arguments):
    result = await client.call_tool(f"memory_{tool}", arguments)
    [content] = result.content
    assert (result.is_error, result.structured_content) == (fails, None), content.text
    return content.text


def ids_in(text):
    return re.findall(r"^(?:- |Recorded |Already recorded as )(\w{10}) ", text, re.MULTILINE)


@ERAS
async def test_every_tool_resource_and_prompt(model, sidecar, mode):
    reason = "Floats round badly. " * 30 + "That was the last straw."
    async with connect(sidecar, mode) as client:
        text = f"Prices are kept as integer cents.\n\n{reason}"
        [price] = ids_in(await call(client, "record", text=text, kind="decision", files=["src/price.ts"]))
        [other] = ids_in(await call(client, "record", text="Deploys run on Tuesdays", kind="fact"))

        summaries = await call(client, "recall", query="how is money represented?")
        assert ids_in(summaries)[0] == price
        assert "an agent's claim" in summaries
        assert "last straw" not in summaries
        assert reason in await call(client, "fetch", ids=[price])
        assert "No memory has the id: nonesuch" in await call(client, "fetch", ids=[price, "nonesuch"])
        assert ids_in(await call(client, "lookup", file="price.ts")) == [price]
        assert ids_in(await call(client, "context", task="deploy on a Tuesday")) == [other, price]

        await call(client, "update", id=other, text="Deploys run on Fridays")
        assert "Fridays" in (await client.read_resource("memory://facts")).contents[0].text
        assert reason in (await client.read_resource(f"memory://{price}")).contents[0].text
        listed = {resource.uri for resource in (await client.list_resources()).resources}
        assert listed == {
            f"memory://{name}s" for name in ("fact", "preference", "style", "command", "decision", "task")
        }
        assert (await client.list_resource_templates()).resource_templates[0].uri_template == "memory://{id}"

        prompts = [prompt.name for prompt in (await client.list_prompts()).prompts]
        assert prompts == ["brief", "architect", "reviewer", "tester"]
        [message] = (await client.get_prompt("architect", {"task": "add refunds"})).messages
        assert ids_in(message.content.text)[0] == price and message.content.text.endswith("add refunds")
        [message] = (await client.get_prompt("brief", {"role": "deploy manager"})).messages
        assert ids_in(message.content.text)[0] == other
        with pytest.raises(MCPError, match="unknown prompt"):
            await client.get_prompt("poet")

        assert "Archived" in await call(client, "forget", ids=[price])
        assert price not in await call(client, "recall", query="cents")
        assert "archived" in await call(client, "fetch", ids=[price])
        assert "Erased" in await call(client, "forget", ids=[price], erase=True)
        assert "was erased" in await call(client, "fetch", ids=[price], fails=True)


@pytest.mark.parametrize("mode", ["legacy", "auto"])
async def test_what_an_agent_is_told(sidecar, mode):
    async with connect(sidecar, mode) as client:
        assert (client.protocol_version == "2026-07-28") == (mode == "auto")
        assert "memory_recall" in client.instructions
        assert len(client.instructions) < 2000
        tools = {tool.name.removeprefix("memory_"): tool for tool in (await client.list_tools()).tools}
    assert {name for name, tool in tools.items() if not tool.annotations.read_only_hint} == {
        "record",
        "update",
        "forget",
        "coordinate",
    }
    assert {name for name, tool in tools.items() if tool.annotations.destructive_hint} == {"forget"}
    for name, contract in {
        "context": {"task", "role", "budget"},
        "recall": {"query", "limit", "kind", "file"},
        "fetch": {"ids"},
        "record": {"text", "title", "kind", "files"},
        "forget": {"ids", "erase"},
        "update": {"id"},
        "lookup": {"file"},
        "coordinate": {"action"},
    }.items():
        properties = tools[name].input_schema["properties"]
        assert properties.keys() >= contract | {"project"}
        assert all("type" in schema for schema in properties.values())


async def test_bad_calls_get_clear_errors(sidecar):
    async with connect(sidecar, "legacy") as client:
        assert await call(client, "record", text="", fails=True) == "the text is empty"
        assert await call(client, "recall", fails=True) == "`query` is required"
        assert "`limit`" in await call(client, "recall", query="x", limit=-1, fails=True)
        assert "use one of: note" in await call(client, "recall", query="x", kind="idea", fails=True)
        assert "'nonesuch'" in await call(client, "update", id="nonesuch", text="x", fails=True)
        with pytest.raises(MCPError, match="unknown tool"):
            await client.call_tool("memory_guess", {})
        with pytest.raises(MCPError, match="no memory has the id"):
            await client.read_resource("memory://nonesuch")
        assert "keyword only" in await call(client, "recall", query="x", limit="3", kind=None)


@ERAS
async def test_a_session_outlives_the_daemon(sidecar, mode):
    async with connect(sidecar, mode) as client:
        recorded = ids_in(await call(client, "record", text="Survives a crash"))
        sidecar.kill()
        assert ids_in(await call(client, "recall", query="crash")) == recorded
        sidecar.run("stop")
        assert "not running" in sidecar.run("stop").out
        assert ids_in(await call(client, "recall", query="crash")) == recorded


async def test_started_in_the_home_folder_it_asks_for_the_project(sidecar, repo):
    async with connect(sidecar, "2026-07-28", Path.home()) as client:
        assert "`project`" in await call(client, "record", text="Where?", fails=True)
        await call(client, "record", text="Named", project=str(repo.path))
        workspaces = {"x-codex-turn-metadata": {"workspaces": {str(repo.path): {}}}}
        await client.call_tool("memory_record", {"text": "From Codex"}, meta=workspaces)
    assert [memory["text"] for memory in sidecar.memories()] == ["From Codex", "Named"]


async def test_the_clients_roots_name_the_project(sidecar, repo):
    async def list_roots(context):
        return types.ListRootsResult(roots=[types.Root(uri=repo.path.as_uri())])

    async with connect(sidecar, "legacy", Path.home(), list_roots_callback=list_roots) as client:
        await call(client, "record", text="From a root")
    assert [memory["text"] for memory in sidecar.memories()] == ["From a root"]


def test_sidecar_project_binds_its_own_client_and_no_other(install, repo, tmp_path):
    other = Repo.init(tmp_path / "other")
    with install(SIDECAR_PROJECT=str(other.path)).agent() as agent:
        agent.call("memory_record", text="Pinned")
    assert install().json("list")["memories"] == []
    assert install().json("list", folder=other.path)["total"] == 1


def test_broken_json_rpc_is_answered_and_the_session_goes_on(sidecar):
    meta = {
        "io.modelcontextprotocol/protocolVersion": "2026-07-28",
        "io.modelcontextprotocol/clientCapabilities": {},
    }

    def request(request_id, method, **params):
        return json.dumps(
            {"jsonrpc": "2.0", "id": request_id, "method": method, "params": params | {"_meta": meta}}
        )

    lines = [
        "{not json",
        "[]",
        '{"jsonrpc": "2.0", "id": 1}',
        '{"id": 2, "method": "tools/list"}',
        request(3, "no/such"),
        request(4, "tools/call", name=5),
        '{"jsonrpc": "2.0", "id": 5, "method": "tools/call", "params": 7}',
        request(6, "tools/call", name="memory_record", arguments=json.loads("[" * 200 + "]" * 200)),
        request(7, "tools/call", name="memory_record", arguments={"text": "Half an emoji \ud83d"}),
    ]
    replies = [
        json.loads(line) for line in sidecar.run("mcp", stdin="\r\n".join(lines).encode()).stdout.splitlines()
    ]
    assert [reply["error"]["code"] for reply in replies if reply["id"] is None] == [-32700, -32600]
    by_id = {reply["id"]: reply for reply in replies}
    assert [by_id[n]["error"]["code"] for n in range(1, 7)] == [
        -32600,
        -32600,
        -32601,
        -32602,
        -32600,
        -32700,
    ]
    assert by_id[7]["result"]["content"][0]["text"].startswith("Recorded")
