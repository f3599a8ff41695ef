"""The TypeScript package with the real npm clients. The programs are in its `test/scenes.js`."""

import json
import os
import shutil
import subprocess
import sysconfig

import pytest

from tests.sdk import typescript_api
from tests.sdk.chats import APIS, BUILT_IN_CALLS, BUILT_IN_LINES, SYSTEM, system_in, user
from tests.sdk.shop import RULE
from tests.sdk.typescript_api import PACKAGE

IS_NEEDED = "SIDECAR_TESTS_NEED_EDITORS" in os.environ


@pytest.fixture(scope="module")
def started():
    """One Node for all the scenes."""
    processes = []
    yield processes
    for node in processes:
        with node:
            node.kill()


@pytest.fixture
def play(started, shop, provider):
    if not shutil.which("node") or not (PACKAGE / "node_modules").is_dir():
        reason = "needs Node, and `./dev node`"
        (pytest.fail if IS_NEEDED else pytest.skip)(reason)
    if not started:
        build_if_stale()
        command = ["node", PACKAGE / "test" / "scenes.js", provider.url]
        # The package runs `sidecar`, which must be the one under test.
        environment = os.environ | {"PATH": sysconfig.get_path("scripts") + os.pathsep + os.environ["PATH"]}
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
        started.append(subprocess.Popen(command, env=environment, text=True, **pipes))

    def play(*scene):
        print(json.dumps(scene), file=started[0].stdin, flush=True)
        outcome = json.loads(started[0].stdout.readline())
        assert "error" not in outcome, outcome["error"]
        return outcome["result"]

    return play


def build_if_stale():
    built = PACKAGE / "dist" / "index.js"
    changed = max(path.stat().st_mtime for path in (PACKAGE / "src").rglob("*.ts"))
    if not built.exists() or built.stat().st_mtime < changed:
        subprocess.run(["node", "node_modules/typescript/bin/tsc"], cwd=PACKAGE, check=True)


def test_its_types_are_the_daemons():
    assert typescript_api.FILE.read_text("utf-8") == typescript_api.source(), typescript_api.__doc__


def test_the_client(play, shop, word):
    assert play("client", word) == str(shop.folder)


def test_an_address_that_is_given(play, shop):
    served = shop.call("view")
    assert RULE in play("address", served["api"], served["token"])


@pytest.mark.parametrize("api", APIS)
def test_a_conversation_is_briefed_and_captured_once(api, play, shop, provider, word):
    play(api, word)
    systems = [system_in(request) for request in provider.requests]
    assert len(systems) == 4 and len(set(systems[:3])) == 1
    assert all(system.startswith(f"{SYSTEM}\n\n<sidecar-memory>") and RULE in system for system in systems)
    assert shop.replays(word) == [
        [
            f"prompt: {word}",
            "tool: bash pytest -q failed",
            "tool: read_file cart.py",
            "reply: It fails.",
            "prompt: Sure?",
            "reply: No.",
        ]
    ]


def test_a_turn_met_halfway_with_its_instructions_in_the_input(play, shop, provider, word):
    play("resumed", json.dumps([{"role": "developer", "content": SYSTEM}, user(word), *BUILT_IN_CALLS]))
    assert "instructions" not in provider.requests[0]
    assert provider.requests[0]["input"][0]["content"].startswith(f"{SYSTEM}\n\n<sidecar-memory>")
    assert shop.replays(word) == [[f"prompt: {word}", *BUILT_IN_LINES, "reply: Patched."]]


def test_the_tool_runners(play, shop, provider, word):
    play("runners", word)
    assert [RULE in str(request) for request in provider.requests] == [True, False, False, True, True, True]
    assert shop.replays(word) == [[f"prompt: {word}", *["tool: bash pytest -q"] * 2]] * 2


def test_a_stream_is_not_held_back_and_may_end_early(play, shop, word):
    play("streams", word)
    assert [replay[1:] for replay in shop.replays(word)] == [["reply: One two."], *[["reply: One"]] * 3]


def test_wrapping_twice_and_retrying_double_nothing(play, shop, provider, word):
    play("retries", word)
    assert [system_in(request).count(RULE) for request in provider.requests] == [1, 1, 1]
    assert shop.replays(word) == [[f"prompt: {word}", "reply: At last."]]


def test_conversations_that_begin_alike_are_kept_apart(play, shop, word):
    play("alike", word)
    assert sorted(replay[2::4] for replay in shop.replays(word)) == [
        ["prompt: Some jam", "prompt: More jam"],
        ["prompt: Some tea", "prompt: More tea"],
    ]


def test_options_and_privacy(play, shop, provider, word):
    play("options", word)
    assert ["instructions" in request for request in provider.requests] == [False, True, True, True, True]
    rule = f"Remember this: never deploy {word} on Fridays"
    prompts = [f"{word} [private]", "Back to work", rule]
    assert shop.replays(word) == [[line for text in prompts for line in (f"prompt: {text}", "reply: So.")]]
    assert not [one for one in shop.memories() if word in one["text"] and one["source"] == "user"]


def test_a_port_that_the_daemon_has_left_is_sent_nothing(play, shop):
    assert play("usurped", shop.call("view")["api"]) == 0


def test_a_daemon_that_was_killed_is_started_again(play, shop, provider, word):
    play("resumed", json.dumps("Before"))
    shop.kill()
    play("resumed", json.dumps(word))
    assert RULE in system_in(provider.requests[1])
    assert shop.replays(word) == [[f"prompt: {word}", "reply: Patched."]]


def test_a_call_works_whatever_has_become_of_sidecar(play, shop, provider, word, tmp_path):
    with shop.frozen():
        assert play("outage", word, json.dumps({"timeoutMs": 50})) == "Still here."
    for options in [
        {"command": [str(tmp_path / "missing")]},
        {"home": str(shop.folder / "cart.py" / "home")},
    ]:
        assert play("outage", word, json.dumps(options)) == "Still here."
    assert ["instructions" in request for request in provider.requests] == [False] * 3
