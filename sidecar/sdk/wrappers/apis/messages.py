"""Anthropic's Messages. In a thread, which its tool runner uses, the provider keeps the history."""

from collections.abc import Sequence
from dataclasses import replace

from sidecar.sdk.wrappers.apis.fields import extended, field, items, prose, text
from sidecar.sdk.wrappers.history import Body, Call, Entry, History, Prompt, Reply, Result, Said


def history(body: Body) -> History:
    entries = [entry for message in items(body, "messages") for entry in _entries(message)]
    return History(entries, text(body, "thread", "previous_message_id"))


def briefed(body: Body, brief: str) -> Body:
    if text(body, "thread", "type") == "continue":
        return body  # A thread keeps the system prompt that it began with, and takes no other.
    return {**body, "system": extended(body.get("system"), brief)}


def read(answer: object, reply: Reply) -> None:
    reply.id = text(answer, "id")
    reply.parts.append(prose(field(answer, "content"), ""))
    reply.calls += _calls(items(answer, "content"))


def follow(event: object, reply: Reply) -> None:
    reply.parts.append(text(event, "content_block", "text") + text(event, "delta", "text"))
    reply.id = text(event, "message", "id") or reply.id
    if block := field(event, "content_block"):
        reply.calls += (begun := _calls([block]))
        reply.is_in_call = bool(begun)
    if reply.is_in_call and (more := text(event, "delta", "partial_json")):
        reply.calls[-1] = replace(reply.calls[-1], arguments=text(reply.calls[-1].arguments) + more)
    reply.is_whole |= bool(field(event, "delta", "stop_reason"))


def _entries(message: object) -> Sequence[Entry]:
    role, content = text(message, "role"), field(message, "content")
    if role == "assistant":
        return [Said(prose(content, "")), *_calls(items(content))]
    results = [
        Result(text(block, "tool_use_id"), prose(field(block, "content")), field(block, "is_error") or None)
        for block in items(content)
        if text(block, "type") == "tool_result"
    ]
    # Text beside a result is a program's note to the model, and opens no turn.
    return results or ([Prompt(prose(content))] if role == "user" else [])


def _calls(blocks: Sequence[object]) -> list[Call]:
    return [
        Call(text(block, "id"), text(block, "name"), field(block, "input"))
        for block in blocks
        if text(block, "type") == "tool_use"
    ]
