"""A program's conversation through each API."""

import json
from functools import cache

APIS = ["chat", "responses", "messages"]
SYSTEM = "You keep a shop."


# OpenAI's own tools, as they come in a history of Responses.
BUILT_IN_CALLS = [
    {"type": "shell_call", "call_id": "a", "action": {"commands": ["pytest"]}},
    {"type": "shell_call_output", "call_id": "a", "output": [{"stdout": "", "outcome": {"exit_code": 1}}]},
    {"type": "apply_patch_call", "call_id": "b", "operation": {"type": "update_file", "path": "cart.py"}},
    {"type": "apply_patch_call_output", "call_id": "b", "status": "completed"},
]
BUILT_IN_LINES = ["tool: shell pytest failed", "tool: apply_patch cart.py writes"]


@cache
def plain(api, url):
    """One for each API, since making a client loads every certificate."""
    return new_client(api, url)


def new_client(api, url, prefix=""):
    if api == "messages":
        import anthropic as package
    else:
        import openai as package
    name = prefix + ("Anthropic" if api == "messages" else "OpenAI")
    http_client = getattr(package, f"Default{prefix}HttpxClient")(verify=False)  # There is no TLS here.
    return getattr(package, name)(api_key="none", base_url=url, max_retries=0, http_client=http_client)


def wrapped(api, client, **options):
    from sidecar.sdk import wrap_anthropic, wrap_openai

    return (wrap_anthropic if api == "messages" else wrap_openai)(client, **{"timeout": 20, **options})


def resource(api, client):
    return client.chat.completions if api == "chat" else getattr(client, api)


def arguments(api, move, history):
    return {"model": move} | {
        "chat": {"messages": [{"role": "system", "content": SYSTEM}, *history]},
        "responses": {"instructions": SYSTEM, "input": history},
        "messages": {"system": SYSTEM, "messages": history, "max_tokens": 100},
    }[api]


def user(text):
    return {"role": "user", "content": text}


def system_in(request):
    return request.get("system") or request.get("instructions") or request["messages"][0]["content"]


def final_of(api, stream):
    name = {"chat": "completion", "responses": "response", "messages": "message"}[api]
    return getattr(stream, f"get_final_{name}")()


def text_in(api, event):
    if api == "chat":
        return event.choices[0].delta.content or ""
    if api == "responses":
        return event.delta if event.type == "response.output_text.delta" else ""
    return getattr(getattr(event, "delta", None), "text", "")


class Chat:
    """Its history holds the provider's own objects, as they were returned."""

    def __init__(self, api, client, *, streams=False):
        self.api, self.client, self.streams = api, client, streams
        self.history = []
        self.last = None

    def ask(self, prompt, move):
        self.history.append(user(prompt))
        return self.send(move)

    def give(self, output, move):
        if self.api == "chat":
            call_id = self.last.choices[0].message.tool_calls[0].id
            self.history.append({"role": "tool", "tool_call_id": call_id, "content": output})
        elif self.api == "responses":
            call_id = self.last.output[0].call_id
            self.history.append({"type": "function_call_output", "call_id": call_id, "output": output})
        else:
            self.history.append(
                user([{"type": "tool_result", "tool_use_id": self.last.content[0].id, "content": output}])
            )
        return self.send(move)

    def send(self, move):
        given, api = arguments(self.api, move, self.history), resource(self.api, self.client)
        if self.streams:
            with api.stream(**given) as stream:
                self.last = final_of(self.api, stream)
        else:
            self.last = api.create(**given)
        if self.api == "chat":
            self.history.append(self.last.choices[0].message)
        elif self.api == "responses":
            self.history += self.last.output
        else:
            self.history.append({"role": "assistant", "content": self.last.content})
        return self.last


def call(tool, **given):
    return f"call {tool} {json.dumps(given)}"
