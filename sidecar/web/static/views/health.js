// Whether each connected tool works, and how the daemon is doing.

import { call } from "../core/api.js";
import { h } from "../core/dom.js";
import { session } from "../core/session.js";
import { capital, dated, number } from "../core/words.js";
import { button } from "../parts/controls.js";
import { icon } from "../parts/icons.js";
import { badge, sentence } from "../parts/labels.js";
import { facts, page, scroller, section } from "../parts/page.js";
import { notice, region } from "../parts/states.js";
import { attempt } from "../parts/toast.js";

const POLL_MS = 2000;

/** @returns {View} */
export function create() {
  const tools = region(
    () => call("GET /health"),
    (health) => checks(health.tools),
  );
  /** @type {ReturnType<typeof region>} */
  const daemon = region(
    () => call("GET /status"),
    (status) => standing(status, daemon.load),
  );
  const load = async () => {
    await Promise.all([tools.load(), daemon.load()]);
  };
  const element = page(
    "Health",
    button("Check again", load),
    scroller(h("div", "column", section("Connected tools", tools.element), daemon.element)),
  );
  // Background work makes no news as it gets done.
  const poll = setInterval(() => {
    if (!element.isConnected) clearInterval(poll);
    else if (!document.hidden && session.connection === "live") void daemon.load();
  }, POLL_MS);
  return { element, show: load, refresh: daemon.load };
}

/** @param {Api.Check[]} tools */
function checks(tools) {
  if (!tools.length)
    return h(
      "p",
      "box side muted",
      h("span", {}, sentence("No agent or editor is connected. Run `sidecar setup` in your project.")),
    );
  return h(
    "ul",
    "box checks",
    tools.map(({ name, ok, essential, detail }) =>
      h(
        "li",
        {},
        ok ? icon("done", "tone-good") : essential ? icon("failed", "tone-bad") : icon("risk", "tone-risk"),
        h("strong", {}, name),
        h("p", "muted", sentence(detail)),
        ok ? badge("ok", "good") : badge(essential ? "broken" : "limited", essential ? "bad" : "stale"),
      ),
    ),
  );
}

/**
 * @param {Api.Status} status
 * @param {() => Promise<void>} reload
 * @returns {Child}
 */
function standing(status, reload) {
  const { paused, project, model } = status;
  const toggle = () => attempt(() => call(paused ? "POST /resume" : "POST /pause").then(reload));
  const work = Object.entries(status.work).filter(([, count]) => count);
  const capture = paused
    ? "Paused in every project. What is known is still recalled."
    : project?.excluded
      ? "Off for this project, by your settings."
      : "Learning from agents, editors and git.";
  return [
    status.problems.length > 0 &&
      section(
        "Problems",
        status.problems.map((problem) => notice(problem)),
      ),
    section(
      "Capture",
      h(
        "div",
        "box verdict",
        paused ? icon("pause", "tone-risk") : icon("pulse", "tone-good"),
        h("p", {}, capture),
        button(paused ? "Resume" : "Pause", toggle, { id: "capture" }),
      ),
    ),
    section(
      "Daemon",
      h(
        "div",
        "box side",
        facts({
          Memories: number(status.memories),
          "Work waiting":
            work.map(([name, count]) => `${capital(name)} ${number(count)}`).join(" · ") || "None",
          Model: modelState(model),
          "Next model": model.next && modelState(model.next),
          "By keyword only": status.without_vectors > 0 && number(status.without_vectors),
          "Last event": project?.last_event && dated(project.last_event),
          Home: h("code", {}, status.home),
          Version: status.version,
        }),
      ),
    ),
  ];
}

/** @param {Api.Model} model */
function modelState({ name, state, problem, downloaded_bytes: done, total_bytes: total }) {
  const progress = state === "downloading" && total ? ` ${Math.floor((100 * done) / total)}%` : "";
  const look = { ready: "good", unavailable: "stale", loading: "", downloading: "", off: "" }[state];
  return [name, badge(state + progress, look), problem && h("p", "muted whole", sentence(capital(problem)))];
}
