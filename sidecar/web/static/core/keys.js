import { focus } from "./dom.js";

const CHORD_MS = 1500;

/** @param {() => Keys} current The keys that apply at the moment. */
export function listenForKeys(current) {
  let chordEnds = 0;
  addEventListener("keydown", (event) => {
    if (event.ctrlKey || event.metaKey || event.altKey || event.isComposing || event.defaultPrevented) return;
    if (event.key === "Shift" || document.querySelector("dialog[open]")) return;
    if (isMeantFor(event.target, event.key)) {
      if (event.key !== "Escape") return;
      event.preventDefault(); // Or a search box would be emptied.
      focus(document.activeElement?.closest(".stage, .pane") ?? document.querySelector(".stage"));
      return;
    }
    // These scroll what has the focus, and a view's frame does not scroll.
    if (/^(Arrow|Page)(Up|Down)$/.test(event.key) && document.activeElement?.matches(".stage, .pane")) {
      focus(document.activeElement.querySelector(".scroller:not([hidden], [hidden] *)"));
    }
    const key = event.timeStamp < chordEnds ? `g ${event.key}` : event.key;
    chordEnds = key === "g" ? event.timeStamp + CHORD_MS : 0;
    const action = current()[key];
    if (!action) return;
    event.preventDefault();
    action();
  });
}

/**
 * Move to the next or the previous of the elements marked `data-item`, and return it.
 * @param {Element} within
 * @param {1 | -1} direction
 */
export function step(within, direction) {
  const items = [...within.querySelectorAll("[data-item]")];
  let place = items.findIndex((item) => (item.closest("li") ?? item).contains(document.activeElement));
  if (place < 0) place = items.findIndex((item) => item.hasAttribute("aria-current"));
  const next = items[Math.max(0, Math.min(items.length - 1, place + direction))];
  focus(next, { preventScroll: true });
  (next?.closest("li") ?? next)?.scrollIntoView({ block: "nearest" });
  return next;
}

/**
 * Whether the element that has the focus has a use of its own for the key.
 * @param {EventTarget | null} target
 * @param {string} key
 */
function isMeantFor(target, key) {
  if (!(target instanceof Element)) return false;
  if (target.matches("textarea, select, input:not([type=checkbox], [type=range])")) return true;
  return key === " " && target.matches("button, summary, [type=checkbox]");
}
