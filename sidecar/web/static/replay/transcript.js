// The moments written out, with the current one marked and kept in sight.

import { h } from "../core/dom.js";
import { dated, duration } from "../core/words.js";
import { icon } from "../parts/icons.js";
import { badge, mention } from "../parts/labels.js";
import { natureOf } from "./schedule.js";

export const clock = new Intl.DateTimeFormat(undefined, { timeStyle: "medium" });

/**
 * @param {import("./schedule.js").Cue[]} cues
 * @param {(atMs: number) => void} seek
 */
export function transcript(cues, seek) {
  const entries = cues.map((cue) => entry(cue, () => seek(cue.atMs)));
  let current = -1;
  return {
    element: h("ol", "moments", entries),
    /** @param {number} place */
    moveTo(place) {
      if (place === current) return;
      for (let other = Math.min(place, current) + 1; other <= Math.max(place, current); other++) {
        entries[other]?.classList.toggle("reached", other <= place);
      }
      entries[current]?.removeAttribute("aria-current");
      entries[place]?.setAttribute("aria-current", "step");
      if (current >= 0) entries[place]?.scrollIntoView({ block: "nearest" });
      current = place;
    },
  };
}

/**
 * @param {import("./schedule.js").Cue} cue
 * @param {() => void} choose
 */
function entry({ moment, idleMs }, choose) {
  const { icon: name, tone, label } = natureOf(moment);
  const { type, time, text, output, files = [], memories = [], subagent } = moment;
  return h(
    "li",
    { class: `moment ${type}`, onclick: choose },
    idleMs > 0 && h("p", "pause muted", `${duration(idleMs)} later`),
    h("span", "disc", icon(name, `tone-${tone}`)),
    h(
      "div",
      "what",
      h(
        "p",
        "line",
        h("strong", {}, label),
        subagent && badge("subagent"),
        h("span", "file cut", files.join(", ")),
        h("time", { datetime: time, title: dated(time) }, clock.format(new Date(time))),
      ),
      text &&
        !memories.some((one) => type === "commit" && one.title === text) &&
        h(type === "tool" || type === "errors" ? "pre" : "p", "said", text),
      output && h("pre", "said output", output),
      memories.map((memory) =>
        h("p", "learned", type !== "commit" && h("span", "muted", "Learned"), mention(memory)),
      ),
    ),
  );
}
