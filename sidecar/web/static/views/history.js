// The audit log.

import { call } from "../core/api.js";
import { h } from "../core/dom.js";
import { isUserScope } from "../core/projects.js";
import { amend, parameter } from "../core/router.js";
import { capital, dated, number, who } from "../core/words.js";
import { canUndo, undo } from "../memory/actions.js";
import { button, segments } from "../parts/controls.js";
import { icon } from "../parts/icons.js";
import { mention } from "../parts/labels.js";
import { page, scroller } from "../parts/page.js";
import { empty, region } from "../parts/states.js";
import { dialog } from "../parts/dialog.js";

const PAGE_CHANGES = 100;
const REVISIONS_SHOWN = 4;
const days = new Intl.DateTimeFormat(undefined, { dateStyle: "full" });
const clock = new Intl.DateTimeFormat(undefined, { timeStyle: "short" });

/** @returns {View} */
export function create() {
  const log = region(
    () => call("GET /changes", { all: parameter("all"), before: parameter("before"), limit: PAGE_CHANGES }),
    draw,
    "column",
  );
  const extent = segments(
    "Which changes",
    [
      ["", "Notable"],
      ["true", "All"],
    ],
    (all) => amend({ all, before: null }),
  );
  const body = scroller(log.element);
  return {
    element: page("History", extent.element, body),
    async show() {
      extent.press(parameter("all"));
      await log.load();
      body.scrollTop = 0;
    },
    refresh: log.load,
  };
}

/** @param {{changes: Api.Change[]}} answer */
function draw({ changes }) {
  /** @type {Map<string, Api.Change[]>} */
  const byDay = new Map();
  for (const change of changes.filter((one) => one.scope === "user" || !isUserScope())) {
    const day = days.format(new Date(change.time));
    byDay.set(day, [...(byDay.get(day) ?? []), change]);
  }
  return [
    [...byDay].map(([day, some]) =>
      h("section", "section", h("h2", {}, day), h("ol", "changes", some.map(entry))),
    ),
    !byDay.size &&
      empty(
        "clock",
        "No changes",
        "Whatever you, an agent or sidecar changes is listed here, with its reason.",
      ),
    h(
      "div",
      "buttons",
      parameter("before") && button("Newest", () => amend({ before: null })),
      changes.length === PAGE_CHANGES && button("Older", () => amend({ before: changes.at(-1)?.time })),
    ),
  ];
}

/** @param {Api.Change} change */
function entry(change) {
  const more = change.total - REVISIONS_SHOWN;
  return h(
    "li",
    {},
    h("time", { datetime: change.time, title: dated(change.time) }, clock.format(new Date(change.time))),
    h(
      "div",
      "what",
      change.revisions.slice(0, REVISIONS_SHOWN).map(revision),
      more > 0 && h("p", "muted", `and ${number(more)} more`),
      h("p", "muted", `${who(change.actor)} · ${capital(change.reason)}`),
    ),
    canUndo(change) &&
      button("Undo", () => undoWithCare(change), { icon: "undo", look: "quiet", id: change.id }),
  );
}

/** @param {Api.Revision} revision */
function revision({ memory: id, title, kind, state }) {
  if (title === null) return h("p", "mention muted", icon("trash"), `An erased ${kind}`);
  const link = mention({ id, title, kind, state });
  link.toggleAttribute("data-item");
  return link;
}

/** @param {Api.Change} change */
async function undoWithCare({ id, total }) {
  const warning = h("p", {}, "Those that it made are archived, and those that it altered are put back.");
  const title = `Undo a change to ${number(total)} memories?`;
  if (total <= REVISIONS_SHOWN || (await dialog(title, warning, { danger: "Undo" }))) await undo(id);
}
