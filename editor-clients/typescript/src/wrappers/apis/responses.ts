/** OpenAI's Responses, whose history may be kept by the provider. */

import type { Api, Body, Entry } from "../history.js";
import { countInstructions, extended, field, instructed, isFailure, items, prose, text } from "./fields.js";

export const responses: Api = {
  history(body) {
    const thread = text(body.conversation) || text(body.conversation, "id");
    const follows = thread || text(body.previous_response_id);
    return { entries: inputOf(body).flatMap(entriesOf), follows, isThread: Boolean(thread) };
  },

  /** In `instructions` where it can be, since the provider keeps `input` and briefs would pile up there. */
  briefed(body, brief) {
    const isInstructedByInput = countInstructions(inputOf(body)) && !responses.history(body).follows;
    return !body.instructions && (isInstructedByInput || body.prompt)
      ? { ...body, input: instructed(inputOf(body), brief, "input_text") }
      : { ...body, instructions: extended(body.instructions, brief) };
  },

  read(answer, reply) {
    const entries = items(answer, "output").flatMap(entriesOf);
    reply.id = text(answer, "id");
    reply.text = entries.map((entry) => (entry.type === "said" ? entry.text : "")).join("");
    reply.calls = entries.filter((entry) => entry.type === "call");
  },

  follow(event, reply) {
    reply.id = text(event, "response", "id") || reply.id;
    switch (text(event, "type")) {
      case "response.output_text.delta":
        reply.text += text(event, "delta");
        break;
      case "response.output_item.done":
        reply.calls.push(...entriesOf(field(event, "item")).filter((entry) => entry.type === "call"));
        break;
      case "response.completed":
      case "response.incomplete":
        reply.isWhole = true;
    }
  },
};

function inputOf(body: Body): readonly unknown[] {
  return text(body.input) ? [{ role: "user", content: body.input }] : items(body.input);
}

function entriesOf(item: unknown): Entry[] {
  const [role, kind, id] = [text(item, "role"), text(item, "type"), text(item, "call_id")];
  if (role === "user") return [{ type: "prompt", text: prose(field(item, "content")) }];
  if (role === "assistant") return [{ type: "said", text: prose(field(item, "content"), "") }];
  if (kind.endsWith("_call") && id) {
    return [
      { type: "call", id, tool: text(item, "name") || kind.replace(/_call$/, ""), input: inputTo(item) },
    ];
  }
  if (kind === "shell_call_output") {
    const runs = items(item, "output");
    const output = runs.flatMap((run) => [text(run, "stdout"), text(run, "stderr")]).join("\n");
    return [{ type: "result", id, output, failed: isFailure(field(runs.at(-1), "outcome", "exit_code")) }];
  }
  if (!kind.endsWith("_call_output")) return [];
  const failed = text(item, "status") === "failed" || undefined;
  return [{ type: "result", id, output: prose(field(item, "output")), failed }];
}

function inputTo(call: unknown): unknown {
  const [commands, path] = [items(call, "action", "commands"), text(call, "operation", "path")];
  if (commands.length) return { command: commands.join("\n") };
  return path ? { path } : text(call, "arguments") || text(call, "input");
}
