/**
 * Programs that use the package, for tests/sdk/test_typescript.py: `node scenes.js PROVIDER_URL`. It plays
 * the scene that each line of input names, and answers with a line. `npm run lint` checks their types.
 */

import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { once } from "node:events";
import { createServer } from "node:net";
import { createInterface } from "node:readline";
import Anthropic from "@anthropic-ai/sdk";
import { betaTool } from "@anthropic-ai/sdk/helpers/beta/json-schema";
import OpenAI from "openai";
import { Client, flush, wrapAnthropic, wrapOpenAI } from "sidecar-memory";

const connection = { apiKey: "none", baseURL: process.argv[2], maxRetries: 0 };
const patient = { timeoutMs: 20_000 };
const openai = wrapOpenAI(new OpenAI(connection), patient);
const anthropic = wrapAnthropic(new Anthropic(connection), patient);
const SYSTEM = "You keep a shop.";
const RUN = 'call bash {"command": "pytest -q"}';
const FAILED = '{"exit_code": 1, "stderr": "TypeError: no cents"}';
const READ = 'call read_file {"path": "cart.py"}';

/** @param {string} content */
const user = (content) => ({ role: /** @type {const} */ ("user"), content });

/** @type {Record<string, (word: string, ...more: string[]) => Promise<unknown>>} */
const scenes = {
  async chat(word) {
    /** @type {OpenAI.ChatCompletionMessageParam[]} */
    const messages = [{ role: "system", content: SYSTEM }, user(word)];
    const before = structuredClone(messages);
    const first = await openai.chat.completions.create({ model: RUN, messages }).withResponse();
    assert.deepEqual([messages, first.request_id], [before, "request-1"]);
    /** @param {OpenAI.ChatCompletionMessage | undefined} message @param {string} content */
    const answer = (message, content) => {
      assert(message?.tool_calls?.[0]);
      messages.push(message, { role: "tool", tool_call_id: message.tool_calls[0].id, content });
    };
    answer(first.data.choices[0]?.message, FAILED);
    answer(await openai.chat.completions.stream({ model: READ, messages }).finalMessage(), "total = 1");
    messages.push(await openai.chat.completions.stream({ model: "say It fails.", messages }).finalMessage());
    await openai.chat.completions.parse({ model: "say No.", messages: [...messages, user("Sure?")] });
  },

  async responses(word) {
    /** @param {string} model @param {OpenAI.Responses.Response} last @param {string} output */
    const answering = (model, { id, output: [call] }, output) => {
      assert(call?.type === "function_call");
      const input = [{ type: /** @type {const} */ ("function_call_output"), call_id: call.call_id, output }];
      return { model, instructions: SYSTEM, previous_response_id: id, input };
    };
    const first = await openai.responses.create({ model: RUN, instructions: SYSTEM, input: word });
    const second = await openai.responses.stream(answering(READ, first, FAILED)).finalResponse();
    const { id } = await openai.responses.stream(answering("say It fails.", second, "")).finalResponse();
    const rest = { instructions: SYSTEM, previous_response_id: id };
    assert.equal(
      (await openai.responses.parse({ model: "say No.", input: "Sure?", ...rest })).output_text,
      "No.",
    );
  },

  async messages(word) {
    /** @type {Anthropic.MessageParam[]} */
    const messages = [user(word)];
    const rest = { system: SYSTEM, max_tokens: 9, messages };
    /** @param {Anthropic.Message} message @param {string} output */
    const answer = ({ content }, output) => {
      assert(content[0]?.type === "tool_use");
      const result = {
        type: /** @type {const} */ ("tool_result"),
        tool_use_id: content[0].id,
        content: output,
      };
      messages.push({ role: "assistant", content }, { role: "user", content: [result] });
    };
    answer((await anthropic.messages.create({ model: RUN, ...rest }).withResponse()).data, FAILED);
    answer(await anthropic.messages.stream({ model: READ, ...rest }).finalMessage(), "total = 1");
    const said = await anthropic.messages.stream({ model: "say It fails.", ...rest }).finalText();
    messages.push({ role: "assistant", content: said }, user("Sure?"));
    await anthropic.beta.messages.create({ model: "say No.", ...rest });
  },

  async resumed(input) {
    await openai.responses.create({ model: "say Patched.", input: JSON.parse(input) });
  },

  async runners(word) {
    const run = () => "1 passed";
    const schema = { type: /** @type {const} */ ("object") };
    const asked = { model: RUN, messages: [user(word)] };
    const tools = [betaTool({ name: "bash", description: "", inputSchema: schema, run })];
    await anthropic.beta.messages.toolRunner({
      ...asked,
      tools,
      max_tokens: 9,
      max_iterations: 3,
      stream: true,
    });
    const bash = { name: "bash", description: "", parameters: schema, function: run };
    await openai.chat.completions
      .runTools({ ...asked, tools: [{ type: "function", function: bash }] }, { maxChatCompletions: 3 })
      .done();
  },

  async streams(word) {
    /** @param {string} move @param {string} name */
    const ask = (move, name) =>
      openai.chat.completions.create({
        model: `${move} One two.`,
        messages: [user(word + name)],
        stream: true,
      });
    for await (const chunk of await ask("hold", "released")) {
      if (chunk.choices[0]?.delta.content) await openai.post("/release", { body: { model: "release" } });
    }
    for await (const chunk of await ask("hold", "left")) if (chunk.choices[0]?.delta.content) break;
    await assert.rejects((await ask("cut", "cut")).toReadableStream().pipeTo(new WritableStream()));
    const stream = anthropic.messages.stream({
      model: "hold One two.",
      max_tokens: 9,
      messages: [user(word)],
    });
    await assert.rejects(stream.on("text", () => stream.abort()).done(), Anthropic.APIUserAbortError);
  },

  async retries(word) {
    const client = wrapOpenAI(openai, patient).withOptions({ maxRetries: 1 });
    assert(client instanceof OpenAI);
    await assert.rejects(
      client.responses.create({ model: "fail 500", input: word }),
      OpenAI.InternalServerError,
    );
    const response = await client.responses.create({ model: "say At last.", input: word }).asResponse();
    assert.match(response.url, /responses$/);
    assert.match(await response.text(), /At last/);
  },

  async alike(word) {
    /** @type {Record<string, OpenAI.ChatCompletionMessageParam[]>} */
    const chats = { tea: [], jam: [] };
    for (const prompt of [word, "Some NAME", "Go on", "More NAME"]) {
      for (const [name, messages] of Object.entries(chats)) {
        messages.push(user(prompt.replace("NAME", name)));
        await openai.chat.completions.create({ model: "say Yes.", messages: messages.slice(-5) });
        messages.push({ role: "assistant", content: "Yes." });
      }
    }
  },

  async options(word) {
    /** @param {import("sidecar-memory").WrapOptions} options @param {string} input */
    const ask = (options, input) =>
      wrapOpenAI(openai, { ...patient, conversation: word, ...options }).responses.create({
        model: "say So.",
        input,
      });
    await ask({ recall: false }, `${word} <private>my salary</private>`);
    await ask({ capture: false }, "Not captured");
    await ask({}, "Off the record, I am leaving");
    await ask({}, "Back to work");
    await ask({ trusted: false }, `Remember this: never deploy ${word} on Fridays`);
    assert.throws(() => wrapOpenAI(openai, { budget: 3 }), /`budget` must be/);
    // @ts-expect-error: it is the other provider's.
    assert.throws(() => wrapOpenAI(anthropic), /from the openai package/);
  },

  async client(word) {
    const memory = new Client();
    const { id } = await memory.record(`${word} prices are cents`, {
      kind: "decision",
      files: ["cart.py"],
      tags: [word],
    });
    const [hit] = (await memory.recall(word, { explain: true, kind: "decision" })).hits;
    assert(hit?.id === id && hit.why.length);
    const { updated } = await memory.fetch(id);
    assert.equal((await memory.list({ tag: word })).total, 1);
    assert((await memory.lookup({ file: "cart.py" })).memories.some((one) => one.id === id));
    assert((await memory.context(`change ${word} prices`, { budget: 300 })).ids.includes(id));
    assert((await memory.update(id, { pinned: true, if_updated: updated })).changed);
    await assert.rejects(memory.update(id, { text: "Floats", if_updated: updated }), { code: "conflict" });
    assert.deepEqual((await memory.forget(id)).ids, [id]);
    // @ts-expect-error: there is no such kind.
    await assert.rejects(memory.record("Some words", { kind: "rumour" }), { code: "invalid", field: "kind" });
    await assert.rejects(memory.fetch("../status?"), { name: "SidecarError" });
    await assert.rejects(memory.status({ signal: AbortSignal.abort() }), { name: "AbortError" });
    return (await memory.status()).project?.root;
  },

  async address(url, token) {
    assert.throws(() => new Client({ url: "http://sidecar.invalid", token }), /allowRemote/);
    await assert.rejects(new Client({ url, token: "wrong" }).status(), { code: "unauthorized" });
    return (await new Client({ url, token, command: [] }).brief()).text;
  },

  /** The daemon lets go of its port while this program is busy, and another takes it. */
  async usurped(url) {
    const memory = new Client();
    await memory.status();
    execFileSync("sidecar", ["view", "--close"]);
    let visits = 0;
    const usurper = createServer((socket) => socket.end(String(++visits)));
    await once(usurper.listen(Number(new URL(url).port), "127.0.0.1"), "listening");
    await memory.status().finally(() => usurper.close());
    return visits;
  },

  async outage(word, options = "{}") {
    const client = wrapOpenAI(new OpenAI(connection), JSON.parse(options));
    return (await client.responses.create({ model: "say Still here.", input: word })).output_text;
  },
};

for await (const line of createInterface(process.stdin)) {
  const [name, word, ...more] = JSON.parse(line);
  const scene = scenes[name];
  assert(scene);
  const outcome = await scene(word, ...more).then(
    (result) => ({ result: result ?? null }),
    (error) => ({ error: error.stack }),
  );
  if (name !== "outage") await flush();
  console.log(JSON.stringify(outcome));
}
