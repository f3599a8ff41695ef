import { messageOf } from "../core/api.js";
import { fill, h } from "../core/dom.js";
import { capital } from "../core/words.js";
import { button, iconButton } from "./controls.js";
import { sentence } from "./labels.js";

const SHOWN_MS = 8000;

export const toasts = h("div", { class: "toasts", role: "status" });

let timer = 0;
/** @type {(() => unknown) | undefined} */
let undoLatest;

/**
 * @param {string} message
 * @param {() => unknown} [undo] It is on the `u` key for as long as the message shows.
 */
export function toast(message, undo) {
  undoLatest = undo;
  fill(
    toasts,
    h(
      "div",
      "toast",
      h("p", {}, sentence(capital(message))),
      undo && button("Undo", undoLast, { key: "u" }),
      iconButton("Dismiss", dismiss, { icon: "close" }),
    ),
  );
  clearTimeout(timer);
  timer = setTimeout(function expire() {
    if (toasts.matches(":hover, :focus-within")) timer = setTimeout(expire, SHOWN_MS);
    else dismiss();
  }, SHOWN_MS);
}

export function undoLast() {
  const undo = undoLatest;
  undoLatest = undefined;
  if (undo) undo();
  else toast("Nothing to undo here. History has every change.");
}

/**
 * Do something that the user asked for, and say so if it fails.
 * @param {() => Promise<unknown>} action
 */
export async function attempt(action) {
  try {
    await action();
  } catch (error) {
    toast(messageOf(error));
  }
}

function dismiss() {
  undoLatest = undefined;
  fill(toasts);
}
