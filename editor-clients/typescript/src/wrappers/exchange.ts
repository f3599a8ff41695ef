/** One request to a model and its reply: what is recalled for it, and what is captured of it. */

import { randomUUID } from "node:crypto";
import type { ConversationStep } from "../api.js";
import type { Client } from "../client.js";
import { stepOf } from "./calls.js";
import type { Api, Body, Entry, History, Reply } from "./history.js";
import { logged, post } from "./outbox.js";
import { leave, take, type Turn } from "./turns.js";

export interface Setup {
  client: Client;
  /** Equal for wrappers that may go on with each other's conversations. */
  owner: string;
  agent: string;
  conversation: string | undefined;
  recall: boolean;
  capture: boolean;
  trusted: boolean;
  budget: number | undefined;
  timeoutMs: number;
}

const MAX_QUERY_CHARS = 20_000;
// Only the start is kept: a cut elsewhere could take away the opening of a private span.
const MAX_TEXT_CHARS = 100_000;

export class Exchange {
  readonly reply: Reply = { text: "", calls: [], id: "", isWhole: false };
  readonly isStreamed: boolean;
  isFinished = false;
  readonly #setup: Setup;
  readonly #history: History;
  readonly #news: readonly Entry[];
  #turn: Turn;

  constructor(
    setup: Setup,
    readonly api: Api,
    body: Body,
  ) {
    const history = api.history(body);
    const [known, news] = take(setup.owner, history);
    const conversation = setup.conversation ?? ((history.isThread && history.follows) || randomUUID());
    this.isStreamed = Boolean(body.stream);
    this.#setup = setup;
    this.#history = history;
    this.#news = news;
    this.#turn = known ?? { conversation, isPrompted: false, calls: new Map() };
  }

  /** The body to send in its place. */
  async begin(body: Body): Promise<Body> {
    const news = this.#news;
    const start = news.findLastIndex((entry) => entry.type === "prompt");
    const opening = news[start];
    const prompt = opening?.type === "prompt" ? opening.text : undefined;
    if (prompt !== undefined) {
      this.#tellResults(
        news.slice(
          0,
          news.findIndex((entry) => entry.type === "prompt"),
        ),
      );
      this.#turn = { conversation: this.#turn.conversation, isPrompted: false, calls: new Map() };
    }
    // Before the prompt is told, or what it states could come straight back as relevant to it.
    const brief = (this.#turn.brief ??= await this.#recall(prompt ?? ""));
    if (prompt !== undefined) this.#tell({ type: "prompt", text: prompt.slice(0, MAX_TEXT_CHARS) });
    this.#tellResults(news.slice(start + 1));
    return brief ? this.api.briefed(body, brief) : body;
  }

  /** With as much of the reply as has come. Only the first call counts. */
  finish(): void {
    if (this.isFinished) return;
    this.isFinished = true;
    const { calls, text, isWhole } = this.reply;
    for (const call of calls) this.#turn.calls.set(call.id, call);
    leave(this.#setup.owner, this.#turn, this.#history, this.reply);
    if (!calls.length && (text || isWhole))
      this.#tell({ type: "reply", text: text.slice(0, MAX_TEXT_CHARS) });
  }

  async #recall(prompt: string): Promise<string> {
    const { client, recall, budget, timeoutMs } = this.#setup;
    if (!recall) return "";
    const asked = client.brief(prompt.slice(0, MAX_QUERY_CHARS), {
      budget,
      signal: AbortSignal.timeout(timeoutMs),
    });
    return (await asked.catch(logged("recalling")))?.text ?? "";
  }

  #tellResults(news: readonly Entry[]): void {
    // Where the history repeats a call, a stream was read only for its id.
    const made = [
      ...this.#turn.calls.values(),
      ...this.#history.entries.filter((entry) => entry.type === "call"),
    ];
    for (const result of news.filter((entry) => entry.type === "result")) {
      const call = made.findLast(({ id }) => id === result.id);
      this.#turn.calls.delete(result.id);
      if (call) this.#tell(stepOf(call, result));
    }
  }

  #tell(step: ConversationStep): void {
    const [{ client, capture, agent, trusted }, turn] = [this.#setup, this.#turn];
    if (!capture) return;
    post(async (signal) => {
      if (step.type !== "prompt" && !turn.isPrompted) return;
      // Without an id, the second of two like calls would pass for the first sent again.
      const steps = [{ ...step, id: randomUUID() }];
      const { accepted } = await client.capture(turn.conversation, steps, { agent, trusted, signal });
      turn.isPrompted ||= accepted > 0;
    });
  }
}
