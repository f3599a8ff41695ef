// The small things that name a memory, a time or a file, wherever they appear.

import { h } from "../core/dom.js";
import { address, parameter } from "../core/router.js";
import { age, dated } from "../core/words.js";
import { kindIcon } from "./icons.js";

/**
 * The attributes of a link that opens a memory beside the current view.
 * @param {string} id
 */
export function opening(id) {
  return {
    href: address("memories", { memory: id }),
    "data-memory": id,
    "data-key": id,
    "aria-current": parameter("memory") === id && "true",
  };
}

/** @param {Api.Mention} memory */
export function mention(memory) {
  const title = h("span", "cut", sentence(memory.title));
  return h(
    "a",
    { class: "mention", ...opening(memory.id) },
    kindIcon(memory.kind),
    title,
    stateBadge(memory),
  );
}

/**
 * A text in which each of these ids links to its memory.
 * @param {string} text
 * @param {string[]} ids
 * @returns {Child}
 */
export function linkingIds(text, ids) {
  if (!ids.length) return text;
  return text
    .split(/(\w+)/)
    .map((word) => (ids.includes(word) ? h("a", { class: "cited", ...opening(word) }, word) : word));
}

/** @param {{state: Api.State}} memory */
export function stateBadge({ state }) {
  return state !== "active" && badge(state === "closed" ? "done" : state, state);
}

/** @param {string} text */
export function badge(text, look = "") {
  return h("span", `badge ${look}`, text);
}

/** @param {string} time */
export function ago(time) {
  return h("time", { class: "age", datetime: time, title: dated(time) }, age(time));
}

export function refreshAges() {
  for (const time of document.querySelectorAll("time")) {
    if (time.matches(".age")) time.textContent = age(time.dateTime);
  }
}

/**
 * A line of text, with what it puts in backticks as code.
 * @param {string} text
 * @param {(part: string) => Child} [decorate]
 */
export function sentence(text, decorate = (part) => part) {
  return text
    .split(/`([^`]+)`/)
    .map((part, place) => (place % 2 ? h("code", {}, decorate(part)) : decorate(part)));
}
