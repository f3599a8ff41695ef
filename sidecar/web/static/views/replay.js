// The conversations that can be replayed, or the one that the address names.

import { call } from "../core/api.js";
import { fill, h } from "../core/dom.js";
import { address, amend, parameter } from "../core/router.js";
import { duration, plural } from "../core/words.js";
import { button } from "../parts/controls.js";
import { kindIcon } from "../parts/icons.js";
import { ago } from "../parts/labels.js";
import { page, scroller } from "../parts/page.js";
import { empty, region } from "../parts/states.js";
import { player } from "../replay/player.js";

const PAGE_ROWS = 100;

/** @returns {View} */
export function create() {
  const element = h("div", "page");
  /** @type {View | undefined} */
  let inner;
  return {
    element,
    show() {
      inner = parameter("conversation") ? player(parameter("conversation")) : conversations();
      fill(element, inner.element);
      return inner.show();
    },
    refresh: async () => inner?.refresh(),
    get keys() {
      return inner?.keys;
    },
  };
}

/** @returns {View} */
function conversations() {
  const offset = Number(parameter("offset")) || 0;
  const list = region(
    () => call("GET /conversations", { offset, limit: PAGE_ROWS }),
    ({ conversations: some, total }) => [
      some.length
        ? h("ul", "rows", some.map(row))
        : empty(
            "play",
            "No conversations yet",
            "Those of connected agents can be replayed for as long as their steps are kept.",
          ),
      h(
        "div",
        "buttons column",
        offset > 0 && button("Newer", () => amend({ offset: Math.max(0, offset - PAGE_ROWS) })),
        offset + PAGE_ROWS < total && button("Older", () => amend({ offset: offset + PAGE_ROWS })),
      ),
    ],
  );
  return { element: page("Replay", null, scroller(list.element)), show: list.load, refresh: list.load };
}

/** @param {Api.Conversation} conversation */
function row({ id, agent, title, start, end, prompts, steps }) {
  const about = [
    agent,
    plural(prompts, "prompt"),
    plural(steps, "step"),
    duration(Date.parse(end) - Date.parse(start)),
  ];
  return h(
    "li",
    "row",
    kindIcon("session"),
    h(
      "a",
      { href: address("replay", { conversation: id }), "data-item": true, "data-key": id },
      h("span", "line", h("span", "title cut", title), ago(end)),
      h("span", "line muted", h("span", "cut", about.join(" · "))),
    ),
  );
}
