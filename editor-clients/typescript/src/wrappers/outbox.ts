/** Captured steps go out in order and in the background, so that no model call waits for them. */

import { debuglog } from "node:util";

const GIVEN_UP_AFTER_MS = 5000;
const debug = debuglog("sidecar");
let last = Promise.resolve();

export function post(send: (signal: AbortSignal) => Promise<void>): void {
  const signal = AbortSignal.timeout(GIVEN_UP_AFTER_MS);
  last = last.then(() => send(signal)).catch(logged("capturing"));
}

/** Waits until all that was captured is sent or given up. Node waits too, unless `process.exit` is called. */
export function flush(): Promise<void> {
  return last;
}

/** Sidecar's errors never reach the program. `NODE_DEBUG=sidecar` prints them. */
export function logged(doing: string): (error: unknown) => undefined {
  return (error) => {
    debug("%s failed: %s", doing, error);
  };
}
