// Keeps the page level with the store, and finds the daemon again after it was lost.

import { folder } from "./projects.js";
import { query } from "./router.js";
import { API, bearing, session, signIn } from "./session.js";

export const REMOVED = "#removed";

const RETRY_MS = 2000;
const KEEP_ALIVE_MS = 120_000;

let watching = new AbortController();
/** @type {() => Promise<unknown>} */
let refreshAll = () => Promise.resolve();
let isRefreshing = false;
let asked = 0;

/** @param {() => Promise<unknown>} refresh */
export function keepLive(refresh) {
  refreshAll = refresh;
  document.addEventListener("visibilitychange", watch);
  // Without a request now and then, the daemon would exit as idle.
  setInterval(() => {
    if (document.hidden && session.connection !== "refused") void signIn();
  }, KEEP_ALIVE_MS);
}

/** Follow the current project. A hidden tab does not, since a browser allows six connections to a server. */
export function watch() {
  watching.abort();
  watching = new AbortController();
  if (!document.hidden) void follow(watching.signal);
}

/** Refresh all that is shown. Calls made meanwhile come to one more round. */
export async function changed() {
  asked += 1;
  if (isRefreshing) return;
  isRefreshing = true;
  try {
    for (let done = 0; done < asked;) {
      done = asked;
      await refreshAll();
    }
  } finally {
    isRefreshing = false;
  }
}

/** @param {AbortSignal} signal */
async function follow(signal) {
  const isWanted = () => !signal.aborted;
  while (isWanted() && session.connection !== "refused") {
    if (session.connection === "live") await listen(signal).catch(() => undefined);
    if (isWanted()) await signIn();
    if (isWanted()) await new Promise((resolve) => setTimeout(resolve, RETRY_MS));
  }
}

/**
 * Any news is cause to refresh. That includes the first, which covers what happened before the watch began.
 * @param {AbortSignal} signal
 */
async function listen(signal) {
  const response = await fetch(`${API}/events?${query({ project: folder() })}`, {
    headers: bearing(),
    signal,
  });
  if (!response.ok || !response.body) return;
  const reader = response.body.pipeThrough(new TextDecoderStream()).getReader();
  let unfinished = "";
  for (let read = await reader.read(); !read.done; read = await reader.read()) {
    const lines = (unfinished + read.value).split("\n");
    unfinished = lines.pop() ?? "";
    const events = lines.filter((line) => line.startsWith("data:"));
    if (events.some(isRemoval)) leave();
    else if (events.length) void changed();
  }
}

/** @param {string} line */
function isRemoval(line) {
  /** @type {unknown} */
  const news = JSON.parse(line.slice("data:".length));
  return news instanceof Object && "removed" in news && news.removed === true;
}

/** Any further request would make the project anew, and a reload takes its words out of the page. */
function leave() {
  watching.abort();
  history.replaceState(null, "", REMOVED);
  location.reload();
}
