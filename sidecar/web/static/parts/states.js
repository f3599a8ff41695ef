// What stands in for content: while it loads, when there is none, and when it cannot be had.

import { isOutage, messageOf } from "../core/api.js";
import { fill, h } from "../core/dom.js";
import { capital } from "../core/words.js";
import { button } from "./controls.js";
import { icon } from "./icons.js";
import { sentence } from "./labels.js";

/**
 * An element that shows the answer to a request, and is drawn anew only when the answer differs.
 * @template T
 * @param {() => Promise<T>} ask
 * @param {(answer: T) => Child} draw
 */
export function region(ask, draw, className = "") {
  const element = h("div", { class: className, "aria-busy": "true" }, skeleton());
  let [asked, answered, shown] = [0, 0, ""];

  async function load() {
    const turn = ++asked;
    try {
      const answer = await ask();
      const text = JSON.stringify(answer);
      if (turn < answered) return;
      if (text !== shown) fill(element, draw(answer));
      shown = text;
    } catch (error) {
      if (turn < answered || (shown && isOutage(error))) return;
      fill(element, failure(error, load));
      shown = "";
    }
    answered = turn;
    element.ariaBusy = null;
  }

  function clear() {
    [answered, shown] = [++asked, ""];
    fill(element, skeleton());
  }

  return { element, load, clear };
}

/**
 * @param {IconName} name
 * @param {string} title
 * @param {string} advice
 * @param {...Child} actions
 */
export function empty(name, title, advice, ...actions) {
  return h(
    "div",
    "empty",
    h("div", "emblem", icon(name)),
    h("h2", {}, title),
    h("p", {}, sentence(advice)),
    actions,
  );
}

/**
 * @param {unknown} error
 * @param {() => unknown} retry
 */
export function failure(error, retry) {
  const made = empty(
    "risk",
    "This could not be shown",
    capital(messageOf(error)),
    button("Try again", retry),
  );
  made.role = "alert";
  return made;
}

export function skeleton() {
  return h(
    "div",
    "skeleton",
    Array.from({ length: 6 }, () => h("div")),
  );
}

/**
 * @param {string} message
 * @param {...Child} actions
 */
export function notice(message, ...actions) {
  return h("div", "notice", icon("risk"), h("p", {}, sentence(capital(message))), actions);
}
