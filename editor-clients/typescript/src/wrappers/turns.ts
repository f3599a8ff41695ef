/**
 * Telling which conversation a request goes on with, and what in it is new.
 *
 * A model's API is stateless, so a request names no conversation. After each reply its turn waits, and the
 * first request whose history holds that prompt and that reply takes it. Taking it keeps apart even two
 * conversations that begin alike.
 */

import { createHash } from "node:crypto";
import type { Call, Entry, History, Reply } from "./history.js";

/** From a prompt to the last reply to it. */
export interface Turn {
  conversation: string;
  /** False unless sidecar has its prompt, which may have asked for privacy. */
  isPrompted: boolean;
  brief?: string;
  calls: Map<string, Call>;
}

interface Waiting {
  owner: string;
  turn: Turn;
  prompts: ReadonlySet<string>;
  end: string;
  handle: string | undefined;
}

const MAX_WAITING = 1000;
const CHARS_COMPARED = 200;
const waiting: Waiting[] = [];

/** The turn that the request goes on from, if it is known, and the entries that come after it. */
export function take(owner: string, { entries, follows }: History): [Turn | undefined, readonly Entry[]] {
  const places = new Map(marksOf(entries).map((mark, index) => [mark, index + 1]));
  let [best, bestSeen] = [-1, 0];
  for (const [index, one] of waiting.entries()) {
    const seen = places.get(one.end) ?? 0;
    if (one.owner !== owner || seen < bestSeen) continue;
    // A program may drop its oldest messages, but another conversation has other ones.
    const isShared = () => promptsIn(entries.slice(0, seen)).every((prompt) => one.prompts.has(prompt));
    if (follows ? one.handle === follows : seen > 0 && isShared()) [best, bestSeen] = [index, seen];
  }
  return [best < 0 ? undefined : waiting.splice(best, 1)[0]?.turn, entries.slice(bestSeen)];
}

/** Without a whole reply it waits where the request ended, so that a retry has nothing new. */
export function leave(owner: string, turn: Turn, history: History, reply: Reply): void {
  const entries = [...history.entries];
  // The first call, since a program may put each result straight after its call.
  const said = reply.calls[0] ?? (reply.text && { type: "said" as const, text: reply.text });
  if (reply.isWhole && said) entries.push(said);
  const handle = reply.isWhole && !history.isThread ? reply.id : history.follows;
  const end = marksOf(entries).at(-1) ?? "";
  if (waiting.push({ owner, turn, prompts: new Set(promptsIn(entries)), end, handle }) > MAX_WAITING) {
    waiting.shift();
  }
}

/** Each stands for an entry and the prompt of its turn. */
function marksOf(entries: readonly Entry[]): string[] {
  let prompt = "";
  return entries.map((entry) => {
    if (entry.type === "prompt") return (prompt = digest(entry.text));
    const own = "id" in entry ? entry.id : entry.text.replace(/\s/g, "").slice(-CHARS_COMPARED);
    return digest(`${prompt} ${entry.type} ${own}`);
  });
}

function promptsIn(entries: readonly Entry[]): string[] {
  return entries.flatMap((entry) => (entry.type === "prompt" ? [digest(entry.text)] : []));
}

function digest(text: string): string {
  return createHash("sha256").update(text).digest("base64");
}
