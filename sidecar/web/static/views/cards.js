import { call } from "../core/api.js";
import { h } from "../core/dom.js";
import { scope } from "../core/projects.js";
import { kindIcon } from "../parts/icons.js";
import { ago, opening, sentence, stateBadge } from "../parts/labels.js";
import { page, scroller } from "../parts/page.js";
import { empty, region } from "../parts/states.js";

const POINTS_SHOWN = 4;

/** @returns {View} */
export function create() {
  const cards = region(
    () => call("GET /memories", { kind: "card", scope: scope(), limit: 1000, excerpt: 1500 }),
    ({ memories }) =>
      memories.length
        ? h("ul", "cards", memories.map(card))
        : empty(
            "card",
            "No cards yet",
            "When three or more decisions, risks or fixes share a subject, sidecar gathers them on a card.",
          ),
  );
  return { element: page("Cards", null, scroller(cards.element)), show: cards.load, refresh: cards.load };
}

/** @param {Api.Memory} memory */
function card(memory) {
  const [, subject = memory.title, counts] = /^(.*): (\d.*)$/.exec(memory.title) ?? [];
  const listed = memory.text.split("\n").filter((line) => line.startsWith("- "));
  const points = listed.length ? listed.map((line) => line.slice(2).replace(/ \(\w+\)$/, "")) : [memory.text];
  return h(
    "li",
    {},
    h(
      "a",
      { class: "card", ...opening(memory.id), "data-item": true },
      h("div", "line", kindIcon("card"), h("h2", "cut", subject), stateBadge(memory), ago(memory.time)),
      h(
        "ul",
        {},
        points.slice(0, POINTS_SHOWN).map((point) => h("li", {}, h("span", {}, sentence(point)))),
      ),
      h("p", "muted", counts),
    ),
  );
}
