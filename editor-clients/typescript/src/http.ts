/** One request to the API. It uses no shared agent, and so no proxy, and it follows no redirect. */

import { once } from "node:events";
import http, { type IncomingMessage } from "node:http";
import https from "node:https";
import { text } from "node:stream/consumers";
import { setImmediate } from "node:timers/promises";
import type { Address, Locator } from "./address.js";
import { SidecarError, type ErrorCode } from "./errors.js";

export interface Call {
  method: "GET" | "POST" | "PATCH" | "DELETE";
  path: string;
  fields: object;
}

interface Failure {
  error?: { code: ErrorCode; message: string; field?: string };
}

export async function call(locate: Locator, asked: Call, timeoutMs: number, signal?: AbortSignal) {
  signal?.throwIfAborted();
  const ending = new AbortController();
  const ended = once(ending.signal, "abort").then(() => ending.signal.throwIfAborted());
  const cancel = () => ending.abort(signal?.reason);
  const timer = setTimeout(() => {
    ending.abort(new SidecarError("unavailable", `the daemon did not answer in ${timeoutMs} ms`));
  }, timeoutMs);
  signal?.addEventListener("abort", cancel);
  try {
    return await Promise.race([ended, persist(locate, asked, ending.signal)]);
  } catch (error) {
    ending.signal.throwIfAborted();
    if (error instanceof SidecarError) throw error;
    throw new SidecarError("unavailable", `cannot reach the daemon: ${(error as Error).message}`);
  } finally {
    clearTimeout(timer);
    signal?.removeEventListener("abort", cancel);
  }
}

/** Every request is safe to repeat, so one that met a restart is made again. */
async function persist(locate: Locator, asked: Call, signal: AbortSignal): Promise<unknown> {
  const address = await locate();
  try {
    return await send(address, asked, signal);
  } catch (error) {
    const wasAnswered = error instanceof SidecarError && error.code !== "unauthorized";
    if (wasAnswered || signal.aborted || !address.giveUp()) throw error;
    return await send(await locate(), asked, signal);
  }
}

async function send(address: Address, { method, path, fields }: Call, signal: AbortSignal): Promise<unknown> {
  // If the program was busy, news of the daemon's end is waiting, and takes a whole turn of the loop.
  await setImmediate();
  await setImmediate();
  signal.throwIfAborted();
  if (!address.isCurrent()) throw new Error("it has exited");
  const hasBody = method === "POST" || method === "PATCH";
  const request = (address.origin.protocol === "https:" ? https : http).request(address.origin, {
    method,
    path: `/api/v1${path}${hasBody ? "" : query(fields)}`,
    headers: { authorization: `Bearer ${address.token}`, "content-type": "application/json" },
    agent: false,
    signal,
  });
  const response = await new Promise<IncomingMessage>((resolve, reject) => {
    request.on("response", resolve).on("error", reject);
    request.end(hasBody ? JSON.stringify(fields) : undefined);
  });
  const answer: unknown = JSON.parse(await text(response));
  if ((response.statusCode ?? 0) < 300) return answer;
  const { error } = answer as Failure;
  throw error ? new SidecarError(error.code, error.message, error.field) : new Error("it is not sidecar");
}

function query(fields: object): string {
  const present = Object.entries(fields).filter(([, value]) => value !== undefined && value !== null);
  return `?${new URLSearchParams(present.map(([name, value]): [string, string] => [name, String(value)])).toString()}`;
}
