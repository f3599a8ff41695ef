import { isUserScope } from "../core/projects.js";
import * as memories from "./memories.js";

/**
 * @typedef {object} Entry
 * @property {string} name In the address.
 * @property {string} title
 * @property {string} key After `g`.
 * @property {IconName} icon
 * @property {() => Promise<{create: () => View}>} load
 * @property {boolean} [needsProject]
 */

/** @type {Entry[]} */
// prettier-ignore
export const VIEWS = [
  { name: "memories", title: "Memories", key: "m", icon: "list", load: () => Promise.resolve(memories) },
  { name: "tasks", title: "Tasks", key: "t", icon: "task", load: () => import("./tasks.js") },
  { name: "agents", title: "Agents", key: "a", icon: "person", load: () => import("./agents.js"), needsProject: true },
  { name: "cards", title: "Cards", key: "c", icon: "card", load: () => import("./cards.js") },
  { name: "review", title: "Review", key: "r", icon: "inbox", load: () => import("./review.js") },
  { name: "graph", title: "Graph", key: "g", icon: "graph", load: () => import("./graph.js"), needsProject: true },
  { name: "replay", title: "Replay", key: "l", icon: "play", load: () => import("./replay.js"), needsProject: true },
  { name: "history", title: "History", key: "h", icon: "clock", load: () => import("./history.js") },
  { name: "brief", title: "Brief", key: "b", icon: "file", load: () => import("./brief.js"), needsProject: true },
  { name: "trends", title: "Trends", key: "n", icon: "chart", load: () => import("./trends.js"), needsProject: true },
  { name: "health", title: "Health", key: "e", icon: "pulse", load: () => import("./health.js") },
];

export function viewsOnOffer() {
  return VIEWS.filter((view) => !(view.needsProject && isUserScope()));
}
