"""OpenAI's two APIs and Anthropic's, on loopback. A request's `model` says what to answer.

say WORDS       those words, an event for each
call TOOL JSON  a call of that tool
hold WORDS      the first word, and the rest only after a request for the model `release`
cut WORDS       the first word, and then the connection breaks
fail STATUS     an error
"""

import json
import re
import threading
import uuid
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

HOLD_S = 20


class MockProvider(ThreadingHTTPServer):
    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.requests = []
        self.held = []

    def release(self):
        while self.held:
            self.held.pop().set()


@contextmanager
def serving():
    with MockProvider() as provider:
        thread = threading.Thread(target=provider.serve_forever, kwargs={"poll_interval": 0.02})
        thread.start()
        try:
            yield provider
        finally:
            provider.release()
            provider.shutdown()
            thread.join()


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        self.server.requests.append(body)
        move, _, words = body["model"].partition(" ")
        if move == "release":
            self.server.release()
        if move == "fail":
            return self.answer(int(words), {"error": {"message": "the provider's own words"}})
        speak = {"completions": chat, "responses": responses}.get(self.path.split("/")[-1], messages)
        call = (f"call_{uuid.uuid4().hex}", *words.split(" ", 1)) if move == "call" else None
        answer, events = speak([] if call else re.findall(r"\S+\s*", words), call)
        return (
            self.stream(events, move, words.split(" ")[0]) if body.get("stream") else self.answer(200, answer)
        )

    def answer(self, status, content):
        encoded = json.dumps(content).encode()
        self.begin(status, "application/json", len(encoded))
        self.wfile.write(encoded)

    def stream(self, events, move, first_word):
        frames = [f"data: {json.dumps(event)}\n\n" for event in events]
        if "type" in events[0]:
            frames = [f"event: {event['type']}\n{frame}" for event, frame in zip(events, frames, strict=True)]
        else:
            frames.append("data: [DONE]\n\n")
        pause = 1 + next((index for index, frame in enumerate(frames) if first_word in frame), 0)
        released = threading.Event()
        if move == "hold":
            self.server.held.append(released)
        self.begin(200, "text/event-stream", sum(map(len, frames)))
        with suppress(ConnectionError):
            self.wfile.write("".join(frames[:pause]).encode())
            if move != "cut" and (move != "hold" or released.wait(HOLD_S)):
                self.wfile.write("".join(frames[pause:]).encode())

    def begin(self, status, media_type, length):
        self.send_response(status)
        for header in {
            "Content-Type": media_type,
            "Content-Length": length,
            "Retry-After-Ms": 1,
            "X-Request-Id": "request-1",
        }.items():
            self.send_header(*header)
        self.end_headers()

    def log_message(self, *_):
        pass


def chat(words, call):
    def completion(kind, **choice):
        return {"id": "c", "object": kind, "created": 1, "model": "m", "choices": [{"index": 0, **choice}]}

    message = {"role": "assistant", "content": "".join(words) or None}
    deltas = [{"role": "assistant"}, *({"content": word} for word in words)]
    if call:
        call_id, name, arguments = call
        made = {"id": call_id, "type": "function", "function": {"name": name, "arguments": arguments}}
        message["tool_calls"] = [made]
        deltas += [
            {"tool_calls": [made | {"index": 0, "function": {"name": name, "arguments": ""}}]},
            {"tool_calls": [{"index": 0, "function": {"arguments": arguments}}]},
        ]
    reason = "tool_calls" if call else "stop"
    return completion("chat.completion", message=message, finish_reason=reason), [
        *(completion("chat.completion.chunk", delta=delta, finish_reason=None) for delta in deltas),
        completion("chat.completion.chunk", delta={}, finish_reason=reason),
    ]


def responses(words, call):
    part = {"type": "output_text", "text": "".join(words), "annotations": []}
    item = {"type": "message", "id": "m", "role": "assistant", "status": "completed", "content": [part]}
    place = {"item_id": "m", "output_index": 0, "content_index": 0}
    middle = [
        {"type": "response.output_item.added", "output_index": 0, "item": item | {"content": []}},
        {"type": "response.content_part.added", **place, "part": part | {"text": ""}},
        *({"type": "response.output_text.delta", **place, "delta": word, "logprobs": []} for word in words),
    ]
    if call:
        item = {"type": "function_call", "id": "f", "call_id": call[0], "name": call[1], "arguments": call[2]}
        middle = [{"type": "response.output_item.added", "output_index": 0, "item": item | {"arguments": ""}}]
    response = {
        "id": f"resp_{uuid.uuid4().hex}",
        "object": "response",
        "status": "completed",
        "output": [item],
    }
    events = [
        {"type": "response.created", "response": response | {"status": "in_progress", "output": []}},
        *middle,
        {"type": "response.output_item.done", "output_index": 0, "item": item},
        {"type": "response.completed", "response": response},
    ]
    return response, [event | {"sequence_number": number} for number, event in enumerate(events)]


def messages(words, call):
    block, opening = {"type": "text", "text": "".join(words)}, {"text": ""}
    deltas = [{"type": "text_delta", "text": word} for word in words]
    if call:
        block = {"type": "tool_use", "id": call[0], "name": call[1], "input": json.loads(call[2])}
        opening, deltas = (
            {"input": {}},
            [{"type": "input_json_delta", "partial_json": part} for part in (call[2][:5], call[2][5:])],
        )
    ending = {"stop_reason": "tool_use" if call else "end_turn", "stop_sequence": None}
    usage = {"input_tokens": 1, "output_tokens": 1}
    message = {
        "id": f"msg_{uuid.uuid4().hex}",
        "type": "message",
        "role": "assistant",
        "model": "m",
        "content": [],
        "usage": usage,
    }
    return message | ending | {"content": [block]}, [
        {"type": "message_start", "message": message},
        {"type": "content_block_start", "index": 0, "content_block": block | opening},
        *({"type": "content_block_delta", "index": 0, "delta": delta} for delta in deltas),
        {"type": "content_block_stop", "index": 0},
        {"type": "message_delta", "delta": ending, "usage": usage},
        {"type": "message_stop"},
    ]
