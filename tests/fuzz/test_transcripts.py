import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from sidecar.capture.checkout import find_checkout
from sidecar.capture.transcripts.transcript import Transcript
from sidecar.model.errors import InvalidInput
from sidecar.service.listening.inbox import decode_step
from tests.fuzz.damage import damaged, fuzz
from tests.test_transcripts import INJECTED, RULE, Claude, Codex, Gemini

SECRET = "ghp_" + "a1B2" * 9


@pytest.fixture(params=[Claude, Codex, Gemini])
def past(request, repo):
    """The file, and its records."""
    writer = request.param(repo.path).tell(f"Deploy with {SECRET} today")
    writer.mend()
    writer.inject(INJECTED)
    writer.tell(RULE)
    return writer.path, [json.loads(line) for line in writer.path.read_text("utf-8").splitlines()]


def steps_in(path, repo, lines):
    path.write_bytes(b"\n".join(lines))
    replays = Transcript(path).replays(find_checkout(repo.path), dry_run=False)
    return [decode_step(json.loads(step)) for replay in replays for step in replay.steps]


def lines_of(records):
    return [json.dumps(record).encode() for record in records]


@fuzz(15)
@given(data=st.data())
def test_damaged_records_give_steps_in_order_and_without_secrets(past, repo, data):
    path, records = past
    try:
        steps = steps_in(path, repo, lines_of(data.draw(damaged(records))))
    except InvalidInput as error:
        assert "not a transcript" in str(error)
        return
    times = [step.time for step in steps]
    assert times == sorted(set(times)) and not any(SECRET in step.text for step in steps)


@fuzz(5)
@given(data=st.data())
def test_a_line_of_junk_costs_no_other(past, repo, data):
    path, lines = past[0], lines_of(past[1])
    at = data.draw(st.integers(1, len(lines)))
    junk = data.draw(st.binary() | st.integers(0, 80).map(lambda end: lines[at - 1][:end]))
    assert steps_in(path, repo, [*lines[:at], junk, *lines[at:]]) == steps_in(path, repo, lines)


@pytest.mark.parametrize("folder", ["/shop\0", "/\ud800"], ids=ascii)
def test_a_folder_that_cannot_be_one(repo, folder):
    path = Claude(repo.path).tell(RULE).path
    records = [json.loads(line) | {"cwd": folder} for line in path.read_bytes().splitlines()]
    assert steps_in(path, repo, lines_of(records))[0].text == RULE
