import { call } from "../core/api.js";
import { h } from "../core/dom.js";
import { scope } from "../core/projects.js";
import { amend, parameter } from "../core/router.js";
import { number } from "../core/words.js";
import { Feed } from "../list/feed.js";
import { EXCERPT_CHARS, row } from "../list/rows.js";
import { toggleClosed } from "../memory/actions.js";
import { iconButton, segments } from "../parts/controls.js";
import { page } from "../parts/page.js";
import { empty } from "../parts/states.js";

/** @returns {View} */
export function create() {
  const total = h("span", "total");
  const states = segments(
    "State",
    [
      ["", "Open"],
      ["closed", "Done"],
    ],
    (state) => amend({ state }),
  );
  const feed = new Feed({
    row: (task) => row(task, box(task)),
    empty: () =>
      parameter("state")
        ? empty(
            "task",
            "None done yet",
            "A task closes when you tick it, or when a commit says that it is done.",
          )
        : empty(
            "task",
            "No open tasks",
            "A `TODO:`, an unticked box or a next step in a memory becomes one.",
          ),
    counted: (count) => (total.textContent = number(count)),
  });
  const tickFocused = () =>
    feed.element.querySelector("li:focus-within button")?.dispatchEvent(new Event("click"));
  return {
    element: page("Tasks", [total, states.element], feed.element),
    show() {
      states.press(parameter("state"));
      const wanted = { kind: "task", state: parameter("state"), scope: scope(), excerpt: EXCERPT_CHARS };
      return feed.show((offset, limit) => call("GET /memories", { ...wanted, offset, limit }));
    },
    refresh: () => feed.refresh(),
    keys: { ...feed.keys, x: tickFocused },
  };
}

/** @param {Api.Memory} task */
function box(task) {
  const isClosed = task.state === "closed";
  const label = `${isClosed ? "Reopen" : "Mark as done"}: ${task.title}`;
  const made = iconButton(label, () => toggleClosed(task), { icon: isClosed ? "done" : "ring" });
  made.classList.toggle("on", isClosed);
  return made;
}
