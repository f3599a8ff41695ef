"""OpenAI's Chat Completions. Of several choices, the first is followed."""

from collections.abc import Iterator

from sidecar.sdk.wrappers.apis.fields import field, instructed, items, prose, text
from sidecar.sdk.wrappers.history import Body, Call, Entry, History, Prompt, Reply, Result, Said


def history(body: Body) -> History:
    return History([entry for message in items(body, "messages") for entry in _entries(message)])


def briefed(body: Body, brief: str) -> Body:
    return {**body, "messages": instructed(body["messages"], brief, "text")}


def read(answer: object, reply: Reply) -> None:
    for choice in items(answer, "choices")[:1]:
        reply.parts.append(prose(field(choice, "message", "content"), ""))
        reply.calls += _calls(field(choice, "message"))


def follow(event: object, reply: Reply) -> None:
    for choice in items(event, "choices"):
        if not field(choice, "index"):
            reply.parts.append(text(choice, "delta", "content"))
            reply.calls += [call for call in _calls(field(choice, "delta")) if call.id or call.tool]
            reply.is_whole |= bool(field(choice, "finish_reason"))


def _entries(message: object) -> Iterator[Entry]:
    role, content = text(message, "role"), field(message, "content")
    if role == "user":
        yield Prompt(prose(content))
    elif role == "assistant":
        yield Said(prose(content, ""))
        yield from _calls(message)
    elif role == "tool":
        yield Result(text(message, "tool_call_id"), prose(content))


def _calls(message: object) -> Iterator[Call]:
    for call in items(message, "tool_calls"):
        tool = field(call, "function") or field(call, "custom")
        yield Call(text(call, "id"), text(tool, "name"), text(tool, "arguments") or text(tool, "input"))
