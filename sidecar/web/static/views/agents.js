// Who is at work in the project, what they hold and say, and the tasks that they share.

import { call } from "../core/api.js";
import { h } from "../core/dom.js";
import { number } from "../core/words.js";
import { signalForm, taskForm } from "../agents/forms.js";
import { agents, leases, signals } from "../agents/lists.js";
import { taskBoard } from "../agents/tasks.js";
import { page, scroller, section } from "../parts/page.js";
import { empty, notice, region } from "../parts/states.js";

/** @returns {View} */
export function create() {
  // They stand outside what is drawn anew, so that news does not disturb the typing.
  const [signal, task] = [signalForm(), taskForm()];
  const board = region(
    () => call("GET /coordination"),
    (answer) => {
      signal.offer(answer);
      task.offer(answer);
      return draw(answer);
    },
  );
  const forms = h("div", "forms", signal.element, task.element);
  const pressFocused = () =>
    board.element.querySelector("li:focus-within button")?.dispatchEvent(new Event("click"));
  return {
    element: page("Agents", null, scroller(h("div", "column teamwork", forms, board.element))),
    show: board.load,
    refresh: board.load,
    keys: { s: signal.focus, "+": task.focus, x: pressFocused },
  };
}

/** @param {Api.Board} board */
function draw(board) {
  const groups = [
    group("At work", board.agents, agents),
    group("Leases", board.leases, (all) => leases(all, board.tasks)),
    group("Tasks", board.tasks, (all) => [board.problems.map((problem) => notice(problem)), taskBoard(all)]),
    group("Signals", board.signals, signals),
  ];
  if (groups.some(Boolean)) return groups;
  return empty(
    "person",
    "No agent is at work here",
    "Each connected agent shows here from its next step, with the files and tasks that it holds.",
  );
}

/**
 * @template T
 * @param {string} title
 * @param {T[]} items
 * @param {(items: T[]) => Child} list
 */
function group(title, items, list) {
  return items.length > 0 && section([title, h("span", "count", number(items.length))], list(items));
}
