// The memory that the address names, beside whichever view is open.

import { fill, focus, h } from "../core/dom.js";
import { amend, parameter } from "../core/router.js";
import { failure } from "../parts/states.js";

/** In place of an id, for a memory that is yet to be written. */
export const NEW = "new";

const element = h("aside", { class: "pane", "aria-label": "Memory", tabindex: -1, hidden: true });

let shown = "";
/** @type {View | undefined} */
let view;

export const pane = {
  element,
  show,
  refresh: () => view?.refresh(),
  /** @returns {Keys} */
  keys: () => (shown ? { Escape: closePane, ...view?.keys } : {}),
};

export function closePane() {
  amend({ memory: null });
}

/**
 * If a memory is open, open the one that this item links to instead.
 * @param {Element | null | undefined} item
 */
export function followCursor(item) {
  const memory = item?.getAttribute("data-memory");
  if (memory && shown) amend({ memory }, { replace: true });
}

addEventListener("click", (event) => {
  const link = event.target instanceof Element && event.target.closest("a[data-memory]");
  if (!link || event.ctrlKey || event.metaKey || event.shiftKey) return;
  event.preventDefault();
  amend({ memory: link.getAttribute("data-memory") });
});

async function show() {
  const id = parameter("memory");
  if (id === shown) return;
  const opener = document.querySelector(".stage a[data-memory][aria-current]");
  const hadFocus = element.contains(document.activeElement);
  const isOpening = !shown;
  [shown, view] = [id, undefined];
  element.hidden = !id;
  for (const link of document.querySelectorAll("a[data-memory]")) {
    link.ariaCurrent = link.getAttribute("data-memory") === id ? "true" : null;
  }
  if (!id) {
    fill(element);
    if (hadFocus) focus(opener ?? document.querySelector(".stage"), { preventScroll: true });
    return;
  }
  if (isOpening || hadFocus) element.focus();
  try {
    const { create } = await import("./memory.js");
    if (id !== shown) return;
    view = create(id);
    fill(element, view.element);
    await view.show();
  } catch (error) {
    fill(
      element,
      failure(error, () => location.reload()),
    );
  }
}
