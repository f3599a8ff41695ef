/**
 * `wrapOpenAI` and `wrapAnthropic`.
 *
 * Both packages make every call in their client's `makeRequest`, below the promise and the helpers. So a copy
 * of the client is given one of its own. A custom `fetch` would come too late: by then the body may be
 * signed, and a wait for sidecar would count against the call's own timeout.
 */

import { MIN_BUDGET } from "../api.js";
import { Client, type ClientOptions } from "../client.js";
import { SidecarError } from "../errors.js";
import { chat } from "./apis/chat.js";
import { messages } from "./apis/messages.js";
import { responses } from "./apis/responses.js";
import { Exchange, type Setup } from "./exchange.js";
import type { Body } from "./history.js";
import { listen } from "./listening.js";
import { logged } from "./outbox.js";

export interface WrapOptions extends ClientOptions {
  /** A name for all that goes through the copy. By default each conversation is told by its history. */
  conversation?: string | undefined;
  /** Whether to add the brief for the last prompt to each request. */
  recall?: boolean | undefined;
  /** Whether to learn from prompts, tool calls and replies. */
  capture?: boolean | undefined;
  /** Whether the prompts are your own words, as they are by default. If not, they set no rules. */
  trusted?: boolean | undefined;
  /** The most tokens to add. By default the setting `recall.budget_tokens`. */
  budget?: number | undefined;
  /** The most milliseconds for which a request waits for its brief. By default 3,000. */
  timeoutMs?: number | undefined;
}

interface Asked {
  method: string;
  path: string;
  body?: Body;
}

interface Answered {
  response: Response;
  controller: AbortController;
}

interface Provider {
  apiVersion?: string;
  deploymentName?: string;
  withOptions: (this: Provider, changes: object) => Provider;
  makeRequest: (this: Provider, asked: Asked | Promise<Asked>, ...rest: unknown[]) => Promise<Answered>;
}

const APIS = new Map([
  ["/chat/completions", chat],
  ["/responses", responses],
  ["/v1/messages", messages],
]);
const MAX_NAME_CHARS = 200;
const begun = new WeakMap<Asked, { exchange: Exchange; body: Body }>();

/** A copy of an OpenAI client, whose chat completions and responses have a memory. */
export function wrapOpenAI<C extends { chat: object }>(client: C, options: WrapOptions = {}): C {
  return wrapped(checked(client, "chat", "openai"), {}, setupOf("openai", options)) as unknown as C;
}

/** A copy of an Anthropic client, whose messages have a memory. */
export function wrapAnthropic<C extends { messages: object }>(client: C, options: WrapOptions = {}): C {
  return wrapped(
    checked(client, "messages", "@anthropic-ai/sdk"),
    {},
    setupOf("anthropic", options),
  ) as unknown as C;
}

function checked(client: object, resource: string, from: string): Provider {
  if ([resource, "withOptions", "makeRequest"].every((name) => name in client)) return client as Provider;
  throw new SidecarError("invalid", `expected a client from the ${from} package`);
}

function setupOf(agent: string, options: WrapOptions): Setup {
  const { conversation, budget, recall = true, capture = true, trusted = true, timeoutMs = 3000 } = options;
  if (conversation !== undefined && !(conversation && conversation.length <= MAX_NAME_CHARS)) {
    throw new SidecarError("invalid", `\`conversation\` must have from 1 to ${MAX_NAME_CHARS} characters`);
  }
  if (budget !== undefined && !(Number.isInteger(budget) && budget >= MIN_BUDGET)) {
    throw new SidecarError("invalid", `\`budget\` must be a whole number of tokens, at least ${MIN_BUDGET}`);
  }
  const client = new Client({ ...options, timeoutMs: undefined });
  const chosen = { agent, conversation, recall, capture, trusted, budget };
  const owner = JSON.stringify([chosen, options.project, options.home, options.url]);
  return { ...chosen, client, owner, timeoutMs };
}

function wrapped(original: Provider, changes: object, setup: Setup): Provider {
  // The class's own methods, which leave out any earlier wrapping.
  const own = Object.getPrototypeOf(original) as Provider;
  // Older releases of openai leave these out of the copy of an Azure client.
  const { apiVersion, deploymentName: deployment } = original;
  const client = own.withOptions.call(original, {
    ...(apiVersion && { apiVersion, deployment }),
    ...changes,
  });
  client.withOptions = (more) => wrapped(client, more, setup);
  client.makeRequest = async (given, ...rest) => {
    const asked = await given;
    const exchange = await begin(setup, asked).catch(logged("reading the request"));
    try {
      const answered = await own.makeRequest.call(client, asked, ...rest);
      if (exchange) answered.response = listen(exchange, answered.response, answered.controller.signal);
      return answered;
    } catch (error) {
      exchange?.finish();
      throw error;
    }
  };
  return client;
}

/** A retry comes with the same `asked`: within the first try or, if a reply broke off, after it. */
async function begin(setup: Setup, asked: Asked): Promise<Exchange | undefined> {
  const api = APIS.get(asked.path.replace(/\?.*/, ""));
  const earlier = begun.get(asked);
  const body = earlier?.body ?? asked.body;
  if (!api || asked.method !== "post" || !body || earlier?.exchange.isFinished === false) return undefined;
  const exchange = new Exchange(setup, api, body);
  begun.set(asked, { exchange, body });
  asked.body = await exchange.begin(body);
  return exchange;
}
