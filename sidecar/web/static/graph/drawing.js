import { h, svg } from "../core/dom.js";
import { address } from "../core/router.js";
import { baseName } from "../core/words.js";
import { icon, kindIcon } from "../parts/icons.js";
import { opening } from "../parts/labels.js";
import { curve, layOut, NODE_HEIGHT } from "./layout.js";

/** How a link reads from its source, and from its target. */
const READINGS = {
  mentions: ["mentions", "mentioned by"],
  fixes: ["fixes", "fixed by"],
  supersedes: ["supersedes", "superseded by"],
  changes_with: ["changes with", "changes with"],
};
const LABEL_STARTS_PX = 30;
const ruler = h("canvas").getContext("2d");

/**
 * @param {Api.Graph} graph
 * @param {number} available The width.
 */
export function drawing(graph, available) {
  const { boxes, width, height } = layOut(graph, available);
  if (ruler) ruler.font = `500 12px ${getComputedStyle(document.body).fontFamily}`; // As in drawings.css.
  const edges = graph.links.flatMap((link) => {
    const [source, target] = [boxes.get(link.source), boxes.get(link.target)];
    return source && target
      ? { link, path: svg("path", { class: `edge ${link.type}`, d: curve(source, target) }) }
      : [];
  });
  const nodes = new Map([...boxes].map(([id, box]) => [id, nodeIn(box, graph)]));
  const element = svg(
    "svg",
    { width, height, role: "group", "aria-label": "Memories, and what they name" },
    edges.map((edge) => edge.path),
    [...nodes.values()],
  );

  /** @param {string} [id] */
  function light(id) {
    const near = edges.filter(({ link }) => link.source === id || link.target === id);
    const ends = new Set(near.flatMap(({ link }) => [link.source, link.target]));
    element.classList.toggle("lit", id !== undefined);
    for (const edge of edges) edge.path.classList.toggle("near", near.includes(edge));
    for (const [other, node] of nodes) node.classList.toggle("near", ends.has(other));
  }

  // Not `focusin`: in Chromium, listening for that on an SVG element makes it a tab stop.
  for (const [id, node] of nodes) {
    for (const type of ["pointerenter", "focus"]) node.addEventListener(type, () => light(id));
    for (const type of ["pointerleave", "blur"]) node.addEventListener(type, () => light());
  }
  return element;
}

/** @param {Api.Graph} graph */
export function legend({ links }) {
  return [...new Set(links.map((link) => link.type))].map((type) =>
    h(
      "span",
      "legend",
      svg(
        "svg",
        { width: 22, height: 8, "aria-hidden": "true" },
        svg("path", { class: `edge ${type}`, d: "M0 4H22" }),
      ),
      READINGS[type][0],
    ),
  );
}

/**
 * A memory opens, and an entity becomes the centre.
 * @param {import("./layout.js").Box} box
 * @param {Api.Graph} graph
 */
function nodeIn({ node, x, y, width }, graph) {
  const name = node.title ?? node.name;
  const isRetired = node.state && node.state !== "active";
  const look = `node ${graph.centres.includes(node.id) ? "centre" : ""} ${isRetired ? "retired" : ""}`;
  const target =
    node.type === "memory" ? opening(node.name) : { href: address("graph", { name }), "data-key": node.id };
  const about = [
    `${node.kind ?? node.type} ${name}`,
    isRetired && node.state,
    node.pack && `from the pack ${node.pack}`,
    ...relations(node, graph),
  ]
    .filter(Boolean)
    .join(", ");
  return svg(
    "a",
    { class: look, ...target, "data-item": true, "aria-label": about, transform: `translate(${x} ${y})` },
    svg("title", {}, about),
    svg("rect", { y: -NODE_HEIGHT / 2, width, height: NODE_HEIGHT, rx: 6 }),
    svg(
      "g",
      { transform: "translate(8 -8)" },
      node.type === "memory" ? kindIcon(node.kind ?? "note") : icon(node.type, "tone-commit"),
    ),
    svg("text", { x: LABEL_STARTS_PX, y: 4 }, label(node, width - LABEL_STARTS_PX - 6)),
  );
}

/**
 * How a node stands to the centre, for those who cannot see the lines.
 * @param {Api.Node} node
 * @param {Api.Graph} graph
 */
function relations({ id }, { links, centres }) {
  if (centres.includes(id)) return ["the centre"];
  return links.flatMap(({ source, type, target }) => {
    const end = [source, target].indexOf(id);
    return end >= 0 && centres.includes(end ? source : target)
      ? `${READINGS[type][end] ?? ""} the centre`
      : [];
  });
}

/**
 * @param {Api.Node} node
 * @param {number} width
 */
function label(node, width) {
  /** @param {string} text */
  const fits = (text) => (ruler?.measureText(text).width ?? 0) <= width;
  let text = node.title?.replaceAll("`", "") ?? (node.type === "commit" ? node.name.slice(0, 8) : node.name);
  if (node.type === "file" && !fits(text)) text = baseName(text);
  if (fits(text)) return text;
  const letters = Array.from(text).slice(0, 150);
  while (letters.length && !fits(`${letters.join("")}…`)) letters.pop();
  return `${letters.join("").trimEnd()}…`;
}
