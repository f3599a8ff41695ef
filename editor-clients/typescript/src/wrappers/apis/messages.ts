/** Anthropic's Messages. In a thread, which its tool runner uses, the provider keeps the history. */

import type { Api, Call, Entry, Result } from "../history.js";
import { extended, field, items, prose, text } from "./fields.js";

export const messages: Api = {
  history: (body) => ({
    entries: items(body.messages).flatMap(entriesOf),
    follows: text(body.thread, "previous_message_id"),
  }),

  // A thread keeps the system prompt that it began with, and takes no other.
  briefed: (body, brief) =>
    text(body.thread, "type") === "continue" ? body : { ...body, system: extended(body.system, brief) },

  read(answer, reply) {
    reply.id = text(answer, "id");
    reply.text = prose(field(answer, "content"), "");
    reply.calls = callsIn(items(answer, "content"));
  },

  follow(event, reply) {
    reply.text += text(event, "content_block", "text") + text(event, "delta", "text");
    reply.id = text(event, "message", "id") || reply.id;
    if (field(event, "content_block")) {
      [reply.openCall] = callsIn([field(event, "content_block")]);
      if (reply.openCall) reply.calls.push(reply.openCall);
    }
    const more = text(event, "delta", "partial_json");
    if (reply.openCall && more) reply.openCall.input = text(reply.openCall.input) + more;
    reply.isWhole ||= Boolean(field(event, "delta", "stop_reason"));
  },
};

function entriesOf(message: unknown): Entry[] {
  const [role, content] = [text(message, "role"), field(message, "content")];
  if (role === "assistant") return [{ type: "said", text: prose(content, "") }, ...callsIn(items(content))];
  const results = items(content).filter((block) => text(block, "type") === "tool_result");
  // Text beside a result is a program's note to the model, and opens no turn.
  return results.length || role !== "user"
    ? results.map(resultOf)
    : [{ type: "prompt", text: prose(content) }];
}

function resultOf(block: unknown): Result {
  const failed = field(block, "is_error") === true || undefined;
  return { type: "result", id: text(block, "tool_use_id"), output: prose(field(block, "content")), failed };
}

function callsIn(blocks: readonly unknown[]): Call[] {
  return blocks
    .filter((block) => text(block, "type") === "tool_use")
    .map((use) => ({
      type: "call",
      id: text(use, "id"),
      tool: text(use, "name"),
      input: field(use, "input"),
    }));
}
