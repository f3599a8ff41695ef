"""A model on loopback that follows a script, in the wire formats of Gemini, Codex and OpenCode."""

import json
import threading
import uuid
from contextlib import contextmanager
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

ASIDE = "A title, or a summary."
FEW_TOKENS = 10


@dataclass
class Call:
    tool: str
    arguments: dict | str
    tokens: int = FEW_TOKENS
    """The size of the conversation, as the model reports it. A large one has the agent compact."""
    namespace: str | None = None
    """In Codex, that of an MCP server's tools."""


class MockModel(ThreadingHTTPServer):
    """Each request that offers tools takes the script's next move: a `Call`, or words that end the turn."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.script = []
        self.requests = []
        self.asides = []

    def answer(self, body):
        """The move, an id for it, and its cost."""
        if body.get("tools"):
            self.requests.append(json.dumps(body))
            move = self.script.pop(0) if self.script else "The script has run out."
        else:
            self.asides.append(json.dumps(body))
            move = ASIDE
        return move, f"call_{uuid.uuid4().hex}", move.tokens if isinstance(move, Call) else FEW_TOKENS


@contextmanager
def serving():
    with MockModel() as model:
        thread = threading.Thread(target=model.serve_forever, kwargs={"poll_interval": 0.05})
        thread.start()
        try:
            yield model
        finally:
            model.shutdown()
            thread.join()


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        answer = self.server.answer(json.loads(self.rfile.read(int(self.headers["Content-Length"]))))
        speak = {"responses": responses, "completions": completions}.get(self.path.split("/")[-1], gemini)
        events = [json.dumps(event) for event in speak(*answer)]
        if speak is completions:
            events.append("[DONE]")
        is_stream = speak is not gemini or "alt=sse" in self.path
        body = "".join(f"data: {event}\n\n" for event in events) if is_stream else events[0]
        self.send_response(200)
        self.send_header("Content-Type", "text/event-stream" if is_stream else "application/json")
        self.end_headers()
        self.wfile.write(body.encode())

    def log_message(self, *arguments):
        pass


def gemini(move, call_id, tokens):
    part = (
        {"text": move}
        if isinstance(move, str)
        else {"functionCall": {"name": move.tool, "args": move.arguments}}
    )
    yield {
        "candidates": [{"content": {"role": "model", "parts": [part]}, "finishReason": "STOP"}],
        "usageMetadata": {
            "promptTokenCount": tokens,
            "candidatesTokenCount": 1,
            "totalTokenCount": tokens + 1,
        },
    }


def responses(move, call_id, tokens):
    if isinstance(move, str):
        item = {"type": "message", "role": "assistant", "content": [{"type": "output_text", "text": move}]}
    elif isinstance(move.arguments, str):
        item = {"type": "custom_tool_call", "call_id": call_id, "name": move.tool, "input": move.arguments}
    else:
        arguments = json.dumps(move.arguments)
        item = {"type": "function_call", "call_id": call_id, "name": move.tool, "arguments": arguments}
        item |= {"namespace": move.namespace} if move.namespace else {}
    usage = {"input_tokens": tokens, "output_tokens": 1, "total_tokens": tokens + 1}
    yield {"type": "response.created", "response": {"id": call_id}}
    yield {"type": "response.output_item.done", "item": item}
    yield {"type": "response.completed", "response": {"id": call_id, "usage": usage}}


def completions(move, call_id, tokens):
    if isinstance(move, str):
        delta, reason = {"content": move}, "stop"
    else:
        function = {"name": move.tool, "arguments": json.dumps(move.arguments)}
        delta = {"tool_calls": [{"index": 0, "id": call_id, "type": "function", "function": function}]}
        reason = "tool_calls"
    usage = {"prompt_tokens": tokens, "completion_tokens": 1, "total_tokens": tokens + 1}
    yield {"id": call_id, "choices": [{"index": 0, "delta": {"role": "assistant", **delta}}]}
    yield {"id": call_id, "choices": [{"index": 0, "delta": {}, "finish_reason": reason}], "usage": usage}
