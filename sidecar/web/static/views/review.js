// What waits for a person's word.

import { call } from "../core/api.js";
import { h } from "../core/dom.js";
import { changed } from "../core/live.js";
import { isUserScope } from "../core/projects.js";
import { capital, fromWhom, gist, number } from "../core/words.js";
import { announce, confirmTrue, toggleArchived } from "../memory/actions.js";
import { button } from "../parts/controls.js";
import { ago, mention, sentence } from "../parts/labels.js";
import { page, scroller, section } from "../parts/page.js";
import { empty, notice, region } from "../parts/states.js";
import { attempt, toast } from "../parts/toast.js";

/** @returns {View} */
export function create() {
  const queue = region(
    () => call("GET /review"),
    (review) => draw(isUserScope() ? ofUser(review) : review),
    "column",
  );
  return { element: page("Review", null, scroller(queue.element)), show: queue.load, refresh: queue.load };
}

/**
 * @param {Api.Review} review
 * @returns {Api.Review}
 */
function ofUser(review) {
  const contradictions = review.contradictions.filter((doubt) => doubt.later.scope === "user");
  return {
    contradictions,
    contradictions_total: contradictions.length,
    stale: [],
    stale_total: 0,
    conflicts: [],
  };
}

/** @param {Api.Review} review */
function draw(review) {
  const groups = [
    group(
      "Contradictions",
      "These may not both be true, or are two edits made at once. The one that you do not keep is retired.",
      review.contradictions.map(contradiction),
      review.contradictions_total,
    ),
    group(
      "Stale",
      "The code behind these was removed or rewritten.",
      review.stale.map(stale),
      review.stale_total,
    ),
    group(
      "Sync problems",
      "What is shared cannot be taken in until these are mended.",
      review.conflicts.map(({ message }) => h("li", {}, notice(message))),
      review.conflicts.length,
    ),
  ];
  if (groups.some(Boolean)) return groups;
  return empty(
    "check",
    "Nothing to review",
    "Memories that contradict each other, or the code, wait here for your word.",
  );
}

/**
 * @param {string} title
 * @param {string} advice
 * @param {HTMLElement[]} items
 * @param {number} total
 */
function group(title, advice, items, total) {
  const cut = total > items.length && ` The latest ${items.length} are shown.`;
  return (
    total > 0 &&
    section([title, h("span", "count", number(total))], h("p", "muted", advice, cut), h("ul", "stack", items))
  );
}

/** @param {Api.Doubt} doubt */
function contradiction(doubt) {
  /** @param {"earlier" | "later"} which */
  const side = (which) =>
    h(
      "div",
      "side",
      h("p", "line muted", `${capital(which)}, from ${fromWhom(doubt[which])}`, ago(doubt[which].time)),
      statement(doubt[which]),
      button(`Keep the ${which}`, () => settle(doubt, which)),
    );
  return h(
    "li",
    "box",
    h("div", "versus", side("earlier"), side("later")),
    h(
      "div",
      "verdict",
      h("p", "muted", capital(doubt.reason)),
      button("Both are true", () => settle(doubt, "both")),
    ),
  );
}

/** @param {Api.Memory} memory */
function stale(memory) {
  return h(
    "li",
    "box",
    h("div", "side", statement(memory)),
    h(
      "div",
      "verdict",
      h("p", "muted", sentence(memory.note ?? "")),
      h(
        "div",
        "buttons",
        button("Still true", () => confirmTrue(memory)),
        button("Archive", () => toggleArchived(memory)),
      ),
    ),
  );
}

/** @param {Api.Memory} memory */
function statement(memory) {
  const link = mention(memory);
  link.toggleAttribute("data-item");
  return h("div", "statement", link, h("p", {}, sentence(gist(memory.text, memory.title))));
}

/**
 * @param {Api.Doubt} doubt
 * @param {"earlier" | "later" | "both"} keep
 */
function settle({ earlier, later }, keep) {
  return attempt(async () => {
    await call("POST /review", { ids: [earlier.id, later.id], keep });
    if (keep !== "both") return announce((keep === "later" ? earlier : later).id, `Kept the ${keep}`);
    toast("Kept both");
    await changed();
  });
}
