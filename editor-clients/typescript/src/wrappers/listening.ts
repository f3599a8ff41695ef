/** Hearing a reply as the program reads it. No byte is read ahead, or held back. */

import type { Exchange } from "./exchange.js";
import { logged } from "./outbox.js";

/** The response to hand on. The exchange is finished once the program has done with it. */
export function listen(exchange: Exchange, response: Response, signal: AbortSignal): Response {
  if (!response.ok || !(response.body instanceof ReadableStream)) {
    exchange.finish();
    return response;
  }
  const reader = (response.body as ReadableStream<Uint8Array>).getReader();
  const hear = exchange.isStreamed ? hearingEvents(exchange) : hearingAnswer(exchange);
  signal.addEventListener("abort", () => exchange.finish(), { once: true });
  const source = {
    async pull(controller: ReadableStreamDefaultController<Uint8Array>) {
      const { value } = await reader.read().catch((error: unknown) => {
        exchange.finish();
        throw error;
      });
      hear(value);
      // A program need not read or close a stream once the reply is whole.
      if (!value || exchange.reply.isWhole) exchange.finish();
      if (value) controller.enqueue(value);
      else controller.close();
    },
    cancel(reason: unknown) {
      exchange.finish();
      return reader.cancel(reason);
    },
  };
  const heard = new Response(new ReadableStream(source, { highWaterMark: 0 }), response);
  return Object.defineProperty(heard, "url", { value: response.url });
}

/** Takes each chunk, and then nothing. */
type Hearing = (chunk: Uint8Array | undefined) => void;

function hearingEvents({ api, reply }: Exchange): Hearing {
  const decoder = new TextDecoder();
  let unread = "";
  return (chunk) => {
    const [first = "", ...others] = decoder.decode(chunk, { stream: true }).split("\n");
    const lines = [unread + first, ...others];
    unread = lines.pop() ?? "";
    for (const line of lines.filter((one) => one.startsWith("data:") && one.includes("{"))) {
      quietly(() => api.follow(JSON.parse(line.slice(5)), reply));
    }
  };
}

function hearingAnswer({ api, reply }: Exchange): Hearing {
  const chunks: Uint8Array[] = [];
  const read = () => {
    api.read(JSON.parse(Buffer.concat(chunks).toString()), reply);
    reply.isWhole = true;
  };
  return (chunk) => {
    if (chunk) chunks.push(chunk);
    else quietly(read);
  };
}

function quietly(read: () => void): void {
  try {
    read();
  } catch (error) {
    logged("reading the reply")(error);
  }
}
