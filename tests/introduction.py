"""Taking down what the real MCP server says of itself, for `sidecar/client/introduction.json`."""

import json

import anyio
from mcp_types.version import HANDSHAKE_PROTOCOL_VERSIONS, MODERN_PROTOCOL_VERSIONS

from sidecar.client.introduction import CAPABILITIES_KEY, VERSION_KEY
from sidecar.mcp.server import serve

LISTS = ["tools/list", "prompts/list", "resources/list", "resources/templates/list"]


def initialize(version, **changes):
    client = {"name": "test", "version": "0"}
    return "initialize", {"protocolVersion": version, "capabilities": {}, "clientInfo": client} | changes


def stateless(method, version):
    return method, {"_meta": {VERSION_KEY: version, CAPABILITIES_KEY: {}}}


def servers_results(requests):
    """To one connection's methods and parameters, none of which may need the service. None for an error."""
    results = []

    class Channel:
        async def __aiter__(self):
            for method, params in requests:
                self.answered = anyio.Event()
                yield json.dumps({"jsonrpc": "2.0", "id": 1, "method": method, "params": params}).encode()
                await self.answered.wait()

        async def send(self, line):
            results.append(json.loads(line).get("result"))
            self.answered.set()

    anyio.run(serve, Channel(), None, None)
    return results


def answers():
    greeting, *results = servers_results([initialize("unknown"), *((method, {}) for method in LISTS)])
    lists = dict(zip(LISTS, results, strict=True))

    def added(method, version):
        [result] = servers_results([stateless(method, version)])
        return {key: value for key, value in result.items() if lists.get(method, {}).get(key) != value}

    return {
        "versions": HANDSHAKE_PROTOCOL_VERSIONS,
        "initialize": greeting,
        "lists": lists,
        "stateless": {
            version: {method: added(method, version) for method in ["server/discover", *LISTS]}
            for version in MODERN_PROTOCOL_VERSIONS
        },
    }
