// Search results, each with why it scored as it did.

import { h } from "../core/dom.js";
import { capital } from "../core/words.js";
import { kindIcon } from "../parts/icons.js";
import { badge } from "../parts/labels.js";
import { summary } from "./rows.js";

/** @param {Api.Hit[]} hits */
export function hitList(hits) {
  return h(
    "ol",
    "hits",
    hits.map((hit) =>
      h(
        "li",
        "row",
        kindIcon(hit.kind),
        summary(hit, hit.summary, (part) => marked(part, hit.matched)),
        why(hit),
      ),
    ),
  );
}

/** Open or close the reasons of the hit that has the focus, or else of the open one or the first. */
export function toggleWhy() {
  const details = [":focus-within", ":has([aria-current])", ""]
    .map((state) => document.querySelector(`.hits > li${state} details`))
    .find(Boolean);
  details?.toggleAttribute("open");
}

/** @param {Api.Hit} hit */
function why({ id, score, weak, why: reasons }) {
  const gains = reasons.filter((reason) => reason.points > 0);
  const largest = Math.max(...reasons.map((reason) => Math.abs(reason.points)));
  return h(
    "details",
    "why",
    h(
      "summary",
      { "data-key": `why ${id}` },
      h("span", "meter", bar(score)),
      h("span", "score", score.toFixed(2)),
      weak && badge("weak match"),
      h(
        "span",
        "cut",
        "Why: ",
        gains
          .slice(0, 2)
          .map((reason) => reason.label)
          .join(" · "),
      ),
    ),
    h(
      "table",
      {},
      h(
        "tbody",
        {},
        reasons.map(({ label, points }) =>
          h(
            "tr",
            points < 0 ? "against" : "",
            h("th", { scope: "row" }, capital(label)),
            h("td", "share", bar(Math.abs(points) / largest)),
            h("td", "points", `${points < 0 ? "−" : "+"}${Math.abs(points).toFixed(2)}`),
          ),
        ),
      ),
      h(
        "tfoot",
        {},
        h("tr", {}, h("th", { scope: "row", colspan: 2 }, "Score"), h("td", "points", score.toFixed(2))),
      ),
    ),
  );
}

/** @param {number} share From 0 to 1. */
function bar(share) {
  const element = h("span", "fill");
  element.style.width = `${share * 100}%`;
  return element;
}

/**
 * @param {string} text
 * @param {string[]} words
 * @returns {Child}
 */
function marked(text, words) {
  if (!text || !words.length) return text;
  const choices = words
    .toSorted((a, b) => b.length - a.length)
    .map((word) => {
      const escaped = word.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&");
      // Not inside a longer word, unless its script has no spaces or it is a part of a camelCase name.
      return `${/^[a-z]/.test(word) ? "(?<![A-Za-z])" : ""}${escaped}${/[a-z]$/.test(word) ? "(?![a-z])" : ""}`;
    });
  return text
    .split(new RegExp(`(${choices.join("|")})`))
    .map((part, place) => (place % 2 ? h("mark", {}, part) : part));
}
