"""OpenAI's Responses, whose history may be kept by the provider."""

from collections.abc import Iterator, Sequence

from sidecar.client.hooks.agents.calls import is_failure
from sidecar.sdk.wrappers.apis.fields import extended, field, instructed, instructions_in, items, prose, text
from sidecar.sdk.wrappers.history import Body, Call, Entry, History, Prompt, Reply, Result, Said


def history(body: Body) -> History:
    thread = text(body, "conversation") or text(body, "conversation", "id")
    return History(list(_entries(_input(body))), thread or text(body, "previous_response_id"), bool(thread))


def briefed(body: Body, brief: str) -> Body:
    """In `instructions` where it can be, since the provider keeps `input` and briefs would pile up there."""
    is_instructed_by_input = instructions_in(_input(body)) and not history(body).follows
    if not body.get("instructions") and (is_instructed_by_input or body.get("prompt")):
        return {**body, "input": instructed(_input(body), brief, "input_text")}
    return {**body, "instructions": extended(body.get("instructions"), brief)}


def read(answer: object, reply: Reply) -> None:
    entries = list(_entries(items(answer, "output")))
    reply.id = text(answer, "id")
    reply.parts += [entry.text for entry in entries if isinstance(entry, Said)]
    reply.calls += [entry for entry in entries if isinstance(entry, Call)]


def follow(event: object, reply: Reply) -> None:
    reply.id = text(event, "response", "id") or reply.id
    match text(event, "type"):
        case "response.output_text.delta":
            reply.parts.append(text(event, "delta"))
        case "response.output_item.done":
            reply.calls += [entry for entry in _entries([field(event, "item")]) if isinstance(entry, Call)]
        case "response.completed" | "response.incomplete":
            reply.is_whole = True


def _input(body: Body) -> Sequence[object]:
    return [{"role": "user", "content": body["input"]}] if text(body, "input") else items(body, "input")


def _entries(parts: Sequence[object]) -> Iterator[Entry]:
    for item in parts:
        role, kind, call_id = text(item, "role"), text(item, "type"), text(item, "call_id")
        if role == "user":
            yield Prompt(prose(field(item, "content")))
        elif role == "assistant":
            yield Said(prose(field(item, "content"), ""))
        elif kind.endswith("_call") and call_id:
            yield Call(call_id, text(item, "name") or kind.removesuffix("_call"), _arguments(item))
        elif kind == "shell_call_output":
            runs = items(item, "output")
            output = "\n".join(text(run, stream) for run in runs for stream in ("stdout", "stderr"))
            yield Result(
                call_id, output, is_failure(field(runs[-1], "outcome", "exit_code")) if runs else None
            )
        elif kind.endswith("_call_output"):
            yield Result(call_id, prose(field(item, "output")), text(item, "status") == "failed" or None)


def _arguments(call: object) -> object:
    if commands := items(call, "action", "commands"):
        return {"command": "\n".join(commands)}
    if path := text(call, "operation", "path"):
        return {"path": path}
    return text(call, "arguments") or text(call, "input")
