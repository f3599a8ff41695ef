// Builds the daemon's Markdown tree. Tags and links are checked again, so that one mistake is not enough.

import { h } from "../core/dom.js";
import { linkingIds } from "../parts/labels.js";

// prettier-ignore
const PLAIN_TAGS = /** @type {const} */ ([
  "p", "ul", "li", "blockquote", "code", "em", "strong", "s", "br", "hr", "thead", "tbody", "tr", "th", "td",
]);
const SAFE_LINK = /^(https?:\/\/|mailto:)/i;
/** @type {Record<string, string | undefined>} */
const DIFF_LINES = { "+": "added", "-": "removed", "@": "hunk" };

/**
 * @param {Api.Element[]} body
 * @param {Api.Mention[]} cited Where the text has the id of one of these, it links to it.
 */
export function markdown(body, cited) {
  const ids = cited.map((memory) => memory.id);

  /**
   * @param {Api.Element | string} node
   * @returns {Child}
   */
  function build(node) {
    if (typeof node === "string") return linkingIds(node, ids);
    const { tag, href = "" } = node;
    if (tag === "pre") return block(textOf(node), node.language);
    if (tag === "a" && SAFE_LINK.test(href)) {
      return h(
        "a",
        { href, title: href, target: "_blank", rel: "noopener noreferrer" },
        textOf(node) || href,
      );
    }
    const children = node.children?.map(build);
    if (tag === "ol") return h("ol", { start: node.start }, children);
    if (tag === "table") return h("table", { tabindex: 0 }, children);
    if (/^h[1-6]$/.test(tag)) return h(tag < "h3" ? "h3" : "h4", {}, children);
    return h(PLAIN_TAGS.find((one) => one === tag) ?? "span", {}, children);
  }

  return h("div", "prose", body.map(build));
}

/**
 * The body without a first sentence that the title has already given.
 * @param {Api.Element[]} body
 * @param {string} title
 * @returns {Api.Element[]}
 */
export function withoutOpening(body, title) {
  const [first, ...rest] = body;
  let left = title.replaceAll("`", "");
  for (const [place, child] of first?.tag === "p" ? (first.children ?? []).entries() : []) {
    const text = textOf(child);
    if (typeof child === "string" && text.startsWith(left)) {
      const after = /^\.?(?:\s+|$)(.*)/s.exec(text.slice(left.length))?.[1];
      const isWhole = /[.!?。]/.test(`${title.slice(-1)}${text.charAt(left.length)}`);
      if (after === undefined || !isWhole) break;
      return [{ tag: "p", children: [after, ...(first?.children ?? []).slice(place + 1)] }, ...rest];
    }
    if (!left.startsWith(text) || (typeof child !== "string" && child.tag !== "code")) break;
    left = left.slice(text.length);
  }
  return body;
}

/**
 * @param {string} text
 * @param {string | undefined} language
 */
function block(text, language) {
  const code = text.replace(/\n$/, "");
  if (language !== "diff") return h("pre", { tabindex: 0 }, h("code", {}, code));
  const lines = code.split("\n").map((line) => {
    const look = /^(\+\+\+|---) /.test(line) ? "hunk" : DIFF_LINES[line.charAt(0)];
    return h("span", look ?? "", line, "\n");
  });
  return h("pre", "diff", h("code", {}, lines));
}

/**
 * @param {Api.Element | string} node
 * @returns {string}
 */
function textOf(node) {
  return typeof node === "string" ? node : (node.children ?? []).map(textOf).join("");
}
