import { h } from "../core/dom.js";
import { isUserScope } from "../core/projects.js";
import { baseName, capital, fromWhom, gist, packOf } from "../core/words.js";
import { icon, kindIcon } from "../parts/icons.js";
import { ago, badge, opening, sentence, stateBadge } from "../parts/labels.js";

/** How much of its text a row can show, with room for a title that the text repeats. */
export const EXCERPT_CHARS = 400;

/**
 * @param {Api.Memory} memory
 * @param {Child} [lead] In place of the kind's icon.
 */
export function row(memory, lead = kindIcon(memory.kind)) {
  return h("li", "row", lead, summary(memory, memory.text));
}

/**
 * Two lines that open the memory.
 * @param {Api.Summary} memory
 * @param {string} text
 * @param {(part: string) => Child} [decorate]
 */
export function summary(memory, text, decorate) {
  const pack = packOf(memory);
  const rest = gist(text, memory.title) || (!pack && memory.origin) || `From ${fromWhom(memory)}`;
  const [file, ...others] = memory.files;
  return h(
    "a",
    { ...opening(memory.id), "data-item": true },
    h(
      "span",
      "line",
      h("span", "title cut", sentence(memory.title, decorate)),
      memory.pinned &&
        h("span", { role: "img", "aria-label": "Pinned", title: "Pinned" }, icon("pin", "tone-accent")),
      stateBadge(memory),
      pack && badge(`pack ${pack}`),
      memory.scope === "user" && !isUserScope() && badge("all projects"),
      ago(memory.time),
    ),
    h(
      "span",
      "line muted",
      h("span", "kind", capital(memory.kind)),
      h("span", "text cut", sentence(rest, decorate)),
      file && h("span", "file cut", baseName(file), others.length > 0 && ` +${others.length}`),
    ),
  );
}
