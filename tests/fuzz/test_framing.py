import io
import json
from itertools import pairwise

import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from sidecar.client import framing
from sidecar.client.transport import encode
from tests.fuzz.damage import VALUES, damaged, fuzz, garbled

CALL = {"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": {"name": "a", "arguments": [1.5]}}
PIECES = (b"\r\n", b"\n", b"Content-Length: 3\r\n", b"9", b"{", b"[", b'"', b"\\", b"\xff", b"e999", b"NaN")
MESSAGES = st.lists(st.builds(lambda params: CALL | {"params": params}, VALUES), max_size=3)


def told(found):
    return [one.reply if isinstance(one, framing.BadMessage) else one for one in found]


@pytest.mark.parametrize("channel", ["mcp", "lsp"])
@fuzz(25)
@given(MESSAGES)
def test_messages_come_out_as_they_went_in(channel, messages):
    read, frame = framing.FRAMINGS[channel]
    stream = b"".join(frame(encode(message)) for message in messages)
    assert list(read(io.BytesIO(stream))) == json.loads(json.dumps(messages))


@fuzz(60)
@given(garbled(encode(CALL), PIECES) | damaged(CALL).map(encode))
@example(b'{"jsonrpc": "2.0", "method": "a", "params": 1e999}')
def test_what_is_passed_on_is_json_rpc_and_the_rest_is_answered(body):
    [message] = told([framing.parse(body)])
    assert message["jsonrpc"] == "2.0" and type(message.get("id")) in (int, str, type(None))
    assert isinstance(message.get("method"), str) or {"result", "error"} & message.keys()
    assert framing.parse(encode(message)) == message


@fuzz(60)
@given(garbled(framing.as_frame(encode(CALL)) * 3, PIECES), st.lists(st.integers(0, 400), max_size=6))
def test_frames_do_not_depend_on_where_chunks_end(stream, cuts):
    splitter, ends = framing.FrameSplitter(), [0, *sorted(cuts), None]
    in_chunks = [body for start, end in pairwise(ends) for body in splitter.feed(stream[start:end])]
    assert told(in_chunks) == told(framing.FrameSplitter().feed(stream))
