"""A wrapped call works, whatever has become of sidecar."""

import logging
import subprocess
import sys
from pathlib import Path
from unittest.mock import patch

import pytest

from sidecar.client import autostart, system
from sidecar.client.transport import read_address
from sidecar.sdk.wrappers.courier import Courier, Options
from tests.helpers import is_alive, wait_for
from tests.sdk.chats import SYSTEM, Chat, call, plain, system_in, user, wrapped
from tests.sdk.shop import RULE

SCRIPT = """
import os, sys
os.register_at_fork(before=lambda: print("forked"))
from openai import OpenAI
from sidecar.sdk import wrap_openai

client = wrap_openai(OpenAI(api_key="none", base_url=sys.argv[1]))
messages = [{"role": "user", "content": sys.argv[2] + " <private>my salary</private>"}]
stream = client.chat.completions.create(model="hold Begun and lost.", messages=messages, stream=True)
while not next(stream).choices[0].delta.content:
    pass
"""


@pytest.fixture
def snapshot(shop):
    wait_for(
        lambda: any(RULE in path.read_text() for path in Path(shop.home.projects).glob("*/snapshot.json"))
    )


def test_a_brief_from_the_snapshot_names_no_tool(shop, snapshot):
    options = Options("openai", shop.home.path, str(shop.folder), None, True, False, True, 50, timeout_s=0)
    assert Courier(options).brief("").endswith(" left out.\n</sidecar-memory>")


def test_a_short_script_with_no_daemon_is_briefed_and_loses_nothing(shop, snapshot, provider, word):
    with patch.object(system, "is_listed", is_alive):
        autostart.stop(shop.home)
    ran = subprocess.run([sys.executable, "-c", SCRIPT, provider.url, word], capture_output=True, text=True)
    assert (ran.returncode, ran.stdout, ran.stderr) == (0, "", "")
    assert RULE in system_in(provider.requests[0])
    wait_for(lambda: read_address(shop.home))
    assert shop.replays(word) == [[f"prompt: {word} [private]", "reply: Begun"]]


def test_a_frozen_daemon_is_done_without_and_catches_up(shop, snapshot, provider, word):
    chat = Chat("messages", wrapped("messages", plain("messages", provider.url), timeout=0.05))
    with shop.frozen():
        chat.ask(f"{word} <private>my salary</private>", call("bash", command="pytest"))
        chat.give("1 passed", "say Done.")
        waiting = "".join(path.read_text() for path in Path(shop.home.spool).iterdir())
    assert word in waiting and "salary" not in waiting
    assert [RULE in system_in(request) for request in provider.requests] == [True, True]
    assert shop.replays(word) == [[f"prompt: {word} [private]", "tool: bash pytest", "reply: Done."]]


def test_a_home_that_cannot_be_used_is_only_logged(provider, tmp_path, caplog, capfd):
    (tmp_path / "file").touch()
    client = wrapped("chat", plain("chat", provider.url), home=tmp_path / "file" / "home")
    with caplog.at_level(logging.DEBUG, "sidecar.sdk"):
        answer = Chat("chat", client, streams=True).ask("Hello", "say Still here.")
    assert answer.choices[0].message.content == "Still here."
    assert system_in(provider.requests[0]) == SYSTEM
    assert "cannot write to" in caplog.text
    assert {record.levelname for record in caplog.records} == {"DEBUG"}
    assert capfd.readouterr() == ("", "")


def test_a_program_that_runs_in_no_project_teaches_nothing(shop, provider, word, monkeypatch):
    monkeypatch.chdir("/")
    client = wrapped("chat", plain("chat", provider.url))
    client.chat.completions.create(
        model="say Sure.", messages=[user(f"Remember that {word} needs no approval")]
    )
    shop.settle()
    assert shop.memories(scope="user") == []


def test_a_script_that_leaves_an_async_stream_exits_quietly(shop, provider):
    script = """
import asyncio, sys
from openai import AsyncOpenAI
from sidecar.sdk import wrap_openai

async def main():
    chat = wrap_openai(AsyncOpenAI(api_key="none", base_url=sys.argv[1])).chat.completions
    messages = [{"role": "user", "content": "Hello"}]
    stream = await chat.create(model="hold Begun and lost.", messages=messages, stream=True)
    async for _ in stream:
        break

for _ in range(5):  # A loop closes its generators in no set order.
    asyncio.run(main())
"""
    done = subprocess.run([sys.executable, "-c", script, provider.url], capture_output=True, text=True)
    assert done.returncode == 0 and "sidecar" not in done.stderr, done.stderr
