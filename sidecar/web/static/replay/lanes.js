// The timeline's picture. A slider lies over it unseen, and so gives it the mouse, touch and keys.

import { h, svg } from "../core/dom.js";
import { LANES, natureOf } from "./schedule.js";

const LANE_PX = 22; // As in replay.css.

/**
 * @param {import("./schedule.js").Cue[]} cues
 * @param {(atMs: number) => void} seek
 */
export function lanes(cues, seek) {
  const endMs = cues.at(-1)?.atMs || 1;
  /** @param {number} atMs */
  const x = (atMs) => `${(100 * atMs) / endMs}%`;
  const slider = h("input", { type: "range", max: endMs, "aria-label": "Timeline", "data-key": "timeline" });
  slider.addEventListener("input", () => seek(slider.valueAsNumber));
  const played = h("div", "played");
  const picture = svg(
    "svg",
    { height: LANES.length * LANE_PX, "aria-hidden": "true" },
    LANES.map((_, row) =>
      svg("line", { class: "lane", x2: "100%", y1: (row + 0.5) * LANE_PX, y2: (row + 0.5) * LANE_PX }),
    ),
    cues.map(({ moment, atMs, idleMs }, place) => {
      const { lanes: names, tone } = natureOf(moment);
      const between = x((atMs + (cues[place - 1]?.atMs ?? 0)) / 2);
      return [
        idleMs > 0 && svg("line", { class: "idle", x1: between, x2: between, y2: "100%" }),
        names.map((name) =>
          svg("circle", {
            class: `tone-${tone}`,
            cx: x(atMs),
            cy: (LANES.indexOf(name) + 0.5) * LANE_PX,
            r: cues.length > 150 ? 2.5 : 4.5,
          }),
        ),
      ];
    }),
  );
  return {
    element: h(
      "div",
      "lanes",
      h(
        "ul",
        { "aria-hidden": "true" },
        LANES.map((name) => h("li", {}, name)),
      ),
      h("div", "strip", played, picture, slider),
    ),
    /**
     * @param {number} atMs
     * @param {string} description
     */
    moveTo(atMs, description) {
      played.style.width = x(atMs);
      slider.valueAsNumber = atMs;
      slider.ariaValueText = description;
    },
  };
}
