import { h } from "../core/dom.js";

/**
 * A view's frame: a bar with its title and tools, above the rest.
 * @param {Child} title
 * @param {Child} tools
 * @param {...Child} rest
 */
export function page(title, tools, ...rest) {
  return h("div", "page", h("div", "bar", h("h1", "cut", title), tools), rest);
}

/**
 * The part of a page that scrolls. It takes the focus so that keys can scroll it.
 * @param {...Child} children
 */
export function scroller(...children) {
  return h("div", { class: "scroller", tabindex: 0, role: "group", "aria-label": "Content" }, children);
}

/**
 * @param {Child} title
 * @param {...Child} children
 */
export function section(title, ...children) {
  return h("section", "section", h("h2", {}, title), children);
}

/**
 * Names and values. One without a value is left out.
 * @param {Record<string, Child>} values
 */
export function facts(values) {
  const present = Object.entries(values).filter(([, value]) => (Array.isArray(value) ? value.length : value));
  return h(
    "dl",
    "facts",
    present.map(([name, value]) => [h("dt", {}, name), h("dd", {}, value)]),
  );
}

/** @param {Record<string, string>} values By what they count. */
export function figures(values) {
  const tiles = Object.entries(values).map(([name, value]) =>
    h("div", {}, h("dt", {}, name), h("dd", {}, value)),
  );
  return h("dl", "figures", tiles);
}
