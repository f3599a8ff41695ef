import { folder } from "./projects.js";
import { query } from "./router.js";
import { API, bearing, session } from "./session.js";

export class ApiError extends Error {
  /**
   * @param {number} status 0 if there was no answer.
   * @param {string} message
   */
  constructor(status, message) {
    super(message);
    this.status = status;
  }
}

/**
 * Ask about the current project. Arguments fill the path first, and then the query or the body.
 * @template {keyof Api.Routes} R
 * @param {R} route
 * @param {Arguments} [given]
 * @returns {Promise<Api.Routes[R]>}
 */
export async function call(route, given = {}) {
  const [method = "", template = ""] = route.split(" ");
  const { project = folder(), ...rest } = given;
  const path = template.replace(/\{(\w+)\}/, (_, /** @type {string} */ name) => {
    const value = encodeURIComponent(String(rest[name]));
    rest[name] = undefined;
    return value;
  });
  const hasBody = method === "POST" || method === "PATCH";
  const response = await fetch(`${API}${path}?${query({ project, ...(hasBody ? {} : rest) })}`, {
    method,
    headers: { ...bearing(), ...(hasBody && { "Content-Type": "application/json" }) },
    body: hasBody ? JSON.stringify(rest) : null,
  }).catch(() => {
    throw new ApiError(0, "Sidecar is not answering. Run `sidecar view` to start it again.");
  });
  if (!response.ok) throw await refusal(response);
  /** @type {Promise<Api.Routes[R]>} */
  const answer = response.json();
  return answer;
}

/**
 * @param {unknown} error
 * @param {...number} statuses
 */
export function hasStatus(error, ...statuses) {
  return error instanceof ApiError && statuses.includes(error.status);
}

/**
 * Whether the error is one that the banner explains.
 * @param {unknown} error
 */
export function isOutage(error) {
  return hasStatus(error, 0, 401) && session.connection !== "live";
}

/** @param {unknown} error */
export function messageOf(error) {
  return error instanceof Error ? error.message : String(error);
}

/** @param {Response} response */
async function refusal(response) {
  /** @type {Promise<Api.Problem>} */
  const problem = response.json().catch(() => ({}));
  const message = (await problem).error?.message ?? `The answer was ${response.status}.`;
  return new ApiError(response.status, message);
}
