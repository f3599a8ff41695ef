/** OpenAI's Chat Completions. Of several choices, the first is followed. */

import type { Api, Call, Entry } from "../history.js";
import { field, instructed, items, prose, text } from "./fields.js";

export const chat: Api = {
  history: (body) => ({ entries: items(body.messages).flatMap(entriesOf) }),

  briefed: (body, brief) => ({ ...body, messages: instructed(items(body.messages), brief, "text") }),

  read(answer, reply) {
    const message = field(items(answer, "choices")[0], "message");
    reply.text = prose(field(message, "content"), "");
    reply.calls = callsOf(message);
  },

  follow(event, reply) {
    const choice = items(event, "choices").find((one) => !field(one, "index"));
    reply.text += text(choice, "delta", "content");
    reply.calls.push(...callsOf(field(choice, "delta")).filter((call) => call.id || call.tool));
    reply.isWhole ||= Boolean(field(choice, "finish_reason"));
  },
};

function entriesOf(message: unknown): Entry[] {
  const content = field(message, "content");
  switch (text(message, "role")) {
    case "user":
      return [{ type: "prompt", text: prose(content) }];
    case "assistant":
      return [{ type: "said", text: prose(content, "") }, ...callsOf(message)];
    case "tool":
      return [{ type: "result", id: text(message, "tool_call_id"), output: prose(content) }];
    default:
      return [];
  }
}

function callsOf(message: unknown): Call[] {
  return items(message, "tool_calls").map((call) => {
    const tool = field(call, "function") ?? field(call, "custom");
    const input = text(tool, "arguments") || text(tool, "input");
    return { type: "call", id: text(call, "id"), tool: text(tool, "name"), input };
  });
}
