import { h } from "../core/dom.js";
import { icon } from "./icons.js";

/** @typedef {{icon?: IconName, key?: string, look?: "primary" | "danger" | "quiet", id?: string}} Options */

/**
 * @param {string} label
 * @param {() => unknown} action
 * @param {Options} [options] `id` keeps the focus on it when it is drawn anew.
 */
export function button(label, action, { icon: name, key, look, id } = {}) {
  const props = { type: "button", class: `button ${look ?? ""}`, onclick: action, "data-key": id ?? key };
  const title = key && `${label} (${key})`;
  return h("button", { ...props, title }, name && icon(name), h("span", "label", label));
}

/**
 * A button whose label only a tooltip and a screen reader give.
 * @param {string} label
 * @param {() => unknown} action
 * @param {Options & {icon: IconName}} options
 */
export function iconButton(label, action, options) {
  const made = button(label, action, { look: "quiet", ...options });
  made.classList.add("bare");
  made.title ||= label;
  return made;
}

/**
 * @param {Record<string, string>} choices Labels by value.
 * @param {Exclude<Props, string>} [props]
 */
export function select(choices, props = {}) {
  return h(
    "select",
    props,
    Object.entries(choices).map(([value, label]) => h("option", { value }, label)),
  );
}

/**
 * @param {string} label
 * @param {HTMLElement} control
 */
export function field(label, control) {
  control.setAttribute("aria-label", label); // Or a menu's name would take in its choices.
  return h("label", "field", h("span", {}, label), control);
}

/**
 * Buttons of which one is pressed.
 * @param {string} label
 * @param {[value: string, label: string][]} choices
 * @param {(value: string) => void} choose
 */
export function segments(label, choices, choose) {
  const buttons = choices.map(([value, text]) =>
    h("button", { type: "button", value, onclick: () => choose(value) }, text),
  );
  return {
    element: h("div", { class: "segments", role: "group", "aria-label": label }, buttons),
    /** @param {string} value */
    press(value) {
      for (const one of buttons) one.ariaPressed = String(one.value === value);
    },
  };
}

/**
 * Act once typing has paused, or at Enter.
 * @param {HTMLInputElement} input
 * @param {(value: string) => void} action
 */
export function whenTyped(input, action, pauseMs = 200) {
  let timer = 0;
  const act = () => {
    clearTimeout(timer);
    if (input.isConnected) action(input.value.trim());
  };
  input.addEventListener("input", () => {
    clearTimeout(timer);
    timer = setTimeout(act, pauseMs);
  });
  input.addEventListener("change", act);
  return input;
}

/**
 * Bring a control level with the address, without disturbing what is being typed.
 * @param {HTMLInputElement | HTMLSelectElement} control
 * @param {string} value
 */
export function setValue(control, value) {
  if (control.value.trim() !== value) control.value = value;
}
