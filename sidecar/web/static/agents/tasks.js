// The open tasks, in a column for each status.

import { h } from "../core/dom.js";
import { capital, number } from "../core/words.js";
import { toggleClosed } from "../memory/actions.js";
import { iconButton } from "../parts/controls.js";
import { badge, opening, sentence } from "../parts/labels.js";

const MOST_IN_A_COLUMN = 50;
const MOST_AWAITED = 2;

/** @param {Api.Task[]} all */
export function taskBoard(all) {
  const titles = new Map(all.map(({ id, title }) => [id, title]));
  const columns = ["waiting", "ready", "claimed"].map((status) => {
    const tasks = all.filter((task) => task.status === status);
    return h(
      "div",
      { role: "group", "aria-label": capital(status) },
      h("h3", "line", capital(status), h("span", "count", number(tasks.length))),
      h(
        "ul",
        {},
        tasks.slice(0, MOST_IN_A_COLUMN).map((task) => card(task, titles)),
      ),
      tasks.length > MOST_IN_A_COLUMN &&
        h("p", "muted", `And ${number(tasks.length - MOST_IN_A_COLUMN)} more`),
    );
  });
  return h("div", "task-board", columns);
}

/**
 * @param {Api.Task} task
 * @param {Map<string, string>} titles
 */
function card({ id, title, holder, awaits }, titles) {
  const close = () => toggleClosed({ id, title, kind: "task", state: "active" });
  const awaited = awaits.slice(0, MOST_AWAITED).map((need) => titles.get(need) ?? need);
  const more = awaits.length > MOST_AWAITED && ` and ${number(awaits.length - MOST_AWAITED)} more`;
  return h(
    "li",
    "box",
    iconButton(`Mark as done: ${title}`, close, { icon: "ring", id: `close ${id}` }),
    h(
      "div",
      "what",
      h("a", { ...opening(id), "data-item": true }, sentence(title)),
      holder && h("p", {}, badge(holder, "accent")),
      awaits.length > 0 && h("p", "muted", sentence(`Needs ${awaited.join(", ")}`), more),
    ),
  );
}
