"""The forwarder's answers for a daemon that is still starting."""

import pytest
from mcp_types.version import HANDSHAKE_PROTOCOL_VERSIONS, MODERN_PROTOCOL_VERSIONS

from sidecar.client.introduction import VERSION_KEY, Introduction
from sidecar.client.system import FileLock
from tests.introduction import LISTS, initialize, servers_results, stateless

OLD, NEW = HANDSHAKE_PROTOCOL_VERSIONS[-1], MODERN_PROTOCOL_VERSIONS[-1]


def forwarders_results(requests):
    introduction = Introduction()
    return [introduction.answer(method, params) for method, params in requests]


@pytest.mark.parametrize(
    "requests",
    [
        *(
            [initialize(version), *((method, params) for method in LISTS for params in (None, {}))]
            for version in (*HANDSHAKE_PROTOCOL_VERSIONS, NEW, "1999-01-01")
        ),
        [initialize(OLD, capabilities={"roots": {}}), ("tools/list", {"_meta": {"progressToken": 0}})],
        [stateless(method, NEW) for method in ["server/discover", *LISTS]],
    ],
)
def test_it_says_what_the_server_would(requests):
    results = forwarders_results(requests)
    assert all(results) and results == servers_results(requests)


@pytest.mark.parametrize(
    "requests",
    [
        [("tools/list", {})],
        [("initialize", {})],
        [initialize(7)],
        [initialize(OLD, clientInfo={"name": "test"})],
        [initialize(OLD, capabilities={"roots": 7})],
        [initialize(OLD), ("tools/list", {"cursor": 7})],
        [initialize(OLD), stateless("tools/list", NEW)],
        [stateless("tools/list", NEW), initialize(OLD)],
        [stateless("tools/list", NEW), ("tools/list", {})],
        [stateless("server/discover", "2099-01-01")],
        [("tools/list", {"_meta": {VERSION_KEY: NEW}})],
    ],
)
def test_it_leaves_a_refusal_to_the_server(requests):
    assert (forwarders_results(requests)[-1], servers_results(requests)[-1]) == (None, None)


def test_an_agent_has_the_tools_before_there_is_a_daemon(sidecar):
    sidecar.home.create()
    start = FileLock(sidecar.home.start_lock)
    assert start.acquire(0)
    with sidecar.agent() as agent:
        tools = agent.request("tools/list")
        start.release()
        assert agent.call("memory_record", text="The daemon heard the handshake").startswith("Recorded")
        assert agent.request("tools/list") == tools
