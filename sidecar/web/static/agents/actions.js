import { call } from "../core/api.js";
import { changed } from "../core/live.js";
import { attempt, toast } from "../parts/toast.js";

/**
 * Act as the user, and say so.
 * @param {Arguments} request
 * @param {string} message
 * @param {() => void} [whenDone]
 */
export function coordinate(request, message, whenDone) {
  return attempt(async () => {
    await call("POST /coordination", request);
    whenDone?.();
    toast(message);
    await changed();
  });
}
