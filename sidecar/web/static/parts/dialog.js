import { h } from "../core/dom.js";
import { button } from "./controls.js";

/**
 * Resolves, once it is closed, to whether its dangerous action was chosen.
 * @param {string} title
 * @param {Child} content
 * @param {{danger?: string, look?: string}} [options] `danger` is that action's label.
 * @returns {Promise<boolean>}
 */
export function dialog(title, content, { danger, look } = {}) {
  const element = h("dialog", { class: look, "aria-label": title }, h("h2", {}, title), content);
  element.append(
    h(
      "div",
      "buttons",
      button(danger ? "Cancel" : "Close", () => element.close()),
      danger && button(danger, () => element.close("yes"), { look: "danger" }),
    ),
  );
  document.body.append(element);
  element.showModal();
  element.scrollTop = 0;
  return new Promise((resolve) => {
    element.addEventListener("close", () => {
      element.remove();
      resolve(element.returnValue === "yes");
    });
  });
}
