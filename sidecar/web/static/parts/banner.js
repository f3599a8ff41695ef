import { fill, h } from "../core/dom.js";
import { session } from "../core/session.js";
import { empty, notice } from "./states.js";

const OUTAGES = {
  stopped: {
    title: "Sidecar is not running",
    advice: "Run `sidecar view` in your project to start it again.",
  },
  removed: {
    title: "This project was removed",
    advice: "Run `sidecar view` in another project to go on.",
  },
  refused: {
    title: "This page is not signed in",
    advice: "Run `sidecar view` in your project, and open the address that it prints.",
  },
};

export const banner = h("div", { class: "banner", role: "alert" });

/** For a page that has something to show, which stays as it is. */
export function drawBanner() {
  const outage = session.connection !== "live" && OUTAGES[session.connection];
  fill(banner, outage && notice(`${outage.title}. ${outage.advice} Unsaved edits are kept in this tab.`));
}

/**
 * For a page that has nothing to show.
 * @param {keyof typeof OUTAGES} outage
 */
export function doorstep(outage) {
  const { title, advice } = OUTAGES[outage];
  return h("main", "doorstep", h("h1", "unseen", "sidecar"), empty("command", title, advice));
}
