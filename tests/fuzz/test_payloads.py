import json
import os

import pytest
from hypothesis import given
from hypothesis import strategies as st

from sidecar.client import spool
from sidecar.client.hooks.agents import NAMES, adapter_for
from sidecar.client.hooks.delivery import complete
from sidecar.client.hooks.offline import answer_alone
from sidecar.service.listening.inbox import decode_step
from tests.fuzz.damage import damaged, fuzz
from tests.payloads import CASES, sent

SECRET = "ghp_" + "a1B2" * 9


def check(home, agent, payload, event):
    """As a hook does without the daemon, and then as the daemon reads what it left."""
    payload = json.loads(json.dumps(payload).replace("Use tabs", f"Use {SECRET} now"))
    _, adapter = adapter_for(agent, payload)
    if (step := adapter.read(payload, event)) is None:
        return
    step["agent"] = agent
    complete(home, step, 0)
    assert decode_step(json.loads(json.dumps(step))).type == step["type"]
    assert answer_alone(home, step, should_start=False)["problem"] == ""
    json.dumps(adapter.write(payload, event, "Context", ""))
    for name in spool.names(home):
        with open(path := os.path.join(home.spool, name)) as file:
            kept = decode_step(json.load(file))
        os.unlink(path)
        assert (kept.id, kept.edits) == (step["id"], ()) and SECRET not in kept.text


@pytest.mark.parametrize("agent", NAMES)
@fuzz(12)
@given(data=st.data())
def test_a_payload_gives_nothing_or_a_step_that_the_daemon_can_read(home, agent, data):
    payload, event = sent(agent, *data.draw(st.sampled_from(CASES[agent]))[:2])
    check(home, agent, data.draw(damaged(payload)), event)


@pytest.mark.parametrize("folder", ["/shop\0", "/\ud800"], ids=ascii)
def test_a_folder_that_cannot_be_one(home, folder):
    check(home, "codex", *sent("codex", "SessionStart", {"cwd": folder}))
