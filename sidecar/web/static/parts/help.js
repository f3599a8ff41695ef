import { h } from "../core/dom.js";
import { VIEWS } from "../views/index.js";
import { dialog } from "./dialog.js";

/** @type {Record<string, Record<string, string>>} */
const KEYS = {
  Anywhere: {
    Search: "/",
    "Next, previous": "j k",
    Open: "Enter",
    "Close, or leave a field": "Esc",
    "New memory": "n",
    Undo: "u",
    "Light or dark": "t",
    "This help": "?",
  },
  "In a list": { Filters: "f", "Why it ranked there": "w", "First, last": "Home End" },
  "Go to": { ...Object.fromEntries(VIEWS.map((view) => [view.title, `g ${view.key}`])), Project: "g p" },
  "An open memory": {
    Edit: "e",
    Save: "Ctrl Enter",
    "Pin or unpin": "p",
    "Archive or restore": "a",
    "Close or reopen a task": "x",
    Forget: "Delete",
  },
  Agents: { "Send a signal": "s", "Add a task": "+", "Release, or close": "x" },
  Replay: { "Play or pause": "Space", "Step back, on": "← →", "Slower, faster": "- +" },
};

export function showHelp() {
  const groups = Object.entries(KEYS).map(([title, keys]) =>
    h(
      "section",
      {},
      h("h3", {}, title),
      h(
        "dl",
        {},
        Object.entries(keys).map(([action, key]) =>
          h(
            "div",
            {},
            h("dt", {}, action),
            h(
              "dd",
              {},
              key.split(" ").map((one) => h("kbd", {}, one)),
            ),
          ),
        ),
      ),
    ),
  );
  return dialog("Keyboard shortcuts", h("div", "keys", groups), { look: "wide" });
}
