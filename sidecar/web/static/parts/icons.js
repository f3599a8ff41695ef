import { svg } from "../core/dom.js";

const RING = "M14 8A6 6 0 1 1 2 8a6 6 0 0 1 12 0";
const SHEET = "M4 2h5l3.5 3.5V14H4zM9 2v3.5h3.5";
const BUBBLE = "M2.5 3h11v8H7l-3 2.5V11H2.5z";

/** Strokes on a grid of 16. Kinds of memory and of node have one under their own name. */
export const PATHS = {
  note: "M3 2.5h10v7l-4 4H3zM13 9.5H9v4M5.5 6h5",
  fact: `${RING}M8 7.5V11M8 5v.01`,
  decision: "M8 1.8 14.2 8 8 14.2 1.8 8zM6 8l1.5 1.5L10 6.7",
  risk: "M8 2.2 14.3 13.3H1.7zM8 6.5v3M8 11.4v.01",
  preference: "M2 5h6M12 5h2M2 11h2M8 11h6M12 5a2 2 0 1 1-4 0 2 2 0 0 1 4 0M8 11a2 2 0 1 1-4 0 2 2 0 0 1 4 0",
  style: "M3 13 8 3l5 10M5 9.5h6",
  task: "M2.5 4.5l1.3 1.3L6 3.3M8.5 4.7h5M8.5 11.3h5M2.7 9.8h3v3h-3z",
  done: `${RING}M5.5 8.2l1.8 1.8 3.2-3.7`,
  fix: "M8 2.5v7M4.5 6h7M4.5 13h7",
  command: "M3 4.5 6.5 8 3 11.5M8.5 12H13",
  commit: "M1.5 8h4M10.5 8h4M10.5 8a2.5 2.5 0 1 1-5 0 2.5 2.5 0 0 1 5 0",
  session: BUBBLE,
  card: "M2 5.5h12v8H2zM4 2.8h8M4.5 8.5h5M4.5 11h3",
  file: SHEET,
  symbol: "M5.5 4 2 8l3.5 4M10.5 4 14 8l-3.5 4",
  package: "M8 2l5.5 3v6L8 14l-5.5-3V5zM2.5 5 8 8l5.5-3M8 8v6",
  issue: "M6.5 2.5l-1.5 11M11 2.5l-1.5 11M3 6h10.5M2.5 10H13",
  list: "M6 4h8M6 8h8M6 12h8M2.5 4h.5M2.5 8h.5M2.5 12h.5",
  inbox: "M2 9l2-6h8l2 6v4H2zM2 9h3.5l1 1.8h3l1-1.8H14",
  graph:
    "M5.5 8a2 2 0 1 1-4 0 2 2 0 0 1 4 0M14 3.5a2 2 0 1 1-4 0 2 2 0 0 1 4 0M14 12.5a2 2 0 1 1-4 0 2 2 0 0 1 4 0M5.3 7l4.9-2.5M5.3 9l4.9 2.5",
  clock: `${RING}M8 4.8V8l2.2 1.5`,
  chart: "M2.5 2.5v11h11M5.5 10l2.5-3.2 2 1.7 3-4",
  pulse: "M1.5 8h3l2-5 3 10 2-5h3",
  search: "M11.5 7a4.5 4.5 0 1 1-9 0 4.5 4.5 0 0 1 9 0M10.3 10.3l3.4 3.4",
  filter: "M2 4h12M4.5 8h7M6.8 12h2.4",
  plus: "M8 3v10M3 8h10",
  close: "M4 4l8 8M12 4l-8 8",
  check: "M3 8.5l3.2 3.2L13 4.5",
  ring: RING,
  failed: `${RING}M6 6l4 4M10 6l-4 4`,
  pin: "M5.5 2h5M6.3 2v4L4 9.5h8L9.7 6V2M8 9.5V14",
  archive: "M2 3h12v3H2zM3 6v7.5h10V6M6.5 9h3",
  edit: "M2.5 13.5l.7-3.2 7.8-7.8 2.5 2.5-7.8 7.8zM9.5 4 12 6.5",
  trash: "M2.5 4.5h11M6 4.5v-2h4v2M4 4.5l.6 9h6.8l.6-9",
  undo: "M5.5 3 2.5 6l3 3M2.5 6h7a3.5 3.5 0 0 1 0 7H6",
  copy: "M5.5 5.5h8v8h-8zM10.5 3.2v-.7h-8v8h.7",
  play: "M5 3l8 5-8 5z",
  pause: "M5.5 3v10M10.5 3v10",
  back: "M10 3.5 5.5 8l4.5 4.5",
  forward: "M6 3.5 10.5 8 6 12.5",
  up: "M8 13V3M4 7l4-4 4 4",
  person: "M10.5 5a2.5 2.5 0 1 1-5 0 2.5 2.5 0 0 1 5 0M3 13.5c.5-4.5 9.5-4.5 10 0",
  theme: `${RING}M8 2v12M8 5.5h5.3M8 8h6M8 10.5h5.3`,
  keyboard: "M1.5 4h13v8h-13zM4 6.7h.01M6.7 6.7h.01M9.3 6.7h.01M12 6.7h.01M5.5 9.5h5",
};

/** @param {IconName} name */
export function icon(name, tone = "") {
  const attributes = { class: `icon ${tone}`, viewBox: "0 0 16 16", width: 16, height: 16 };
  return svg("svg", { ...attributes, "aria-hidden": "true" }, svg("path", { d: PATHS[name] }));
}

/** @param {Api.Kind} kind */
export function kindIcon(kind) {
  return icon(kind, `tone-${kind}`);
}
