// The graph around a file, an entity or a memory.

import { call } from "../core/api.js";
import { fitted, h } from "../core/dom.js";
import { address, amend, parameter } from "../core/router.js";
import { plural } from "../core/words.js";
import { drawing, legend } from "../graph/drawing.js";
import { button, setValue, whenTyped } from "../parts/controls.js";
import { icon } from "../parts/icons.js";
import { page, scroller } from "../parts/page.js";
import { empty, notice, region } from "../parts/states.js";

const [FEW, MANY] = [20, 100];
const FILES_SUGGESTED = 12;

/** @returns {View} */
export function create() {
  const input = h("input", {
    type: "search",
    placeholder: "A file, symbol, package or issue",
    "aria-label": "Centre on",
    spellcheck: "false",
  });
  whenTyped(input, (name) => amend({ name, all: null }, { replace: true }), 400);
  const graph = region(ask, (answer) => (Array.isArray(answer) ? suggestions(answer) : draw(answer)));
  return {
    element: page("Graph", h("div", "search", icon("graph"), input), scroller(graph.element)),
    show() {
      setValue(input, parameter("name"));
      return graph.load();
    },
    refresh: graph.load,
  };
}

/** The graph or, until a name is given, the files that the latest memories speak of most. */
async function ask() {
  const name = parameter("name");
  if (name) return call("GET /graph", { name, limit: parameter("all") ? MANY : FEW });
  const { memories } = await call("GET /memories", { limit: 200, excerpt: 1 });
  /** @type {Map<string, number>} */
  const counts = new Map();
  for (const file of memories.flatMap((memory) => memory.files))
    counts.set(file, (counts.get(file) ?? 0) + 1);
  return [...counts]
    .sort((a, b) => b[1] - a[1])
    .slice(0, FILES_SUGGESTED)
    .map(([file]) => file);
}

/** @param {string[]} files */
function suggestions(files) {
  if (!files.length)
    return empty(
      "graph",
      "Nothing to draw yet",
      "The graph joins memories to the files, symbols, packages and issues that they name.",
    );
  const links = files.map((name) =>
    h("a", { class: "chip", href: address("graph", { name }), "data-item": true }, name),
  );
  return empty(
    "graph",
    "See what is known about a file",
    "Type a name above, or start from one that came up lately.",
    h("div", "chips", links),
  );
}

/** @param {Api.Graph} graph */
function draw(graph) {
  if (!graph.centres.length)
    return empty(
      "graph",
      "No memory names that",
      "Try a file's name, a symbol, a package, an issue such as `#41`, or a memory's id.",
    );
  return h(
    "div",
    "graph",
    graph.notices.map((text) => notice(text)),
    fitted(h("div", "canvas"), (width) => drawing(graph, width)),
    h(
      "div",
      "key muted",
      legend(graph),
      graph.omitted > 0 && h("span", {}, `${plural(graph.omitted, "older memory")} left out`),
      graph.omitted > 0 && !parameter("all") && button("Show more", () => amend({ all: true })),
    ),
  );
}
