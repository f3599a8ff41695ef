// Sending a signal, and adding a task.

import { fill, h } from "../core/dom.js";
import { field } from "../parts/controls.js";
import { coordinate } from "./actions.js";

const MAX_SIGNAL_CHARS = 1000;
const MOST_CHOICES = 500;

export function signalForm() {
  const text = h("input", { placeholder: "It arrives with their next step", maxlength: MAX_SIGNAL_CHARS });
  const to = h("select", {}, h("option", { value: "" }, "Everyone"));
  return form(text, to, ["Signal", "To", "Send"], {
    choices: (board) =>
      board.agents.flatMap(({ name, aliases }) => [name, ...aliases]).map((one) => [one, one]),
    submit: (clear) =>
      coordinate({ action: "signal", text: text.value, to: to.value || null }, "Sent", clear),
  });
}

export function taskForm() {
  const text = h("input", { placeholder: "For the next agent that asks" });
  const need = h("select", {}, h("option", { value: "" }, "Nothing"));
  return form(text, need, ["New task", "Needs", "Add"], {
    choices: (board) => board.tasks.slice(-MOST_CHOICES).map(({ id, title }) => [id, title]),
    submit: (clear) =>
      coordinate({ action: "add", text: text.value, needs: need.value ? [need.value] : [] }, "Added", clear),
  });
}

/**
 * A line of text and a menu, whose first choice always stays.
 * @param {HTMLInputElement} text
 * @param {HTMLSelectElement} menu
 * @param {[text: string, menu: string, button: string]} labels
 * @param {{choices: (board: Api.Board) => [string, string][], submit: (clear: () => void) => unknown}} behaviour
 */
function form(text, menu, labels, { choices, submit }) {
  const button = h("button", "button", labels[2]);
  const element = h("form", {}, field(labels[0], text), field(labels[1], menu), button);
  text.required = true;
  element.addEventListener("submit", (event) => {
    event.preventDefault();
    submit(() => (text.value = ""));
  });
  let offered = "";
  return {
    element,
    focus: () => text.focus(),
    /** @param {Api.Board} board */
    offer(board) {
      const all = choices(board);
      // Drawing it anew would close it under someone who is choosing.
      if (offered === (offered = JSON.stringify(all))) return;
      // A choice that has gone stays chosen, or a signal for one agent would go to all.
      const chosen = menu.selectedOptions[0];
      const isGone = menu.selectedIndex > 0 && !all.some(([value]) => value === chosen?.value);
      const options = all.map(([value, label]) => h("option", { value }, label));
      fill(menu, menu.options[0], options, isGone && chosen);
      menu.value = chosen?.value ?? "";
    },
  };
}
