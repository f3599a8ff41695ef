// The token, and whether the daemon can be reached with it.

import { store, stored } from "./storage.js";

export const API = "/api/v1";

/** @typedef {"live" | "stopped" | "refused"} Connection */

export const session = {
  token: "",
  /** @type {string | null} The folder in which the token was given out. */
  folder: null,
  /** @type {Connection} */
  connection: "live",
  /** @type {() => void} */
  onConnection: () => undefined,
};

/** Kept until the daemon has answered for it. */
let offered = "";

/** Take a token out of the address bar, so that it is not copied along with a link. */
export function takeToken(fallback = "#/memories") {
  const token = new URLSearchParams(location.hash.slice(1)).get("token");
  if (token === null) return false;
  offered = token;
  history.replaceState(null, "", fallback);
  return true;
}

/** Trade a token for a session. The one from the address may be spent, and another tab may have a newer one. */
export async function signIn() {
  const tokens = new Set([offered, session.token, stored("token") ?? ""]);
  try {
    for (const token of [...tokens].filter((one) => /^[!-~]+$/.test(one))) {
      const response = await fetch(`${API}/session`, { method: "POST", headers: bearing(token) });
      if (response.status >= 500) return report("stopped");
      if (token === offered) offered = "";
      if (!response.ok) continue;
      /** @type {Promise<Api.Session>} */
      const answer = response.json();
      ({ token: session.token, project: session.folder } = await answer);
      store("token", session.token);
      return report("live");
    }
    return report("refused");
  } catch {
    return report("stopped");
  }
}

export function bearing(token = session.token) {
  return { Authorization: `Bearer ${token}` };
}

/** @param {Connection} connection */
function report(connection) {
  const hasChanged = connection !== session.connection;
  session.connection = connection;
  if (hasChanged) session.onConnection();
  return connection === "live";
}
