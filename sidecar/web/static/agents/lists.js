// Agents, leases and signals, a row each.

import { h } from "../core/dom.js";
import { baseName, dated } from "../core/words.js";
import { button } from "../parts/controls.js";
import { icon } from "../parts/icons.js";
import { ago, badge, sentence } from "../parts/labels.js";
import { coordinate } from "./actions.js";

const clock = new Intl.DateTimeFormat(undefined, { timeStyle: "short" });

/** @param {Api.Agent[]} all */
export function agents(all) {
  return rows(
    all.map(({ name, aliases, folder, seen }) => [
      icon("person", "tone-accent"),
      h(
        "p",
        "what",
        h("strong", {}, name),
        aliases.map((alias) => badge(alias)),
        h("span", { class: "file", title: folder }, baseName(folder)),
      ),
      ago(seen),
    ]),
  );
}

/**
 * @param {Api.Lease[]} all
 * @param {Api.Task[]} tasks
 */
export function leases(all, tasks) {
  const titles = new Map(tasks.map(({ id, title }) => [id, title]));
  return rows(
    all.map(({ file, task, holder, reason, expires }) => {
      const target = task ? (titles.get(task) ?? task) : file === "." ? "The whole project" : (file ?? "");
      const request = { action: "release", force: true, id: task, files: file ? [file] : [] };
      const release = button("Release", () => coordinate(request, "Released"), {
        id: `lease ${task ?? file}`,
      });
      release.ariaLabel = `Release ${target}`;
      release.toggleAttribute("data-item");
      return [
        task ? icon("task", "tone-task") : icon("file", "tone-note"),
        h(
          "div",
          "what",
          h("p", {}, task ? h("span", {}, sentence(target)) : h("code", {}, target), badge(holder, "accent")),
          reason && h("p", "muted", reason),
        ),
        h("time", { datetime: expires, title: dated(expires) }, until(new Date(expires))),
        release,
      ];
    }),
  );
}

/** @param {Api.Signal[]} all */
export function signals(all) {
  return rows(
    all
      .toReversed()
      .map(({ sender, to, text, sent, heard_by: hearers }) => [
        icon("session", to === "user" ? "tone-accent" : "tone-note"),
        h(
          "div",
          "what",
          h("p", {}, text),
          h(
            "p",
            "muted",
            `From ${called(sender)} to ${called(to)}`,
            to !== "user" &&
              (hearers.length ? ` · heard by ${hearers.map(called).join(", ")}` : " · not heard yet"),
          ),
        ),
        ago(sent),
      ]),
  );
}

/** @param {Date} time */
function until(time) {
  const isToday = time.toDateString() === new Date().toDateString();
  return `until ${clock.format(time)}${isToday ? "" : " tomorrow"}`;
}

/** @param {string} name */
function called(name) {
  return name === "user" ? "you" : name === "all" ? "everyone" : name;
}

/** @param {Child[]} all */
function rows(all) {
  return h(
    "ul",
    "box rows",
    all.map((row) => h("li", {}, row)),
  );
}
